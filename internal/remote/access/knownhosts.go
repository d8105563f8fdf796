package access

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	fluxknownhosts "github.com/fluxcd/pkg/ssh/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys are the keys that known_hosts lists for one host.
//
// No library can take the whole file. That of x/crypto reads only from disk, which
// the manager cannot write. Flux's accepts only a host's first key of each type,
// which breaks a key rotation, and does not apply @revoked to a certificate's keys.
// So x/crypto parses each line and checks certificates, and Flux's matches the hosts.
type hostKeys struct {
	plain, authorities, revoked []ssh.PublicKey
}

func readKnownHosts(content []byte, address string) (hostKeys, error) {
	var keys hostKeys
	address = strings.ToLower(address)
	unreadable := ""
	for i, line := range bytes.Split(content, []byte("\n")) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts(line)
		switch {
		case err != nil && bytes.HasPrefix(line, []byte("@revoked")):
			return keys, fmt.Errorf("known_hosts: line %d revokes a key that cannot be read", i+1)
		case err != nil:
			// As in OpenSSH, a broken line does not spoil the others.
			unreadable = fmt.Sprintf(", and its line %d cannot be read", i+1)
		case marker == "revoked":
			keys.revoked = append(keys.revoked, key)
		case !appliesTo(address, patterns, key):
		case marker == "cert-authority":
			keys.authorities = append(keys.authorities, key)
		case marker == "":
			keys.plain = append(keys.plain, key)
		}
	}
	if len(keys.plain)+len(keys.authorities) == 0 {
		return keys, fmt.Errorf("known_hosts has no key for %s%s: ssh-keyscan prints the line", knownhosts.Normalize(address), unreadable)
	}
	return keys, nil
}

// appliesTo reports whether a line with these host patterns and this key is for address.
func appliesTo(address string, patterns []string, key ssh.PublicKey) bool {
	_, port, _ := net.SplitHostPort(address)
	var hosts []string
	for _, pattern := range patterns {
		// OpenSSH ignores case and lets * stand for a port. The library does neither.
		switch {
		case strings.HasPrefix(pattern, "|"): // A hashed name is base64.
		case pattern == "*":
			pattern = "[*]:" + port
		default:
			pattern = strings.Replace(strings.ToLower(pattern), "]:*", "]:"+port, 1)
		}
		hosts = append(hosts, pattern)
	}
	line := fmt.Appendf(nil, "%s %s", strings.Join(hosts, ","), ssh.MarshalAuthorizedKey(key))
	check, _, err := fluxknownhosts.New(line)
	return err == nil && check(address, &net.TCPAddr{}, key) == nil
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
