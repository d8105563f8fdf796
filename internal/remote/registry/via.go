package registry

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// Via says how to reach one repository of charts or of artifacts.
type Via struct {
	// Auth and Proxy are the data of two Secrets. Either can be nil.
	Auth, Proxy map[string][]byte
	// Hosts, if set, holds back requests while a server throttles, or refuses the credentials.
	Hosts *access.Hosts
}

func (v Via) check() error {
	keys := []string{"username", "password", "bearerToken", "ca.crt", "tls.crt", "tls.key", DockerConfigKey}
	if v.Auth == nil || access.HasAny(v.Auth, keys...) {
		return nil
	}
	return fmt.Errorf("the Secret has none of the keys username, password, bearerToken, ca.crt, tls.crt, tls.key and %s", DockerConfigKey)
}

// login returns the credentials for the repositories below a path.
func (v Via) login(below name.Repository) (authn.AuthConfig, error) {
	if len(v.Auth[DockerConfigKey]) > 0 {
		login, err := LoginFor(v.Auth, below)
		if err == nil && login == (authn.AuthConfig{}) {
			err = fmt.Errorf("%s has no login for %s", DockerConfigKey, below.RegistryStr())
		}
		return login, err
	}
	value := func(key string) string { return strings.TrimRight(string(v.Auth[key]), "\r\n") }
	login := authn.AuthConfig{Username: value("username"), Password: value("password"), RegistryToken: value("bearerToken")}
	if (login.Username == "") != (login.Password == "") {
		return login, errors.New("username and password need each other")
	}
	return login, nil
}

// ForOtherHosts drops the credentials, and keeps the proxy and the CA.
func (v Via) ForOtherHosts() Via {
	other := Via{Proxy: v.Proxy, Hosts: v.Hosts}
	if ca := access.CA(v.Auth); len(ca) > 0 {
		other.Auth = map[string][]byte{"ca.crt": ca}
	}
	return other
}

// Transport shows the client certificate to one host alone, since files are often elsewhere,
// behind a link or a redirect. It refuses plain HTTP unless plain is set.
func (v Via) Transport(host string, plain bool) (http.RoundTripper, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	home, err := v.Hosts.Transport(v.Auth, v.Proxy)
	if err != nil {
		return nil, err
	}
	other, err := v.Hosts.Transport(v.ForOtherHosts().Auth, v.Proxy)
	return hostTransport{host, plain, home, other}, err
}

type hostTransport struct {
	host        string
	plain       bool
	home, other http.RoundTripper
}

var errPlain = errors.New("a repository with TLS may not lead to plain HTTP")

func (t hostTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.URL.Scheme != "https" && !t.plain:
		if req.Body != nil {
			_ = req.Body.Close() // A RoundTripper must, whatever happens.
		}
		return nil, errPlain
	case strings.EqualFold(strings.TrimSuffix(req.URL.Host, ":443"), strings.TrimSuffix(t.host, ":443")):
		return t.home.RoundTrip(req)
	}
	return t.other.RoundTrip(req)
}
