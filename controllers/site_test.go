package controllers_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const inSite = `
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: %s}
spec:
  upstream: {repo: blueprints, package: %q, revision: %q}
  downstream: {repo: fleet, package: %q, site: %q}
`

// applyAlone is applyHydration for a package that is its own site.
func (w *world) applyAlone(name, pkg, revision, path string) *v1alpha1.Hydration {
	w.t.Helper()
	w.apply(inSite, name, pkg, revision, path, path)
	return w.hydration(name)
}

// releaseObjects tags a version of a package with ConfigMaps of these names.
func (w *world) releaseObjects(pkg, version string, names ...string) {
	w.t.Helper()
	var documents []string
	for _, name := range names {
		documents = append(documents, configMap(name, pkg+version))
	}
	w.release(pkg, version, files(pkg+"/objects.yaml", strings.Join(documents, "---\n")))
}

func (w *world) approveDraft(h *v1alpha1.Hydration) {
	w.t.Helper()
	w.vote("alice", h, await(w, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest)
}

// overlaps accepts a Hydration that has just this to do with another package.
func overlaps(path string, kind v1alpha1.OverlapType) func(*v1alpha1.Hydration) bool {
	return func(h *v1alpha1.Hydration) bool {
		return slices.Equal(h.Status.Overlaps, []v1alpha1.Overlap{{Path: path, Type: kind}})
	}
}

// holders returns, for each commit from the first, the files that have an object.
func (w *world) holders(object string) []string {
	w.t.Helper()
	var holders []string
	for commit := range strings.FieldsSeq(w.git("rev-list", "--reverse", "main")) {
		all, err := w.fleet.Files(commit, "")
		w.must(err)
		maps.DeleteFunc(all, func(_ string, data []byte) bool { return !bytes.Contains(data, []byte("name: "+object+"\n")) })
		holders = append(holders, strings.Join(slices.Sorted(maps.Keys(all)), " "))
	}
	return slices.Compact(holders)
}

func TestDuplicateObjectHoldsOnlyTheNewcomer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.releaseObjects("a", "v1", "a", "shared")
	w.releaseObjects("a", "v2", "a", "shared")
	w.releaseObjects("b", "v1", "b", "shared")
	await(w, w.applyHydration("a", "a", "v1", "site/a"), v1alpha1.PublishedReason, nil)
	for _, path := range []string{"site/b", "site/deeper/b"} {
		b := await(w, w.applyHydration("b", "b", "v1", path), v1alpha1.DuplicateObjectReason, overlaps("site/a", v1alpha1.OverlapKeeps),
			`"site/a" already has ConfigMap shared`, "downstream.site")
		if b.Status.Draft != nil || b.Status.Sequence != 0 || !b.Status.Stalled() {
			t.Errorf("it must hold with no draft: %+v", b.Status)
		}
	}
	held := await(w, w.hydration("b"), v1alpha1.DuplicateObjectReason, nil)
	await(w, w.applyHydration("a", "a", "v2", "site/a"), v1alpha1.PublishedReason, nil)
	w.assertPushes(2)
	if now := await(w, held, v1alpha1.DuplicateObjectReason, nil); now.ResourceVersion != held.ResourceVersion {
		t.Errorf("its status was written again: %s", cmp.Diff(held.Status, now.Status))
	}

	// A folder counts without its Hydration, until a person removes it.
	w.applyHydration("b", "b", "v1", "site/b")
	w.delete(w.hydration("a"))
	w.assertPushes(2)
	await(w, held, v1alpha1.DuplicateObjectReason, nil)
	w.commit(w.fleet, files("site/a", ""))
	await(w, held, v1alpha1.PublishedReason, nil)

	await(w, w.applyHydration("c", "b", "v1", "site/c"), v1alpha1.DuplicateObjectReason, nil, `"site/b"`)
	await(w, w.applyAlone("c", "b", "v1", "site/c"), v1alpha1.PublishedReason, nil)
	err := suite.cluster.Apply(w.ctx, w.ns, fmt.Appendf(nil, inSite, "d", "b", "v1", "site/d", "sit"))
	if err == nil || !strings.Contains(err.Error(), "site must be the package") {
		t.Errorf("a site beside the package: %v", err)
	}
}

func TestOnlyOneOfTwoNewDuplicatesAsksForApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.releaseObjects("apps/a", "v1", "a", "shared")
	w.releaseObjects("apps/b", "v1", "b", "shared")
	w.createSites(4)
	w.applyTargets("apps/*", "v1", `[{objectSelector: {apiVersion: v1, kind: ConfigMap},
    template: {downstream: {repo: fleet, packageExpr: 'target.name + "/" + packageDefault'}}}]`)
	plan := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 8, AwaitingApproval: 4, Failed: 4},
		"also has ConfigMap shared")
	held := slices.DeleteFunc(w.children(), func(h v1alpha1.Hydration) bool { return h.Status.Draft != nil })
	for _, h := range held {
		if h.Status.Sequence != 0 {
			t.Errorf("%s had a draft for a moment", h.Name)
		}
		if o := h.Status.Overlaps; len(o) != 1 || o[0].Type != v1alpha1.OverlapBrings {
			t.Fatalf("%s overlaps with %v", h.Name, o)
		}
	}
	w.vote("alice", w.set(), plan)
	for _, h := range held {
		await(w, &h, v1alpha1.DuplicateObjectReason, overlaps(h.Status.Overlaps[0].Path, v1alpha1.OverlapKeeps))
	}
	w.reconcile(&held[0], w.set())
	w.awaitSet(v1alpha1.DuplicateObjectReason, v1alpha1.SetCounts{Targets: 8, Published: 4, Failed: 4}, "already has ConfigMap shared")
	if got := w.holders("shared"); len(got) != 1 || len(strings.Fields(got[0])) != 4 {
		t.Errorf("each site must have it once: %q", got)
	}
}

func TestObjectMovesBetweenPackagesInOneCommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	for _, pkg := range []string{"a", "b"} {
		w.releaseObjects(pkg, "v1", pkg)
		w.releaseObjects(pkg, "v2", pkg, "shared")
	}
	a, b := w.applyHydration("a", "a", "v2", "site/a"), w.applyHydration("b", "b", "v1", "site/b")
	published := func() {
		await(w, a, v1alpha1.PublishedReason, nil)
		await(w, b, v1alpha1.PublishedReason, nil)
	}
	w.approveDraft(a)
	await(w, a, v1alpha1.PublishedReason, nil)
	w.approveDraft(b)
	published()

	await(w, w.applyHydration("b", "b", "v2", "site/b"), v1alpha1.DuplicateObjectReason, nil)
	w.applyHydration("a", "a", "v1", "site/a")
	await(w, b, v1alpha1.AwaitingApprovalReason, overlaps("site/a", v1alpha1.OverlapGivesUp), `it takes ConfigMap shared from "site/a"`)
	w.approveDraft(b)
	w.assertPushes(2)
	await(w, a, v1alpha1.AwaitingApprovalReason, overlaps("site/b", v1alpha1.OverlapTakes), `it hands ConfigMap shared to "site/b"`)
	w.approveDraft(a)
	published()

	// And back, with the Approvals in the other order.
	w.applyHydration("a", "a", "v2", "site/a")
	w.applyHydration("b", "b", "v1", "site/b")
	await(w, a, v1alpha1.AwaitingApprovalReason, overlaps("site/b", v1alpha1.OverlapGivesUp), "it takes")
	await(w, b, v1alpha1.AwaitingApprovalReason, overlaps("site/a", v1alpha1.OverlapTakes), "it hands")
	w.approveDraft(b)
	w.awaitPolls(w.fleet, 2)
	w.approveDraft(a)
	published()
	if diff := cmp.Diff([]string{"site/a/objects.yaml", "site/b/objects.yaml", "site/a/objects.yaml"}, w.holders("shared")); diff != "" {
		t.Error(diff)
	}
}

func TestRepositoryPushesNoDuplicateThatNoHydrationHasSeen(t *testing.T) {
	w := newWorld(t, 1)
	w.releaseObjects("a", "v1", "a")
	w.releaseObjects("b", "v1", "shared")
	w.releaseObjects("c", "v1", "c")
	w.approveDraft(w.applyHydration("a", "a", "v1", "site/a"))
	await(w, w.hydration("a"), v1alpha1.PublishedReason, nil)
	b := await(w, w.applyHydration("b", "b", "v1", "site/b"), v1alpha1.AwaitingApprovalReason, nil)
	c := await(w, w.applyHydration("c", "c", "v1", "site/c"), v1alpha1.AwaitingApprovalReason, nil)

	func() {
		defer restartManager(t, func() {})
		restartManager(t, func() {
			w.commit(w.fleet, files("site/a/mine.yaml", configMap("shared", "by hand")))
			w.approveDraft(b)
			w.approveDraft(c)
		}, "repository", "approval")
		w.awaitFile("site/c/objects.yaml", "name: c")
		w.assertPushes(2)
	}()
	await(w, b, v1alpha1.DuplicateObjectReason, nil, `"site/a"`)
	if diff := cmp.Diff([]string{"", "site/a/mine.yaml"}, w.holders("shared")); diff != "" {
		t.Error(diff)
	}
}

func TestSiblingClustersAreSitesOfTheirOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.releaseObjects("app", "v1", "shared")
	w.createSites(2)
	w.applyTargets("app", "v1", `[{objectSelector: {apiVersion: v1, kind: ConfigMap}, `+
		`template: {downstream: {repo: fleet, packageExpr: '"clusters/" + target.name'}}}]`)
	w.awaitPublished(2)
	await(w, w.applyHydration("lab", "app", "v1", "clusters/lab"), v1alpha1.PublishedReason, nil)

	// The last target is still a site, though it has no sibling in the set.
	for i := range int32(2) {
		w.delete(w.site(int(i)))
		counts := v1alpha1.SetCounts{Targets: 1 - i, Published: 1 - i, Lost: 1, AwaitingApproval: 1, Deletions: 1}
		w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, counts), allowDeletions)
		w.awaitFile("clusters/"+w.site(int(i)).Name+"/.keep", "")
	}
	want := []string{"lab/objects.yaml", "lab/sluice.lock", "site-00000/.keep", "site-00001/.keep"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(w.folder("clusters")))); diff != "" {
		t.Error(diff)
	}
}

func TestBootstrapExampleEqualsTheCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSites(3)
	for _, tool := range []string{"flux", "argocd"} {
		blueprint, err := testbed.ReadPackage("../examples/bootstrap/"+tool, tool)
		w.must(err)
		w.release(tool, "v1", blueprint)
		set, err := os.ReadFile("../examples/bootstrap/" + tool + "-set.yaml")
		w.must(err)
		w.apply("%s", bytes.ReplaceAll(set, []byte("https://git.example.com/fleet.git"), []byte(w.fleet.URL)))
		await(w, &v1alpha1.PackageVariantSet{ObjectMeta: w.meta(tool)}, v1alpha1.PublishedReason, nil)
		for i := range 3 {
			var printed bytes.Buffer
			cmd := cli.NewCommand()
			cmd.SetArgs([]string{"bootstrap", tool, "--url", w.fleet.URL, "--path", testbed.SiteFolder(i)})
			cmd.SetOut(&printed)
			w.must(cmd.ExecuteContext(w.ctx))
			want, err := testbed.Decode(printed.Bytes())
			w.must(err)
			got, err := testbed.Decode(w.folder("bootstrap/" + tool + "/" + w.site(i).Name)["sync.yaml"])
			w.must(err)
			if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
				t.Errorf("%s, site %d (-command +example):\n%s", tool, i, diff)
			}
		}
	}
}

func TestBootstrapFromTheManagementCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.patch(w.repo("fleet"), `{"spec":{"git":{"branch":"env/prod","directory":"/wet/"}}}`)
	w.applyHydration("one", "upf", "v1", "clusters/a/upf")
	w.applyAlone("two", "upf", "v1", "clusters/b")
	w.applyHydration("whole", "upf", "v1", "base/upf", "asBlueprint: {}")
	for args, words := range map[string]string{
		"flux hydration/one":                      "path: ./wet/clusters/a\n",
		"flux hydration/one --path clusters":      "path: ./wet/clusters\n",
		"argocd hydration/two":                    "path: wet/clusters/b\n    repoURL: " + w.fleet.URL + "\n    targetRevision: env/prod\n",
		"flux repository/fleet --path .":          "path: ./wet\n",
		"flux repo/fleet --path a --branch other": "branch: other\n",
	} {
		w.sluice("eve", "", "bootstrap "+args, true, words)
	}
	for args, words := range map[string]string{
		"repository/fleet": "--path", "repository/blueprints --path a": "spec.deployment", "hydration/whole": "publishes a blueprint",
		"hydration/none": `no Hydration "none"`, "set/upf": "hydration/NAME or repository/NAME",
	} {
		w.sluice("eve", "", "bootstrap flux "+args, false, words)
	}
}
