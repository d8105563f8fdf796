package controllers_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/controllers"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/pgserver"
)

// repairTimeout is below the minute after which a set or an Approval has a pass anyway.
const repairTimeout = 20 * time.Second

func TestCorruptBlobIsRebuiltAlone(t *testing.T) {
	t.Run("SQLite, one manager", func(t *testing.T) {
		withManagers(t, filepath.Join(t.TempDir(), "store.db"), [][]string{controllers.Names()}, func(t *testing.T, d *disk) {
			corruptInTurn(t, d, usage.oneOfEachKind)
		})
	})
	t.Run("PostgreSQL, four managers", func(t *testing.T) {
		withManagers(t, pgserver.Start(t).URL, slices.Collect(slices.Chunk(controllers.Names(), 1)), func(t *testing.T, d *disk) {
			corruptInTurn(t, d, maps.Clone)
		})
	})
}

func TestNoSiteFailsDuringAnOutageOfTheStore(t *testing.T) {
	database := pgserver.Start(t)
	withManagers(t, database.URL, [][]string{controllers.Names()}, func(t *testing.T, _ *disk) {
		w := newWorld(t, 1)
		w.createSet(2)
		before := w.awaitPlan(2, 2)
		database.Restart(func() {
			w.patch(w.site(0), `{"data":{"size":"large"}}`)
			if h := await(w, w.child(0), v1alpha1.RetryingReason, nil, "the store"); h.Status.Phase != v1alpha1.PhaseDrafting {
				t.Errorf("the site is %s", h.Status.Phase)
			}
			awaitStatus(w, w.set(), "no plan", func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Plan == nil })
		})
		if w.awaitPlan(2, 2) == before {
			t.Error("the plan lacks the change")
		}
	})
}

// corruptInTurn corrupts the chosen blobs of a fleet one by one, and then all at once.
func corruptInTurn(t *testing.T, d *disk, choose func(usage) usage) {
	neighbour := newWorld(t, 1)
	neighbour.commit(neighbour.blueprints, files("own/a.yaml", configMap("neighbour", "one")))
	await(neighbour, neighbour.applyHydration("own", "own", "main", "own"), v1alpha1.AwaitingApprovalReason, nil)

	// The fleet has pinned images, a waiting rollback, a waiting update and a waiting merge.
	p := newPinning(t, 0)
	w := p.world
	p.registry.Push("upf:1")
	p.registry.Push("upf:2")
	for i, revision := range []string{"v1", "v2"} {
		p.releasePod(revision, fmt.Sprintf("upf:%d", i+1))
		await(w, w.applyHydration("pod", "pod", revision, "pod", "images: {}"), v1alpha1.PublishedReason, nil)
	}
	plan := w.halfApprovedMerge(2)
	w.patch(w.hydration("pod"), `{"spec":{"rollback":{"to":"Previous"}}}`)
	await(w, w.hydration("pod"), v1alpha1.AwaitingApprovalReason, nil)
	// A repair must not wait for a poll.
	for _, name := range []string{"blueprints", "fleet"} {
		w.patch(w.repo(name), `{"spec":{"interval":"1h"}}`)
		await(w, w.repo(name), v1alpha1.SyncedReason, nil)
	}
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2, Drifted: 1})

	pushes, children, epoch := w.fleet.Pushes(), w.children(), d.epoch()
	ours, theirs := d.inUse(w), d.inUse(neighbour)
	maps.DeleteFunc(theirs, func(digest, _ string) bool { return ours[digest] != "" })
	for digest, kind := range choose(ours) {
		d.corrupt(digest)
		d.read(digest)
		for digest, kind := range theirs {
			if found, err := d.store.Has(w.ctx, digest); !found {
				t.Fatalf("the neighbour has lost its %s: %v", kind, err)
			}
		}
		d.awaitRepair(digest, kind)
	}
	if diff := cmp.Diff(children, w.children()); diff != "" {
		t.Errorf("the repairs wrote to Hydrations:\n%s", diff)
	}

	// From here on, only the managers find what is corrupt.
	approved := d.output(await(w, w.child(0), v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest)
	d.corrupt(slices.Collect(maps.Keys(ours))...)
	w.sluice("bob", "", "diff set/upf", true, "upf:1.1.0")

	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.String(), "git-receive-pack") {
			rw.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(rw, r)
	})
	w.vote("bob", w.set(), plan)
	await(w, w.repo("fleet"), v1alpha1.PushFailedReason, nil)
	for digest, kind := range d.inUse(w) {
		if kind == "release" {
			d.corrupt(digest)
			d.read(digest)
			d.awaitRepair(digest, kind)
		}
	}
	d.corrupt(slices.Collect(maps.Keys(ours))...)
	w.fleet.Intercept(nil)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Drifted: 1})
	published := w.folder(sitePath(0))
	for name, want := range approved {
		if got := published[name]; string(got) != string(want) {
			t.Errorf("%s is published as\n%s", name, got)
		}
	}
	if got := w.fleet.Pushes() - pushes; got == 0 || got > 2 || strings.Contains(w.git("log", "-p", "main"), forged) {
		t.Errorf("two approved sites took %d pushes, or Git has corrupt bytes", got)
	}
	if neighbour.fleet.Pushes() > 0 || d.epoch() != epoch {
		t.Error("the neighbour has a commit, or the epoch has changed")
	}
}

// Without its base a merge stalls, which would withdraw the draft and void its votes.
func TestMergeKeepsItsVotesWhileItsBaseIsRebuilt(t *testing.T) {
	withManagers(t, filepath.Join(t.TempDir(), "store.db"), [][]string{controllers.Names()}, func(t *testing.T, d *disk) {
		w := newWorld(t, 0)
		plan := w.halfApprovedMerge(1)
		pushes, base := w.fleet.Pushes(), w.lock(sitePath(0)).Output

		var polls atomic.Int32
		w.fleet.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
			polls.Add(1)
			rw.WriteHeader(http.StatusServiceUnavailable)
		})
		d.corrupt(base)
		d.read(base)
		w.eventually("some seconds without Git", func() error {
			if n := polls.Load(); n < 6 {
				return fmt.Errorf("%d polls so far", n)
			}
			return nil
		})
		w.fleet.Intercept(nil)
		d.awaitRepair(base, "base")
		w.assertPushes(pushes)
		w.vote("bob", w.set(), plan)
		w.eventually("the merge", w.folderHas(sitePath(0), "upf:1.1.0", "value: debug"))
	})
}

func TestRejectWithoutItsSetVetoesThoughItsPlanIsCorrupt(t *testing.T) {
	w := newWorld(t, 1)
	w.createSet(1)
	veto := await(w, w.vote("bob", w.set(), w.awaitPlan(1, 1), reject), v1alpha1.RejectedReason, nil)
	old := await(w, w.set(), v1alpha1.AwaitingApprovalReason, nil)
	w.delete(old)
	w.delete(w.child(0))
	renamed := &v1alpha1.PackageVariantSet{ObjectMeta: w.meta("renamed"), Spec: old.Spec}
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	await(w, renamed, v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Plan != nil })
	w.deployment("fleet", w.fleet, 0)
	w.assertPushes(0)

	// The restart clears the plan from the manager's memory.
	restartManager(t, func() { openDisk(t, filepath.Join(storeDir(), "store.db")).corrupt(veto.Status.Covers.Digest) })
	w.awaitPolls(w.fleet, 4)
	w.assertPushes(0)
	w.delete(veto)
	await(w, renamed, v1alpha1.PublishedReason, nil)
}

// halfApprovedMerge publishes n sites and edits the first. It returns the plan of their
// upgrade, which has alice's vote and needs one more.
func (w *world) halfApprovedMerge(n int32) string {
	w.t.Helper()
	w.createSet(int(n))
	w.awaitPublished(n)
	w.editFile(sitePath(0)+"/deployment.yaml", "value: info", "value: debug")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: n, Published: n, Drifted: 1})
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":2}}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	w.applySet("v2", "edge")
	plan := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: n, AwaitingApproval: n, Drifted: 1})
	await(w, w.vote("alice", w.set(), plan), v1alpha1.AwaitingApprovalReason, func(a *v1alpha1.Approval) bool {
		return a.Status.Covers != nil && a.Status.Covers.Copies > 0
	})
	return plan
}

// withManagers replaces the suite's manager with one for each list of reconcilers.
// They share nothing but the store at location and the cluster.
func withManagers(t *testing.T, location string, managers [][]string, test func(*testing.T, *disk)) {
	t.Helper()
	// A manager that is stopped while it starts reports an error.
	awaitManager := func() {
		w := newWorld(t, 0)
		await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
		w.clear()
	}
	awaitManager()
	defer awaitManager()
	restartManager(t, func() {
		ctx, cancel := context.WithCancel(t.Context())
		var group errgroup.Group
		for _, names := range managers {
			options := controllers.Options{Controllers: names, Store: location, InputKinds: inputs.DefaultKinds, Render: worker.Defaults()}
			group.Go(func() error { return controllers.Run(ctx, suite.manager, options) })
		}
		defer func() {
			cancel()
			if err := group.Wait(); err != nil {
				t.Errorf("a manager failed: %v", err)
			}
		}()
		test(t, openDisk(t, location))
	})
}

// disk damages a store, and reads it as one more manager would.
type disk struct {
	t     *testing.T
	db    *sql.DB
	store *store.Store
}

const forged = "forged bytes"

func openDisk(t *testing.T, location string) *disk {
	t.Helper()
	driver, address := "sqlite", "file:"+location+"?_pragma=busy_timeout(60000)"
	if strings.HasPrefix(location, "postgres://") {
		driver, address = "pgx", location
	}
	d := &disk{t: t}
	var errStore, errDB error
	d.store, errStore = store.Open(t.Context(), location)
	d.db, errDB = sql.Open(driver, address)
	d.must(errors.Join(errStore, errDB))
	t.Cleanup(func() { d.must(errors.Join(d.store.Close(), d.db.Close())) })
	return d
}

func (d *disk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *disk) epoch() (epoch string) {
	d.t.Helper()
	d.must(d.db.QueryRowContext(d.t.Context(), `SELECT epoch FROM sluice`).Scan(&epoch))
	return epoch
}

func (d *disk) corrupt(digests ...string) {
	d.t.Helper()
	for _, digest := range digests {
		_, err := d.db.ExecContext(d.t.Context(), `UPDATE blobs SET data = $1 WHERE digest = $2`, []byte(forged), digest)
		d.must(err)
	}
}

// read finds a corrupt blob, unless a manager has already put it again.
func (d *disk) read(digest string) {
	d.t.Helper()
	if data, err := d.store.Get(d.t.Context(), digest); !errors.Is(err, blob.ErrMissing) && blob.Sum(data) != digest {
		d.t.Fatalf("got %q, %v", data, err)
	}
}

func (d *disk) awaitRepair(digest, kind string) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), repairTimeout)
	defer cancel()
	d.must(testbed.Poll(ctx, "the "+kind+" to be put back", func() error {
		_, err := d.store.Get(ctx, digest)
		return err
	}))
}

func stored[T any](d *disk, digest string) *T {
	d.t.Helper()
	d.awaitRepair(digest, fmt.Sprintf("%T", new(T)))
	value, err := store.Read[T](d.t.Context(), d.store, digest)
	d.must(err)
	return value
}

// output returns the files that a draft writes.
func (d *disk) output(digest string) map[string][]byte {
	d.t.Helper()
	found, err := d.store.Getter(d.t.Context()).Files(stored[draft.Draft](d, digest).Write.Output)
	d.must(err)
	return found
}

// usage holds the kind of each blob, by its digest.
type usage map[string]string

// oneOfEachKind saves time: each repair takes a second.
func (u usage) oneOfEachKind() usage {
	some, seen := usage{}, map[string]bool{}
	for digest, kind := range u {
		if !seen[kind] {
			some[digest], seen[kind] = kind, true
		}
	}
	return some
}

// inUse returns the blobs that w's objects still read.
func (d *disk) inUse(w *world) usage {
	d.t.Helper()
	var (
		repos      v1alpha1.RepositoryList
		sets       v1alpha1.PackageVariantSetList
		hydrations v1alpha1.HydrationList
		approvals  v1alpha1.ApprovalList
	)
	for _, list := range []client.ObjectList{&repos, &sets, &hydrations, &approvals} {
		w.must(suite.cluster.Client.List(w.ctx, list, client.InNamespace(w.ns)))
	}
	u := usage{}
	for _, repo := range repos.Items {
		u[repo.Status.Catalog.Digest] = "catalog"
		for _, source := range stored[catalog.Catalog](d, repo.Status.Catalog.Digest).Sources {
			u[source.Digest] = "blueprint"
			d.addFolder(u, "blueprint", stored[catalog.Blueprint](d, source.Digest).Files)
		}
		if repo.Status.Ledger != nil {
			d.addLedger(u, "ledger", repo.Status.Ledger.Digest)
		}
		if repo.Status.Images != nil {
			u[repo.Status.Images.Digest] = "list of images"
		}
	}
	for _, set := range sets.Items {
		if set.Status.Plan != nil {
			u[set.Status.Plan.Digest] = "plan"
		}
		if set.Status.Rollout != nil {
			u[set.Status.Rollout.Schedule] = "schedule"
		}
	}
	for _, h := range hydrations.Items {
		if h.Waiting() {
			u[h.Status.Draft.Digest] = "draft"
			write := stored[draft.Draft](d, h.Status.Draft.Digest).Write
			d.addFolder(u, "draft's output", write.Output)
			d.addFolder(u, "draft's render", write.Render)
		}
	}
	for _, a := range approvals.Items {
		if !a.Status.Spent && a.Status.Covers != nil {
			u[a.Status.Covers.Digest] = "covered plan"
		}
		if !a.Status.Spent && a.Status.Release != nil {
			u[a.Status.Release.Digest] = "release"
		}
	}
	delete(u, "")
	return u
}

func (d *disk) addLedger(u usage, kind, digest string) {
	d.t.Helper()
	u[digest] = kind
	l := stored[ledger.Ledger](d, digest)
	for _, f := range l.Folders {
		u[f.LockFile] = kind + "'s lock"
		d.addFolder(u, kind+"'s folder", f.Files)
		d.addFolder(u, "base of an edit", f.Lock.Output)
	}
	for _, past := range l.Past {
		d.addLedger(u, "past ledger", past)
	}
}

func (d *disk) addFolder(u usage, kind, digest string) {
	d.t.Helper()
	if digest == "" || u[digest] != "" {
		return
	}
	u[digest] = "listing of a " + kind
	for _, file := range *stored[blob.Listing](d, digest) {
		u[file] = "file of a " + kind
	}
}
