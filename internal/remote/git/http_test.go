package git

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
	"github.com/sluice-gitops/sluice/internal/testbed/proxy"
)

// secret makes a Secret's data from keys and values.
func secret(pairs ...any) map[string][]byte {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i].(string)] = fmt.Appendf(nil, "%s", pairs[i+1])
	}
	return data
}

// use lists, fetches and pushes.
func use(t *testing.T, address string, o Options) error {
	t.Helper()
	remote, err := NewRemote(address, o)
	if err != nil {
		return err
	}
	refs, err := remote.List(t.Context())
	if err != nil {
		return err
	}
	var tip gittree.Snapshot
	if hash := refs.Branches["main"]; hash != "" {
		if tip, err = remote.Fetch(t.Context(), hash, Held{}); err != nil {
			return err
		}
	}
	commit := write(t, tip, rand.Text())
	if err := remote.Push(t.Context(), "main", commit, nil); err != nil {
		return err
	}
	_, err = remote.Fetch(t.Context(), commit.Commit, Held{})
	return err
}

// expect checks that err has the words, or is nil if they are "".
func expect(t *testing.T, name string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v, want %q", name, err, words)
	}
}

func TestSecretsOverHTTPS(t *testing.T) {
	repo, _ := serve(t)
	certs, other := keys.TLS(t), keys.TLS(t)
	certs.Server.ClientAuth = tls.VerifyClientCertIfGiven
	address, stop := repo.ServeTLS(certs.Server)
	defer stop()
	repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, password, _ := r.BasicAuth(); password == "right" || r.Header.Get("Authorization") == "Bearer right" ||
			len(r.TLS.VerifiedChains) > 0 {
			next.ServeHTTP(w, r)
		} else {
			http.Error(w, "who is there", http.StatusUnauthorized)
		}
	})
	ca := certs.CA
	for name, c := range map[string]struct {
		secret map[string][]byte
		words  string
	}{
		"password":           {secret("ca.crt", ca, "username", "robot", "password", "right"), ""},
		"token from a file":  {secret("ca.crt", ca, "bearerToken", "right\n"), ""},
		"client certificate": {secret("ca.crt", ca, "tls.crt", certs.Cert, "tls.key", certs.Key), ""},
		"bundle":             {secret("ca.crt", fmt.Sprintf("# Old\n%s\n# New\n%s", other.CA, ca), "bearerToken", "right"), ""},
		"older names":        {secret("caFile", ca, "certFile", certs.Cert, "keyFile", certs.Key), ""},
		"caFile alone":       {secret("caFile", ca), "401 Unauthorized"},
		"another caFile":     {secret("caFile", other.CA), "unknown authority"},
		"ca.crt comes first": {secret("ca.crt", other.CA, "caFile", ca), "unknown authority"},
		"bad caFile":         {secret("caFile", "MIIB"), "caFile: it holds no certificate"},
		"no login":           {secret("ca.crt", ca), "401 Unauthorized: who is there"},
		"another authority":  {secret("ca.crt", other.CA), "unknown authority"},
		"no PEM":             {secret("ca.crt", "MIIB"), "ca.crt: it holds no certificate"},
		"cut bundle":         {secret("ca.crt", fmt.Sprintf("%s\n%s", other.CA[:200], ca)), "ca.crt: block 1"},
		"half a pair":        {secret("tls.crt", certs.Cert), "need each other"},
		"wrong pair":         {secret("tls.crt", certs.Cert, "tls.key", other.Key), "does not match"},
		"two logins":         {secret("username", "robot", "password", "a", "bearerToken", "b"), "not both"},
		"misspelled":         {secret("token", "right"), "needs username and password"},
		"key for SSH":        {secret("identity", "key", "password", "phrase"), "ssh://"},
	} {
		expect(t, name, use(t, address, Options{Secret: c.secret}), c.words)
	}

	for _, scheme := range []string{"http", "https", "socks5"} {
		p := proxy.Start(t, scheme, must(url.Parse(address)).Host)
		o := Options{Secret: secret("ca.crt", append(p.CA, ca...), "bearerToken", "right"), Proxy: p.Secret}
		expect(t, scheme, errors.Join(use(t, address, o), use(t, address, o)), "")
		if got := p.Tunnels.Load(); got != 1 {
			t.Errorf("%s: %d connections, want one for all requests", scheme, got)
		}
		o.Proxy = secret("address", p.Secret["address"], "username", "gate", "password", "wrong")
		expect(t, scheme, use(t, address, o), "uthentication")
	}
}

func TestRedirects(t *testing.T) {
	repo, _ := serve(t)
	certs := keys.TLS(t)
	address, stop := repo.ServeTLS(certs.Server)
	defer stop()
	elsewhere, stop := repo.ServeTLS(certs.Server)
	defer stop()
	repo.RequireAuth("robot", "right")
	for target, words := range map[string]string{
		address: "", elsewhere: "is not followed", repo.URL: "is not followed",
		strings.Replace(address, "https", "http", 1): "is not followed",
		address + "-old": "more than 10 times",
	} {
		repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Host != must(url.Parse(address)).Host {
				t.Errorf("%s was asked", r.Host)
			}
			if _, rest, old := strings.Cut(r.URL.RequestURI(), "-old"); old {
				http.Redirect(w, r, target+rest, http.StatusMovedPermanently)
			} else {
				next.ServeHTTP(w, r)
			}
		})
		expect(t, target, use(t, address+"-old", Options{Secret: secret("ca.crt", certs.CA, "username", "robot", "password", "right")}),
			words)
	}
}

func TestEchoedCredentialsAreHidden(t *testing.T) {
	repo, _ := serve(t)
	const password = `s3cr3t/"<&>" s3cr3t`
	for name, frame := range map[string]func(http.ResponseWriter, string){
		"an error": func(w http.ResponseWriter, echo string) {
			http.Error(w, strings.Repeat(echo, 10000), http.StatusInternalServerError)
		},
		"a content type": func(w http.ResponseWriter, echo string) {
			w.Header().Set("Content-Type", strings.ReplaceAll(echo, "\x1b", ""))
		},
		"the protocol": func(w http.ResponseWriter, echo string) {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
			fmt.Fprintf(w, "%04xERR %s", len(echo)+8, echo)
		},
	} {
		repo.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			frame(w, fmt.Sprintf("\x1b[2Jgot %s or %s or %s ", r.Header.Get("Authorization"), password, url.QueryEscape(password)))
		})
		err := use(t, repo.URL, Options{Secret: secret("username", "robot", "password", password)})
		expect(t, name, err, "got Basic ***")
		if message := fmt.Sprint(err); len(message) > 1024 || strings.Contains(message, "s3cr3t") || strings.Contains(message, "\x1b") {
			t.Errorf("%s: %q", name, message)
		}
	}
}

func TestServerThatInsistsOnMultiACK(t *testing.T) {
	repo, remote := serve(t)
	first := must(repo.Commit("main", "One", map[string][]byte{"a": {1}}))
	repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.HasSuffix(r.URL.Path, "/git-upload-pack") && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "Clients must support multi-ack.", http.StatusBadRequest)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	expect(t, "use", use(t, repo.URL, Options{}), "")
	tips := []string{must(repo.Git("rev-parse", "main"))}
	if found, err := remote.Search(t.Context(), first, nil, tips, nil); err != nil || found.Commit != first {
		t.Errorf("found %q: %v", found.Commit, err)
	}
}

func TestCallEndsWithItsContext(t *testing.T) {
	repo, remote := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	repo.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := remote.List(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// githubMock gives tokens to the app 7 for its installation 42.
type githubMock struct {
	key      *rsa.PrivateKey
	lifetime atomic.Int64
	issued   atomic.Int32
}

func (g *githubMock) token() string { return fmt.Sprintf("ghs_token%d", g.issued.Load()) }

func (g *githubMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	jwt := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	parts := strings.Split(jwt, ".")
	var claims struct {
		Iss      string
		Iat, Exp int64
	}
	digest, now := sha256.Sum256([]byte(parts[0]+"."+parts[1])), time.Now().Unix()
	err := errors.Join(
		json.Unmarshal(must(base64.RawURLEncoding.DecodeString(parts[1])), &claims),
		rsa.VerifyPKCS1v15(&g.key.PublicKey, crypto.SHA256, digest[:], must(base64.RawURLEncoding.DecodeString(parts[2]))),
	)
	if err != nil || claims.Iss != "7" && claims.Iss != "Iv1.seven" || claims.Iat > now || claims.Exp <= now || claims.Exp > now+600 {
		http.Error(w, "bad "+jwt, http.StatusUnauthorized)
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "POST /api/v3/app/installations/42/access_tokens":
	case "GET /api/v3/orgs/acme/installation", "GET /api/v3/users/ada/installation":
		fmt.Fprint(w, `{"id":42}`)
		return
	default:
		http.NotFound(w, r)
		return
	}
	g.issued.Add(1)
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token":%q,"expires_at":%q}`, g.token(), time.Now().Add(time.Duration(g.lifetime.Load())).Format(time.RFC3339))
}

func TestGitHubApp(t *testing.T) {
	repo, _ := serve(t)
	github := &githubMock{key: must(rsa.GenerateKey(rand.Reader, 2048))}
	api := httptest.NewServer(github)
	defer api.Close()
	repo.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if user, token, _ := r.BasicAuth(); user != "x-access-token" || token != github.token() {
			http.Error(w, "revoked: "+token, http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(github.key)})
	app := func(more ...any) Options {
		return Options{Secret: secret(append([]any{
			"githubAppID", "7\n", "githubAppInstallationID", "42", "githubAppPrivateKey", key, "githubAppBaseURL", api.URL + "/api/v3/",
		}, more...)...)}
	}
	for lifetime, want := range map[time.Duration]int32{time.Hour: 1, time.Minute: 3} {
		github.lifetime.Store(int64(lifetime))
		before := github.issued.Load()
		remote := must(NewRemote(repo.URL, app()))
		for range 3 {
			must(remote.List(t.Context()))
		}
		if got := github.issued.Load() - before; got != want {
			t.Errorf("%d tokens that last %s, want %d", got, lifetime, want)
		}
	}

	github.lifetime.Store(int64(time.Hour))
	expect(t, "use", use(t, repo.URL, app()), "")
	remote := must(NewRemote(repo.URL, app()))
	must(remote.List(t.Context()))
	github.issued.Add(1)
	_, err := remote.List(t.Context())
	expect(t, "revoked", err, "revoked: ***")
	must(remote.List(t.Context()))

	err = use(t, repo.URL, app("githubAppID", "8"))
	if expect(t, "another app", err, "GitHub App's token: the server answers 401 Unauthorized: bad ***"); !access.Denied(err) {
		t.Error("another app is not denied")
	}
	expect(t, "no key", use(t, repo.URL, app("githubAppPrivateKey", "")), "need each other")
	expect(t, "bad key", use(t, repo.URL, app("githubAppPrivateKey", keys.TLS(t).Key)), "RSA key")
	expect(t, "client ID", use(t, repo.URL, app("githubAppID", "Iv1.seven")), "")
	for _, body := range []string{"null", "{}", "<html>"} {
		odd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }))
		expect(t, body, use(t, repo.URL, app("githubAppBaseURL", odd.URL)), "the answer holds none")
		odd.Close()
	}
	expect(t, "bad installation", use(t, repo.URL, app("githubAppInstallationID", "../x")), "number")
	expect(t, "ID and owner", use(t, repo.URL, app("githubAppInstallationOwner", "acme")), "not both")
	for owner, words := range map[string]string{
		"acme\n": "", "ada": "", "nobody": `no such installation: find the installation for "nobody"`, "../x": "name of an organization",
	} {
		err := use(t, repo.URL, app("githubAppInstallationID", "", "githubAppInstallationOwner", owner))
		if expect(t, owner, err, words); access.Denied(err) != (owner == "nobody") {
			t.Errorf("%s: denied is %t", owner, access.Denied(err))
		}
	}
}
