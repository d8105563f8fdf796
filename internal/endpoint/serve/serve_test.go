package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

const token = "the-users-token"

// fleet is a set with a plan in a real store. It stands in for the API server.
type fleet struct {
	set      *v1alpha1.PackageVariantSet
	sites    []v1alpha1.Hydration
	store    *store.Store
	endpoint v1alpha1.Endpoint
	port     *Port
	manager  http.Handler
}

func (f *fleet) Get(_ context.Context, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
	if key != client.ObjectKeyFromObject(f.set) {
		return errors.New("not found")
	}
	reflect.ValueOf(o).Elem().Set(reflect.ValueOf(f.set.DeepCopy()).Elem())
	return nil
}

func (f *fleet) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if sites, ok := list.(*v1alpha1.HydrationList); ok {
		sites.Items = f.sites
		return nil
	}
	list.(*v1alpha1.RepositoryList).Items = []v1alpha1.Repository{{Status: v1alpha1.RepositoryStatus{Endpoint: f.endpoint}}}
	return nil
}

func siteFile(site int, version string) []byte {
	return fmt.Appendf(nil, "site: %d\nimage: %s\n%s", site, version, strings.Repeat("# a line of a manifest\n", 70))
}

func newFleet(tb testing.TB, sites int, draftsNamespace string) *fleet {
	tb.Helper()
	s, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "store.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.Close() })
	blobs, plan := blob.Set{}, gate.Plan{UID: "uid"}
	for i := range sites {
		name := fmt.Sprint("site-", i)
		folder := func(version string) string {
			return blobs.AddFiles(tree.Files{"changed.yaml": siteFile(i, version), "same.yaml": siteFile(i, "same"),
				"empty-" + version: {}})
		}
		plan.Entries = append(plan.Entries, gate.Entry{Hydration: name, Draft: blobs.AddJSON(draft.Draft{
			Owner: lock.Owner{Namespace: draftsNamespace, Name: name},
			Write: &draft.Write{Base: ledger.Version{Files: folder("v1")}, Output: folder("v2")},
		})})
	}
	f := &fleet{set: &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "upf", UID: plan.UID}}}
	f.set.Status.Plan = &v1alpha1.PlanStatus{Digest: blobs.AddJSON(plan)}
	if err := s.Put(tb.Context(), blobs); err != nil {
		tb.Fatal(err)
	}
	f.store, f.port = s, &Port{secret: "secret"}
	f.endpoint = f.port.Endpoint("team")
	f.manager = NewServer(f.port, lookup.Reader{Cache: f, Store: s}, clock.RealClock{}, nil).Handler
	return f
}

// direct returns a client of a server, with a kubeconfig that has a token.
func (f *fleet) direct(tb testing.TB, h http.Handler, retryFor time.Duration) *Client {
	tb.Helper()
	server := httptest.NewServer(h)
	tb.Cleanup(server.Close)
	f.endpoint.Address = server.Listener.Addr().String()
	c, err := NewClient(&rest.Config{Host: server.URL + "/prefix", BearerToken: token}, f, retryFor)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestPlanComesInOneAnswerWithoutCredentials(t *testing.T) {
	const sites = 2*draftsAtOnce + 1
	f, requests := newFleet(t, sites, "team"), 0
	c := f.direct(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; strings.Contains(fmt.Sprint(r.Header, r.URL), token) {
			t.Error("the direct address got the token")
		}
		f.manager.ServeHTTP(w, r)
	}), 0)
	changes, err := c.Changes(t.Context(), f.set.DeepCopy())
	if err != nil || len(changes.Drafts) != sites || requests != 1 {
		t.Fatalf("got %v after %d requests", err, requests)
	}
	for i, d := range changes.Drafts {
		for version, digest := range map[string]string{"v1": d.Write.Base.Files, "v2": d.Write.Output} {
			listing, _ := changes.Get.Listing(digest)
			if data, err := changes.Get(listing["changed.yaml"]); !bytes.Equal(data, siteFile(i, version)) {
				t.Fatalf("site %d at %s: got %q, %v", i, version, data, err)
			}
			if _, err := changes.Get(listing["same.yaml"]); err == nil {
				t.Fatal("a file that does not change was sent")
			}
		}
	}
}

func TestKeyTakesTheUIDTheDigestAndTheToken(t *testing.T) {
	f := newFleet(t, 1, "team")
	c := f.direct(t, f.manager, 0)
	for _, spoil := range []func(*v1alpha1.PackageVariantSet){
		func(s *v1alpha1.PackageVariantSet) { s.UID = "" },
		func(s *v1alpha1.PackageVariantSet) { s.Status.Plan.Digest = blob.Sum(nil) },
		func(s *v1alpha1.PackageVariantSet) { s.Namespace = "other" },
		func(*v1alpha1.PackageVariantSet) { f.endpoint.Token = f.port.Endpoint("other").Token },
	} {
		set := f.set.DeepCopy()
		spoil(set)
		_, err := c.Changes(t.Context(), set)
		wantError(t, err, "does not know this version")
	}
}

func TestDraftOfAnotherNamespaceIsRefused(t *testing.T) {
	f := newFleet(t, 1, "other")
	_, err := f.direct(t, f.manager, 0).Changes(t.Context(), f.set.DeepCopy())
	wantError(t, err, errForeign.Error())
}

func TestClientFollowsAStatusThatMovedOn(t *testing.T) {
	f := newFleet(t, 1, "team")
	set := f.set.DeepCopy()
	set.Status.Plan.Digest = blob.Sum(nil)
	if _, err := f.direct(t, f.manager, time.Minute).Changes(t.Context(), set); err != nil ||
		set.Status.Plan.Digest != f.set.Status.Plan.Digest {
		t.Errorf("got %v, and plan %s", err, set.Status.Plan.Digest)
	}
}

func TestChangedOrShortAnswerIsNoticed(t *testing.T) {
	f := newFleet(t, 1, "team")
	for want, relay := range map[string]func(io.Writer, *bytes.Buffer){
		"read the manager's answer": func(w io.Writer, body *bytes.Buffer) { _, _ = w.Write(body.Bytes()[:body.Len()/2]) },
		"no bytes with the digest": func(w io.Writer, body *bytes.Buffer) {
			a, _ := readAnswer(body)
			out := newWriter(w)
			for _, data := range a.blobs {
				_ = out.blob(bytes.ReplaceAll(data, []byte("team"), []byte("meat")))
			}
			_ = out.end(a.ending)
		},
	} {
		_, err := f.direct(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			recorded := httptest.NewRecorder()
			f.manager.ServeHTTP(recorded, r)
			w.Header().Set(markHeader, "1")
			relay(w, recorded.Body)
		}), 0).Changes(t.Context(), f.set.DeepCopy())
		wantError(t, err, want)
	}
}

// The real API server refuses to proxy to loopback, so this one has its paths alone.
func TestServiceProxy(t *testing.T) {
	f := newFleet(t, 1, "team")
	api := http.NewServeMux()
	const proxy = "/prefix/api/v1/namespaces/system/services/sluice:files/proxy"
	api.HandleFunc(proxy+"/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			t.Error("the API server got no token")
		}
		http.StripPrefix(proxy, f.manager).ServeHTTP(w, r)
	})
	api.Handle("/prefix/api/v1/namespaces/moved/", http.RedirectHandler("/elsewhere", http.StatusFound))
	api.HandleFunc("/elsewhere", func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	c := f.direct(t, api, 0)

	f.endpoint.Address, f.endpoint.Service = "", "system/sluice:files"
	if changes, err := c.Changes(t.Context(), f.set.DeepCopy()); err != nil || len(changes.Drafts) != 1 {
		t.Errorf("got %+v, %v", changes, err)
	}
	f.endpoint.Service = "moved/sluice:files"
	_, err := c.Changes(t.Context(), f.set.DeepCopy())
	wantError(t, err, "cannot reach the manager through the Service moved/sluice:files: 302")
}

func TestOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"NAMESPACE/NAME:PORT": {Address: "127.0.0.1:0", Service: "sluice"},
		"missing port":        {Address: "127.0.0.1"},
	} {
		_, err := o.Listen(t.Context())
		wantError(t, err, want)
	}
	port, err := Options{Address: "127.0.0.1:0", Service: "system/sluice:files"}.Listen(t.Context())
	if err != nil || port.Close() != nil || port.endpoint != (v1alpha1.Endpoint{Service: "system/sluice:files"}) {
		t.Errorf("got %+v, %v", port, err)
	}
}

func TestDefaultAddressIsLoopbackUnlessAServiceLeadsToIt(t *testing.T) {
	for want, o := range map[string]Options{
		"127.0.0.1:0": {},
		":10250":      {Service: "system/sluice:files"},
		":9443":       {Service: "system/sluice:files", Address: ":9443"},
	} {
		if got := o.address(); got != want {
			t.Errorf("%+v listens on %s, want %s", o, got, want)
		}
	}
}

func TestSilenceThroughTheServiceIsBlamedOnAFirewall(t *testing.T) {
	f := newFleet(t, 1, "team")
	c := f.direct(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), 0)
	c.headerTimeout = time.Millisecond
	if _, err := c.Changes(t.Context(), f.set.DeepCopy()); !errors.Is(err, ErrUnreachable) || errors.Is(err, ErrBlocked) {
		t.Errorf("directly: %v", err)
	}
	f.endpoint.Address, f.endpoint.Service = "", "system/sluice:files"
	_, err := c.Changes(t.Context(), f.set.DeepCopy())
	if !errors.Is(err, ErrUnreachable) || !errors.Is(err, ErrBlocked) {
		t.Errorf("through the Service: %v", err)
	}
	wantError(t, err, "TCP 10250")

	c.headerTimeout, c.proxy.Timeout = time.Hour, time.Millisecond
	if _, err := c.Changes(t.Context(), f.set.DeepCopy()); !errors.Is(err, ErrBlocked) {
		t.Errorf("with a short --request-timeout: %v", err)
	}
}

// roundTripper lets a test act once an answer has begun.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestBusyManagerBeginsItsAnswerAtOnce(t *testing.T) {
	f := newFleet(t, 1, "team")
	h, _ := f.manager.(*http.ServeMux).Handler(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/plan/team/upf", nil))
	reads := h.(*handler).reads
	if !reads.TryAcquire(maxReads) {
		t.Fatal("the manager is not idle")
	}
	c := f.direct(t, f.manager, 0)
	plain := c.direct.Transport
	c.direct.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		defer reads.Release(maxReads)
		return plain.RoundTrip(r)
	})
	if changes, err := c.Changes(t.Context(), f.set.DeepCopy()); err != nil || len(changes.Drafts) != 1 {
		t.Errorf("got %+v, %v", changes, err)
	}
}

func BenchmarkChangesOf10000Sites(b *testing.B) {
	f := newFleet(b, 10_000, "team")
	c := f.direct(b, f.manager, 0)
	for b.Loop() {
		if _, err := c.Changes(b.Context(), f.set.DeepCopy()); err != nil {
			b.Fatal(err)
		}
	}
}
