package controllers_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// applyTargets writes the set "upf" with an upstream of "blueprints" and targets.
func (w *world) applyTargets(pkg, revision, targets string) {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: %q, revision: %q}
  targets: %s`, pkg, revision, targets)
}

// assertFolders checks which folders of a branch have a lock.
func (w *world) assertFolders(repo *gitserver.Repo, branch string, want ...string) {
	w.t.Helper()
	all, err := repo.Files(branch, "")
	w.must(err)
	var got []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if dir, ok := strings.CutSuffix(name, "/sluice.lock"); ok {
			got = append(got, dir)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

func (w *world) uids() map[string]types.UID {
	uids := map[string]types.UID{}
	for _, h := range w.children() {
		uids[h.Name] = h.UID
	}
	return uids
}

// installKind installs a kind of the group test.sluice.dev.
func (w *world) installKind(kind, plural string) *unstructured.Unstructured {
	w.t.Helper()
	w.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.test.sluice.dev}
spec:
  group: test.sluice.dev
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, kind, plural)
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": plural + ".test.sluice.dev"},
	}}
}

// uninstallKind deletes a CRD, and waits until it is gone with its objects, and its kind is no longer served.
func (w *world) uninstallKind(crd *unstructured.Unstructured) {
	w.t.Helper()
	w.must(suite.cluster.Client.Get(w.ctx, client.ObjectKeyFromObject(crd), crd))
	listKind, _, err := unstructured.NestedString(crd.Object, "spec", "names", "listKind")
	w.must(err)
	w.delete(crd)
	w.eventually("the CRD to go", func() error {
		if err := suite.cluster.Client.Get(w.ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is still there")
	})
	w.eventually("its kind to go", func() error {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "test.sluice.dev/v1", "kind": listKind}}
		if err := suite.cluster.Client.List(w.ctx, list, client.InNamespace(w.ns)); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it can still be listed")
	})
}

func kindTargets(kind string) string {
	return `[{objectSelector: {apiVersion: test.sluice.dev/v1, kind: ` + kind +
		`}, template: {downstream: {repo: fleet, packageExpr: target.spec.dir}}}]`
}

func TestRepositoriesAsTargets(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	edge1, edge2 := w.remote("edge-1"), w.remote("edge-2")
	w.deployment("edge-1", edge1, 0)
	w.applyTargets("plain", "v1", `
    - repositories: [{name: fleet, packageNames: [one, two]}, {name: "edge-*"}]
      template: {downstream: {siteExpr: packageDefault}}
    - repositorySelector: {matchLabels: {tier: gold}}
      template: {downstream: {packageExpr: '"extra/" + repository.labels.tier'}}`)
	w.awaitPublished(3)
	before := w.uids()

	w.deployment("edge-2", edge2, 0)
	w.patch(w.repo("edge-1"), `{"metadata":{"labels":{"tier":"gold"}}}`)
	w.awaitPublished(5)
	w.assertFolders(w.fleet, "main", "one", "two")
	w.assertFolders(edge1, "main", "extra/gold", "plain")
	w.assertFolders(edge2, "main", "plain")
	for name, uid := range before {
		if w.uids()[name] != uid {
			t.Errorf("%s was recreated", name)
		}
	}
}

func TestListedTargetsWithABranchAndRevisionEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	for _, env := range []string{"dev", "prod"} {
		w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Repository, metadata: {name: %[1]s}, `+
			`spec: {git: {url: %[2]q, branch: %[1]s}, deployment: true}}`, env, w.fleet.URL)
	}
	w.createSites(1)
	w.applyTargets("upf", "v1", `
    - list:
        - {name: a, labels: {env: dev}, values: {revision: v2, weight: 2}}
        - {name: b, labels: {env: prod}, values: {weight: 1}}
        - {name: c, labels: {env: prod}, values: {weight: 0}}
      filter: target.values.weight > 0
      template:
        revisionExpr: target.values.?revision.orValue(upstream.revision)
        downstream: {repoExpr: target.labels.env, packageExpr: target.name + "/upf"}
        injectors: [{name: site-00000}]`)
	w.vote("alice", w.set(), w.awaitPlan(2, 2))
	w.awaitPublished(2)
	w.assertFolders(w.fleet, "prod", "b/upf")
	for file, image := range map[string]string{"dev:a": "upf:1.1.0", "prod:b": "upf:1.0.0"} {
		if !strings.Contains(w.git("show", file+"/upf/deployment.yaml"), image) {
			t.Errorf("%s lacks %s", file, image)
		}
	}
	w.assertPushes(2)
}

func TestWildcardsFanOutEveryPackage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("core/amf/a.yaml", configMap("amf", "x"),
		"core/smf/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: smf}\n",
		"core/smf/a.yaml", configMap("smf", "x"), "core/README.md", "No package.", "edge/x/a.yaml", configMap("x", "x")))
	w.createSites(11)
	const targets = `[{objectSelector: {apiVersion: v1, kind: ConfigMap, name: "site-*0"}, ` +
		`template: {downstream: {repo: fleet, packageExpr: 'target.name + "/" + packageDefault'}}}]`
	w.applyTargets("core/*", "main", targets)
	w.awaitPublished(4)
	w.commit(w.blueprints, files("core/nrf/a.yaml", configMap("nrf", "x")))
	w.awaitPublished(6)
	w.assertFolders(w.fleet, "main",
		"site-00000/core/amf", "site-00000/core/nrf", "site-00000/core/smf",
		"site-00010/core/amf", "site-00010/core/nrf", "site-00010/core/smf")

	w.applyTargets("croe/*", "main", targets)
	await(w, w.set(), v1alpha1.PackageNotFoundReason, nil, "croe/*")
	w.assertKept(6)
}

// assertKept checks that n children exist, and that none is marked for removal.
func (w *world) assertKept(n int) {
	w.t.Helper()
	children := w.children()
	if len(children) != n || slices.ContainsFunc(children, func(h v1alpha1.Hydration) bool { return h.Spec.State != v1alpha1.Present }) {
		w.t.Errorf("want %d Present Hydrations, got %+v", n, children)
	}
}

func TestRangeFollowsNewTagsAndNeverGoesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	release := func(version string) { w.release("upf", version, w.upf(version)) }
	pinned := func(version string) func(*v1alpha1.PackageVariantSet) bool {
		return func(s *v1alpha1.PackageVariantSet) bool {
			return cmp.Equal(s.Status.Upstreams, []v1alpha1.ResolvedUpstream{{Package: "upf", Revision: version, Range: "^1.2"}})
		}
	}
	w.createSites(2)
	w.applySet("^1.2", "edge")
	await(w, w.set(), v1alpha1.RevisionNotFoundReason, nil, `no version in the range "^1.2"`)
	release("v1.9.0")
	await(w, w.set(), v1alpha1.PublishedReason, pinned("v1.9.0"))
	w.applyHydration("alone", "upf", "1.x", "alone/upf", "injectors: [{name: site-00000}]")

	release("v1.11.0-rc.1")
	release("v2.1.0")
	release("v1.10.0")
	await(w, w.set(), v1alpha1.PublishedReason, pinned("v1.10.0"))
	for _, dir := range []string{sitePath(0), sitePath(1), "alone/upf"} {
		w.awaitFile(dir+"/deployment.yaml", "upf:v1.10.0")
		w.awaitFile(dir+"/sluice.lock", `"revision": "v1.10.0"`)
	}

	w.delete(w.hydration("alone"))
	tip := w.git("rev-parse", "main")
	_, err := w.blueprints.Git("tag", "-d", "upf/v1.10.0")
	w.must(err)
	await(w, w.set(), v1alpha1.RevisionNotFoundReason, pinned("v1.10.0"))
	w.applySet("^1.2", "egde")
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions, "no longer selected")
	w.applySet("^1.2", "edge")
	await(w, w.set(), v1alpha1.RevisionNotFoundReason, pinned("v1.10.0"))
	if w.git("rev-parse", "main") != tip {
		t.Error("a deleted tag changed Git")
	}
}

func TestInjectionIsLayeredAndWaitsForAStatus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.installKind("Layer", "layers")
	w.release("layered", "v1", files("layered/a.yaml",
		"apiVersion: test.sluice.dev/v1\nkind: Layer\nmetadata:\n  name: a\n  annotations: {kpt.dev/config-injection: required}\n"+
			"spec: {example: x}\n"))
	const object = "{apiVersion: test.sluice.dev/v1, kind: Layer, metadata: {name: %s}, %s}"
	w.apply(object, "global", "spec: {mtu: 1500, dns: {a: global, b: global}}")
	h := w.applyHydration("one", "layered", "v1", "app",
		"injectors: [{name: global}, {name: region, merge: true}, {name: site, merge: true, required: true, withStatus: true}]")
	h = await(w, h, v1alpha1.InputMissingReason, nil, `"site" is required`)
	for rest, words := range map[string]string{
		"spec: {}":                        "it has none",
		"status: {observedGeneration: 0}": "current spec",
		`status: {conditions: [{type: Ready, status: "False", reason: Full}]}`: "not Ready: Full",
	} {
		w.apply(object, "site", rest)
		before := h.Status.Inputs.Objects
		h = await(w, h, v1alpha1.InputMissingReason, func(h *v1alpha1.Hydration) bool { return h.Status.Inputs.Objects != before }, words)
	}
	w.apply(object, "site", "spec: {dns: {b: site}}, status: {vlan: 7}")
	w.eventually("two layers", w.folderHas("app", "mtu: 1500", "a: global", "b: site", "vlan: 7"))
	w.apply(object, "region", "spec: {mtu: 9000, dns: {b: region}}")
	w.eventually("three layers", w.folderHas("app", "mtu: 9000", "a: global", "b: site"))

	w.applyHydration("one", "layered", "v1", "app", "injectors: [{name: global}, {name: reigon, merge: true}]")
	await(w, h, v1alpha1.AwaitingApprovalReason, needsPerson, "by a person", "reigon")
}

func TestKindIsFollowedOnceItsCRDArrives(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	w.applyTargets("plain", "v1", kindTargets("Latecomer"))
	await(w, w.set(), v1alpha1.KindUnavailableReason, nil, "not installed")
	crd := w.installKind("Latecomer", "latecomers")
	defer w.uninstallKind(crd) // For a second run in the same cluster.
	w.apply("{apiVersion: test.sluice.dev/v1, kind: Latecomer, metadata: {name: a.b}, spec: {dir: late}}")
	w.awaitPublished(1)

	w.installKind("Hidden", "hiddens")
	w.applyTargets("plain", "v1", kindTargets("Hidden"))
	await(w, w.set(), v1alpha1.KindUnavailableReason, nil, "forbidden")
	w.assertKept(1)
}

func TestTwoSetsOnOnePathBothSayIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: rival},
		spec: {upstream: {repo: blueprints, package: upf, revision: v2},
  targets: [{list: [{name: a}], template: {downstream: {repo: fleet, package: %s}, injectors: [{name: site-00000}]}}]}}`, sitePath(0))
	await(w, w.set(), v1alpha1.PathConflictReason, nil, "rival-a")
	await(w, &v1alpha1.PackageVariantSet{ObjectMeta: w.meta("rival")}, v1alpha1.PathConflictReason, nil, "upf-site-00000")
	w.assertPushes(1)
}

func TestOverlappingRepositoriesBothSayIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Repository, metadata: {name: lax},
  spec: {git: {url: %q, directory: clusters}, deployment: true, approval: {required: 0}}}`, w.fleet.URL+"/")
	await(w, w.repo("fleet"), v1alpha1.PathConflictReason, nil, "/lax", "only this one")
	await(w, w.repo("lax"), v1alpha1.PathConflictReason, nil, "/fleet", "publishes nothing")
	w.createSet(1)
	h := w.applyHydration("sneak", "upf", "v1", "x", "injectors: [{name: site-00000}]")
	w.patch(h, `{"spec":{"downstream":{"repo":"lax","site":"x"}}}`)
	await(w, h, v1alpha1.RepositoryNotReadyReason, nil, "overlaps")
	w.vote("alice", w.set(), w.awaitPlan(1, 1))
	w.awaitPublished(1)
	w.assertPushes(1)

	w.patch(w.repo("fleet"), `{"spec":{"git":{"directory":"cluster"}}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	await(w, h, v1alpha1.PublishedReason, nil)
}

func TestSuspend(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	const suspend = `{"spec":{"suspend":%v}}`
	w.patch(w.set(), suspend, true)
	w.patch(w.child(0), suspend, true)
	w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
	await(w, w.set(), v1alpha1.SuspendedReason, nil)
	await(w, w.child(0), v1alpha1.SuspendedReason, nil)
	await(w, w.vote("alice", w.set(), plan), v1alpha1.AwaitingApprovalReason, nil, "the set is suspended", "the Hydration is suspended")
	await(w, w.set(), v1alpha1.SuspendedReason, nil)
	w.assertPushes(0)
	w.assertKept(2)
	w.delete(w.site(2))

	w.patch(w.repo("fleet"), suspend, true)
	w.reconcile(await(w, w.repo("fleet"), v1alpha1.SuspendedReason, nil))
	w.patch(w.set(), suspend, false)
	w.awaitSet(v1alpha1.PublishingReason, v1alpha1.SetCounts{Targets: 2, Released: 1, Suspended: 1}, "spec.suspend")
	w.awaitPolls(w.blueprints, 3)
	w.assertFolders(w.fleet, "main")

	w.patch(w.repo("fleet"), suspend, false)
	w.awaitSet(v1alpha1.SuspendedReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Suspended: 1})
	w.patch(w.child(0), suspend, false)
	w.awaitPublished(2)
}

func TestReconcileRequestPollsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.patch(w.repo("blueprints"), `{"spec":{"interval":"1h"}}`)
	w.createSites(1)
	w.applySet("main", "edge")
	w.awaitPublished(1)
	request := func(value string) string {
		return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ReconcileRequestAnnotation, value)
	}

	w.commit(w.blueprints, w.upf("repo"))
	w.patch(w.repo("blueprints"), "%s", request("1"))
	await(w, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.LastHandledReconcileAt == "1"
	})
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:repo")

	w.commit(w.blueprints, w.upf("set"))
	w.patch(w.set(), "%s", request("2"))
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:set")
	await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.LastHandledReconcileAt == "2" })

	w.commit(w.blueprints, w.upf("hydration"))
	w.patch(w.child(0), "%s", request("3"))
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:hydration")
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.LastHandledReconcileAt == "3" })
}

func TestChangingOneSiteWritesOneHydration(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(3)
	w.vote("alice", w.set(), w.awaitPlan(3, 3))
	w.awaitPublished(3)
	before := w.children()
	w.patch(&corev1.ConfigMap{ObjectMeta: w.meta(w.site(2).Name)}, `{"data":{"size":"small"}}`)
	w.awaitPlan(1, 3)
	if diff := cmp.Diff(before[:2], w.children()[:2]); diff != "" {
		t.Error(diff)
	}
}
