// Package gitserver serves bare repositories with the real git http-backend on
// a loopback port, for tests, the demo and the benchmark.
package gitserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // The finding concerns Go before 1.6.3.
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// isolated keeps the configuration of the user and of the machine away from git.
var isolated = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "LC_ALL=C"}

// settings are given to every repository.
var settings = [][2]string{
	{"http.receivepack", "true"},
	{"receive.fsckObjects", "true"},
	// git gc runs in the background, and would outlive the server.
	{"receive.autogc", "false"},
	{"gc.auto", "0"},
	{"user.name", "Person"},
	{"user.email", "person@example.com"},
}

// Server is a Git server. Its methods are safe for concurrent use.
type Server struct {
	dir     string
	http    *httptest.Server
	backend http.Handler

	mu    sync.Mutex
	repos map[string]*Repo
	// others are the further hosts of AnotherHost.
	others []*httptest.Server
}

// Start serves repositories that it keeps under dir.
func Start(dir string) (*Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("start Git server: %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, fmt.Errorf("start Git server: %w", err)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("start Git server: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start Git server: %w", err)
	}
	s := &Server{
		dir:   dir,
		repos: map[string]*Repo{},
		backend: &cgi.Handler{
			Path:   git,
			Args:   []string{"http-backend"},
			Dir:    dir,
			Env:    append([]string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}, isolated...),
			Stderr: io.Discard,
			Logger: log.New(io.Discard, "", 0),
		},
	}
	s.http = &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: http.HandlerFunc(s.route)}, //nolint:gosec // Only loopback clients come here.
	}
	s.http.Start()
	return s, nil
}

// Close drops every connection and waits for the git processes to end.
// The repositories stay on disk.
func (s *Server) Close() {
	s.mu.Lock()
	servers := append([]*httptest.Server{s.http}, s.others...)
	s.mu.Unlock()
	for _, server := range servers {
		server.CloseClientConnections()
		server.Close()
	}
}

// AnotherHost serves the same repositories on one more port, for a test whose pauses must hold no
// other test. It returns a function that gives a repository's URL there. The port stays
// taken until Close, since a client would hold a pause against its next owner.
func (s *Server) AnotherHost() func(*Repo) string {
	other := httptest.NewServer(http.HandlerFunc(s.route))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.others = append(s.others, other)
	return func(r *Repo) string { return other.URL + strings.TrimPrefix(r.URL, s.http.URL) }
}

// Create makes an empty bare repository whose HEAD is main.
func (s *Server) Create(name string) (*Repo, error) { return s.create(name, "sha1") }

// CreateSHA256 is Create for a repository with SHA-256 object names.
func (s *Server) CreateSHA256(name string) (*Repo, error) { return s.create(name, "sha256") }

func (s *Server) create(name, format string) (*Repo, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("create repository %q: the name must be a relative path", name)
	}
	r := &Repo{
		URL:     s.http.URL + "/" + name + ".git",
		dir:     filepath.Join(s.dir, name+".git"),
		backend: s.backend,
	}
	if _, err := os.Stat(r.dir); err == nil {
		return nil, fmt.Errorf("create repository %q: %w", name, os.ErrExist)
	}
	if err := r.init(format); err != nil {
		return nil, fmt.Errorf("create repository %q: %w", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repos[name] = r
	return r, nil
}

func (s *Server) route(w http.ResponseWriter, req *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), ".git/")
	s.mu.Lock()
	r := s.repos[name]
	s.mu.Unlock()
	if r == nil {
		http.NotFound(w, req)
		return
	}
	r.serve(w, req)
}

// RequireAuth makes every later request need this user and password.
func (r *Repo) RequireAuth(user, password string) {
	r.auth.Store(&credentials{user: user, password: password})
}

// Pushes counts the pushes attempted over HTTP, whatever became of them.
func (r *Repo) Pushes() int {
	return int(r.pushes.Load())
}

// Intercept hands every later request to f, which may pass it on to next.
// A nil f ends that.
func (r *Repo) Intercept(f func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	r.intercept.Store(&f)
}

// CountDownloads returns the number of bytes that the server answers with from now on. It takes the place of Intercept.
func (r *Repo) CountDownloads() *atomic.Int64 {
	total := new(atomic.Int64)
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(countingWriter{w, total}, req)
	})
	return total
}

type countingWriter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.total.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func (r *Repo) serve(w http.ResponseWriter, req *http.Request) {
	if req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/git-receive-pack") {
		r.pushes.Add(1)
	}
	if f := r.intercept.Load(); f != nil && *f != nil {
		(*f)(w, req, http.HandlerFunc(r.serveGit))
		return
	}
	r.serveGit(w, req)
}

func (r *Repo) serveGit(w http.ResponseWriter, req *http.Request) {
	if want := r.auth.Load(); want != nil {
		if user, password, _ := req.BasicAuth(); *want != (credentials{user: user, password: password}) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "authentication required", http.StatusUnauthorized)
			return
		}
	}
	// CGI must know the length of a body, so chunks are joined first.
	// http-backend inflates a gzipped body by itself.
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, "the request body is cut short", http.StatusBadRequest)
		return
	}
	req = req.Clone(req.Context())
	req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.backend.ServeHTTP(w, req)
}
