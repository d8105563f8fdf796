// Package ui serves the web view: a page on loopback that shows one namespace,
// and decides in the name of whoever started it.
package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

const (
	// frameInterval debounces a burst of changes into one frame.
	frameInterval = 250 * time.Millisecond
	maxRequest    = 16 << 10
)

//go:embed page
var embedded embed.FS

// Backend acts on the cluster as the user.
type Backend interface {
	Files
	Session(ctx context.Context) (Session, error)
	Review(ctx context.Context, set string) (*diff.Report, error)
	Hydration(ctx context.Context, name string) (*v1alpha1.Hydration, error)
	// Decide returns a sentence on what came of it.
	Decide(ctx context.Context, d Decision) (string, error)
}

// Session says who looks at what.
type Session struct {
	User      string `json:"user"`
	Namespace string `json:"namespace"`
	MayDecide bool   `json:"mayDecide"`
}

// Decision is a person's answer to the digest that the page showed.
type Decision struct {
	Subject        v1alpha1.Subject  `json:"subject"`
	Digest         string            `json:"digest"`
	Decision       v1alpha1.Decision `json:"decision"`
	Comment        string            `json:"comment"`
	AllowDeletions bool              `json:"allowDeletions"`
}

func (d Decision) validate() error {
	switch {
	case d.Subject.Name == "" || d.Subject.Kind != v1alpha1.PackageVariantSetKind && d.Subject.Kind != v1alpha1.HydrationKind:
		return errors.New("the subject must name a PackageVariantSet or a Hydration")
	case d.Decision != v1alpha1.Approve && d.Decision != v1alpha1.Reject:
		return errors.New("the decision must be Approve or Reject")
	case d.Digest == "":
		return errors.New("a decision must quote the digest that was shown")
	}
	return nil
}

// Server is the web view on one port.
type Server struct {
	listener net.Listener
	token    string
}

// Listen takes a port of loopback, or with 0 any free one.
func Listen(ctx context.Context, port uint16) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, err
	}
	return &Server{listener, rand.Text()}, nil
}

// URL is where to open the page. Its token is in the fragment, which a browser
// sends to no server.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/#token=%s", s.listener.Addr(), s.token) }

// Close gives up the port.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context, model *Model, backend Backend) error {
	page, err := fs.Sub(embedded, "page")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", bearer(s.token, routes(model, backend)))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The system's table of types can be wrong, and a browser then runs no module.
		if path.Ext(r.URL.Path) == ".js" {
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.FileServerFS(page).ServeHTTP(w, r)
	})
	server := &http.Server{Handler: ownOrigin(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(model *Model, backend Backend) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/frames", func(w http.ResponseWriter, r *http.Request) { stream(w, r, model) })
	mux.HandleFunc("GET /api/session", func(w http.ResponseWriter, r *http.Request) {
		session, err := backend.Session(r.Context())
		answer(w, session, err)
	})
	mux.HandleFunc("GET /api/sets/{name}/review", func(w http.ResponseWriter, r *http.Request) {
		changes, err := backend.Review(r.Context(), r.PathValue("name"))
		answer(w, changes, err)
	})
	mux.HandleFunc("GET /api/sites/{name}", func(w http.ResponseWriter, r *http.Request) {
		var site siteView
		h, err := backend.Hydration(r.Context(), r.PathValue("name"))
		if err == nil {
			site = readSite(r.Context(), backend, h)
		}
		answer(w, site, err)
	})
	mux.HandleFunc("POST /api/decisions", func(w http.ResponseWriter, r *http.Request) {
		var d Decision
		body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest))
		body.DisallowUnknownFields()
		err := body.Decode(&d)
		if err == nil {
			err = d.validate()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		outcome, err := backend.Decide(r.Context(), d)
		answer(w, outcome, err)
	})
	return mux
}

func answer(w http.ResponseWriter, v any, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // Only a page that has gone makes it fail.
}

// stream sends one frame a line, for as long as the page listens.
func stream(w http.ResponseWriter, r *http.Request, model *Model) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	f := feed{name: r.URL.Query().Get("set")}
	out := json.NewEncoder(w)
	for {
		s := model.snapshot()
		if out.Encode(f.next(s)) != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		debounce := time.After(frameInterval)
		select {
		case <-r.Context().Done():
			return
		case <-s.outdated:
			<-debounce
		}
	}
}
