// Package ui serves the web view: a page on loopback that shows one namespace,
// and decides in the name of whoever started it.
package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

//go:embed page
var embedded embed.FS

// Backend acts on the cluster as the user.
type Backend interface {
	Files
	Session(ctx context.Context) (Session, error)
	Review(ctx context.Context, set string) (*diff.Report, error)
	Hydration(ctx context.Context, name string) (*v1alpha1.Hydration, error)
	// Verdicts returns those of each set or Hydration. Even for none, it fails unless the manager answers.
	Verdicts(ctx context.Context, subjects []client.Object) ([]verdict.Verdicts, error)

	// Decide records a decision, and returns the name of its Approval.
	Decide(ctx context.Context, d Decision) (string, error)
	// Find returns that name if the user's decision is recorded, and else "".
	Find(ctx context.Context, user string, d Decision) (string, error)
	// Outcome waits for the manager to judge the user's Approval. Like Withdraw, it returns a sentence on what came of it.
	Outcome(ctx context.Context, user, approval string) (string, error)
	Withdraw(ctx context.Context, user string, approvals []string) (string, error)
}

// Session says who looks at what.
type Session struct {
	User      string   `json:"user"`
	Groups    []string `json:"-"`
	Namespace string   `json:"namespace"`
	MayDecide bool     `json:"mayDecide"`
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

// approvalNames are those that a request is about.
type approvalNames []string

func (names approvalNames) validate() error {
	if len(names) == 0 {
		return errors.New("the request must name an Approval")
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
	if err := model.readSession(ctx, backend); err != nil {
		return fmt.Errorf("find out who you are: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() { model.poll(ctx, backend) })
	defer polling.Wait()
	defer cancel()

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
