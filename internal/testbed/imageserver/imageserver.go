// Package imageserver runs an image registry on loopback.
package imageserver

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Interceptor handles a request, and may pass it on to the registry.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Server is a registry. What a test pushes passes no Interceptor, and is not counted.
type Server struct {
	// Host has the port. CA is set for a server with TLS.
	Host string
	CA   []byte

	t           *testing.T
	backDoor    string
	requests    atomic.Int32
	interceptor atomic.Pointer[Interceptor]
}

// Start runs a registry until the test ends.
func Start(t *testing.T, withTLS bool) *Server {
	quiet := log.New(io.Discard, "", 0)
	s, handler := &Server{t: t}, registry.New(registry.Logger(quiet))
	back := httptest.NewServer(handler)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if intercept := s.interceptor.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, handler)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	front.Config.ErrorLog = quiet
	if withTLS {
		front.StartTLS()
		s.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	} else {
		front.Start()
	}
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
		back.Close()
	})
	s.Host, s.backDoor = front.Listener.Addr().String(), back.Listener.Addr().String()
	return s
}

// Push points a tag such as upf:1.0.0 at a new image for two platforms, and
// returns the image with its host and the index's digest.
func (s *Server) Push(tag string) string {
	s.t.Helper()
	must := func(err error) {
		if err != nil {
			s.t.Fatal(err)
		}
	}
	index, err := random.Index(16, 1, 2)
	must(err)
	must(remote.WriteIndex(s.Tag(tag), index, remote.WithContext(s.t.Context())))
	digest, err := index.Digest()
	must(err)
	return s.Host + "/" + tag + "@" + digest.String()
}

// Intercept replaces the Interceptor. nil removes it.
func (s *Server) Intercept(i Interceptor) { s.interceptor.Store(&i) }

// Requests returns the number of requests so far.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Down is an Interceptor that simulates an outage.
func Down(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

// Login is an Interceptor that requires a password, and echoes a wrong one in its error.
func Login(username, password string) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if u, p, _ := r.BasicAuth(); u != username || p != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			http.Error(w, "wrong password "+p, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// Tag returns a tag such as fleet/a:main, by a way that passes no Interceptor.
func (s *Server) Tag(tag string) name.Tag {
	s.t.Helper()
	ref, err := name.NewTag(s.backDoor + "/" + tag)
	if err != nil {
		s.t.Fatal(err)
	}
	return ref
}
