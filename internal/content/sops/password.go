package sops

import (
	"regexp"
	"slices"
	"strings"
)

// Secrets also hold user names, hosts, ports and certificates, which other objects have for good reasons.
// This file tells the passwords from those.

const (
	// minPassword is the length below which a value is found by chance.
	minPassword = 6
	// minRandom and minURLToken are the lengths from which a word that looks random is taken for a password.
	minRandom, minURLToken = 7, 16
)

var (
	// passwordKey makes a value a password, however it looks.
	passwordKey = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|cookie|(auth|authorization|salt|seed|pin)$`)
	// nameKey outweighs passwordKey, as in CREDENTIAL_USERNAME, KEYCLOAK_HOST and TOKEN_URL.
	nameKey = regexp.MustCompile(`(?i)(user|name|host|port|url|uri|id)$`)
	// placeKey outweighs a value's looks.
	placeKey = regexp.MustCompile(`(?i)(login|email|database|db|schema|bucket|server|addr|address|endpoint|domain|region|image|version)$`)

	// innerPassword matches the login of a URL, and a setting in a file or a connection string.
	innerPassword = regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@|(?i:password|passwd|pwd|token)["']?[ \t]*[:=][ \t]*["']?([^\s"',;&]+)`)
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
		isPassword = isPassword || passwordKey.MatchString(key) || !placeKey.MatchString(key) && looksRandom(text)
	}
	for _, match := range innerPassword.FindAllStringSubmatch(text, -1) {
		inner := match[1] + match[2]
		isLiteral := len(inner) >= minPassword && !notLiteral.MatchString(inner)
		isPassword = isPassword || isLiteral || match[1] != ""
		if isLiteral {
			passwords = append(passwords, inner)
		}
	}
	if isPassword && len(text) >= minPassword {
		passwords = append(passwords, text)
	}
	return passwords
}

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
