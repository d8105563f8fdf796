package forge_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/forge"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/testbed/forgeserver"
)

func TestRateLimitIsHeeded(t *testing.T) {
	for provider, limit := range map[v1alpha1.Provider]func(http.ResponseWriter){
		v1alpha1.GitHub: func(w http.ResponseWriter) {
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(10*time.Minute).Unix()))
			w.WriteHeader(http.StatusForbidden)
		},
		v1alpha1.GitLab: func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		server, p := standIn(t, provider)
		server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { limit(w) })
		hosts := &access.Hosts{}
		for range 3 {
			_, err := p.host(hosts).Get(t.Context(), 1)
			if throttled, ok := errors.AsType[*access.ThrottledError](err); !ok || time.Until(throttled.Until) < 9*time.Minute {
				t.Errorf("%s gives %v", provider, err)
			}
		}
		if server.Calls() != 1 {
			t.Errorf("%s got %d calls", provider, server.Calls())
		}
	}
}

func TestFailedWriteIsSentOnce(t *testing.T) {
	for _, provider := range []v1alpha1.Provider{v1alpha1.GitHub, v1alpha1.GitLab} {
		for _, code := range []int{http.StatusBadGateway, http.StatusMovedPermanently} {
			server, p := standIn(t, provider)
			server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.Header().Set("Location", "/api/elsewhere")
				w.WriteHeader(code)
			})
			if err := p.host(nil).Close(t.Context(), 1); err == nil || server.Calls() != 1 {
				t.Errorf("after %d, %s got %d calls, and the error is %v", code, provider, server.Calls(), err)
			}
		}
	}
}

func TestAddressThatIsNoPageOfTheWebIsRefused(t *testing.T) {
	server, p := standIn(t, v1alpha1.GitHub)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprint(w, `{"number":1,"html_url":"javascript:alert(1)"}`)
	})
	if pr, err := p.host(nil).Get(t.Context(), 1); err == nil {
		t.Errorf("got %+v", pr)
	}
}

func TestGitHubAppUsesItsInstallationToken(t *testing.T) {
	server, p := standIn(t, v1alpha1.GitHub)
	tokens := 0
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/api/v3/app/installations/7/access_tokens" {
			next.ServeHTTP(w, r)
			return
		}
		tokens++
		fmt.Fprintf(w, `{"token":%q,"expires_at":%q}`, forgeserver.Token, time.Now().Add(time.Hour).Format(time.RFC3339))
	})
	key := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048)))}
	p.secret = map[string][]byte{
		"githubAppID": []byte("1"), "githubAppInstallationID": []byte("7"), "githubAppPrivateKey": pem.EncodeToMemory(key),
		"githubAppBaseURL": []byte(strings.TrimSuffix(p.url, "/acme/fleet.git") + "/api/v3"),
	}
	host := p.host(nil)
	for range 2 {
		if _, err := host.Find(t.Context(), "a", "main"); !errors.Is(err, offer.ErrNoPullRequest) {
			t.Error(err)
		}
	}
	if tokens != 1 {
		t.Errorf("it asked for %d tokens", tokens)
	}
}

func TestSecretThatCannotReachAnAPINamesWhatItLacks(t *testing.T) {
	for address, want := range map[string]string{
		// The password is the key's passphrase, and must go nowhere.
		"ssh://git@git.example.com/acme/fleet.git": "needs an API token as bearerToken",
		"https://git.example.com/fleet.git":        "owner and name",
	} {
		secret := map[string][]byte{"identity": []byte("key"), "password": []byte("passphrase")}
		_, err := forge.New(must(git.ParseURL(address)), forge.Options{Provider: v1alpha1.GitHub, Secret: secret})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
