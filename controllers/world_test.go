package controllers_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// world is a namespace with the Repositories "blueprints", which has upf v1 and
// v2, and "fleet", which is empty.
type world struct {
	t                 *testing.T
	ctx               context.Context
	ns                string
	blueprints, fleet *gitserver.Repo
}

// waitTimeout bounds each wait.
const waitTimeout = time.Minute

var worlds atomic.Int32

func newWorld(t *testing.T, required int) *world {
	t.Helper()
	w := &world{t: t, ctx: t.Context(), ns: fmt.Sprintf("test-%d", worlds.Add(1))}
	w.must(suite.cluster.Client.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ns}}))
	t.Cleanup(w.clear)
	w.blueprints, w.fleet = w.remote("blueprints"), w.remote("fleet")
	for _, version := range []string{"v1", "v2"} {
		w.release("upf", version, w.upf(testbed.UPFVersions[version]))
	}
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: blueprints}
spec: {git: {url: %q}, interval: 500ms}
`, w.blueprints.URL)
	w.deployment("fleet", w.fleet, required)
	return w
}

// clear deletes what the namespace controller would.
func (w *world) clear() {
	for _, kind := range []client.Object{
		&v1alpha1.PackageVariantSet{}, &v1alpha1.Hydration{}, &v1alpha1.Approval{}, &v1alpha1.Repository{},
	} {
		w.must(suite.cluster.Client.DeleteAllOf(context.Background(), kind, client.InNamespace(w.ns)))
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) remote(name string) *gitserver.Repo {
	w.t.Helper()
	repo, err := suite.git.Create(w.ns + "-" + name)
	w.must(err)
	return repo
}

func (w *world) deployment(name string, remote *gitserver.Repo, required int) {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: %s}
spec: {git: {url: %q}, deployment: true, interval: 500ms, approval: {required: %d}}
`, name, remote.URL, required)
}

func (w *world) upf(imageTag string) map[string][]byte {
	w.t.Helper()
	files, err := testbed.UPF(imageTag)
	w.must(err)
	return files
}

// files makes a commit's files from names and contents. "" deletes.
func files(pairs ...string) map[string][]byte {
	m := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		if m[pairs[i]] = nil; pairs[i+1] != "" {
			m[pairs[i]] = []byte(pairs[i+1])
		}
	}
	return m
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  value: %s\n", name, value)
}

func (w *world) commit(repo *gitserver.Repo, changes map[string][]byte) string {
	w.t.Helper()
	hash, err := repo.Commit("main", "A person's change", changes)
	w.must(err)
	return hash
}

func (w *world) release(name, version string, changes map[string][]byte) {
	w.t.Helper()
	w.must(w.blueprints.Tag(name+"/"+version, w.commit(w.blueprints, changes)))
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	out, err := w.fleet.Git(args...)
	w.must(err)
	return out
}

func (w *world) folder(dir string) map[string][]byte {
	w.t.Helper()
	found, err := w.fleet.Files("main", dir)
	w.must(err)
	return found
}

func (w *world) lock(dir string) *lock.Lock {
	w.t.Helper()
	l, err := lock.Decode(w.folder(dir)[lock.FileName])
	w.must(err)
	return l
}

func (w *world) apply(format string, args ...any) {
	w.t.Helper()
	w.must(suite.cluster.Apply(w.ctx, w.ns, fmt.Appendf(nil, format, args...)))
}

func (w *world) patch(o client.Object, format string, args ...any) {
	w.t.Helper()
	w.must(suite.cluster.Client.Patch(w.ctx, o, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (w *world) delete(o client.Object) {
	w.t.Helper()
	w.must(suite.cluster.Client.Delete(w.ctx, o))
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.ns, Name: name}
}

func (w *world) repo(name string) *v1alpha1.Repository {
	return &v1alpha1.Repository{ObjectMeta: w.meta(name)}
}

func (w *world) hydration(name string) *v1alpha1.Hydration {
	return &v1alpha1.Hydration{ObjectMeta: w.meta(name)}
}

func (w *world) set() *v1alpha1.PackageVariantSet {
	return &v1alpha1.PackageVariantSet{ObjectMeta: w.meta("upf")}
}

func (w *world) site(i int) *corev1.ConfigMap { return testbed.Site(w.ns, i) }

func (w *world) child(i int) *v1alpha1.Hydration { return w.hydration("upf-" + w.site(i).Name) }

func (w *world) children() []v1alpha1.Hydration {
	w.t.Helper()
	var list v1alpha1.HydrationList
	w.must(suite.cluster.Client.List(w.ctx, &list, client.InNamespace(w.ns), client.HasLabels{v1alpha1.SetLabel}))
	return list.Items
}

func sitePath(i int) string { return testbed.SiteFolder(i) + "/upf" }

func (w *world) createSites(n int) {
	w.t.Helper()
	for i := range n {
		w.must(suite.cluster.Client.Create(w.ctx, w.site(i)))
	}
}

// createSet creates n sites and the example's set.
func (w *world) createSet(n int) {
	w.t.Helper()
	w.createSites(n)
	w.applySet("v1", "edge")
}

func (w *world) applySet(revision, fleet string) {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: upf, revision: %q}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: %s}}
      template:
        downstream:
          repo: fleet
          packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'
        injectors:
          - nameExpr: target.name
`, revision, fleet)
}

// applyHydration writes a Hydration of a package of "blueprints" to a path of
// "fleet". more are further lines of its spec.
func (w *world) applyHydration(name, pkg, revision, path string, more ...string) *v1alpha1.Hydration {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: %s}
spec:
  upstream: {repo: blueprints, package: %q, revision: %q}
  downstream: {repo: fleet, package: %q}
  %s
`, name, pkg, revision, path, strings.Join(more, "\n  "))
	return w.hydration(name)
}

func (w *world) eventually(what string, check func() error) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.ctx, waitTimeout)
	defer cancel()
	w.must(testbed.Poll(ctx, what, check))
}

// await reads o until its Ready condition answers its spec with that reason, and ok, which may
// be nil, accepts it. That first message must have all the words.
func await[T conditions.Object](w *world, o T, reason string, ok func(T) bool, words ...string) T {
	w.t.Helper()
	got := awaitStatus(w, o, "be "+reason, func(o T) bool { return o.Summary().Ready().Reason == reason && (ok == nil || ok(o)) })
	w.assertSays(got.Summary().Ready().Message, words...)
	return got
}

// awaitStatus reads o until its status answers its spec, and ok accepts it.
func awaitStatus[T conditions.Object](w *world, o T, what string, ok func(T) bool) (got T) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("%T %s to %s", o, o.GetName(), what), func() error {
		got = o.DeepCopyObject().(T)
		if err := suite.cluster.Client.Get(w.ctx, client.ObjectKeyFromObject(o), got); err != nil {
			return err
		}
		if got.Summary().ObservedGeneration != got.GetGeneration() || !ok(got) {
			ready := got.Summary().Ready()
			return fmt.Errorf("it is %s: %s", ready.Reason, ready.Message)
		}
		return nil
	})
	return got
}

var passRequests atomic.Int32

// reconcile gives each object in turn a pass that sees the outcome of those before it. It is for
// two states in a row that differ in their message alone. Since it stands in for the watches
// between the objects, prefer a predicate where a field tells the states apart.
func (w *world) reconcile(objects ...conditions.Object) {
	w.t.Helper()
	for _, o := range objects {
		// Once the second request is handled, the manager's cache has the outcome of the first.
		for range 2 {
			request := fmt.Sprint("pass ", passRequests.Add(1))
			w.patch(o.DeepCopyObject().(client.Object),
				`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ReconcileRequestAnnotation, request)
			awaitStatus(w, o, "have a pass", func(o conditions.Object) bool { return o.Summary().LastHandledReconcileAt == request })
		}
	}
}

// assertSetQuotes checks that the set passes on the message that another object has reached.
func (w *world) assertSetQuotes(other conditions.Object, reason string, words ...string) {
	w.t.Helper()
	await(w, w.set(), reason, nil)
	w.reconcile(other, w.set())
	await(w, w.set(), reason, nil, append(words, other.Summary().Ready().Message)...)
}

func (w *world) assertSays(message string, words ...string) {
	w.t.Helper()
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(message, word) }) {
		w.t.Fatalf("the message is %q, want one with %q", message, words)
	}
}

// A draft that is approved automatically also awaits approval for a moment. These tell it from one that stays.
func needsPerson(h *v1alpha1.Hydration) bool {
	return h.Status.Draft.Needs != "" || h.Status.Draft.Prunes
}
func needsAllowDeletions(h *v1alpha1.Hydration) bool {
	return h.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions
}
func hasDeletions(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Deletions > 0 }

// awaitSet waits for these counts and a plan, and returns the plan's digest.
func (w *world) awaitSet(reason string, counts v1alpha1.SetCounts, words ...string) string {
	w.t.Helper()
	return await(w, w.set(), reason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && *s.Status.Counts == counts
	}, words...).Status.Plan.Digest
}

// awaitPlan waits until that many of the targets await approval, and the rest
// are published.
func (w *world) awaitPlan(waiting, targets int32) string {
	w.t.Helper()
	return w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: targets, AwaitingApproval: waiting, Published: targets - waiting,
	})
}

func (w *world) awaitPublished(targets int32) string {
	w.t.Helper()
	return w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: targets, Published: targets})
}

// awaitFile waits until a file of the deployment repository has some text.
func (w *world) awaitFile(name, text string) {
	w.t.Helper()
	w.eventually(name+" to have "+text, func() error {
		content, err := w.fleet.Git("show", "main:"+name)
		if err == nil && !strings.Contains(content, text) {
			err = fmt.Errorf("it has %s", content)
		}
		return err
	})
}

// folderHas checks that the files of a folder have all the texts between them.
func (w *world) folderHas(dir string, texts ...string) func() error {
	return func() error {
		all := fmt.Sprintf("%s", w.folder(dir))
		for _, text := range texts {
			if !strings.Contains(all, text) {
				return fmt.Errorf("%s lacks %q: %s", dir, text, all)
			}
		}
		return nil
	}
}

func allowDeletions(s *v1alpha1.ApprovalSpec) { s.AllowDeletions = true }
func reject(s *v1alpha1.ApprovalSpec)         { s.Decision = v1alpha1.Reject }

func (w *world) approval(user string, subject client.Object, digest string, options ...func(*v1alpha1.ApprovalSpec)) *v1alpha1.Approval {
	a := &v1alpha1.Approval{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.ns, GenerateName: user + "-"},
		Spec: v1alpha1.ApprovalSpec{
			Subject: v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: subject.GetName()}, Digest: digest, Approver: user,
		},
	}
	if _, ok := subject.(*v1alpha1.PackageVariantSet); ok {
		a.Spec.Subject.Kind = v1alpha1.PackageVariantSetKind
	}
	for _, option := range options {
		option(&a.Spec)
	}
	return a
}

func (w *world) vote(user string, subject client.Object, digest string, options ...func(*v1alpha1.ApprovalSpec)) *v1alpha1.Approval {
	w.t.Helper()
	a := w.approval(user, subject, digest, options...)
	w.must(suite.users[user].Create(w.ctx, a))
	return a
}

// awaitPolls returns after the remote has been polled n more times, so whatever
// was released before has had its chance to be pushed.
func (w *world) awaitPolls(repo *gitserver.Repo, n int32) {
	w.t.Helper()
	var polls atomic.Int32
	repo.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("service") == "git-upload-pack" {
			polls.Add(1)
		}
		next.ServeHTTP(rw, r)
	})
	defer repo.Intercept(nil)
	w.eventually("more polls", func() error {
		if got := polls.Load(); got < n {
			return fmt.Errorf("%d so far", got)
		}
		return nil
	})
}

// assertPushes checks that the deployment repository has had n pushes, and stays so.
func (w *world) assertPushes(n int) {
	w.t.Helper()
	w.awaitPolls(w.fleet, 3)
	if got := w.fleet.Pushes(); got != n {
		w.t.Fatalf("got %d pushes, want %d", got, n)
	}
}
