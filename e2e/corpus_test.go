//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

func corpus(t *testing.T, dir string) string {
	t.Helper()
	root := os.Getenv("SLUICE_CORPUS")
	if root == "" {
		t.Skip("SLUICE_CORPUS is unset, and this test reads another project's package from it")
	}
	return filepath.Join(root, dir)
}

// addBlueprint publishes a folder as v1 of a package, and returns its files.
func (w *world) addBlueprint(name, dir string) map[string][]byte {
	w.t.Helper()
	files, err := testbed.ReadPackage(dir, name)
	w.must(err)
	w.must(w.AddBlueprint(name, "v1", files))
	return files
}

func (w *world) createNamespace(name string) {
	w.t.Helper()
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
}

func TestFluxAppliesCymbalBankUnchanged(t *testing.T) {
	t.Parallel()
	dir := corpus(t, "cymbal-bank")
	run(t, 2, func(w *world) {
		var objects []*unstructured.Unstructured
		for _, content := range w.addBlueprint("bank", dir) {
			objects = append(objects, w.decode(string(content))...)
		}
		if len(objects) != 23 {
			t.Fatalf("%s holds %d objects, want 23", dir, len(objects))
		}
		w.manager()
		w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: bank}
spec:
  upstream: {repo: blueprints, package: bank, revision: v1}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: 'target.name + "/bank"'}
`)
		w.release("bank", w.Sites, w.Sites)

		w.startFlux()
		for i := range w.Sites {
			site := siteName(i)
			w.createNamespace(site)
			w.sync(site, site, site)
			for _, o := range objects {
				o.SetNamespace(site)
			}
			w.wantApplied(site, objects)
		}
	})
}

func TestFluxAppliesANephioPackageForEachWorkloadCluster(t *testing.T) {
	t.Parallel()
	dir := corpus(t, "packages/nephio-rootsync")
	clusters := []string{"edge01", "edge02", "regional"}
	run(t, 0, func(w *world) {
		w.addBlueprint("rootsync", filepath.Join(dir, "input"))
		w.must(w.ApplyFile(w.ctx, "e2e/testdata/nephio-crds.yaml"))
		for _, name := range clusters {
			w.apply(fmt.Sprintf(`
apiVersion: infra.nephio.org/v1alpha1
kind: WorkloadCluster
metadata: {name: %s, labels: {fleet: nephio}}
spec: {clusterName: %[1]s-cluster}
`, name))
		}
		w.manager()
		w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: rootsync}
spec:
  upstream: {repo: blueprints, package: rootsync, revision: v1}
  targets:
    - objectSelector: {apiVersion: infra.nephio.org/v1alpha1, kind: WorkloadCluster, matchLabels: {fleet: nephio}}
      template:
        downstream: {repo: fleet, packageExpr: 'target.name + "/rootsync"'}
        injectors: [{nameExpr: target.name}]
`)
		w.release("rootsync", len(clusters), len(clusters))

		// This is kpt's output with nothing injected. The script then uses the
		// package's name wherever it would use the cluster's.
		uninjected, err := os.ReadFile(filepath.Join(dir, "want.json"))
		w.must(err)
		w.createNamespace("config-management-system")
		w.startFlux()
		for _, name := range clusters {
			var want []*unstructured.Unstructured
			w.must(json.Unmarshal([]byte(strings.ReplaceAll(string(uninjected), "example-rootsync", name+"-cluster")), &want))
			w.sync(name, name, "")
			w.wantApplied(name, want)
		}
	})
}
