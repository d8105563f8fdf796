package chartrepo

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/sluice-gitops/sluice/internal/remote/registry"
)

// loginFor returns a Secret's credentials for the charts below a path.
func loginFor(secret map[string][]byte, below name.Repository) (authn.AuthConfig, error) {
	if len(secret[registry.DockerConfigKey]) > 0 {
		login, err := registry.LoginFor(secret, below)
		if err == nil && login == (authn.AuthConfig{}) {
			err = fmt.Errorf("%s has no login for %s", registry.DockerConfigKey, below.RegistryStr())
		}
		return login, err
	}
	value := func(key string) string { return strings.TrimRight(string(secret[key]), "\r\n") }
	login := authn.AuthConfig{Username: value("username"), Password: value("password"), RegistryToken: value("bearerToken")}
	if (login.Username == "") != (login.Password == "") {
		return login, errors.New("username and password need each other")
	}
	return login, nil
}
