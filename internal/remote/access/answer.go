package access

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

const maxWordsBytes = 64 << 10

// Words keeps the beginning of what a server says. It is safe for concurrent use.
type Words struct {
	mu   sync.Mutex
	kept []byte
}

func (w *Words) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept = append(w.kept, p[:min(len(p), maxWordsBytes-len(w.kept))]...)
	return len(p), nil
}

// marker is what Gitea and Git put before each line of a refusal, even an empty one.
var marker = regexp.MustCompile(`(?m)^error:`)

// Explain adds the words to err. Pass the result through Redact.
func (w *Words) Explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	kept := w.kept
	if len(kept) == maxWordsBytes {
		// Redact would not know half a credential.
		kept = kept[:bytes.LastIndexAny(kept, " \n")+1]
	}
	if kept = bytes.TrimSpace(marker.ReplaceAll(kept, nil)); err == nil || len(kept) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, kept)
}

// StatusError is an answer other than 2xx.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	if e.Code == http.StatusProxyAuthRequired {
		return "the proxy answers 407 Proxy Authentication Required: check the username and password in proxySecretRef"
	}
	return strings.TrimSpace(fmt.Sprintf("the server answers %d %s", e.Code, http.StatusText(e.Code)))
}

// StatusCode returns that of the *StatusError in err, or 0.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// Do sends a request. An answer other than 2xx is a *StatusError, with the
// server's words. No error holds the address, which a redirect can have chosen.
func Do(client *http.Client, req *http.Request) (*http.Response, error) {
	resp, err := client.Do(req) //nolint:gosec // Reaching the user's server is the job.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	} else if err != nil || resp.StatusCode/100 == 2 {
		return resp, err
	}
	defer resp.Body.Close()
	var words Words
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		if _, err := io.Copy(&words, io.LimitReader(resp.Body, maxWordsBytes)); err != nil {
			return nil, &StatusError{resp.StatusCode}
		}
	}
	return nil, words.Explain(&StatusError{resp.StatusCode})
}

// ErrDenied marks a failure that other credentials, or other known hosts, could mend.
var ErrDenied = errors.New("access is denied")

// Denied reports whether a server or proxy refused the credentials, or wants some.
func Denied(err error) bool {
	switch StatusCode(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return true
	}
	return errors.Is(err, ErrDenied)
}
