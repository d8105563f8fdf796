package controllers_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
	"github.com/sluice-gitops/sluice/internal/testbed/proxy"
)

// requestPass asks for a pass of the Repository "fleet", and waits for its outcome.
func (w *world) requestPass(request, reason string, words ...string) {
	w.t.Helper()
	w.patch(w.repo("fleet"), `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ReconcileRequestAnnotation, request)
	await(w, w.repo("fleet"), reason, func(r *v1alpha1.Repository) bool { return r.Status.LastHandledReconcileAt == request }, words...)
}

func TestAddressesThatAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	for address, words := range map[string]string{
		w.t.TempDir():                        "must start with",
		"file://" + w.t.TempDir():            "must start with",
		"git://127.0.0.1/repo.git":           "must start with",
		"ext::true":                          "must start with",
		"git@127.0.0.1:org/repo.git":         "ssh://git@HOST/PATH",
		"ssh://git:pass@127.0.0.1/repo.git":  "no credentials",
		"https://token@127.0.0.1/repo.git":   "no credentials",
		"https://127.0.0.1/repo.git?token=x": "no credentials",
	} {
		repo := w.repo("refused")
		repo.Spec.Git.URL = address
		if err := suite.cluster.Client.Create(w.ctx, repo, client.DryRunAll); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestRotatedCertificatesAndProxy(t *testing.T) {
	t.Parallel()
	w, certs := newWorld(t, 0), keys.TLS(t)
	certs.Server.ClientAuth = tls.RequireAndVerifyClientCert
	address, stop := w.fleet.ServeTLS(certs.Server)
	defer stop()
	server, err := url.Parse(address)
	w.must(err)
	p := proxy.Start(t, "http", server.Host)

	w.putSecret("git", files("ca.crt", "not PEM"))
	w.putSecret("proxy", nil)
	w.patch(w.repo("fleet"), `{"spec":{"git":{"url":%q},"secretRef":{"name":"git"},"proxySecretRef":{"name":"proxy"}}}`, address)
	fleet := await(w, w.repo("fleet"), v1alpha1.AuthenticationFailedReason, nil, "proxy's address")
	w.putSecret("proxy", p.Secret)
	w.reconcile(fleet)
	await(w, fleet, v1alpha1.AuthenticationFailedReason, nil, "ca.crt")
	w.putSecret("git", map[string][]byte{"ca.crt": keys.TLS(t).CA})
	await(w, w.repo("fleet"), v1alpha1.FetchFailedReason, nil, "unknown authority")
	w.putSecret("git", map[string][]byte{"ca.crt": certs.CA, "tls.crt": certs.Cert, "tls.key": certs.Key})
	w.createSet(1)
	if w.awaitPublished(1); p.Tunnels.Load() == 0 {
		t.Error("the proxy was passed by")
	}
}

func TestEchoedTokenReachesNoStatusOrEvent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.putSecret("git", files("bearerToken", "s3cr3t"))
	w.patch(w.repo("fleet"), `{"spec":{"secretRef":{"name":"git"}}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(rw, "expired: "+r.Header.Get("Authorization"), http.StatusForbidden)
	})
	await(w, w.repo("fleet"), v1alpha1.AuthenticationFailedReason, nil, "expired: Bearer ***")
	var events corev1.EventList
	w.eventually("the event", func() error {
		w.must(suite.cluster.Client.List(w.ctx, &events, client.InNamespace(w.ns)))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Reason == v1alpha1.AuthenticationFailedReason }) {
			return errors.New("there is none")
		}
		return nil
	})
	w.assertSays(events.String(), "expired")
	if strings.Contains(events.String(), "s3cr3t") {
		t.Error(events.String())
	}
}

func TestHungRemotesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	const remotes = 40
	w, release := newWorld(t, 0), make(chan struct{})
	defer close(release)
	hung := w.remote("hung")
	var waiting atomic.Int32
	hung.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		waiting.Add(1)
		defer waiting.Add(-1)
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	for i := range remotes {
		w.apply("{apiVersion: sluice.dev/v1alpha1, kind: Repository, metadata: {name: hung-%d}, spec: {git: {url: %q}}}", i, hung.URL)
	}
	w.eventually("all to hang at once", func() error {
		if got := waiting.Load(); got < remotes {
			return fmt.Errorf("%d do", got)
		}
		return nil
	})
	w.createSet(1)
	w.awaitPublished(1)
}

func TestThrottlingOutlastsEveryRequestForAPass(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	host := suite.git.AnotherHost()
	w.patch(w.repo("fleet"), `{"spec":{"git":{"url":%q}}}`, host(w.fleet))
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	var asked, seconds atomic.Int32
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		asked.Add(1)
		if pause := seconds.Swap(0); pause > 0 {
			rw.Header().Set("Retry-After", fmt.Sprint(pause))
			rw.WriteHeader(http.StatusTooManyRequests)
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	// After a short pause it goes on by itself.
	seconds.Store(1)
	w.createSet(1)
	w.awaitPublished(1)

	seconds.Store(600)
	await(w, w.repo("fleet"), v1alpha1.ThrottledReason, nil, "429", "10m0s")
	before := asked.Load()
	w.requestPass("first", v1alpha1.ThrottledReason)
	w.patch(w.repo("fleet"), `{"spec":{"git":{"branch":"other"}}}`)
	w.requestPass("second", v1alpha1.ThrottledReason)

	// The pause holds for the host's other Repositories, in any namespace, and for no other host.
	other := newWorld(t, 0)
	neighbour := other.remote("neighbour")
	neighbour.Intercept(func(http.ResponseWriter, *http.Request, http.Handler) { asked.Add(1) })
	other.patch(other.repo("fleet"), `{"spec":{"git":{"url":%q}}}`, host(neighbour))
	await(other, other.repo("fleet"), v1alpha1.ThrottledReason, nil, "429", "10m0s")
	other.awaitPolls(other.blueprints, 2)
	if got := asked.Load() - before; got > 0 {
		t.Errorf("%d requests in the pause", got)
	}
}

func TestCapGathersReleasesAndCountsApprovalsLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	digests := map[string]string{}
	for _, name := range []string{"first", "second", "third", "withdrawn"} {
		h := w.applyHydration(name, "plain", "v1", name+"/plain")
		digests[name] = await(w, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest
	}
	w.patch(w.repo("fleet"), `{"spec":{"maxPushesPerMinute":1}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	start := time.Now()
	w.vote("alice", w.hydration("first"), digests["first"])
	await(w, w.hydration("first"), v1alpha1.PublishedReason, nil)

	var last *v1alpha1.Approval
	for _, name := range []string{"second", "third", "withdrawn"} {
		last = w.vote("alice", w.hydration(name), digests[name])
		await(w, last, v1alpha1.PublishingReason, nil)
	}
	w.requestPass("now", v1alpha1.SyncedReason, "maxPushesPerMinute")
	if pushes := w.fleet.Pushes(); pushes > 1+int(time.Since(start)/time.Minute) {
		t.Fatalf("%d pushes", pushes)
	}
	w.delete(last)

	// With no poll to come, only the end of the wait can bring the push.
	w.patch(w.repo("fleet"), `{"spec":{"maxPushesPerMinute":6,"interval":"24h"}}`)
	await(w, w.hydration("third"), v1alpha1.PublishedReason, nil)
	if got := strings.Fields(w.git("ls-tree", "--name-only", "main")); fmt.Sprint(got) != "[first second third]" || w.fleet.Pushes() != 2 {
		t.Errorf("%d pushes have written %v", w.fleet.Pushes(), got)
	}
}

func TestRefusedSiteHoldsNoOther(t *testing.T) {
	t.Parallel()
	w, hooks := newWorld(t, 1), t.TempDir()
	script := "#!/bin/sh\nread old new ref\nif git ls-tree -r --name-only $new | grep -q " + sitePath(0) +
		"; then echo too large; exit 1; fi\n"
	w.must(os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(script), 0o700))
	w.git("config", "core.hooksPath", hooks)
	w.createSet(4)
	w.vote("alice", w.set(), w.awaitPlan(4, 4))
	w.awaitSet(v1alpha1.PublishingReason, v1alpha1.SetCounts{Targets: 4, Published: 3, Released: 1})
	fleet := await(w, w.repo("fleet"), v1alpha1.PushFailedReason, nil)
	w.assertSetQuotes(fleet, v1alpha1.PublishingReason, "too large", "held: "+w.child(0).Name)
	w.git("config", "--unset", "core.hooksPath")
	w.awaitPublished(4)
}
