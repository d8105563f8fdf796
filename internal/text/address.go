package text

import (
	"regexp"
	"strings"
)

var (
	userInfo = regexp.MustCompile(`://[^\s/]*@`)
	// slashedLogin has a password with a bare slash, where a port would have only digits.
	slashedLogin = regexp.MustCompile(`://[^\s/:@\[]*:(?:/|\d*[^\s\d/])\S*@`)
	query        = regexp.MustCompile(`(://[^\s?]*\?)[^\s"']+`)
	// upToLastAt is a URL in a message, as far as a login could reach.
	upToLastAt = regexp.MustCompile(`[a-z][a-z0-9]*://[^\s"]*@(sha\d+:)?`)
)

// The CRDs have the same patterns in their rules for a url.
var (
	// plainLogin matches the logins that every URL parser finds. A user name alone is allowed for SSH.
	plainLogin = regexp.MustCompile(`^(?:(?:https?|oci)://|ssh://[^/]*:)[^/]*@`)
	// A slash in a login ends the host early. What is then left as the host has a
	// port that is no number, or has no dot.
	badPort     = regexp.MustCompile(`^[a-z0-9]+://[^/@:\[]*:(?:[0-9]*[^0-9/][^/]*)?/.*@`)
	dotlessHost = regexp.MustCompile(`^[a-z0-9]+://[^/@.\[]+/.*[^/]@`)
	localhost   = regexp.MustCompile(`^[a-z0-9]+://localhost[:/]`)
)

// HasLogin reports whether a URL holds a password or a token, even one with a
// bare slash, which a parser takes for the start of the path.
func HasLogin(url string) bool { return plainLogin.MatchString(url) || HasSlashedLogin(url) }

// HasSlashedLogin is HasLogin for only the logins that a parser overlooks.
func HasSlashedLogin(url string) bool {
	return badPort.MatchString(url) || dotlessHost.MatchString(url) && !localhost.MatchString(url)
}

// WithoutLogin returns a URL without the login that HasLogin finds, if any.
func WithoutLogin(url string) string {
	if !HasLogin(url) {
		return url
	}
	scheme, _, _ := strings.Cut(url, "://")
	return scheme + "://" + url[strings.LastIndexByte(url, '@')+1:]
}

// HideLogins puts *** for the user info and the query of each URL in another
// program's message. Call it before cutting the message short.
func HideLogins(message string) string {
	message = slashedLogin.ReplaceAllString(message, "://***@")
	message = userInfo.ReplaceAllString(message, "://***@")
	message = upToLastAt.ReplaceAllStringFunc(message, func(url string) string {
		endsInDigest := !strings.HasSuffix(url, "@")
		if endsInDigest || !HasSlashedLogin(url) {
			return url
		}
		scheme, _, _ := strings.Cut(url, "://")
		return scheme + "://***@"
	})
	return query.ReplaceAllString(message, "${1}***")
}
