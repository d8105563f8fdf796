package helm_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// Helm applies what Kubernetes' lenient reader makes of a text, and Flux reads strictly.
func TestRepeatedKeysAreTakenAsHelmTakesThem(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: web}\n"
	for text, key := range map[string]string{
		head + "data:\n  a: first\n  b: other\n  a: last\n":        "a",
		head + "data: {a: first}\ndata: {b: last}\n":               "data",
		head + "data: {a: first}\ndata:\n":                         "data",
		head + "data: {a: '1', 'a': '2', \"a\": '3'}\n":            "a",
		head + "x: &x {a: first}\nx: {b: last}\ndata: *x\n":        "x",
		head + "data:\n  <<: {a: x, b: x}\n  <<: {b: z, c: z}\n":   "<<",
		head + "items: [{mode: 0644, v: yes, v: no}]\n":            "v",
		head + "data:\n  a: | # first\n    x\n  a: |-\n    last\n": "a",

		`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b", "namespace": "web", "name": "a"}}`: "name",
	} {
		for _, name := range []string{"templates/a.yaml", "crds/a.yaml"} {
			output := mustRender(t, parseFiles(chartHead+"-- p/"+name+" --\n"+text), helm.Release{})
			file := output.Files[name]
			published, err := manifest.EncodeAll(file.Objects)
			if err != nil || file.Text != nil {
				t.Fatalf("%s would be published as %q: %v", text, file.Text, err)
			}
			var got, want values
			if err := yaml.Unmarshal([]byte(text), &want); err != nil {
				t.Fatal(err)
			}
			if err := yaml.UnmarshalStrict(published, &got); err != nil {
				t.Fatal(err)
			}
			warning := name + `: repeats key "` + key + `"; the last value counts, as in Helm`
			if diff := cmp.Diff(want, got) + cmp.Diff([]string{warning}, output.Warnings); diff != "" {
				t.Error(text, diff)
			}
		}
	}
}

func TestTestHookWithARepeatedKeyIsLeftOut(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  name: a\n  annotations: {helm.sh/hook: test}\n"
	output := mustRender(t, parseFiles(chartHead+"-- p/templates/a.yaml --\n"+pod), helm.Release{})
	if len(output.Files) > 0 {
		t.Errorf("published %s", textOf(t, output))
	}
}

func TestRepeatedKeyOfASecretIsNotNamed(t *testing.T) {
	const secret = "-- p/templates/a.yaml --\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {hunter2: a, hunter2: b}\n"
	output := mustRender(t, parseFiles(chartHead+secret), helm.Release{})
	if all := strings.Join(output.Warnings, "\n"); strings.Contains(all, "hunter2") || !strings.Contains(all, "repeats a key") {
		t.Error(all)
	}
	encrypted := secret + "sops: {mac: 'ENC[AES256_GCM,data:a]', version: 3.9.0}\n"
	wantRefusal(t, parseFiles(chartHead+encrypted), helm.Release{}, "SOPS has encrypted it, so it cannot be rewritten")
}
