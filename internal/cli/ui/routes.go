package ui

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

const (
	// frameInterval debounces a burst of changes into one frame.
	frameInterval = 250 * time.Millisecond
	maxRequest    = 1 << 20
)

func routes(model *Model, backend Backend) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/frames", func(w http.ResponseWriter, r *http.Request) { stream(w, r, model) })
	mux.HandleFunc("GET /api/sets/{name}/review", func(w http.ResponseWriter, r *http.Request) {
		changes, err := backend.Review(r.Context(), r.PathValue("name"))
		answer(w, changes, err)
	})
	mux.HandleFunc("GET /api/sites/{name}", func(w http.ResponseWriter, r *http.Request) {
		var site siteView
		h, err := backend.Hydration(r.Context(), r.PathValue("name"))
		if err == nil {
			site = readSite(r.Context(), backend, h)
			site.Packages = model.snapshot().packagesAt(h, time.Now())
		}
		answer(w, site, err)
	})

	// A page that has lost the reply to a decision asks whether it was recorded. That has to wait for it.
	var deciding sync.Mutex
	post(mux, "decisions", func(r *http.Request, d Decision) (string, error) {
		deciding.Lock()
		defer deciding.Unlock()
		return backend.Decide(r.Context(), d)
	})
	post(mux, "decisions/find", func(r *http.Request, d Decision) (string, error) {
		deciding.Lock()
		defer deciding.Unlock()
		return backend.Find(r.Context(), model.user(), d)
	})
	post(mux, "outcomes", func(r *http.Request, names approvalNames) (string, error) {
		return backend.Outcome(r.Context(), model.user(), names[0])
	})
	post(mux, "withdrawals", func(r *http.Request, names approvalNames) (string, error) {
		return backend.Withdraw(r.Context(), model.user(), names)
	})
	return mux
}

// post adds a route that takes a body of JSON.
func post[Body interface{ validate() error }](mux *http.ServeMux, path string, handle func(*http.Request, Body) (string, error)) {
	mux.HandleFunc("POST /api/"+path, func(w http.ResponseWriter, r *http.Request) {
		var body Body
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		if err == nil {
			err = body.validate()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		outcome, err := handle(r, body)
		answer(w, outcome, err)
	})
}

func answer(w http.ResponseWriter, v any, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // Only a page that has gone makes it fail.
}

// stream sends one frame a line, for as long as the page listens. It sends one even if nothing has
// changed, so the page can tell from a silence that the connection is dead.
func stream(w http.ResponseWriter, r *http.Request, model *Model) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	f := feed{name: r.URL.Query().Get("set"), site: r.URL.Query().Get("site")}
	out := json.NewEncoder(w)
	for {
		s := model.snapshot()
		if out.Encode(f.next(s, time.Now())) != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		debounce := time.After(frameInterval)
		select {
		case <-r.Context().Done():
			return
		case <-time.After(pollInterval):
		case <-s.outdated:
			<-debounce
		}
	}
}
