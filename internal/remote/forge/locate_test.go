package forge

import (
	"net/url"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestWhereTheAPIIs(t *testing.T) {
	for _, c := range []struct {
		provider               v1alpha1.Provider
		git, given, api, named string
	}{
		{v1alpha1.GitHub, "https://github.com/acme/fleet.git", "", "https://api.github.com", "acme/fleet"},
		{v1alpha1.GitHub, "ssh://git@ssh.github.com:443/acme/fleet", "", "https://api.github.com", "acme/fleet"},
		{v1alpha1.GitHub, "https://acme.ghe.com/acme/fleet", "", "https://api.acme.ghe.com", "acme/fleet"},
		{v1alpha1.GitHub, "https://git.example.com:8443/acme/fleet.git", "", "https://git.example.com:8443/api/v3", "acme/fleet"},
		{v1alpha1.Gitea, "http://example.com/git/acme/fleet.git", "", "http://example.com/git/api/v1", "acme/fleet"},
		{v1alpha1.Gitea, "ssh://git@[::1]:2222/acme/fleet.git", "", "https://[::1]/api/v1", "acme/fleet"},
		{v1alpha1.Gitea, "ssh://git@ssh.example.com/acme/fleet", "https://example.com/api/v1/", "https://example.com/api/v1", "acme/fleet"},
		{v1alpha1.GitLab, "https://gitlab.com/acme/edge/fleet.git", "", "https://gitlab.com/api/v4", "acme/edge/fleet"},
		{v1alpha1.GitLab, "https://example.com/lab/acme/fleet", "https://example.com/lab/api/v4",
			"https://example.com/lab/api/v4", "acme/fleet"},
		{v1alpha1.GitLab, "ssh://git@example.com/lab/fleet", "https://example.com/lab/api/v4",
			"https://example.com/lab/api/v4", "lab/fleet"},
	} {
		address, _ := url.Parse(c.git)
		api, named, err := locate(address, Options{Provider: c.provider, APIURL: c.given})
		if err != nil || api.String() != c.api || named != c.named {
			t.Errorf("%s gives %s, %s and %v", c.git, api, named, err)
		}
	}
}
