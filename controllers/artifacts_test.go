package controllers_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

// mirrored is a world whose Repository "fleet" has artifacts.
type mirrored struct {
	*world
	registry *imageserver.Server

	mu sync.Mutex
	// requests are those that have reached the registry, as "METHOD path". fault handles them, if it is set.
	requests []string
	fault    imageserver.Interceptor
}

// newMirrored takes further fields of spec.artifacts, each with a comma before it.
func newMirrored(t *testing.T, required int, more string) *mirrored {
	t.Helper()
	return mirror(newWorld(t, required), more)
}

func mirror(w *world, more string) *mirrored {
	w.t.Helper()
	m := &mirrored{world: w, registry: imageserver.Start(w.t, false)}
	m.registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		m.mu.Lock()
		m.requests = append(m.requests, r.Method+" "+r.URL.Path)
		fault := m.fault
		m.mu.Unlock()
		if fault != nil {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	m.newKey()
	m.patch(m.repo("fleet"),
		`{"spec":{"artifacts":{"url":"oci://%s/fleet","insecure":true,"signingSecretRef":{"name":"cosign"}%s}}}`, m.registry.Host, more)
	return m
}

func (m *mirrored) newKey() {
	m.t.Helper()
	key, err := keys.Cosign()
	m.must(err)
	m.apply("apiVersion: v1\nkind: Secret\nmetadata: {name: cosign}\nstringData: {cosign.key: %q, cosign.password: %q}",
		key["cosign.key"], key["cosign.password"])
}

func (m *mirrored) inject(fault imageserver.Interceptor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = fault
}

// sent returns the requests since the last call that begin with a prefix.
func (m *mirrored) sent(prefix string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := m.requests
	m.requests = nil
	return slices.DeleteFunc(all, func(r string) bool { return !strings.HasPrefix(r, prefix) })
}

func tagOf(site string) string { return "fleet/" + site + ":main" }

// digest returns that of a site's artifact.
func (m *mirrored) digest(site string) string {
	m.t.Helper()
	_, digest, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(site)))
	m.must(err)
	return digest
}

// holdsGit checks that a site's artifact has exactly what Git has.
func (m *mirrored) holdsGit(site string) func() error {
	return func() error {
		got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(site)))
		if diff := cmp.Diff(m.folder(site), got); err == nil && diff != "" {
			err = fmt.Errorf("%s differs (-Git +artifact):\n%s", site, diff)
		}
		return err
	}
}

func (m *mirrored) awaitMirrored(sites ...int) {
	m.t.Helper()
	for _, i := range sites {
		m.eventually("the artifact to have Git's folder", m.holdsGit(testbed.SiteFolder(i)))
	}
}

// assertStays checks that a site's tag keeps a digest, although its mirroring has had time.
func (m *mirrored) assertStays(site, digest string) {
	m.t.Helper()
	m.awaitPolls(m.fleet, 3)
	if got := m.digest(site); got != digest {
		m.t.Fatalf("the tag of %s has moved from %s to %s", site, digest, got)
	}
}

// signatures counts those of a site's artifact.
func (m *mirrored) signatures(site string) int {
	m.t.Helper()
	image, err := remote.Image(m.registry.Tag("fleet/" + site + ":" + artifact.SignatureTag(m.digest(site))))
	if err != nil {
		return 0
	}
	layers, err := image.Layers()
	m.must(err)
	return len(layers)
}

func (m *mirrored) awaitSignatures(site string, want int) {
	m.t.Helper()
	m.eventually("the signatures of "+site, func() error {
		if n := m.signatures(site); n != want {
			return fmt.Errorf("there are %d", n)
		}
		return nil
	})
}

// awaitTag waits until a Hydration's tag waits for something with all the words.
func (m *mirrored) awaitTag(h *v1alpha1.Hydration, words ...string) {
	m.t.Helper()
	await(m.world, h, v1alpha1.MirroringReason, func(h *v1alpha1.Hydration) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(h.Status.Artifact.WaitsFor, word) })
	}, words...)
}

// refuse is a fault for the writes to one site.
func refuse(site string, status int) imageserver.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/v2/fleet/"+site+"/") && r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.WriteHeader(status)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func TestEachChangedSiteBecomesOneSignedArtifact(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.release("dns", "v1", files("dns/dns.yaml", configMap("dns", "a")))
	m.createSet(3)
	site, other := testbed.SiteFolder(1), testbed.SiteFolder(2)
	dns := m.applyHydration("dns", "dns", "v1", site+"/dns")
	m.awaitPublished(3)
	await(m.world, dns, v1alpha1.PublishedReason, nil)
	for i := range 3 {
		m.must(m.holdsGit(testbed.SiteFolder(i))()) // Ready means that the tag has moved.
	}
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Artifacts.Sites == 3 && r.Status.Artifacts.Behind == 0 && r.Status.Ledger.Sites == 3
	}, "the registry has 3 sites")

	untouched := m.digest(other)
	m.sent("")
	m.commit(m.fleet, files(site+"/dns/dns.yaml", configMap("dns", "edited"), site+"/own.yaml", configMap("own", "a"), "README.md", "Hi."))
	m.awaitMirrored(1)
	manifests := "PUT /v2/fleet/" + site + "/manifests/"
	puts := slices.DeleteFunc(m.sent("PUT"), func(r string) bool { return strings.HasPrefix(r, "PUT /v2/fleet/"+site+"/blobs/") })
	want := []string{manifests + m.digest(site), manifests + artifact.SignatureTag(m.digest(site)), manifests + "main"}
	if !slices.Equal(puts, want) {
		t.Errorf("got %q, want %q", puts, want)
	}
	m.assertStays(other, untouched)

	// A new key signs what is there, beside the old one.
	m.newKey()
	m.awaitSignatures(other, 2)
	m.assertStays(other, untouched)
}

func TestOnlyAnApprovedRemovalEmptiesAnArtifact(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.createSet(3)
	m.awaitPublished(3)

	m.inject(imageserver.Down)
	m.delete(m.site(0))
	m.vote("alice", m.set(), await(m.world, m.set(), v1alpha1.AwaitingApprovalReason, hasDeletions).Status.Plan.Digest, allowDeletions)
	m.awaitTag(m.child(0), "503")
	m.awaitSet(v1alpha1.MirroringReason, v1alpha1.SetCounts{Targets: 2, Lost: 1, Published: 2, Mirroring: 1})
	m.inject(nil)
	m.awaitPublished(2)
	if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(testbed.SiteFolder(0)))); err != nil || len(got) > 0 {
		t.Errorf("the removed site has %q: %v", got, err)
	}

	// Over Git, a folder that is missing prunes nothing.
	site := testbed.SiteFolder(1)
	before := m.digest(site)
	m.commit(m.fleet, files(site, ""))
	await(m.world, m.child(1), v1alpha1.AwaitingApprovalReason, nil)
	m.assertStays(site, before)
}

func TestFailingRegistryHoldsNoPushAndOneSiteNoOther(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	release := make(chan struct{})
	m.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	m.createSet(3)
	m.awaitSet(v1alpha1.MirroringReason, v1alpha1.SetCounts{Targets: 3, Mirroring: 3})
	m.applySet("v2", "edge")
	m.awaitFile(sitePath(2)+"/deployment.yaml", "upf:1.1.0")

	m.inject(refuse(testbed.SiteFolder(0), http.StatusForbidden))
	close(release)
	m.awaitSet(v1alpha1.MirroringReason, v1alpha1.SetCounts{Targets: 3, Published: 2, Mirroring: 1})
	m.awaitTag(m.child(0), "403", "may push")
	m.awaitFailure("1 of 3 sites: " + testbed.SiteFolder(0))

	m.inject(nil)
	m.reconcile(m.repo("fleet"))
	m.awaitPublished(3)
	m.awaitMirrored(0, 1, 2)
}

func TestMirrorConvergesWithoutSendingTheFleetAgain(t *testing.T) {
	const sites = 20
	m := newMirrored(t, 0, "")
	m.createSet(sites)
	m.awaitPublished(sites)
	before := m.children()
	settled := func(r *v1alpha1.Repository) bool {
		return r.Status.Artifacts.Behind == 0 && r.Status.Artifacts.Sites == sites
	}

	var restarted time.Time
	restartManager(t, func() {
		m.sent("")
		restarted = time.Now()
	})
	m.awaitPolls(m.fleet, 4)
	// Each poll reads one site's tag and its signature, after a ping.
	if got, polls := m.sent(""), int(time.Since(restarted)/(450*time.Millisecond)); len(got) > 3*(polls+1) {
		t.Errorf("a restart and %d polls took %q", polls, got)
	}

	// The store is lost while one site changes.
	restartManager(t, func() {
		m.must(os.RemoveAll(storeDir()))
		m.commit(m.fleet, files(testbed.SiteFolder(3)+"/own.yaml", configMap("own", "a")))
	})
	m.awaitMirrored(3)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, settled)
	for _, request := range m.sent("PUT") {
		if !strings.Contains(request, testbed.SiteFolder(3)) {
			t.Errorf("a lost store took %s", request)
		}
	}
	if diff := cmp.Diff(before, m.children()); diff != "" {
		t.Errorf("a lost store wrote to Hydrations:\n%s", diff)
	}

	// One tag is deleted, one overwritten, and one loses its signature.
	deleted, unsigned := testbed.SiteFolder(5), testbed.SiteFolder(7)
	digest := m.digest(deleted)
	m.must(remote.Delete(m.registry.Tag(tagOf(deleted))))
	m.registry.Push(tagOf(testbed.SiteFolder(6)))
	m.must(remote.Delete(m.registry.Tag("fleet/" + unsigned + ":" + artifact.SignatureTag(m.digest(unsigned)))))
	m.awaitMirrored(5, 6)
	m.awaitSignatures(unsigned, 1)
	if got := m.digest(deleted); got != digest {
		t.Errorf("the deleted tag came back as %s, and was %s", got, digest)
	}
}

func TestLostStoreStillMirrorsSitesThatHaveNoHydration(t *testing.T) {
	m := newMirrored(t, 0, "")
	m.createSet(2)
	m.awaitPublished(2)
	restartManager(t, func() {
		m.must(os.RemoveAll(storeDir()))
		m.delete(m.set())
		m.delete(m.child(0))
		m.delete(m.child(1))
		m.commit(m.fleet, map[string][]byte{
			testbed.SiteFolder(0) + "/own.yaml": []byte(configMap("own", "a")), sitePath(1): nil, testbed.SiteFolder(1) + "/.keep": {},
		})
	})
	m.awaitMirrored(0)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Artifacts.Behind == 0 && r.Status.Artifacts.Sites == 2
	})
	if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(testbed.SiteFolder(1)))); err != nil || len(got) > 0 {
		t.Errorf("the emptied site has %q: %v", got, err)
	}
	if _, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("clusters"))); err == nil {
		t.Error("a guess has made an artifact of the whole fleet")
	}
}

func TestTagsOfOthersAndBadNamesAreRefused(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 1, "")
	m.release("dns", "v1", files("dns/dns.yaml", configMap("dns", "a")))
	bad := await(m.world, m.applyHydration("bad", "dns", "v1", "clusters/Shop 1/dns"), v1alpha1.InvalidPathReason, nil, `"Shop 1"`)
	if bad.Status.Draft != nil {
		t.Errorf("it has the draft %+v", bad.Status.Draft)
	}
	publish := func(h *v1alpha1.Hydration) {
		m.vote("alice", h, await(m.world, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest)
	}

	image := m.registry.Push(tagOf("clusters/image"))
	h := m.applyHydration("image", "dns", "v1", "clusters/image/dns")
	publish(h)
	m.awaitTag(h, "Sluice has not pushed")
	if got, err := remote.Head(m.registry.Tag(tagOf("clusters/image"))); err != nil || !strings.HasSuffix(image, got.Digest.String()) {
		t.Errorf("someone else's tag has %v: %v", got, err)
	}

	// A second Repository has the same site, and the same registry.
	first := m.applyHydration("first", "dns", "v1", "clusters/a/dns")
	publish(first)
	await(m.world, first, v1alpha1.PublishedReason, nil)
	digest := m.digest("clusters/a")
	m.deployment("second", m.remote("second"), 0)
	m.patch(m.repo("second"), `{"spec":{"artifacts":{"url":"oci://%s/fleet","insecure":true}}}`, m.registry.Host)
	m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: second},
  spec: {upstream: {repo: blueprints, package: dns, revision: v1}, downstream: {repo: second, package: clusters/a/other}}}`)
	m.awaitTag(m.hydration("second"), m.fleet.URL)
	m.assertStays("clusters/a", digest)
}

func TestApprovedOnlyMirrorsNothingThatPeopleCommit(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, `,"approvedOnly":true`)
	m.createSet(5)
	m.awaitPublished(5)
	var digests []string
	for i := range 5 {
		digests = append(digests, m.digest(testbed.SiteFolder(i)))
	}
	extra := configMap("extra", "a")
	// The third has a lock that was changed to match its edit.
	forged := m.folder(sitePath(2))
	stamp := forged[lock.FileName]
	delete(forged, lock.FileName)
	forged["extra.yaml"] = []byte(extra)
	stamp = bytes.ReplaceAll(stamp, []byte(m.lock(sitePath(2)).Output), []byte(blob.Set{}.AddFiles(forged)))
	changes := files(
		sitePath(0)+"/extra.yaml", extra,
		testbed.SiteFolder(1)+"/extra.yaml", extra,
		sitePath(2)+"/extra.yaml", extra, sitePath(2)+"/"+lock.FileName, string(stamp),
		sitePath(3), "",
	)
	changes[testbed.SiteFolder(3)+"/.keep"] = []byte{}
	m.commit(m.fleet, changes)
	await(m.world, m.repo("fleet"), v1alpha1.MirrorFailedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Commit == m.git("rev-parse", "main") && r.Status.Artifacts.Behind == 4
	}, "4 of 5 sites", "people's edits", `extra.yaml" is in no package`, "got its lock by a person's commit")

	// An approved upgrade does not carry them along.
	m.applySet("v2", "edge")
	m.awaitFile(sitePath(4)+"/deployment.yaml", "upf:1.1.0")
	m.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.1.0")
	m.awaitMirrored(4)
	m.awaitTag(m.child(1), "extra.yaml", "in no package")
	for i := range 4 {
		m.assertStays(testbed.SiteFolder(i), digests[i])
	}
	m.commit(m.fleet, files(testbed.SiteFolder(1)+"/extra.yaml", ""))
	m.awaitMirrored(1)
}

// awaitFailure waits until the Repository's mirroring fails with some words.
func (m *mirrored) awaitFailure(words string) {
	m.t.Helper()
	await(m.world, m.repo("fleet"), v1alpha1.MirrorFailedReason, func(r *v1alpha1.Repository) bool {
		return strings.Contains(r.Status.Ready().Message, words)
	})
}

func TestApprovedOnlyLetsARevertThroughAndSignsNoEarlierEdit(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.createSet(2)
	m.awaitPublished(2)
	edited, reverted := testbed.SiteFolder(0), testbed.SiteFolder(1)
	m.commit(m.fleet, files(edited+"/own.yaml", configMap("own", "a")))
	m.awaitMirrored(0)
	m.patch(m.repo("fleet"), `{"spec":{"artifacts":{"approvedOnly":true}}}`)
	m.awaitFailure("in no package")
	m.newKey()
	m.awaitSignatures(reverted, 2)
	if m.awaitPolls(m.fleet, 3); m.signatures(edited) != 1 {
		t.Error("the new key has signed an edit")
	}
	m.must(remote.Delete(m.registry.Tag(tagOf(edited))))
	m.awaitFailure("its tag has been deleted")

	m.applySet("v2", "edge")
	await(m.world, m.child(1), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
	before, err := m.fleet.Files(m.lock(sitePath(1)).Previous.Commit, sitePath(1))
	m.must(err)
	revert := map[string][]byte{}
	for name, data := range before {
		revert[sitePath(1)+"/"+name] = data
	}
	m.commit(m.fleet, revert)
	m.awaitMirrored(1)
}

func TestNoClusterIsLeftOnATagThatHasStoppedMoving(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.releaseObjects("app", "v1", "app")
	m.releaseObjects("app", "v2", "app")
	apply := func(set, revision, folder string, targets ...string) {
		m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: app, revision: %s},
  targets: [{list: [{name: %s}], template: {downstream: {repo: fleet, packageExpr: '%q + target.name'}}}]}}`,
			set, revision, strings.Join(targets, "}, {name: "), folder)
		n := int32(len(targets))
		m.awaitCounts(m.namedSet(set), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: n, Published: n})
	}
	// A pilot gets the name that it will keep.
	apply("plain", "v1", "clusters/", "a")
	m.must(m.holdsGit("clusters/a")())

	// Here only the second target shows what a site is.
	apply("prefixed", "v1", "shops/shop-", "a")
	digest := m.digest("shops")
	apply("prefixed", "v2", "shops/shop-", "a", "b")
	m.awaitFailure("shops: it is no site any more")
	if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("shops"))); err != nil || got["shop-b/"+lock.FileName] != nil {
		t.Errorf("the first cluster has got the second one's package since %s: %v", digest, err)
	}
	// A deleted set leaves the folders as they are, and nothing but their locks to say whose they are.
	m.deleteWithChildren(m.namedSet("prefixed"))
	m.assertStays("shops", digest)
	m.must(remote.Delete(m.registry.Tag(tagOf("shops"))))
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Artifacts.Sites == 3 })

	// A site that is narrowed keeps its old artifact too.
	h := m.applyHydration("narrowed", "app", "v1", "labs/x/app")
	await(m.world, h, v1alpha1.PublishedReason, nil)
	m.patch(h.DeepCopy(), `{"spec":{"downstream":{"site":"labs/x/app"},"upstream":{"revision":"v2"}}}`)
	m.awaitFile("labs/x/app/objects.yaml", "appv2")
	m.eventually("the new artifact", m.holdsGit("labs/x/app"))
	m.eventually("the old artifact", m.holdsGit("labs/x"))
}

func TestRegistryGetsItsLoginItsPauseAndFewRequestsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	m := &mirrored{world: w, registry: imageserver.Start(t, true)}
	var running, most, throttled atomic.Int32
	login := imageserver.Login("sluice", "hunter2")
	m.registry.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if n := running.Add(1); n > most.Load() {
			most.Store(n)
		}
		defer running.Add(-1)
		if r.Method == http.MethodPost && throttled.CompareAndSwap(0, 1) {
			rw.Header().Set("Retry-After", "1")
			rw.WriteHeader(http.StatusTooManyRequests)
			return
		}
		login(rw, r, next)
	})
	secret := func(password string) *corev1.Secret {
		auth := base64.StdEncoding.EncodeToString([]byte("sluice:" + password))
		return &corev1.Secret{ObjectMeta: w.meta("registry"), Data: map[string][]byte{
			"ca.crt": m.registry.CA, ".dockerconfigjson": fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, m.registry.Host, auth),
		}}
	}
	w.patch(w.repo("fleet"), `{"spec":{"artifacts":{"url":"oci://%s/fleet","secretRef":{"name":"registry"}}}}`, m.registry.Host)
	await(w, w.repo("fleet"), v1alpha1.MirrorFailedReason, nil, "spec.artifacts.secretRef", "not found")
	w.createSet(20)
	m.awaitTag(w.child(0), "spec.artifacts.secretRef", "not found")

	w.must(suite.cluster.Client.Create(w.ctx, secret("mistyped")))
	got := await(w, w.repo("fleet"), v1alpha1.MirrorFailedReason, func(r *v1alpha1.Repository) bool {
		return strings.Contains(r.Status.Ready().Message, "401")
	}, "check the login")
	if message := got.Status.Ready().Message; strings.Contains(message, "mistyped") {
		t.Errorf("the status has the password: %s", message)
	}
	w.must(suite.cluster.Client.Update(w.ctx, secret("hunter2")))
	w.awaitPublished(20)
	m.awaitMirrored(0, 19)
	if most.Load() > 8 || throttled.Load() == 0 {
		t.Errorf("%d requests were in flight, and %d were throttled", most.Load(), throttled.Load())
	}
}
