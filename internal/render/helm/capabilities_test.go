package helm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// crd defines a kind of the group example.com, which serves v1 and no longer v0.
func crd(kind, scope string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.example.com}
spec:
  group: example.com
  names: {kind: %[2]s, plural: %[1]ss}
  scope: %[3]s
  versions:
  - {name: v0, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object}}
    subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
`, strings.ToLower(kind), kind, scope)
}

func crdsIn(t *testing.T, text string) manifest.CRDs {
	t.Helper()
	file, err := manifest.Read("crds.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.CRDsIn(file.Objects)
}

// apiVersionsOf returns the .Capabilities.APIVersions of a chart that has some more files.
func apiVersionsOf(t *testing.T, more string, release helm.Release) []string {
	t.Helper()
	output := mustRender(t, parseFiles(chartWith(`{{ join " " .Capabilities.APIVersions }}`)+more), release)
	return strings.Fields(manifest.Text(output.Files["templates/a.yaml"].Objects[0].Node, "data", "a"))
}

func TestAPIsComeAndGoWithTheVersion(t *testing.T) {
	for api, served := range map[string]struct{ first, last int }{
		"policy/v1/PodDisruptionBudget":              {21, 40},
		"policy/v1beta1":                             {16, 24},
		"networking.k8s.io/v1":                       {16, 40},
		"networking.k8s.io/v1/Ingress":               {19, 40},
		"extensions/v1beta1/Ingress":                 {16, 21},
		"autoscaling/v2beta2":                        {16, 25},
		"storage.k8s.io/v1beta1":                     {16, 26},
		"flowcontrol.apiserver.k8s.io/v1beta3":       {26, 31},
		"apiregistration.k8s.io/v1/APIService":       {16, 40},
		"admissionregistration.k8s.io/v1alpha1":      {},
		"resource.k8s.io/v1beta1":                    {},
		"authentication.k8s.io/v1/SelfSubjectReview": {28, 40},
		"flowcontrol.apiserver.k8s.io/v1beta2":       {23, 28},
		"storagemigration.k8s.io/v1":                 {37, 40},
	} {
		for minor := 16; minor <= 40; minor++ {
			apis := apiVersionsOf(t, "", helm.Release{KubeVersion: fmt.Sprintf("v1.%d.3-eks.1", minor)})
			if want := served.first <= minor && minor <= served.last; slices.Contains(apis, api) != want {
				t.Errorf("1.%d: has %s: want %t", minor, api, want)
			}
		}
	}
}

func TestKubeVersionMustBeOneOfKubernetes(t *testing.T) {
	for _, version := range []string{"latest", "4.16.0"} {
		wantRefusal(t, parseFiles(chartWith("")), helm.Release{KubeVersion: version}, "is not a version such as v1.37.0")
	}
}

func TestCapabilitiesHaveTheCRDsThatHelmWouldFind(t *testing.T) {
	chart := chartHead + "dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]\n" +
		"-- p/charts/sub/Chart.yaml --\napiVersion: v2\nname: sub\nversion: 1.0.0\n" +
		"-- p/charts/sub/crds/a.yaml --\n" + crd("Sub", "Cluster") +
		"-- p/crds/a.yaml --\n" + crd("Own", "Cluster") +
		"-- p/templates/crd.yaml --\n" + crd("Templated", "Cluster")
	published := tree.Files{"templates/crd.yaml": []byte(crd("Templated", "Cluster"))}
	for name, c := range map[string]struct {
		release helm.Release
		kinds   string
	}{
		"an install":              {helm.Release{}, "Own Scale Sub"},
		"a subchart switched off": {helm.Release{Values: []values{{"sub": values{"enabled": false}}}}, "Own Scale"},
		"a CRD of the site":       {helm.Release{Cluster: helm.Cluster{CRDs: crdsIn(t, crd("Site", "Cluster"))}}, "Own Scale Site Sub"},
		"a setting":               {helm.Release{APIVersions: []string{"example.com/v1/Told"}}, "Own Scale Sub Told"},
		"the install, once more":  {helm.Release{Cluster: helm.Cluster{Revision: 1, Published: published}}, "Own Scale Sub"},
		"an upgrade":              {helm.Release{Cluster: helm.Cluster{Revision: 2, Published: published}}, "Own Scale Sub Templated"},
	} {
		want := []string{"example.com/v1"}
		for kind := range strings.FieldsSeq(c.kinds) {
			want = append(want, "example.com/v1/"+kind)
		}
		got := apiVersionsOf(t, chart, c.release)
		got = slices.DeleteFunc(got, func(api string) bool { return !strings.HasPrefix(api, "example.com") })
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
