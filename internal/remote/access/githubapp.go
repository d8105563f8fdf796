package access

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// renewBefore lets a token outlast the longest transfer.
const renewBefore = 6 * time.Minute

// GitHubApp gets the tokens of one installation, and keeps each until it is
// about to expire.
type GitHubApp struct {
	id, tokenURL string
	key          *rsa.PrivateKey
	client       *http.Client

	mu      sync.Mutex
	token   string
	expires time.Time
}

// NewGitHubApp returns the app that secret describes, or nil if it has none of
// an app's keys. The app reaches its API through transport.
func NewGitHubApp(transport http.RoundTripper, secret map[string][]byte) (*GitHubApp, error) {
	id, installation := value(secret, "githubAppID"), value(secret, "githubAppInstallationID")
	pem, base := secret["githubAppPrivateKey"], value(secret, "githubAppBaseURL")
	switch {
	case id == "" && installation == "" && len(pem) == 0 && base == "":
		return nil, nil
	case id == "" || installation == "" || len(pem) == 0:
		return nil, errors.New("githubAppID, githubAppInstallationID and githubAppPrivateKey need each other")
	case value(secret, "password") != "" || value(secret, "bearerToken") != "":
		return nil, errors.New("a GitHub App takes no password or bearerToken")
	}
	if _, err := strconv.ParseUint(installation, 10, 64); err != nil {
		return nil, errors.New("githubAppInstallationID must be a number")
	}
	parsed, _ := ssh.ParseRawPrivateKey(pem)
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok || key == nil {
		return nil, errors.New("githubAppPrivateKey must be an RSA key in PEM form, without a passphrase")
	}
	api, err := url.Parse(cmp.Or(base, "https://api.github.com"))
	if err != nil || api.Hostname() == "" || api.Scheme != "https" && api.Scheme != "http" {
		return nil, errors.New("githubAppBaseURL must start with https:// or http://, and name a host")
	}
	return &GitHubApp{
		id: id, key: key, tokenURL: api.JoinPath("app", "installations", installation, "access_tokens").String(),
		client: &http.Client{Transport: transport, CheckRedirect: SameHost},
	}, nil
}

// Login returns a current token, as the username and password of a Secret.
func (a *GitHubApp) Login(ctx context.Context) (map[string][]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Until(a.expires) < renewBefore {
		assertion, err := a.assertion(time.Now())
		if err == nil {
			err = a.renew(ctx, assertion)
		}
		if err != nil {
			return nil, Redact(fmt.Errorf("get the GitHub App's token: %w", err), map[string][]byte{"bearerToken": []byte(assertion)})
		}
	}
	return map[string][]byte{"username": []byte("x-access-token"), "password": []byte(a.token)}, nil
}

// Forget makes the next Login ask for a new token.
func (a *GitHubApp) Forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expires = time.Time{}
}

func (a *GitHubApp) renew(ctx context.Context, assertion string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.tokenURL, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+assertion)
	req.Header.Set("Accept", "application/vnd.github+json")
	resp, err := Do(a.client, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var answer struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expires_at"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&answer) != nil || answer.Token == "" {
		return errors.New("the answer holds none")
	}
	a.token, a.expires = answer.Token, answer.Expires
	return nil
}

// assertion returns the JSON Web Token by which the app proves itself. It starts
// in the past and ends short of GitHub's ten minutes, since clocks differ.
func (a *GitHubApp) assertion(now time.Time) (string, error) {
	claims, err := json.Marshal(map[string]any{"iss": a.id, "iat": now.Add(-time.Minute).Unix(), "exp": now.Add(5 * time.Minute).Unix()})
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	parts := []string{encode([]byte(`{"alg":"RS256","typ":"JWT"}`)), encode(claims)}
	digest := sha256.Sum256([]byte(strings.Join(parts, ".")))
	signature, err := rsa.SignPKCS1v15(nil, a.key, crypto.SHA256, digest[:])
	return strings.Join(append(parts, encode(signature)), "."), err
}
