package courier

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/utils/clock"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

// fleet is a registry, and some sites whose folders have one file with a version.
type fleet struct {
	t        *testing.T
	sites    int
	server   *imageserver.Server
	registry *registry.Connection
}

func newFleet(t *testing.T, sites int) *fleet {
	t.Helper()
	f := &fleet{t: t, sites: sites, server: imageserver.Start(t, false)}
	f.connect()
	return f
}

// connect gives later jobs a new connection, as a changed Secret does.
func (f *fleet) connect() {
	f.t.Helper()
	var err error
	f.registry, err = registry.Connect("oci://"+f.server.Host+"/fleet", true, "insecure", registry.Via{Hosts: &access.Hosts{}})
	f.must(err)
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func siteName(i int) string { return fmt.Sprintf("site-%03d", i) }

func newCourier(known *artifact.Index) *Courier { return New(known, &Slots{}, func(time.Duration) {}) }

// job is that of a pass which has just found a version in Git. It makes no audit.
func (f *fleet) job(version string) *Job {
	f.t.Helper()
	edit := gittree.Snapshot{}.Edit()
	f.must(edit.Write("version", []byte(version)))
	commit, err := edit.Commit(version, gittree.Author{Name: "a", Email: "a@example.com"})
	f.must(err)
	job := &Job{
		Destination: artifact.NewDestination("oci://"+f.server.Host+"/fleet", "main"), Registry: f.registry,
		Ledger: &ledger.Ledger{Remote: v1alpha1.GitRemote{URL: "https://git.example.com/fleet.git", Branch: "main"}},
		Commit: commit.Commit, Polled: time.Now(), Interval: time.Hour, Clock: clock.RealClock{},
	}
	for i := range f.sites {
		job.Orders = append(job.Orders, delivery.Order{Site: siteName(i), Dir: commit.Root})
	}
	return job
}

func (f *fleet) eventually(what string, done func() bool) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	f.must(testbed.Poll(ctx, what, func() error {
		if !done() {
			return errors.New("not yet")
		}
		return nil
	}))
}

func (f *fleet) awaitIdle(c *Courier) {
	f.t.Helper()
	f.eventually("the trips to end", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.trips == 0
	})
}

// deliver gives c passes until every tag has a version.
func (f *fleet) deliver(c *Courier, version string) {
	f.t.Helper()
	f.eventually(version, func() bool {
		c.Assign(f.t.Context(), f.job(version))
		return c.Report().Behind == 0
	})
}

// version returns what a site's tag has, or "".
func (f *fleet) version(site int) string {
	files, _, _ := imageserver.Pull(f.t.Context(), f.server.Tag("fleet/"+siteName(site)+":main"))
	return string(files["version"])
}

// holdOnce keeps the first request that matches from the registry until release is called.
func (f *fleet) holdOnce(match func(*http.Request) bool, then imageserver.Interceptor) (held chan struct{}, release func()) {
	held, released := make(chan struct{}), make(chan struct{})
	var used atomic.Bool
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if match(r) && used.CompareAndSwap(false, true) {
			close(held)
			<-released
		}
		then(w, r, next)
	})
	release = sync.OnceFunc(func() { close(released) })
	f.t.Cleanup(release)
	return held, release
}

func pass(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func movesTag(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/manifests/main")
}

// The old leader is held at each of its requests in turn, while its successor publishes a later version.
func TestOldLeaderTakesNoTagBack(t *testing.T) {
	t.Parallel()
	for step, last := 1, false; !last; step++ {
		f, old := newFleet(t, 1), newCourier(nil)
		f.deliver(old, "v1")
		successor := newCourier(old.Report().Index)
		var requests atomic.Int32
		held, release := f.holdOnce(func(r *http.Request) bool {
			if int(requests.Add(1)) != step {
				return false
			}
			last = movesTag(r)
			return true
		}, f.compareAndSwap)
		old.Assign(t.Context(), f.job("v2"))
		<-held
		f.deliver(successor, "v3")
		release()
		// It tries again by itself, but learns nothing new from Git.
		f.eventually("the old leader to give up", func() bool {
			old.mu.Lock()
			defer old.mu.Unlock()
			return old.trips == 0 && len(old.retries) == 0
		})
		if got := f.version(0); got != "v3" {
			t.Fatalf("held at request %d, it has left %s", step, got)
		}
	}
}

// compareAndSwap is a registry that heeds If-Match, which alone can stop the very request that moves the tag.
func (f *fleet) compareAndSwap(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if strings.HasSuffix(r.URL.Path, "/manifests/main") {
		now, err := remote.Head(f.server.Tag("fleet/" + siteName(0) + ":main"))
		if err != nil {
			f.t.Error(err)
			return
		}
		etag := strconv.Quote(now.Digest.String())
		if w.Header().Set("ETag", etag); r.Method == http.MethodPut && r.Header.Get("If-Match") != etag {
			w.WriteHeader(http.StatusPreconditionFailed)
			return
		}
	}
	next.ServeHTTP(w, r)
}

func TestLateRequestIsUndoneAtTheNextPoll(t *testing.T) {
	t.Parallel()
	f, old := newFleet(t, 40), newCourier(nil)
	f.deliver(old, "v1")
	successor := newCourier(old.Report().Index)
	one := func(version string) *Job {
		job := f.job("v1")
		job.Orders[7].Dir, job.Interval = f.job(version).Orders[7].Dir, 0
		return job
	}
	held, release := f.holdOnce(movesTag, pass)
	old.Assign(t.Context(), one("v2"))
	<-held
	successor.Assign(t.Context(), one("v3"))
	f.awaitIdle(successor)
	release()
	f.awaitIdle(old)
	if got := f.version(7); got != "v2" {
		t.Fatalf("the late request has left %s", got)
	}
	for range 2 { // One poll finds it, and the next confirms what Git has.
		successor.Assign(t.Context(), one("v3"))
		f.awaitIdle(successor)
	}
	if got := f.version(7); got != "v3" {
		t.Errorf("two polls have left %s", got)
	}
}

func TestTagThatMovedUnseenFollowsARevert(t *testing.T) {
	t.Parallel()
	f, crashed := newFleet(t, 1), newCourier(nil)
	f.deliver(crashed, "v1")
	held, release := f.holdOnce(movesTag, pass)
	crashed.Assign(t.Context(), f.job("v2"))
	<-held
	stored := crashed.Report().Index
	release()
	f.awaitIdle(crashed)

	if f.deliver(newCourier(stored), "v1"); f.version(0) != "v1" {
		t.Errorf("the tag has %s", f.version(0))
	}
}

func TestOutageIsNotTriedForEachSite(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 200), newCourier(nil)
	f.server.Intercept(imageserver.Down)
	c.Assign(t.Context(), f.job("v1"))
	f.eventually("the third rest", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.outage.rounds >= 3
	})
	if got := c.Report(); len(got.Failed) > f.sites/3 || !strings.Contains(got.Failed[0].Cause, "503") {
		t.Errorf("%d sites were tried: %s", len(got.Failed), got.Failed[0])
	}
	f.server.Intercept(nil)
	f.eventually("all tags, without another pass", func() bool { return c.Report().Behind == 0 })
}

func TestManyRefusedSitesHoldNoOther(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 100), newCourier(nil)
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && !strings.Contains(r.URL.Path, siteName(99)) {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		next.ServeHTTP(w, r)
	})
	c.Assign(t.Context(), f.job("v1"))
	f.eventually("the last site", func() bool { return f.version(99) == "v1" })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outage.rounds > 0 {
		t.Error("refusals were taken for an outage")
	}
}

func TestEmptiedRegistryIsFilledAfterOnePoll(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 100), newCourier(nil)
	f.deliver(c, "v1")
	for i := range f.sites {
		f.must(remote.Delete(f.server.Tag("fleet/" + siteName(i) + ":main")))
	}
	job := f.job("v1")
	job.Interval = 0
	c.Assign(t.Context(), job)
	f.awaitIdle(c)
	for i := range f.sites {
		if f.version(i) != "v1" {
			t.Fatalf("%s has no tag", siteName(i))
		}
	}
}

func TestWindowThatClosesDuringTheUploadMovesNoTag(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 1), newCourier(nil)
	f.deliver(c, "v1")
	held, release := f.holdOnce(func(r *http.Request) bool { return r.Method == http.MethodPost }, pass)
	job, now := f.job("v2"), &movingClock{}
	job.Clock, job.Orders[0].Until = now, time.Now().Add(time.Hour)
	c.Assign(t.Context(), job)
	<-held
	now.ahead.Store(int64(time.Hour))
	release()
	f.awaitIdle(c)
	if got := f.version(0); got != "v1" || len(c.Report().Failed) > 0 {
		t.Errorf("the tag has %s, and the report is %+v", got, c.Report())
	}
}

type movingClock struct {
	clock.RealClock
	ahead atomic.Int64
}

func (c *movingClock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func TestFailureStandsUntilAnotherLoginHasBeenTried(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 1), newCourier(nil)
	held, release := f.holdOnce(func(*http.Request) bool { return true }, imageserver.Down)
	c.Assign(t.Context(), f.job("v1"))
	if <-held; !c.Report().Untried {
		t.Error("the registry counts as tried before it has answered")
	}
	release()
	f.eventually("the failure", func() bool { return len(c.Report().Failed) == 1 })

	_, release = f.holdOnce(movesTag, pass)
	f.connect()
	if c.Assign(t.Context(), f.job("v1")); len(c.Report().Failed) != 1 || c.Report().Untried {
		t.Errorf("with another login and nothing pushed, the report is %+v", c.Report())
	}
	release()
	f.eventually("the tag", func() bool { return c.Report().Behind == 0 && len(c.Report().Failed) == 0 })
}

func TestReportSaysWhenAPauseEnds(t *testing.T) {
	t.Parallel()
	f, c, start := newFleet(t, 1), newCourier(nil), time.Now()
	f.server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	c.Assign(t.Context(), f.job("v1"))
	f.awaitIdle(c)
	if asked := c.Report().PausedUntil.Add(-10 * time.Minute); asked.Before(start) || asked.After(time.Now()) {
		t.Errorf("the pause ends at %s", c.Report().PausedUntil)
	}
}

func TestOutageOfTheTokenServiceIsNamed(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 1), newCourier(nil)
	var down atomic.Bool
	down.Store(true)
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Path == "/token" && down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/token":
			_, _ = w.Write([]byte(`{"token": "granted"}`))
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+f.server.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
	c.Assign(t.Context(), f.job("v1"))
	f.eventually("a failure", func() bool { return len(c.Report().Failed) > 0 })
	if cause := c.Report().Failed[0].Cause; !strings.Contains(cause, "token") || !strings.Contains(cause, "503") {
		t.Errorf("the cause is %q", cause)
	}
	down.Store(false)
	f.deliver(c, "v1")
}

func TestReadingAllTagsPutsBackLostBlobs(t *testing.T) {
	t.Parallel()
	f, c := newFleet(t, 1), newCourier(nil)
	key, err := keys.Cosign()
	f.must(err)
	job := f.job("v1")
	job.Signer, err = artifact.NewSigner(key)
	f.must(err)
	c.Assign(t.Context(), job)
	f.awaitIdle(c)

	var blobs []string
	for _, tag := range []string{"main", artifact.SignatureTag(c.Report().Index.Sites.Items[0].Digests[0])} {
		image, err := remote.Image(f.server.Tag("fleet/" + siteName(0) + ":" + tag))
		f.must(err)
		manifest, err := image.Manifest()
		f.must(err)
		blobs = append(blobs, manifest.Config.Digest.String(), manifest.Layers[0].Digest.String())
	}
	send := func(method string, want int) {
		for _, digest := range blobs {
			address := fmt.Sprintf("http://%s/v2/fleet/%s/blobs/%s", f.server.Host, siteName(0), digest)
			request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
			f.must(err)
			response, err := http.DefaultClient.Do(request)
			f.must(err)
			f.must(response.Body.Close())
			if response.StatusCode != want {
				t.Errorf("%s of %s gives %s", method, digest, response.Status)
			}
		}
	}
	send(http.MethodDelete, http.StatusAccepted)
	send(http.MethodHead, http.StatusNotFound)
	if got := f.version(0); got != "" {
		t.Fatalf("without its layer, the artifact has %s", got)
	}

	thorough := *job
	thorough.Thorough = true
	c.Assign(t.Context(), &thorough)
	f.awaitIdle(c)
	send(http.MethodHead, http.StatusOK)
	if f.version(0) != "v1" {
		t.Error("the layer is still lost")
	}
}
