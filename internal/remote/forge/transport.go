package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// Limits on one call. A host may diff or merge a whole fleet before it answers.
const (
	callTimeout      = 2 * time.Minute
	maxResponseBytes = 32 << 20
	maxErrorBytes    = 64 << 10
)

// transport sends the requests of all three client libraries, so that they log in, back off and fail alike.
type transport struct {
	next    http.RoundTripper
	address string
	login   access.Login
	// app is nil unless the Secret describes one. Otherwise credentials are those for the API.
	app         *access.GitHubApp
	credentials map[string][]byte
	// hidden are the Secrets whose values no error may have.
	hidden []map[string][]byte
}

func newTransport(api *url.URL, overSSH bool, o Options) (*transport, error) {
	next, err := o.Hosts.Transport(o.Secret, o.Proxy)
	if err != nil {
		return nil, err
	}
	// A token can be good for Git and not for the API, so the two back off apart.
	purpose := map[string][]byte{"api": []byte(o.Provider)}
	t := &transport{
		next: next, address: api.String(), login: o.Hosts.Login(api, o.Proxy, o.Secret, purpose),
		hidden: []map[string][]byte{o.Secret, o.Proxy},
	}
	if t.app, err = access.NewGitHubApp(next, o.Secret); err != nil || t.app != nil {
		if err == nil && o.Provider != v1alpha1.GitHub {
			err = errors.New("a GitHub App needs the provider GitHub")
		}
		return t, err
	}
	switch {
	case access.HasAny(o.Secret, "bearerToken"):
		t.credentials = map[string][]byte{"bearerToken": o.Secret["bearerToken"]}
	case overSSH:
		return nil, errors.New("with an SSH address, the Secret needs an API token as bearerToken")
	case !access.HasAny(o.Secret, "password"):
		return nil, errors.New("the Secret needs an API token, as password or bearerToken")
	case o.Provider == v1alpha1.Gitea:
		t.credentials = o.Secret
	default:
		t.credentials = map[string][]byte{"bearerToken": o.Secret["password"]}
	}
	return t, nil
}

func (t *transport) client() *http.Client { return &http.Client{Transport: t, Timeout: callTimeout} }

// Retry is Host's.
func (t *transport) Retry() { t.login.Retry() }

// RoundTrip fails for any answer other than 2xx.
func (t *transport) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	err = t.login.Try(req.Context(), req.Method+" "+req.URL.Path, func() (err error) {
		resp, err = t.send(req) //nolint:bodyclose // The library closes it.
		return err
	})
	return resp, err
}

func (t *transport) send(req *http.Request) (_ *http.Response, err error) {
	credentials := t.credentials
	defer func() { err = access.Redact(err, append([]map[string][]byte{credentials}, t.hidden...)...) }()
	if t.app != nil {
		login, err := t.app.Login(req.Context())
		if err != nil {
			return nil, err
		}
		credentials = map[string][]byte{"bearerToken": login["password"]}
	}
	authorized, err := access.Authorize(t.next, t.address, credentials)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: authorized, CheckRedirect: sameRequest}
	resp, err := client.Do(req) //nolint:gosec // Reaching the user's host is the job.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	failed := &apiError{access.StatusError{Code: resp.StatusCode}, t.messageOf(resp.Body, credentials)}
	switch {
	case resp.StatusCode == http.StatusForbidden:
		return nil, &access.ForbiddenError{Err: failed}
	case resp.StatusCode == http.StatusUnauthorized && t.app != nil:
		t.app.Forget() // The token can have been revoked.
	}
	return nil, failed
}

// sameRequest refuses a redirect that would turn a write into a read, which would then seem to have worked.
func sameRequest(req *http.Request, via []*http.Request) error {
	if req.Method != via[0].Method {
		return errors.New("the repository has moved: give its new address in spec.git.url")
	}
	return access.SameHost(req, via)
}

// apiError is an answer other than 2xx, with the host's own words.
type apiError struct {
	access.StatusError
	message string
}

func (e *apiError) Error() string {
	return strings.TrimSuffix(e.StatusError.Error()+": "+e.message, ": ")
}
func (e *apiError) Unwrap() error { return &e.StatusError }

// messageOf returns "" for a body that is no error of an API.
func (t *transport) messageOf(body io.Reader, credentials map[string][]byte) string {
	var answer struct {
		// GitLab's message can be a list or an object.
		Message, Error any
		Errors         []struct{ Message string }
	}
	_ = json.NewDecoder(io.LimitReader(body, maxErrorBytes)).Decode(&answer) // What could be read is enough.
	var parts []string
	for _, part := range []any{answer.Message, answer.Error} {
		if part != nil {
			parts = append(parts, fmt.Sprint(part))
		}
	}
	for _, detail := range answer.Errors {
		parts = append(parts, detail.Message)
	}
	return access.Redact(errors.New(strings.Join(parts, ": ")), append([]map[string][]byte{credentials}, t.hidden...)...).Error()
}
