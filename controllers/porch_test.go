package controllers_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli"
	"github.com/sluice-gitops/sluice/internal/porch"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

func importPorch(t *testing.T, stdin string, args ...string) []byte {
	t.Helper()
	var out, notes bytes.Buffer
	cmd := cli.NewCommand()
	cmd.SetArgs(append([]string{"import", "porch"}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err, notes.String())
	}
	return out.Bytes()
}

// acceptedKinds has the API server judge Sluice's objects, and counts them. It
// stores none, so that the manager calls no address in them.
func acceptedKinds(t *testing.T, manifests []byte) map[string]int {
	t.Helper()
	objects, err := testbed.Decode(manifests)
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]int{}
	for _, o := range objects {
		if kinds[o.GetKind()]++; o.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
			o.SetNamespace("default")
			if err := suite.cluster.Client.Create(t.Context(), o, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
				t.Error(err)
			}
		}
	}
	return kinds
}

func TestAPIServerAcceptsEveryImportedField(t *testing.T) {
	t.Parallel()
	got := acceptedKinds(t, importPorch(t, "", "-f", "../internal/porch/testdata/porch.yaml"))
	if diff := cmp.Diff(map[string]int{"Repository": 2, "PackageVariantSet": 1, "Hydration": 1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPIServerAcceptsNephiosObjectsOnceConverted(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("SLUICE_CORPUS")
	if corpus == "" {
		t.Skip("SLUICE_CORPUS does not name the folder of public packages")
	}
	got := acceptedKinds(t, importPorch(t, "", "-f", filepath.Join(corpus, "porch")))
	if diff := cmp.Diff(map[string]int{"Repository": 4, "PackageVariantSet": 2, "Hydration": 5}, got); diff != "" {
		t.Error(diff)
	}
	for name, variants := range map[string]int{"nephio-nephio-workload-cluster": 10, "nephio-nephio-workload-cluster-flux": 9} {
		source, err := render.Collect(os.DirFS(filepath.Join(corpus, "packages", name, "input")), ".")
		if err != nil {
			t.Fatal(err)
		}
		blueprint, err := render.NewEngine().Load(source)
		if err != nil {
			t.Fatal(err)
		}
		output, err := blueprint.Render(t.Context(), render.Variant{Name: "north", Mutators: []render.Function{{Image: "import-porch"}}})
		if err != nil {
			t.Fatal(err)
		}
		var all []byte
		for _, file := range output.Files {
			all = slices.Concat(all, []byte("---\n"), file)
		}
		got := acceptedKinds(t, all)
		if got["Hydration"] != variants || got["PackageVariant"] > 0 || !bytes.Contains(all, []byte("name: north-cluster")) {
			t.Errorf("%s gives %v:\n%s", name, got, all)
		}
	}
}

func TestImportReadsPorchFromTheCluster(t *testing.T) {
	t.Parallel()
	w, other := newWorld(t, 1), newWorld(t, 1)
	const admin = "admin system:masters"
	w.sluice(admin, "", "import porch", false, "none of Porch's kinds")
	for _, kind := range append(slices.Clone(porch.Kinds), porch.RevisionKind) {
		w.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions: [{name: %[4]s, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, strings.Replace(strings.ToLower(kind.Kind)+"s", "ys", "ies", 1), kind.Group, kind.Kind, kind.Version)
	}
	w.sluice(admin, "", "import porch", false, "has no Repository")
	other.apply(`
apiVersion: porch.kpt.dev/v1alpha1
kind: PackageRevision
metadata: {name: blueprints.upf.faster}
spec: {repository: blueprints, packageName: upf, workspaceName: faster, revision: 2, lifecycle: Published}
---
apiVersion: config.porch.kpt.dev/v1alpha1
kind: PackageVariant
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: upf, workspaceName: faster}
  downstream: {repo: fleet, package: upf}
`)
	want := fmt.Sprintf(`---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata:
  name: upf
  namespace: %s
spec:
  adoptionPolicy: adoptExisting
  downstream:
    package: upf
    repo: fleet
    site: upf
  upstream:
    package: upf
    repo: blueprints
    revision: v2
`, other.ns)
	other.sluice(admin, "", "import porch", true, want)
	w.sluice(admin, "", "import porch", false, "has no Repository")
	w.sluice(admin, "", "import porch -A", true, want)
	other.sluice("alice", "", "import porch", false, "forbidden")
}

const (
	porchKptfile = `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: dns
  annotations: {config.kubernetes.io/local-config: "true"}
pipeline:
  mutators:
    - {image: "gcr.io/kpt-fn/set-namespace:v0.4.1", configPath: package-context.yaml}
`
	porchServer = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
  namespace: example
spec:
  replicas: 1 # One is enough.
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers:
        - {name: dns, image: "dns:1"}
`
	porchPoint = `apiVersion: v1
kind: ConfigMap
metadata:
  name: zone
  namespace: example
  annotations:
    kpt.dev/config-injection: required
data:
  value: example
`
)

// publishAsPorch releases the blueprint dns, and commits to each folder what
// Porch makes of it: a clone by kpt, with the injection and the one function
// applied. No container runs here, so those two are done to the text.
func (w *world) publishAsPorch(folders ...string) {
	w.t.Helper()
	w.release("dns", "v1", files("dns/Kptfile", porchKptfile, "dns/README.md", "# DNS\n", "dns/server.yaml", porchServer,
		"dns/zone.yml", porchPoint,
		"dns/probe.yaml", strings.Replace(configMap("probe", "one"), "data:\n  value", "  namespace: example\ndata:\n  value", 1)))
	w.apply("%s", configMap("north", "north"))
	home := w.t.TempDir()
	// kpt drops a URL's ".git". Git hosts answer without it, and the test server does not.
	alias := fmt.Appendf(nil, "[url %q]\ninsteadOf = %s\n", w.blueprints.URL, strings.TrimSuffix(w.blueprints.URL, ".git"))
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), alias, 0o600))
	published := map[string][]byte{}
	for _, folder := range folders {
		cmd := exec.CommandContext(w.ctx, need.Program(w.t, "kpt"), "pkg", "get", w.blueprints.URL+"/dns@dns/v1",
			folder, "--for-deployment")
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			w.t.Fatalf("kpt: %v\n%s", err, out)
		}
		rendered := strings.NewReplacer("namespace: example", "namespace: "+folder, "value: example", "value: north",
			"config-injection: required", "config-injection: required\n    kpt.dev/injected-resource: north")
		entries, err := os.ReadDir(filepath.Join(home, folder))
		w.must(err)
		for _, entry := range entries {
			data, err := os.ReadFile(filepath.Join(home, folder, entry.Name()))
			w.must(err)
			published[folder+"/"+entry.Name()] = []byte(rendered.Replace(string(data)))
		}
	}
	w.commit(w.fleet, published)
	w.must(w.folderHas(folders[0], "upstreamLock", "kptfile.kpt.dev", "# kpt-merge:", "internal.kpt.dev/upstream-identifier")())
}

// importSet applies the import of a set of Porch's for some folders of "fleet".
func (w *world) importSet(revision int, folders ...string) {
	w.t.Helper()
	w.apply("%s", importPorch(w.t, fmt.Sprintf(`
apiVersion: config.porch.kpt.dev/v1alpha2
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: dns, revision: %d}
  targets:
    - repositories: [{name: fleet, packageNames: [%s]}]
      template: {injectors: [{name: north}]}
`, revision, strings.Join(folders, ", ")), "-f", "-"))
}

// applied returns what a cluster takes from "fleet", less kpt's own annotation.
func (w *world) applied() map[string]map[string]any {
	w.t.Helper()
	all := map[string]map[string]any{}
	for name, data := range w.folder("") {
		if ending := path.Ext(name); ending != ".yaml" && ending != ".yml" {
			continue
		}
		objects, err := testbed.Decode(data)
		w.must(err)
		for _, o := range objects {
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "internal.kpt.dev/upstream-identifier")
			if annotations := o.GetAnnotations(); len(annotations) == 0 {
				o.SetAnnotations(nil)
			} else if annotations["config.kubernetes.io/local-config"] == "true" {
				continue
			}
			all[o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName()] = o.Object
		}
	}
	return all
}

// takeOver approves a set's drafts, and checks that clusters see no change.
func (w *world) takeOver(targets int32, objects int) {
	w.t.Helper()
	before := w.applied()
	// An earlier plan may not know the last commit.
	w.reconcile(w.repo("fleet"), w.set())
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: targets, AwaitingApproval: targets}, "a person's Approval")
	w.assertPushes(0)
	w.vote("alice", w.set(), w.awaitPlan(targets, targets))
	await(w, w.set(), v1alpha1.PublishedReason, nil)
	if diff := cmp.Diff(before, w.applied()); diff != "" || len(before) != objects {
		w.t.Errorf("of %d objects (-before +after):\n%s", len(before), diff)
	}
	for name, data := range w.folder("") {
		for _, trace := range []string{"Kptfile", "kptfile.kpt.dev", "kpt-merge", "internal.kpt.dev"} {
			if strings.Contains(name+string(data), trace) {
				w.t.Errorf("%s still has %s", name, trace)
			}
		}
	}
	w.assertPushes(1)
}

func TestTakingOverFromPorchChangesNoDeployedObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.publishAsPorch("one", "two")
	w.importSet(1, "one", "two")
	w.takeOver(2, 6)
	w.awaitPublished(2)
}

func TestTakingOverFromPorchKeepsPeoplesEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.publishAsPorch("one")
	scaled := strings.Replace(string(w.folder("one")["server.yaml"]), "replicas: 1", "replicas: 5", 1)
	w.commit(w.fleet, files("one/server.yaml", scaled, "one/probe.yaml", "", "one/own/extra.yml", "{"))
	w.release("dns", "v2", files("dns/server.yaml", strings.Replace(porchServer, "dns:1", "dns:2", 1)))

	w.importSet(1, "one")
	await(w, w.set(), v1alpha1.FolderEditedReason, nil, "own/extra.yml", "fix that in Git")
	w.commit(w.fleet, files("one/own/extra.yml", configMap("extra", "mine")))
	child := &w.children()[0]

	// At another revision, an edit cannot be told from the upgrade.
	w.importSet(2, "one")
	withExtra := await(w, child, v1alpha1.AwaitingApprovalReason, needsAllowDeletions, "allowDeletions",
		"ConfigMap extra").Status.Inputs.Folder
	w.commit(w.fleet, files("one/own/extra.yml", ""))
	await(w, child, v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool { return h.Status.Inputs.Folder != withExtra },
		"allowDeletions", "made from dns@dns/v1", "edits included")
	w.commit(w.fleet, files("one/own/extra.yml", configMap("extra", "mine")))

	w.importSet(1, "one")
	await(w, child, v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Inputs.Folder == withExtra && !needsAllowDeletions(h)
	},
		"changes none of its objects", "ConfigMap extra, ConfigMap one/probe, Deployment.apps one/server")
	w.takeOver(1, 3)

	w.importSet(2, "one")
	w.awaitFile("one/server.yaml", "dns:2")
	w.must(w.folderHas("one", "replicas: 5", "value: mine")())
	if w.folder("one")["probe.yaml"] != nil {
		t.Error("the removed object is back")
	}
}

func TestTakingOverHoldsWhereFluxBuildsOtherObjects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.publishAsPorch("one")
	w.commit(w.fleet, files("one/kustomization.yaml", "namePrefix: p-\nresources: [server.yaml]\n"))
	w.importSet(1, "one")
	await(w, w.set(), v1alpha1.FolderEditedReason, nil, "kustomization.yaml", "that Flux builds")
	w.commit(w.fleet, files("one/kustomization.yaml", "", "one/.sourceignore", "probe.yaml\n"))
	w.reconcile(w.repo("fleet"), w.set())
	await(w, w.set(), v1alpha1.FolderEditedReason, nil, ".sourceignore")
	w.commit(w.fleet, files("one/.sourceignore", "*.md\n"))
	w.takeOver(1, 3)
}

func TestTakingOverWithRevertPublishesTheRender(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.publishAsPorch("one")
	w.commit(w.fleet, files("one/server.yaml", strings.Replace(string(w.folder("one")["server.yaml"]), "replicas: 1", "replicas: 5", 1)))
	w.awaitPolls(w.fleet, 2)
	h := w.applyHydration("one", "dns", "v1", "one", "adoptionPolicy: adoptExisting", "driftPolicy: revert", "injectors: [{name: north}]")
	h = await(w, h, v1alpha1.AwaitingApprovalReason, needsPerson, "replaces all files")
	w.vote("alice", h, h.Status.Draft.Digest)
	w.awaitFile("one/server.yaml", "replicas: 1")
}
