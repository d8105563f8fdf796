package registry

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// DockerConfigKey is the key of a Secret that `kubectl create secret docker-registry` made.
const DockerConfigKey = ".dockerconfigjson"

// LoginFor returns the most specific entry that covers repo, or none.
func LoginFor(secret map[string][]byte, repo name.Repository) (login authn.AuthConfig, err error) {
	if secret == nil {
		return login, nil
	}
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	// The parser's error can quote a password.
	if json.Unmarshal(secret[DockerConfigKey], &config) != nil || len(config.Auths) == 0 {
		return login, errors.New("the Secret needs the key " + DockerConfigKey + ", with logins under auths as Docker writes them")
	}
	longest := 0
	for _, key := range slices.Sorted(maps.Keys(config.Auths)) {
		if prefix := prefixOf(key); len(prefix) > longest && strings.HasPrefix(strings.ToLower(repo.Name())+"/", prefix) {
			login = config.Auths[key]
			longest = len(prefix)
		}
	}
	return login, nil
}

// prefixOf turns a key such as https://host/v1/ or host/team into the start of a name.
func prefixOf(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(key), "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimRight(key, "/")+"/", "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	if path == "v1/" || path == "v2/" {
		path = ""
	}
	return host + "/" + path
}

// Authenticator returns the way to log in, which is anonymous for no login.
func Authenticator(login authn.AuthConfig) authn.Authenticator {
	if login == (authn.AuthConfig{}) {
		return authn.Anonymous
	}
	return authn.FromConfig(login)
}

// Secrets returns a login in the keys that access.Redact knows.
func Secrets(login authn.AuthConfig) []map[string][]byte {
	return []map[string][]byte{
		{"username": []byte(login.Username), "password": []byte(login.Password), "bearerToken": []byte(login.RegistryToken)},
		{"bearerToken": []byte(login.IdentityToken)},
	}
}
