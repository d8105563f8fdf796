package controllers_test

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// All of these run where no approver is required, which is the worst case.
func TestNoAccidentRemovesAFile(t *testing.T) {
	t.Parallel()
	for name, accident := range map[string]func(*world){
		"selector typo": func(w *world) {
			w.applySet("v1", "egde")
			await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions, "allowDeletions")
		},
		"blueprint outage": func(w *world) {
			w.blueprints.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusBadGateway) })
			await(w, w.repo("blueprints"), v1alpha1.FetchFailedReason, nil)
			w.awaitPublished(2)
			w.applySet("v2", "edge")
			await(w, w.set(), v1alpha1.RepositoryNotReadyReason, nil)
		},
		"blueprint repository emptied": func(w *world) {
			w.patch(w.repo("blueprints"), `{"spec":{"git":{"url":%q}}}`, w.remote("empty").URL)
			await(w, w.set(), v1alpha1.RevisionNotFoundReason, nil)
		},
		"function returns nothing": func(w *world) {
			w.release("upf", "v3", files("upf/Kptfile", `{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: upf},
  pipeline: {mutators: [{image: starlark, configMap: {source: 'ctx.resource_list["items"] = []'}}]}}`))
			w.applySet("v3", "edge")
			await(w, w.set(), v1alpha1.RenderFailedReason, nil, "no deployable object")
		},
		"set deleted": func(w *world) {
			w.delete(w.set())
			w.must(suite.cluster.Client.DeleteAllOf(w.ctx, &v1alpha1.Hydration{}, client.InNamespace(w.ns)))
			ownerless := func(r *v1alpha1.Repository) bool { return r.Status.Ledger.Ownerless == 2 }
			repo := await(w, w.repo("fleet"), v1alpha1.SyncedReason, ownerless, "no Hydration owns 2 folders")
			if diff := cmp.Diff([]string{sitePath(0), sitePath(1)}, repo.Status.Ledger.OwnerlessPaths); diff != "" {
				w.t.Error(diff)
			}
		},
		"namespace deleted": func(w *world) {
			// The namespace controller deletes kind by kind. Sites first is the worst order.
			w.delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ns}})
			w.must(suite.cluster.Client.DeleteAllOf(w.ctx, &corev1.ConfigMap{}, client.InNamespace(w.ns)))
			await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions, "allowDeletions")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.createSet(2)
			w.awaitPublished(2)
			accident(w)
			w.assertPushes(1)
		})
	}
}

func TestDeletedCRDIsAnErrorAndRemovesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	crd := w.installKind("Leaver", "leavers")
	const site = "{apiVersion: test.sluice.dev/v1, kind: Leaver, metadata: {name: a}, spec: {dir: app}}"
	w.apply(site)
	w.applyTargets("plain", "v1", kindTargets("Leaver"))
	w.awaitPublished(1)

	w.uninstallKind(crd)
	w.reconcile(w.set()) // An earlier pass may have found the CRD still being deleted.
	if set := await(w, w.set(), v1alpha1.KindUnavailableReason, nil, "not installed"); set.Status.Plan != nil {
		t.Error("there is a plan to approve")
	}
	w.assertPushes(1)
	w.assertKept(1)
	w.installKind("Leaver", "leavers")
	w.apply(site)
	w.awaitPublished(1)
	w.assertPushes(1)
}

func TestChangedPathIsOneMove(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	before := w.uids()
	w.patch(w.site(0), `{"metadata":{"labels":{"region":"north"}}}`)
	w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 1, AwaitingApproval: 1, Deletions: 1}),
		allowDeletions)
	w.awaitPublished(1)
	w.assertFolders(w.fleet, "main", "clusters/north/site-00000/upf")
	w.assertPushes(2)
	if diff := cmp.Diff(before, w.uids()); diff != "" {
		t.Error(diff)
	}
}

func TestChangedRepositoryPublishesBeforeItRemoves(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	other := w.remote("other")
	w.deployment("other", other, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	h := await(w, w.applyHydration("one", "plain", "v1", "site/app"), v1alpha1.PublishedReason, nil)
	w.patch(h, `{"spec":{"downstream":{"repo":"other"}}}`)
	h = await(w, w.hydration("one"), v1alpha1.AwaitingApprovalReason, needsAllowDeletions, "remove site/app")
	w.assertFolders(other, "main", "site/app")
	w.assertFolders(w.fleet, "main", "site/app")

	a := w.vote("alice", h, h.Status.Draft.Digest, allowDeletions)
	await(w, w.hydration("one"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.FormerRepos) == 0 })
	w.assertFolders(w.fleet, "main")
	await(w, a, v1alpha1.PublishedReason, nil)
}

func TestOrphanLeavesTheFilesAndAdoptionChangesNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	w.applyTargets("plain", "v1", `[{list: [{name: a}], template: {downstream: {repo: fleet}}}]`)
	w.awaitPublished(1)
	w.applyTargets("plain", "v1", `[{list: [{name: a}], filter: "false", template: {deletionPolicy: orphan}}]`)
	w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Lost: 1, AwaitingApproval: 1}))
	w.awaitSet(v1alpha1.NoTargetsReason, v1alpha1.SetCounts{})
	if diff := cmp.Diff(files("a.yaml", configMap("a", "one")), w.folder("plain")); diff != "" {
		t.Error(diff)
	}

	const theirs = "# Theirs.\n{kind: ConfigMap, apiVersion: v1, data: {value: one}, metadata: {name: a}}\n"
	w.commit(w.fleet, files("plain/a.yaml", "", "plain/renamed.yaml", theirs))
	await(w, w.applyHydration("one", "plain", "v1", "plain"), v1alpha1.NotOwnedReason, nil, "adoptExisting")
	await(w, w.applyHydration("one", "plain", "v1", "plain", "adoptionPolicy: adoptExisting"), v1alpha1.PublishedReason, nil)
	if got := w.git("diff", "--name-only", "main~", "main"); got != "plain/"+lock.FileName {
		t.Errorf("the adoption changed %q", got)
	}
}

func TestAdoptionThatChangesObjectsTakesAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "ours")))
	w.commit(w.fleet, files("app/a.yaml", configMap("a", "theirs")))
	h := await(w, w.applyHydration("one", "plain", "v1", "app", "adoptionPolicy: adoptExisting"), v1alpha1.AwaitingApprovalReason,
		needsPerson, "by a person")
	w.assertPushes(0)
	w.vote("alice", h, h.Status.Draft.Digest)
	w.awaitFile("app/a.yaml", "ours")

	w.patch(h, `{"spec":{"downstream":{"site":"app"}}}`)
	w.commit(w.fleet, files("clusters/a/flux.yaml", configMap("flux", "theirs")))
	await(w, w.applyHydration("two", "plain", "v1", "clusters", "adoptionPolicy: adoptExisting"), v1alpha1.AwaitingApprovalReason,
		needsAllowDeletions, "allowDeletions", "ConfigMap flux")
}

func TestFolderThatAnotherWantsIsHandedOverAndNotRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	targets := func(list string) {
		w.applyTargets("plain", "v1",
			`[{list: `+list+`, template: {downstream: {repo: fleet, packageExpr: target.values.dir}, adoptionPolicy: adoptExisting}}]`)
	}
	targets("[{name: a, values: {dir: one/app}}, {name: b, values: {dir: two/app}}]")
	w.awaitPublished(2)
	targets("[{name: a, values: {dir: two/app}}, {name: b, values: {dir: one/app}}]")
	w.awaitSet(v1alpha1.NotOwnedReason, v1alpha1.SetCounts{Targets: 2, Failed: 2}, "move away first")

	targets("[{name: a, values: {dir: two/app}}]")
	plan := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: 1, Lost: 1, Failed: 1, AwaitingApproval: 1, Deletions: 1,
	}, "upf-a wants it")
	w.assertPushes(1)
	w.vote("alice", w.set(), plan, allowDeletions)
	w.awaitPublished(1)
	w.assertFolders(w.fleet, "main", "two/app")
	w.assertPushes(2)
}
