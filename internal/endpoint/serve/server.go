package serve

import (
	"context"
	"crypto/subtle"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Limits on requests.
const (
	answerTimeout = 5 * time.Minute
	maxHeader     = 16 << 10
	// These limit the concurrent requests. Those that may wait for Git have a limit of their own.
	maxReads, maxFetches = 8, 2
)

// Fetch reads from Git a package that no spec wants, and adds it to blobs.
type Fetch func(ctx context.Context, repo *v1alpha1.Repository, want catalog.Want, blobs blob.Set) (catalog.Source, error)

type handler struct {
	lookup.Reader
	clock          clock.PassiveClock
	port           *Port
	fetch          Fetch
	reads, fetches *semaphore.Weighted
}

// NewServer returns the endpoint. It writes to neither the cluster nor the store.
func NewServer(port *Port, reader lookup.Reader, clk clock.PassiveClock, fetch Fetch) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/{view}/{namespace}/{name}", &handler{
		Reader: reader, clock: clk, port: port, fetch: fetch,
		reads: semaphore.NewWeighted(maxReads), fetches: semaphore.NewWeighted(maxFetches),
	})
	return &http.Server{
		Handler: mux, MaxHeaderBytes: maxHeader, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ReadTimeout: answerTimeout, WriteTimeout: answerTimeout,
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	w.Header().Set(markHeader, "1")
	w.Header().Set("Cache-Control", "no-store")
	v := view(r.PathValue("view"))
	o := h.authorize(ctx, v, r)
	if o == nil {
		// One answer for every cause, so that a stranger learns no names.
		http.Error(w, "the key does not match such an object", http.StatusForbidden)
		return
	}
	limit := h.reads
	if v == packageView || v == originView || v == rightsView {
		limit = h.fetches
	}
	// The headers go out before any wait, so that a client can tell a busy manager from a firewall.
	w.Header().Set("Content-Type", "application/gzip")
	if http.NewResponseController(w).Flush() != nil || limit.Acquire(ctx, 1) != nil {
		return // The client has gone, or has given up by now.
	}
	defer limit.Release(1)

	walk := walk{handler: h, out: newWriter(w), sent: map[string]bool{}}
	if err := walk.view(ctx, v, o, r.URL.Query()); err != nil {
		walk.ending = ending{Error: text.Line(err.Error(), maxMessage), Retry: problem.IsPending(err)}
	}
	_ = walk.out.end(walk.ending) // The client notices a missing end.
}

// authorize returns the object that r names, if r has its key.
func (h *handler) authorize(ctx context.Context, v view, r *http.Request) client.Object {
	o := v.object()
	name := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	if o == nil || h.Cache.Get(ctx, name, o, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	root, token := v.root(o), h.port.Endpoint(o.GetNamespace()).Token
	if root == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(key(token, o.GetUID(), root))) != 1 {
		return nil
	}
	return o
}
