package access

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func get(t *testing.T, transport http.RoundTripper, address string) (string, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := Do(&http.Client{Transport: transport}, req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestSilenceEndsARequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	for _, path := range []string{"/headers", "/body"} {
		if _, err := get(t, idleTimeoutTransport{server.Client().Transport, 200 * time.Millisecond}, server.URL+path); err == nil ||
			!strings.Contains(err.Error(), "silent") {
			t.Errorf("%s: %v", path, err)
		}
	}
	near, far := net.Pipe()
	defer far.Close()
	if _, err := (idleTimeoutConn{near, time.Millisecond}).Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error(err)
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) })
	home, other := httptest.NewServer(echo), httptest.NewServer(echo)
	defer home.Close()
	defer other.Close()
	transport, err := Authorize(home.Client().Transport, home.URL, map[string][]byte{"bearerToken": []byte("mine")})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{home.URL: "Bearer mine", other.URL: ""} {
		if got, err := get(t, transport, address); got != want || err != nil {
			t.Errorf("%s got %q, want %q: %v", address, got, want, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	// The server's clock is years off.
	then := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	date, reset := then.Add(time.Minute).Format(http.TimeFormat), strconv.FormatInt(then.Unix()+90, 10)
	for _, c := range []struct {
		code                    int
		after, reset, remaining string
		want                    time.Duration
	}{
		{code: 429, after: "30", want: 30 * time.Second},
		{code: 503, after: date, want: time.Minute},
		{code: 403, after: "0", want: time.Second},
		{code: 429, after: "99999999999999999999999", want: maxPause},
		{code: 429, after: "-1", want: defaultPause},
		{code: 403, reset: reset, remaining: "0", want: 90 * time.Second},
		{code: 403, reset: reset, remaining: "4999"},
		{code: 503},
		{code: 200, after: "30"},
	} {
		got, ok := retryAfter(&http.Response{StatusCode: c.code, Header: http.Header{
			"Date": {then.Format(http.TimeFormat)}, "Retry-After": {c.after}, "X-Ratelimit-Reset": {c.reset},
			"X-Ratelimit-Remaining": {c.remaining},
		}}, time.Now())
		if ok != (c.want > 0) || ok && got != c.want {
			t.Errorf("%+v gives %s, %t", c, got, ok)
		}
	}
}

func TestLongOutputHoldsNoHalfCredential(t *testing.T) {
	token := strings.Repeat("s3cr3t", 1000)
	var output ServerOutput
	_, _ = io.WriteString(&output, strings.Repeat(token+" ", 20))
	if err := Redact(output.Explain(ErrDenied), map[string][]byte{"bearerToken": []byte(token)}); strings.Contains(err.Error(), "s3cr3t") ||
		!Denied(err) {
		t.Error(err)
	}
}

func TestProxyOfSSH(t *testing.T) {
	t.Setenv("ALL_PROXY", "socks5://127.0.0.1:1")
	t.Setenv("NO_PROXY", ".near.invalid")
	for _, c := range []struct {
		address string
		proxy   map[string][]byte
		want    string
	}{
		{"git.far.invalid:22", nil, "socks5://127.0.0.1:1"},
		{"git.near.invalid:22", nil, "<nil>"},
		{"git.near.invalid:22", map[string][]byte{"address": []byte("http://127.0.0.1:2\n")}, "http://127.0.0.1:2"},
	} {
		if via, err := streamProxy(c.address, c.proxy); fmt.Sprint(via) != c.want || err != nil {
			t.Errorf("%s goes through %v, want %s: %v", c.address, via, c.want, err)
		}
	}
}

func TestProxyThatWantsALoginIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter,
		_ *http.Request) {
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer server.Close()
	transport, err := Transport(nil, map[string][]byte{"address": []byte(server.URL)})
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []string{"http://", "https://"} {
		if _, err := get(t, transport, scheme+server.Listener.Addr().String()); !Denied(err) ||
			!strings.Contains(err.Error(), "proxySecretRef") {
			t.Errorf("%s: %v", scheme, err)
		}
	}
}

func TestOutputLosesMarkersAndLogins(t *testing.T) {
	var output ServerOutput
	fmt.Fprint(&output, "error: \nerror: Not allowed by https://u:s3cret@mirror/a\nerror:\n")
	if got := Redact(output.Explain(errors.New("refused"))).Error(); got != "refused: Not allowed by https://***@mirror/a" {
		t.Error(got)
	}
}
