package chartrepo

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/testbed/chartserver"
)

type secret = map[string][]byte

func with(auth secret) registry.Via { return registry.Via{Auth: auth, Hosts: &access.Hosts{}} }

// fetch reads a version of the chart web, as a pass does.
func fetch(t *testing.T, spec v1alpha1.HelmRemote, via registry.Via, version string) (_ []byte, err error) {
	t.Helper()
	var charts Repository
	if spec.IsOCI() {
		charts, err = NewRegistry(spec, via)
	} else {
		var s *Server
		if s, err = NewServer(spec.URL, via); err == nil {
			_, err = s.Refresh(t.Context(), nil)
		}
		charts = s
	}
	if err != nil {
		return nil, err
	}
	if versions, err := charts.Versions(t.Context(), "web"); err != nil {
		return nil, err
	} else if !slices.Contains(versions, version) {
		return nil, fmt.Errorf("the versions are %q", versions)
	}
	located, err := charts.Locate(t.Context(), "web", version)
	if err != nil {
		return nil, err
	}
	return charts.Download(t.Context(), "web", version, located)
}

// expect wants the archive, or else an error with these words and no password.
func expect(t *testing.T, spec v1alpha1.HelmRemote, auth secret, version string, archive []byte, words string) {
	t.Helper()
	got, err := fetch(t, spec, with(auth), version)
	if words == "" && (err != nil || !bytes.Equal(got, archive)) ||
		words != "" && (err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cret")) {
		t.Errorf("%s at %s: got %d bytes and %v, want %q", spec.URL, version, len(got), err, words)
	}
}

func TestPrivateRepositories(t *testing.T) {
	s := chartserver.Start(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12})
	archive := s.Publish("web", "1.0.0+build.1", "a")
	s.Intercept(chartserver.Password("s3cret"))
	certs := func(pairs ...string) secret {
		auth := secret{"ca.crt": s.Certificate, "tls.crt": s.Certificate, "tls.key": s.Key}
		for pair := range slices.Chunk(pairs, 2) {
			auth[pair[0]] = []byte(pair[1])
		}
		return auth
	}
	docker := func(host string) secret {
		return certs(registry.DockerConfigKey, fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, host,
			base64.StdEncoding.EncodeToString([]byte("user:s3cret"))))
	}
	for _, c := range []struct {
		auth            secret
		index, registry string
	}{
		{certs("username", "user", "password", "s3cret\n"), "", ""},
		{certs("username", "user", "password", "old-s3cret"), "401", "401"},
		{certs("password", "s3cret"), "need each other", "need each other"},
		{certs(), "401", "401"},
		{secret{"caFile": s.Certificate, "certFile": s.Certificate, "keyFile": s.Key}, "401", "401"},
		{certs("username", "user", "password", "s3cret", "ca.crt", ""), "unknown authority", "unknown authority"},
		{certs("username", "user", "password", "s3cret", "tls.crt", "", "tls.key", ""), "tls: ", "tls: "},
		{secret{"user": []byte("a")}, "none of the keys", "none of the keys"},
		{docker("https://" + s.Host), "for oci:// alone", ""},
		{docker("127.0.0.1:1"), "for oci:// alone", "no login for " + s.Host},
	} {
		expect(t, v1alpha1.HelmRemote{URL: s.Index}, c.auth, "1.0.0+build.1", archive, c.index)
		expect(t, v1alpha1.HelmRemote{URL: s.Registry}, c.auth, "1.0.0+build.1", archive, c.registry)
	}
}

func TestRegistryWithTokens(t *testing.T) {
	s := chartserver.Start(t, &tls.Config{})
	archive := s.Publish("web", "1.0.0", "a")
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Path == "/token":
			chartserver.Password("s3cret")(w, r, http.HandlerFunc(func(http.ResponseWriter,
				*http.Request) {
				fmt.Fprint(w, `{"token":"pass"}`)
			}))
		case r.Header.Get("Authorization") != "Bearer pass":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="https://%s/token",service="charts"`, s.Host))
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodHead:
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			next.ServeHTTP(w, r)
		}
	})
	for password, words := range map[string]string{"s3cret": "", "old-s3cret": "401"} {
		expect(t, v1alpha1.HelmRemote{URL: s.Registry},
			secret{"ca.crt": s.Certificate, "username": []byte("user"), "password": []byte(password)}, "1.0.0", archive, words)
	}
}

func TestPlainRegistryMustBeAskedFor(t *testing.T) {
	s := chartserver.Start(t, nil)
	archive := s.Publish("web", "1.0.0", "a")
	s.Push("charts/web", "2.0.0", "application/vnd.oci.image.layer.v1.tar+gzip", archive)
	expect(t, v1alpha1.HelmRemote{URL: s.Registry}, nil, "1.0.0", nil, "helm.plainHTTP")
	expect(t, v1alpha1.HelmRemote{URL: s.Registry + "/", PlainHTTP: true}, nil, "1.0.0", archive, "")
	expect(t, v1alpha1.HelmRemote{URL: s.Registry, PlainHTTP: true}, nil, "2.0.0", nil, "no Helm chart")
	s.Push("web", "3.0.0", chartserver.ChartLayer, archive)
	expect(t, v1alpha1.HelmRemote{URL: "oci://" + s.Host, PlainHTTP: true}, nil, "3.0.0", archive, "")

	if r, err := NewRegistry(v1alpha1.HelmRemote{URL: s.Registry, PlainHTTP: true}, with(nil)); err != nil {
		t.Error(err)
	} else if versions, err := r.Versions(t.Context(), "../web"); versions != nil || err != nil {
		t.Errorf("a chart outside the path has %v, and %v", versions, err)
	}

	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			_, _ = w.Write(make([]byte, len(archive)))
		} else {
			next.ServeHTTP(w, r)
		}
	})
	expect(t, v1alpha1.HelmRemote{URL: s.Registry, PlainHTTP: true}, nil, "1.0.0", nil, "checksum")
}

func TestChartsElsewhereGetNoCredentials(t *testing.T) {
	asking := func() *tls.Config { return &tls.Config{ClientAuth: tls.RequestClientCert} }
	home, other, plain := chartserver.Start(t, asking()), chartserver.Start(t, asking()), chartserver.Start(t, nil)
	archive := other.Publish("web", "1.0.0", "a")
	other.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") != "" || len(r.TLS.PeerCertificates) > 0 {
			t.Errorf("%s comes with credentials", r.URL)
		}
		w.Header().Set("Content-Encoding", map[bool]string{true: "gzip"}[strings.HasSuffix(r.URL.Path, ".tgz")])
		next.ServeHTTP(w, r)
	})
	home.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/moved" {
			next = http.RedirectHandler(other.Index+"/web-1.0.0.tgz", http.StatusFound)
		}
		chartserver.Password("s3cret")(w, r, next)
	})
	auth := secret{"ca.crt": home.Certificate, "tls.crt": home.Certificate, "tls.key": home.Key, "username": []byte("user"),
		"password": []byte("s3cret")}
	for address, words := range map[string]string{
		"web-1.0.0.tgz": "", "../charts/web-1.0.0.tgz": "", "/moved": "", other.Index + "/web-1.0.0.tgz": "",
		other.Registry + "/web:1.0.0": "",
		"gone.tgz?token=s3cret":       "404", plain.Index + "/web-1.0.0.tgz": "plain HTTP", "file:///web.tgz": "must start with",
		other.Registry + "/web": "no tag",
	} {
		home.List("web", "1.0.0", archive, map[string]any{"urls": []string{address}})
		expect(t, v1alpha1.HelmRemote{URL: home.Index + "/"}, auth, "1.0.0", archive, words)
	}
	for digest, words := range map[string]string{"": "", blob.Sum(archive): "", blob.Sum(nil): "was announced"} {
		home.List("web", "1.0.0", archive, map[string]any{"digest": digest})
		expect(t, v1alpha1.HelmRemote{URL: home.Index}, auth, "1.0.0", archive, words)
	}
}

func TestIndexIsParsedOnlyWhenItChanges(t *testing.T) {
	const old = "Mon, 02 Jan 2006 15:04:05 GMT"
	for name, c := range map[string]struct {
		header      http.Header
		conditional int32
	}{
		"etag": {http.Header{"Etag": {`"1"`}}, 1}, "date": {http.Header{"Last-Modified": {old}}, 1},
		"fresh date": {http.Header{"Last-Modified": {old}, "Date": {old}}, 0}, "neither": {},
	} {
		remote := chartserver.Start(t, nil)
		var conditional atomic.Int32
		remote.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if r.Header.Get("If-None-Match") == `"1"` || r.Header.Get("If-Modified-Since") == old {
				conditional.Add(1)
				w.WriteHeader(http.StatusNotModified)
				return
			}
			maps.Copy(w.Header(), c.header)
			fmt.Fprint(w, `{"apiVersion":"v1","entries":{"web":[{"version":"1.0.0","urls":["a.tgz"]}]}}`)
		})
		s, err := NewServer(remote.Index, with(nil))
		first, errFirst := s.Refresh(t.Context(), nil)
		second, errSecond := s.Refresh(t.Context(), first)
		if err := errors.Join(err, errFirst, errSecond); err != nil {
			t.Fatal(name, err)
		}
		if len(first.charts) != 1 || reflect.ValueOf(first.charts).Pointer() != reflect.ValueOf(second.charts).Pointer() ||
			conditional.Load() != c.conditional {
			t.Errorf("%s: it is parsed again, or %d requests are conditional", name, conditional.Load())
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s := chartserver.Start(t, nil)
	var requests atomic.Int32
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for _, spec := range []v1alpha1.HelmRemote{{URL: s.Index}, {URL: s.Registry, PlainHTTP: true}} {
		requests.Store(0)
		via := with(nil)
		for range 2 {
			_, err := fetch(t, spec, via, "1.0.0")
			if e, ok := errors.AsType[*access.ThrottledError](err); !ok || time.Until(e.Until) < time.Minute || requests.Load() != 1 {
				t.Errorf("%s: %v after %d requests", spec.URL, err, requests.Load())
			}
		}
	}
}

func TestIndexKeepsWhatIsValid(t *testing.T) {
	charts, err := parseIndex([]byte(`
apiVersion: v1
entries:
  web:
    - {version: 1.9.0, urls: &urls [a.tgz], digest: null}
    - {version: 1.10, urls: *urls}
    - {version: 1.9.0, urls: [second.tgz]}
    - {version: v2.0.0-rc.1, urls: [b.tgz], description: Newest}
    - {version: 3.0.0, urls: [c.tgz], removed: true}
    - {version: 4.0.0}
    - {version: latest, urls: [d.tgz]}
    - null
  ../up: [{version: 1.0.0, urls: [a.tgz]}]
  empty: []
  odd: text
`))
	index, web := Index{charts: charts}, charts["web"]
	if err != nil || len(charts) != 1 || !slices.Equal(web.versions, []string{"v2.0.0-rc.1", "1.10", "1.9.0"}) ||
		web.entries["1.9.0"] != (entry{url: "a.tgz"}) || index.Description("web") != "Newest" {
		t.Errorf("got %v and %v", charts, err)
	}
}

func TestWhatIsNoIndexIsNotAnEmptyOne(t *testing.T) {
	s := chartserver.Start(t, nil)
	aliased := "apiVersion: v1\nlist: &a [" + strings.Repeat("0,", 1000) + "]\nentries:\n" + strings.Repeat("  a: *a\n", 1000)
	for body, words := range map[string]string{
		"": "no index", "<html>Sign in</html>": "no index", "apiVersion: v1\n": "no index", "apiVersion: v1\nentries: [": "no index",
		"apiVersion: v1\nentries: [a]": "no index", strings.Repeat("[", 100_000): "no index", aliased: "500000 versions",
		"[" + strings.Repeat("0,", maxIndexValues+1): "8000000 values", strings.Repeat(" ", maxIndexSize+1): "larger than 64 MiB",
	} {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, body) })
		expect(t, v1alpha1.HelmRemote{URL: s.Index}, nil, "1.0.0", nil, words)
	}
}
