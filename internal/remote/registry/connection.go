package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/download"
)

// Connection is the way to the repositories below one oci:// address.
type Connection struct {
	Gate
	dir string
	// plainField names the field that allows plain HTTP.
	plainField string
	// hidden holds all that an error must not show.
	hidden []map[string][]byte
}

// Connect fails if the address or the Secrets are unusable. plain is the value of the field plainField.
func Connect(address string, plain bool, plainField string, via Via) (*Connection, error) {
	host, dir, _ := strings.Cut(strings.TrimPrefix(address, "oci://"), "/")
	dir = strings.Trim(dir, "/")
	scheme := "https"
	var options []name.Option
	if plain {
		scheme = "http"
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(host, options...)
	if err != nil {
		return nil, err
	}
	next, err := via.Transport(registry.RegistryStr(), plain)
	if err != nil {
		return nil, err
	}
	login, err := via.login(registry.Repo(dir))
	if err != nil {
		return nil, err
	}
	gate := NewGate(via.Hosts, registry, login, oneScheme{next, registry.RegistryStr(), scheme}, via.Auth, via.Proxy)
	return &Connection{gate, dir, plainField, append(Secrets(login), via.Auth, via.Proxy)}, nil
}

// Repository returns the one at a path below the address.
func (c *Connection) Repository(below string) (name.Repository, error) {
	// A host with no dot would be taken for a path on Docker Hub, so it is put in afterwards.
	repo, err := name.NewRepository(path.Join("registry.invalid", c.dir, below))
	repo.Registry = c.Registry
	return repo, err
}

// Options has the library use a transport, and leave all retries to the caller.
func (c *Connection) Options(t http.RoundTripper) []remote.Option {
	return []remote.Option{
		remote.WithTransport(t),
		remote.WithAuth(Authenticator(c.Auth)),
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
		remote.WithRetryStatusCodes(),
		remote.WithRetryPredicate(func(error) bool { return false }),
	}
}

// Try is the Gate's, with a redacted error.
func (c *Connection) Try(ctx context.Context, target string, call func() error) error {
	err := c.Gate.Try(ctx, target, call)
	if access.Denied(err) || access.Forbidden(err) {
		return err // The gate has left only the status in these.
	}
	return c.Redact(err)
}

// Redact leaves out a reply's body, which can echo a token.
func (c *Connection) Redact(err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		status := &access.StatusError{Code: refusal.StatusCode}
		if refusal.Request != nil && refusal.Request.URL.Query().Has("scope") {
			return fmt.Errorf("ask for a token: %w", status)
		}
		return status
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("the registry speaks plain HTTP, which takes %s", c.plainField)
	}
	return access.Redact(download.Cause(err), c.hidden...)
}

// oneScheme keeps to a registry's scheme. The library would try HTTPS and then
// plain HTTP, for any private address.
type oneScheme struct {
	next         http.RoundTripper
	host, scheme string
}

func (t oneScheme) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.EqualFold(req.URL.Host, t.host) {
		req = req.Clone(req.Context())
		req.URL.Scheme = t.scheme
	}
	return t.next.RoundTrip(req)
}
