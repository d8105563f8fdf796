package sops

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Secrets also hold user names, hosts, ports and certificates, which other objects have for good reasons.
// This file tells the passwords from those.

const (
	// minPassword is the length below which a value is found by chance.
	minPassword = 6
	// minRandom and minURLToken are the lengths from which a word that looks random is taken for a password.
	minRandom, minURLToken = 7, 16

	settingName = `(?i:password|passwd|pwd|token)["']?[ \t]*[:=][ \t]*`
)

var (
	// passwordKey makes a value a password, however it looks.
	passwordKey = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|cookie|(auth|authorization|salt|seed|pin)$`)
	// nameKey outweighs passwordKey, as in CREDENTIAL_USERNAME, KEYCLOAK_HOST and TOKEN_URL.
	nameKey = regexp.MustCompile(`(?i)(user|name|host|port|url|uri|id)$`)
	// placeKey outweighs a value's looks.
	placeKey = regexp.MustCompile(`(?i)(login|email|database|db|schema|bucket|server|addr|address|endpoint|domain|region|image|version)$`)
	// lookalike matches the words in which passwordKey finds a part by chance.
	lookalike = regexp.MustCompile(`(?i)key(cloak|db|space|stone|vault)|bypass|passive|passthrough`)
	// settingKey says something about a password, as TOKEN_TTL does. Like a fileName, it leaves the verdict to the value's looks.
	settingKey = regexp.MustCompile(
		`(?i)(ttl|timeout|expiry|expiration|lifetime|seconds|length|size|type|method|algorithm|encryption|policy|enabled|realm)$`)
	fileName = regexp.MustCompile(`^[\w./-]+\.(crt|key|pem|json|yaml|txt|conf)$|^(/[a-z][a-z_.-]+){2,}$`)

	// logins match the password in a URL, and in a data source name such as app:s3cret@tcp(db:3306)/app.
	logins = []*regexp.Regexp{
		regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`),
		regexp.MustCompile(`[\w.-]+:([^/\s"']\S*)@(?:(?:tcp[46]?|unix)\(|/)`),
	}
	// settings match the password in a file or a connection string: in quotes, bare, and after a space as Redis and .netrc have it.
	settings = []*regexp.Regexp{
		regexp.MustCompile(settingName + `("(?:[^\s"\\]|\\.)+"|'[^\s']+')`),
		regexp.MustCompile(settingName + `["']?([^\s"',;&]+)`),
		regexp.MustCompile(`(?im)^[ \t]*(?:requirepass|masterauth|(?:machine .* )?password)[ \t]+(\S+)[ \t\r]*$`),
	}
	// encodedLogin matches user:password in base64, as a Docker config and an Authorization header have it.
	encodedLogin = regexp.MustCompile(`(?:auth["']?\s*[:=]\s*["']?|\bBasic )([A-Za-z0-9+/]{8,}=*)`)
	// notLiteral matches a setting that is a plain word, a path or a variable.
	notLiteral = regexp.MustCompile(`^[a-zA-Z][a-z]*$|^[/$<{%]`)
	urlPath    = regexp.MustCompile(`^\w+://[^/\s]+(\S*)$`)

	word = regexp.MustCompile(`[a-zA-Z0-9]+`)
	// spokenWord matches postgres, postgres16, IfNotPresent, ClusterIP and VERBOSE, and also 5432 and 1024Mi.
	spokenWord = regexp.MustCompile(`^([A-Z]?[a-z]{2,}|By|If|In|Is|No|On|Or|To)*([A-Z]{2,})?[0-9]{0,2}$|^[0-9]+[a-zA-Z]{0,2}$`)
	// symbols are in no name, address or path.
	symbols = regexp.MustCompile(`^[\w.+-]+[!#%^&*?~]\S*$`)
)

// passwordsIn returns the value of a Secret's key if that is a password, and the passwords that it contains.
func passwordsIn(key, text string) (passwords []string) {
	isPassword := strings.Contains(text, "PRIVATE KEY-----") || hasURLToken(text)
	if !nameKey.MatchString(key) && !IsCertificate(text) {
		isPassword = isPassword || isPasswordKey(key) && !fileName.MatchString(text) || !placeKey.MatchString(key) && looksRandom(text)
	}
	inLogins := loginsIn(text)
	for _, inner := range slices.Concat(inLogins, captures(text, settings...)) {
		if inner = unquoted(inner); len(inner) >= minPassword && !notLiteral.MatchString(inner) {
			passwords = append(passwords, inner)
		}
	}
	if (isPassword || len(inLogins)+len(passwords) > 0) && len(text) >= minPassword {
		passwords = append(passwords, text)
	}
	return unique(passwords)
}

func isPasswordKey(key string) bool {
	return passwordKey.MatchString(lookalike.ReplaceAllString(key, "_")) && !settingKey.MatchString(key)
}

// loginsIn returns the passwords that follow a user's name, as they are written and as they are meant.
func loginsIn(text string) (passwords []string) {
	for _, password := range captures(text, logins...) {
		passwords = append(passwords, password)
		if decoded, err := url.PathUnescape(password); err == nil {
			passwords = append(passwords, decoded)
		}
	}
	for _, encoded := range captures(text, encodedLogin) {
		login, err := base64.StdEncoding.DecodeString(encoded)
		if _, password, ok := strings.Cut(string(login), ":"); ok && err == nil {
			passwords = append(passwords, strings.TrimSpace(password))
		}
	}
	return passwords
}

// captures returns the first group of each match.
func captures(text string, patterns ...*regexp.Regexp) (groups []string) {
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			groups = append(groups, match[1])
		}
	}
	return groups
}

// unquoted drops the quotes around a text. Kustomize keeps those of an env file in the value.
func unquoted(text string) string {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text
	}
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text[1 : len(text)-1]
}

func unique(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// IsCertificate reports whether a value has certificates or public keys, and no private key.
func IsCertificate(text string) bool {
	isPublic := strings.Contains(text, "-----BEGIN CERTIFICATE-----") || strings.Contains(text, "PUBLIC KEY-----") ||
		strings.HasPrefix(text, "ssh-rsa ") || strings.HasPrefix(text, "ssh-ed25519 ")
	return isPublic && !strings.Contains(text, "PRIVATE KEY-----")
}

// hasURLToken recognizes a URL such as a webhook's, whose path is its password.
func hasURLToken(text string) bool {
	match := urlPath.FindStringSubmatch(text)
	return match != nil && hasRandomWord(match[1], minURLToken)
}

// hostOrURL matches what may have a random part that a cloud has chosen.
var hostOrURL = regexp.MustCompile(`^\w+://|^([a-z0-9-]+\.){2,}[a-z]+(:[0-9]+)?$`)

func looksRandom(text string) bool {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "Bearer "), "Basic ")
	if strings.ContainsAny(text, " \n") || hostOrURL.MatchString(text) {
		return false
	}
	return hasRandomWord(text, minRandom) || symbols.MatchString(text)
}

func hasRandomWord(text string, length int) bool {
	return slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return len(w) >= length && !spokenWord.MatchString(w) })
}
