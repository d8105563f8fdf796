//go:build e2e

package e2e

import (
	"maps"
	"strings"
	"testing"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

func TestFluxAppliesTheFleetAndItsUpgrade(t *testing.T) {
	t.Parallel()
	run(t, 200, func(w *world) {
		w.manager()
		w.must(w.CreateSet(w.ctx))
		w.release("upf", w.Sites, w.Sites)

		w.startFlux()
		for i := range w.Sites {
			w.sync(siteName(i), testbed.SiteFolder(i), siteName(i))
		}
		// One more takes a folder as it is, to show the blueprint's own namespace.
		w.sync("unmoved", testbed.SiteFolder(7), "")
		wantFleet := func(version string) {
			for i := range w.Sites {
				w.wantApplied(siteName(i), w.upfObjects(i, siteName(i), version))
			}
			w.wantApplied("unmoved", w.upfObjects(7, "user-plane", version))
		}
		wantFleet("v1")

		w.must(w.Upgrade(w.ctx))
		w.release("upf", w.Sites, w.Sites)
		wantFleet("v2")
	})
}

func siteName(i int) string {
	return testbed.Site("", i).Name
}

// upfObjects returns what the cluster of site i must hold.
func (w *world) upfObjects(i int, namespace, version string) []*unstructured.Unstructured {
	w.t.Helper()
	values := testbed.Site("", i).Data
	values["namespace"] = namespace
	values["image"] = testbed.UPFImage + ":" + testbed.UPFVersions[version]
	maps.Copy(values, map[string]map[string]string{
		"small":  {"replicas": "2", "minAvailable": "1", "cpu": "2"},
		"medium": {"replicas": "3", "minAvailable": "2", "cpu": "4"},
		"large":  {"replicas": "6", "minAvailable": "5", "cpu": "8"},
	}[values["size"]])

	want, err := template.ParseFiles("testdata/upf.yaml.tmpl")
	w.must(err)
	var manifests strings.Builder
	w.must(want.Option("missingkey=error").Execute(&manifests, values))
	return w.decode(manifests.String())
}
