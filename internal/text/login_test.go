package text

import (
	"strings"
	"testing"
)

func TestLoginsAreFoundWhateverTheyHold(t *testing.T) {
	for _, url := range []string{
		"https://s3cr3t@host/a", "http://bot:s3cr3t/XyZ@host/a", "http://bot:/s3cr3t@host/a", "http://bot:123/s3cr3t@host.example/a",
		"https://s3cr3t/XyZ@host/a", "ssh://git:s3cr3t/XyZ@host/a", "oci://a.b:s3cr3t/X/Z@host/a", "http://bot:p@s3cr3t/x@host/a",
	} {
		if !HasLogin(url) || strings.Contains(WithoutLogin(url)+HideLogins("get "+url+": EOF"), "s3cr3t") {
			t.Errorf("%s gives %s and %s", url, WithoutLogin(url), HideLogins(url))
		}
	}
	for _, url := range []string{
		"ssh://git@host:22/a", "ssh://git@host/a@b", "https://host.example/a@b", "http://gitea:3000/@team/a",
		"http://127.0.0.1:80/a@b", "http://localhost:80/a@b", "http://[::1]:80/a@b", "http://gitea:3000/a%40b",
	} {
		if HasLogin(url) || WithoutLogin(url) != url {
			t.Errorf("%s is taken for a login", url)
		}
	}
}
