package access

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // OpenSSH hashes host names so.
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys are what known_hosts says of one host. The package knownhosts reads
// only files, and does not tell which algorithms to ask the server for.
type hostKeys struct {
	plain, authorities, revoked []ssh.PublicKey
}

func readKnownHosts(content []byte, address string) (hostKeys, error) {
	var keys hostKeys
	name, unread := knownhosts.Normalize(strings.ToLower(address)), ""
	for i, line := range bytes.Split(content, []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts(line)
		switch {
		case err != nil && bytes.HasPrefix(line, []byte("@revoked")):
			return keys, fmt.Errorf("known_hosts: line %d revokes a key that cannot be read", i+1)
		case err != nil:
			// As in OpenSSH, it does not spoil the other lines.
			unread = fmt.Sprintf(", and its line %d cannot be read", i+1)
		case marker == "revoked":
			keys.revoked = append(keys.revoked, key)
		case !namesHost(patterns, name):
		case marker == "cert-authority":
			keys.authorities = append(keys.authorities, key)
		case marker == "":
			keys.plain = append(keys.plain, key)
		}
	}
	if len(keys.plain)+len(keys.authorities) == 0 {
		return keys, fmt.Errorf("known_hosts has no key for %s%s: ssh-keyscan prints the line", name, unread)
	}
	return keys, nil
}

func namesHost(patterns []string, name string) (named bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matches(pattern, name) {
			if negated {
				return false
			}
			named = true
		}
	}
	return named
}

func matches(pattern, name string) bool {
	if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
		encoded, want, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(name))
		return err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == want
	}
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	matched, _ := regexp.MatchString("(?i)^"+wildcards.Replace(regexp.QuoteMeta(knownhosts.Normalize(pattern)))+"$", name)
	return matched
}

// algorithms keeps a server with several keys from showing one that is not known.
func (k hostKeys) algorithms() []string {
	var names []string
	for _, name := range ssh.SupportedAlgorithms().HostKeys {
		if len(k.authorities) > 0 && strings.Contains(name, "-cert-") {
			names = append(names, name)
		}
	}
	for _, key := range k.plain {
		if key.Type() == ssh.KeyAlgoRSA {
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		names = append(names, key.Type())
	}
	return names
}

func (k hostKeys) check(address string, remote net.Addr, key ssh.PublicKey) error {
	checker := ssh.CertChecker{
		IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return holds(k.authorities, authority) },
		IsRevoked:       func(c *ssh.Certificate) bool { return holds(k.revoked, c.Key) || holds(k.revoked, c.SignatureKey) },
		HostKeyFallback: func(string, net.Addr, ssh.PublicKey) error {
			if holds(k.revoked, key) {
				return errors.New("it is revoked")
			} else if !holds(k.plain, key) {
				return errors.New("it is not the one that is listed")
			}
			return nil
		},
	}
	if err := checker.CheckHostKey(address, remote, key); err != nil {
		return fmt.Errorf("known_hosts refuses the server's key %s: %w", ssh.FingerprintSHA256(key), err)
	}
	return nil
}

func holds(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), key.Marshal()) })
}
