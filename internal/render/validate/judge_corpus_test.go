package validate_test

import (
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

// Some public packages are examples for a function, and were never meant for a cluster.
// So the server decides which of their objects may be stopped.
func TestCorpusPassesUnlessTheAPIServerRefusesIt(t *testing.T) {
	corpus := os.Getenv("SLUICE_CORPUS")
	if corpus == "" {
		t.Skip("SLUICE_CORPUS does not name the folder of public packages")
	}
	server := startAPIServer(t)
	packages, err := filepath.Glob(filepath.Join(corpus, "packages", "*", "input"))
	failOn(t, err)
	if len(packages) == 0 {
		t.Fatal("the corpus has no packages")
	}
	var all, passed int
	for _, dir := range append(packages, filepath.Join(corpus, "cymbal-bank")) {
		files := renderPublicPackage(t, dir)
		stopped := map[manifest.ID]string{}
		for _, finding := range heldFindings(t, server.version, files, nil) {
			stopped[finding.Object] = finding.Field + ": " + finding.Message
		}
		all++
		if len(stopped) == 0 {
			passed++
		}
		objects, err := manifest.Objects(files)
		failOn(t, err)
		for _, object := range objects {
			if reason, ok := stopped[object.ID()]; ok {
				assertRefused(t, server, object, dir+": "+reason)
				delete(stopped, object.ID())
			}
		}
		if len(stopped) > 0 {
			t.Errorf("%s: findings name objects that the package lacks: %v", dir, stopped)
		}
	}
	t.Logf("%d of %d packages pass", passed, all)
}

func renderPublicPackage(t *testing.T, dir string) tree.Files {
	source, err := render.Collect(os.DirFS(dir), ".")
	failOn(t, err)
	blueprint, err := render.NewEngine().Load(source)
	failOn(t, err)
	output, err := blueprint.Render(t.Context(), render.Variant{})
	failOn(t, err)
	return output.Files
}

// assertRefused first gives the object its namespace and account, so that the server can only refuse it for its own faults.
func assertRefused(t *testing.T, server *apiServer, object *manifest.Object, reason string) {
	id := object.ID().Key()
	server.apply(t, map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": id.Namespace}})
	account := map[string]any{"name": "default", "namespace": id.Namespace}
	server.apply(t, map[string]any{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})

	data, err := manifest.Encode(object)
	failOn(t, err)
	refusal := server.refusal(t, readAsKubectl(t, data)[0])
	if refusal == nil || apierrors.IsNotFound(refusal) {
		t.Errorf("Sluice stops %s, but the server says %v: %s", id, refusal, reason)
		return
	}
	t.Logf("both refuse %s\nSluice: %s\nserver: %v", id, reason, refusal)
}
