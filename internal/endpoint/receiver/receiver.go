// Package receiver takes the signed events that a cluster's Flux sends through
// a generic-hmac Provider, and keeps each site's latest report.
package receiver

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

const (
	// maxBodyBytes has room for an event that lists thousands of objects.
	maxBodyBytes = 1 << 20
	// maxPerSecond bounds the events of one site that share a timestamp.
	maxPerSecond = 32
)

// Keys returns a site's HMAC key. Any error refuses the request.
type Keys func(ctx context.Context, site types.NamespacedName) ([]byte, error)

// Receiver handles POST /flux/{namespace}/{name}.
type Receiver struct {
	keys    Keys
	changed func(types.NamespacedName)
	mux     *http.ServeMux

	mu    sync.RWMutex
	sites map[types.NamespacedName]latest
}

// latest is a site's last event that counted.
type latest struct {
	report health.Report
	at     time.Time
	// bodies are the digests of all events at that time. Flux counts in seconds,
	// so the time alone does not tell the next event from a replay.
	bodies [][sha256.Size]byte
}

// New returns a Receiver. It calls changed, from the request's goroutine, after
// a site's report has changed.
func New(keys Keys, changed func(site types.NamespacedName)) *Receiver {
	r := &Receiver{keys: keys, changed: changed, mux: http.NewServeMux(), sites: map[types.NamespacedName]latest{}}
	r.mux.HandleFunc("POST /flux/{namespace}/{name}", r.receive)
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) { r.mux.ServeHTTP(w, req) }

// Report returns a site's latest report, if it has sent one to this process.
func (r *Receiver) Report(site types.NamespacedName) (health.Report, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	last, ok := r.sites[site]
	return last.report, ok
}

func (r *Receiver) receive(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the event is larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body is incomplete", http.StatusBadRequest)
		return
	}
	site := types.NamespacedName{Namespace: req.PathValue("namespace"), Name: req.PathValue("name")}
	if !r.verify(req.Context(), site, req.Header.Get("X-Signature"), body) {
		http.Error(w, "X-Signature does not match the key of such a site", http.StatusUnauthorized)
		return
	}
	e, err := parseEvent(body, time.Now())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if report, ok := e.report(); ok && r.keep(site, report, e.Timestamp, sha256.Sum256(body)) {
		r.changed(site)
	}
	w.WriteHeader(http.StatusAccepted)
}

// verify reports whether the header has the body's signature by the site's key.
func (r *Receiver) verify(ctx context.Context, site types.NamespacedName, header string, body []byte) bool {
	digits, ok := strings.CutPrefix(header, "sha256=")
	signature, err := hex.DecodeString(digits)
	if !ok || err != nil || len(signature) != sha256.Size ||
		len(validation.IsDNS1123Label(site.Namespace))+len(validation.IsDNS1123Subdomain(site.Name)) > 0 {
		return false
	}
	key, err := r.keys(ctx, site)
	// A token from a file ends in a newline, which not every Flux trims. The
	// hashing is done for an unknown site too, so that it takes as long.
	trimmed := bytes.TrimSpace(key)
	exact := hmac.Equal(signature, sign(key, body))
	loose := hmac.Equal(signature, sign(trimmed, body))
	// HMAC pads a key with zeros, so one of only zeros is empty too.
	return err == nil && len(bytes.Trim(trimmed, "\x00")) > 0 && (exact || loose)
}

func sign(key, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(body)
	return mac.Sum(nil)
}

// keep stores a report unless it is old, and says whether that changed the site's.
func (r *Receiver) keep(site types.NamespacedName, report health.Report, at time.Time, body [sha256.Size]byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.sites[site]
	if at.After(last.at) {
		last.bodies = nil
	}
	if at.Before(last.at) || slices.Contains(last.bodies, body) || len(last.bodies) == maxPerSecond {
		return false
	}
	r.sites[site] = latest{report: report, at: at, bodies: append(last.bodies, body)}
	return report != last.report
}
