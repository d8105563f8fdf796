package git

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

func TestRefusedKeysAreNotSentWithEveryTry(t *testing.T) {
	repo, _ := serve(t)
	var refusals atomic.Int32
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
		refusals.Add(1)
		return nil, errors.New("a stranger")
	}}
	hostKey, identity := newSigner(), keys.SSH(t).Private
	config.AddHostKey(hostKey)
	host := must(repo.ServeSSH(t.Context(), config))
	identity["known_hosts"] = []byte(knownHost(knownhosts.Normalize(host), hostKey))

	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refusals.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer api.Close()
	der := x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048)))
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: der})
	app := secret("githubAppID", "7", "githubAppInstallationID", "42", "githubAppPrivateKey", key, "githubAppBaseURL", api.URL)

	for address, login := range map[string]map[string][]byte{"ssh://git@" + host: identity, repo.URL: app} {
		refusals.Store(0)
		hosts := &access.Hosts{}
		for range 20 {
			if err := use(t, address+"/"+rand.Text(), Options{Secret: login, Hosts: hosts}); !access.Denied(err) {
				t.Fatalf("%s: %v", address, err)
			}
		}
		if got := refusals.Load(); got == 0 || got > 10 {
			t.Errorf("%s: %d refusals", address, got)
		}
	}
}

func TestForbiddenTagDoesNotHoldTheBranch(t *testing.T) {
	repo, _ := serve(t)
	repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("refs/tags/")) {
			w.WriteHeader(http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	remote := must(NewRemote(repo.URL, Options{Secret: secret("bearerToken", "token"), Hosts: &access.Hosts{}}))
	first := write(t, gittree.Snapshot{}, "a")
	expect(t, "first", remote.Push(t.Context(), "main", first, nil), "")
	expect(t, "tag", remote.CreateTags(t.Context(), map[string]string{"a/v1": first.Commit}), "403")
	expect(t, "second", remote.Push(t.Context(), "main", write(t, first.Snapshot, "b"), nil), "")
}
