package access

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	maxErrorBytes = 1024
	// minTokenBytes tells a token that is given as the username from a name.
	minTokenBytes = 20
)

// Redact returns err as one bounded line without the Secrets' credentials,
// which a server can echo, or those in a URL. errors.Is and errors.As still see through it.
func Redact(err error, secrets ...map[string][]byte) error {
	if err == nil {
		return nil
	}
	var hidden []string
	for _, secret := range slices.Concat(secrets, environmentProxies()) {
		user, password := value(secret, "username"), value(secret, "password")
		hidden = append(hidden, credentials(user, password)...)
		hidden = append(hidden, encodings(value(secret, "bearerToken"))...)
		if u, err := url.Parse(value(secret, "address")); err == nil && u.User != nil {
			password, _ := u.User.Password()
			hidden = append(hidden, credentials(u.User.Username(), password)...)
		}
	}
	// The longest goes first, since one can hold another.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, s := range hidden {
		pairs = append(pairs, s, "***")
	}
	words := strings.Fields(text.HideLogins(strings.NewReplacer(pairs...).Replace(err.Error())))
	return &redactedError{text.Line(strings.Join(words, " "), maxErrorBytes), err}
}

func environmentProxies() []map[string][]byte {
	var proxies []map[string][]byte
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		proxies = append(proxies, map[string][]byte{"address": []byte(os.Getenv(name))})
	}
	return proxies
}

func credentials(user, password string) []string {
	all := encodings(password)
	if password != "" {
		all = append(all, encodings(strings.TrimRight(basic(user, password), "="))...)
	}
	if len(user) >= minTokenBytes {
		all = append(all, encodings(user)...)
	}
	return all
}

// encodings returns s in each form in which servers and libraries quote it.
func encodings(s string) []string {
	if s == "" {
		return nil
	}
	inJSON, _ := json.Marshal(s)
	quoted := strconv.Quote(s)
	return []string{
		s, url.QueryEscape(s), url.PathEscape(s), html.EscapeString(s), quoted[1 : len(quoted)-1],
		string(inJSON[1 : len(inJSON)-1]), base64.RawStdEncoding.EncodeToString([]byte(s)),
	}
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }
