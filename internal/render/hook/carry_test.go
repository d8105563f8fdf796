package hook_test

import (
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

func TestObjectThatLookupFoundStaysIfHelmWouldKeepIt(t *testing.T) {
	const protected = "kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: Prune=false"
	found := []manifest.ID{{Kind: "Secret", Namespace: "web", Name: "key"}}
	for _, c := range []struct {
		annotations string
		found       []manifest.ID
		stays       bool
	}{
		{"helm.sh/resource-policy: keep, " + protected, found, true},
		{"sluice.dev/hook: pre-upgrade, " + protected, found, true},
		{"helm.sh/resource-policy: keep, " + protected, nil, false},
		{"helm.sh/resource-policy: delete", found, false},
	} {
		secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: key, namespace: web, annotations: {" + c.annotations + "}}\n"
		result, err := hook.Apply(hook.Release{Revision: 2, Published: tree.Files{"a.yaml": []byte(secret)}, Found: c.found})
		if err != nil || (len(result.Carried) == 1) != c.stays || c.stays && !result.Carried[0].Unchanged() {
			t.Errorf("%s, found %v: %v, %v", c.annotations, c.found, result.Carried, err)
		}
	}
}

func TestObjectThatGainsKeepStaysInGit(t *testing.T) {
	claim := func(name, annotations string) tree.Files {
		const text = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: %s, annotations: {%s}}\n"
		return tree.Files{"a.yaml": fmt.Appendf(nil, text, name, annotations)}
	}
	objects, err := manifest.Objects(claim("data", "helm.sh/resource-policy: keep"))
	if err != nil {
		t.Fatal(err)
	}
	for published, stays := range map[string]bool{"data": true, "another": false} {
		result, err := hook.Apply(hook.Release{Revision: 2, Objects: objects, Published: claim(published, "")})
		if err != nil || hook.MustStay(result.Objects[0]) != stays {
			t.Errorf("after the claim %s: %v, %v", published, result.Objects[0].Annotations(), err)
		}
	}
}
