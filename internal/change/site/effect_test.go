package site

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestWhomAChangeReaches(t *testing.T) {
	const (
		plain     = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
		labelled  = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {a: b}}\n"
		crd       = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.example.com}\n" +
			"spec: {group: example.com, names: {kind: A}, scope: Namespaced}\n"
	)
	creating := func(name string) *v1alpha1.Hydration {
		h := &v1alpha1.Hydration{Spec: v1alpha1.HydrationSpec{Helm: &v1alpha1.Helm{}}}
		h.Spec.Helm.Namespace, h.Spec.Helm.CreateNamespace = name, true
		return h
	}
	neighbours := map[string]*v1alpha1.Hydration{
		"b": creating("shop"),
		"o": creating("other"),
		"p": {},
		"r": {},
	}
	for _, c := range []struct{ before, after, reached string }{
		{"", plain, ""},
		{crd + "---\n" + namespace, plain + "---\n" + namespace + "---\n" + crd, ""},
		{"", namespace, "br"},
		{namespace, labelled, "br"},
		{namespace, plain, "br"},
		{plain, crd, "bopr"},
		{crd, "", "bopr"},
	} {
		blobs := blob.Set{}
		folder := func(text string) string { return blobs.AddFiles(tree.Files{"a.yaml": []byte(text)}) }
		effect, err := EffectOf(blobs.Over(nil), folder(c.before), folder(c.after))
		reached := ""
		for _, name := range []string{"b", "o", "p", "r"} {
			if hasRules := name == "r"; effect.Reaches(neighbours[name], hasRules) {
				reached += name
			}
		}
		if err != nil || reached != c.reached {
			t.Errorf("from %q to %q reaches %q, want %q: %v", c.before, c.after, reached, c.reached, err)
		}
	}
}
