package controllers_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
)

// pinning is a world with a registry, and a set "upf" of the blueprint "pod".
type pinning struct {
	*world
	registry *imageserver.Server
}

func newPinning(t *testing.T, required int) pinning {
	t.Helper()
	w := pinning{newWorld(t, required), imageserver.Start(t, false)}
	w.allowPlainHTTP("fleet")
	return w
}

func (w pinning) allowPlainHTTP(repo string) {
	w.t.Helper()
	w.patch(w.repo(repo), `{"spec":{"registries":{"plainHTTP":[%q]}}}`, w.registry.Host)
}

func podOf(images ...string) string {
	pod := "apiVersion: v1\nkind: Pod\nmetadata:\n  name: pod\nspec:\n  containers:\n"
	for i, image := range images {
		pod += fmt.Sprintf("  - name: c%d\n    image:   %s # Reviewed.\n", i, image)
	}
	return pod
}

func (w pinning) releasePod(version string, tags ...string) {
	w.t.Helper()
	var images []string
	for _, tag := range tags {
		images = append(images, w.registry.Host+"/"+tag)
	}
	w.release("pod", version, files("pod/pod.yaml", podOf(images...)))
}

// applyPinned gives the set the sites s0 to s(n-1) in each of the Repositories.
func (w pinning) applyPinned(revision, images string, n int, repos ...string) {
	w.t.Helper()
	var sites, targets []string
	for i := range n {
		sites = append(sites, fmt.Sprintf("s%d/pod", i))
	}
	for _, repo := range repos {
		targets = append(targets, fmt.Sprintf("{name: %s, packageNames: [%s]}", repo, strings.Join(sites, ", ")))
	}
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: pod, revision: %s}
  targets: [{repositories: [%s], template: {images: %s}}]
`, revision, strings.Join(targets, ", "), images)
}

func (w pinning) publish(waiting, targets int32) {
	w.t.Helper()
	w.vote("alice", w.set(), w.awaitPlan(waiting, targets))
	w.awaitPublished(targets)
}

// awaitOtherAnswer makes a change, and waits until "fleet" has another answer about its images.
func (w pinning) awaitOtherAnswer(change func()) {
	w.t.Helper()
	before := await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, nil).Status.Images.Digest
	change()
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Images.Digest != before })
}

// assertPods checks every byte of the first n sites in "fleet".
func (w pinning) assertPods(n int, images ...string) {
	w.t.Helper()
	all := w.folder("")
	for i := range n {
		if got, want := string(all[fmt.Sprintf("s%d/pod/pod.yaml", i)]), podOf(images...); got != want {
			w.t.Fatalf("site %d has\n%swant\n%s", i, got, want)
		}
	}
}

func TestSetResolvesAnImageOnceAndKeepsIt(t *testing.T) {
	const sites = 36
	w := newPinning(t, 1)
	upf, proxy := w.registry.Push("upf:1"), w.registry.Push("proxy:1")
	w.releasePod("v1", "upf:1", "proxy:1")
	w.applyPinned("v1", "{}", sites, "fleet")
	plan := w.awaitPlan(sites, sites)

	// The pins of drafts outlast the store, though no lock has them yet.
	moved := w.registry.Push("upf:1")
	loseStore := func() { w.must(os.RemoveAll(storeDir())) }
	restartManager(t, loseStore)
	w.vote("alice", w.set(), plan)
	w.awaitPublished(sites)
	w.applyPinned("v1", "{}", sites+1, "fleet")
	w.publish(1, sites+1)
	w.assertPods(sites+1, upf, proxy)

	// With no status left either, they come from the locks.
	restartManager(t, func() {
		loseStore()
		w.clear()
	})
	w.apply("apiVersion: sluice.dev/v1alpha1\nkind: Repository\nmetadata: {name: blueprints}\nspec: {git: {url: %q}, interval: 500ms}",
		w.blueprints.URL)
	w.deployment("fleet", w.fleet, 1)
	w.allowPlainHTTP("fleet")
	w.applyPinned("v1", "{}", sites+2, "fleet")
	w.publish(1, sites+2)
	w.assertPods(sites+2, upf, proxy)
	w.assertPushes(3)
	if got := w.registry.Requests(); got != 4 {
		t.Errorf("got %d requests, want a handshake and a HEAD for each of two images", got)
	}

	before, err := suite.cluster.Writes(w.ctx)
	w.must(err)
	w.applyPinned("v1", "{refresh: today}", sites+2, "fleet")
	w.publish(sites+2, sites+2)
	w.assertPods(sites+2, moved, proxy)
	after, err := suite.cluster.Writes(w.ctx)
	w.must(err)
	// On a busy machine, more sites than one may come to ask.
	if got := after.Since(before).Hydrations; got >= 4*(sites+2) {
		t.Errorf("the refresh took %d writes of Hydrations, want three a site and one question", got)
	}

	// A new blueprint resolves only the image that is new.
	next := w.registry.Push("upf:2")
	w.registry.Push("proxy:1")
	w.releasePod("v2", "upf:2", "proxy:1")
	w.applyPinned("v2", "{refresh: today}", sites+2, "fleet")
	w.publish(sites+2, sites+2)
	w.assertPods(sites+2, next, proxy)
}

func TestRefreshThatMovesNothingOutlastsTheStore(t *testing.T) {
	w := newPinning(t, 0)
	upf := w.registry.Push("upf:1")
	w.releasePod("v1", "upf:1")
	for _, images := range []string{"{}", "{refresh: today}"} {
		w.applyPinned("v1", images, 1, "fleet")
		w.awaitPublished(1)
	}
	w.registry.Push("upf:1")
	restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
	w.applyPinned("v1", "{refresh: today}", 2, "fleet")
	w.awaitPublished(2)
	w.assertPods(2, upf)
	w.assertPushes(2)
}

func TestFollowedImageArrivesAsOnePlan(t *testing.T) {
	t.Parallel()
	w := newPinning(t, 1)
	other := w.remote("other")
	w.deployment("other", other, 1)
	old := w.registry.Push("upf:1.0.0")
	w.registry.Push("upf:2.0.0")
	w.releasePod("v1", "upf:dev")
	w.applyPinned("v1", `{follow: [{name: "**/upf", range: 1.x}]}`, 3, "fleet", "other")
	w.publish(6, 6)

	// While one Repository has yet to pass the new pin on, there is no plan.
	var hung atomic.Bool
	release := make(chan struct{})
	resume := sync.OnceFunc(func() { close(release) })
	defer resume()
	other.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		hung.Store(true)
		<-release
		next.ServeHTTP(rw, r)
	})
	w.eventually("a poll to hang", func() error { return errorUnless(hung.Load()) })
	next := w.registry.Push("upf:1.1.0")
	await(w.world, w.set(), v1alpha1.ProgressingReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan == nil && *s.Status.Counts == v1alpha1.SetCounts{Targets: 6, AwaitingApproval: 3, Pending: 3}
	})
	resume()
	w.awaitPlan(6, 6)
	w.assertPods(3, old)
	w.publish(6, 6)
	w.assertPods(3, next)
	if got, err := other.Files("main", "s0/pod"); err != nil || string(got["pod.yaml"]) != podOf(next) {
		t.Errorf("the other Repository has %s, %v", got, err)
	}
	if pin := w.lock("s0/pod").Inputs.Images.Pins[0]; pin.Range != "1.x" || pin.Name+":"+pin.Tag+"@"+pin.Digest != next {
		t.Errorf("the lock has %+v", pin)
	}

	w.registry.Intercept(imageserver.Down)
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return len(r.Status.Images.Failures) == 1 })
	w.awaitPublished(6)
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	plan := await(w.world, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.AwaitingApproval == 6
	})
	w.vote("alice", w.set(), plan.Status.Plan.Digest)
	w.awaitFile("s0/pod/pod.yaml", old)
}

func errorUnless(ok bool) error {
	if !ok {
		return errors.New("not yet")
	}
	return nil
}

func TestRegistryOutageHoldsOnlyWhoNeedsIt(t *testing.T) {
	t.Parallel()
	w := newPinning(t, 0)
	upf, next := w.registry.Push("upf:1"), w.registry.Push("upf:2")
	w.releasePod("v1", "upf:1")
	w.applyPinned("v1", "{}", 2, "fleet")
	w.awaitPublished(2)

	// Git goes on while the registry hangs.
	var hung, polled atomic.Bool
	w.registry.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		hung.Store(true)
		<-r.Context().Done()
		hung.Store(false)
	})
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		polled.CompareAndSwap(false, hung.Load())
		next.ServeHTTP(rw, r)
	})
	needy := &w.children()[0]
	w.patch(needy, `{"spec":{"sitePatches":[{"patch":%q}]}}`, podOf(w.registry.Host+"/upf:2"))
	w.eventually("a poll while a lookup hangs", func() error { return errorUnless(polled.Load()) })
	w.applyHydration("plain", "pod", "v1", "plain/pod")
	await(w.world, w.hydration("plain"), v1alpha1.PublishedReason, nil)
	needy = await(w.world, needy, v1alpha1.RegistryUnavailableReason, nil, w.registry.Host+"/upf:2", "no answer")

	w.awaitOtherAnswer(func() { w.registry.Intercept(imageserver.Down) })
	w.applyPinned("v1", "{}", 3, "fleet")
	w.reconcile(w.repo("fleet"), needy)
	needy = await(w.world, needy, v1alpha1.RegistryUnavailableReason, nil, "503")
	w.assertSetQuotes(needy, v1alpha1.RegistryUnavailableReason)
	w.awaitSet(v1alpha1.RegistryUnavailableReason, v1alpha1.SetCounts{Targets: 3, Published: 2, Failed: 1})
	w.assertPods(3, upf)

	w.registry.Intercept(nil)
	w.awaitPublished(3)
	w.awaitFile(needy.Spec.Downstream.Package+"/pod.yaml", next)
}

func TestPrivateRegistrySaysWhatItLacks(t *testing.T) {
	t.Parallel()
	w := pinning{newWorld(t, 0), imageserver.Start(t, true)}
	w.registry.Intercept(imageserver.Login("robot", "hunter2"))
	w.releasePod("v1", "upf:1", "debug:1")
	h := w.applyHydration("lone", "pod", "v1", "s0/pod", `images: {exclude: ["**/debug"]}`)
	await(w.world, h, v1alpha1.RegistryUnavailableReason, nil, "certSecretRef")

	w.putSecret("ca", map[string][]byte{"ca.crt": w.registry.CA})
	w.patch(w.repo("fleet"), `{"spec":{"registries":{"secretRef":{"name":"login"},"certSecretRef":{"name":"ca"}}}}`)
	await(w.world, h, v1alpha1.RegistryDeniedReason, nil, `"login" not found`)
	login := func(password string) {
		w.putSecret("login",
			files(".dockerconfigjson", fmt.Sprintf(`{"auths":{%q:{"username":"robot","password":%q}}}`, w.registry.Host, password)))
	}
	w.awaitOtherAnswer(func() { login("hunter3") })
	w.reconcile(w.repo("fleet"), h)
	refused := await(w.world, h, v1alpha1.RegistryDeniedReason, nil, "refuses the login")
	said := fmt.Sprint(refused.Status, await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, nil).Status.Images)
	if strings.Contains(said, "hunter") {
		t.Errorf("a status has the password: %s", said)
	}
	login("hunter2")
	await(w.world, h, v1alpha1.ImageNotFoundReason, nil, "/upf:1")
	upf := w.registry.Push("upf:1")
	await(w.world, h, v1alpha1.PublishedReason, nil)
	w.assertPods(1, upf, w.registry.Host+"/debug:1")

	w.applyHydration("lone", "pod", "v1", "s0/pod")
	await(w.world, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Images == nil })
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Images == nil })
	w.assertPods(1, w.registry.Host+"/upf:1", w.registry.Host+"/debug:1")
}
