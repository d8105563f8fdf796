// Package sops encrypts and decrypts Secrets in the format of SOPS, for age recipients.
// It does not import the sops module, which would bring the SDK of every cloud with it.
//
// Encryption is repeatable: every data key and IV is derived from Sluice's own key, and no
// clock is read. So a manager, a manager that has lost its store, and `sluice plan` all
// write the same bytes.
package sops

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

const (
	// keySuffix ends the names under which Flux finds age identities in a Secret.
	keySuffix = ".agekey"
	// MaxKeys bounds the identities of one Secret.
	MaxKeys = 8
)

// Keys are Sluice's own age identities. A nil *Keys decrypts nothing.
type Keys struct {
	identities []age.Identity
	recipients []string
	salts      []Salt
}

// ParseKeys reads the identities in the data of a Secret. Its errors quote none.
func ParseKeys(data map[string][]byte) (*Keys, error) {
	k := &Keys{}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		if !strings.HasSuffix(name, keySuffix) {
			continue
		}
		identities, err := age.ParseIdentities(bytes.NewReader(data[name]))
		if err != nil {
			return nil, fmt.Errorf("its key %q is not what age-keygen writes", name)
		}
		for _, identity := range identities {
			x25519, ok := identity.(*age.X25519Identity)
			if !ok {
				return nil, fmt.Errorf("its key %q has an identity that does not start with AGE-SECRET-KEY-1", name)
			}
			k.identities = append(k.identities, x25519)
			k.recipients = append(k.recipients, x25519.Recipient().String())
			k.salts = append(k.salts, Salt(x25519.String()).Derive("sluice"))
		}
	}
	switch {
	case len(k.identities) == 0:
		return nil, errors.New("it has no key whose name ends in " + keySuffix)
	case len(k.identities) > MaxKeys:
		return nil, fmt.Errorf("it has more than %d identities", MaxKeys)
	}
	slices.Sort(k.recipients)
	k.recipients = slices.Compact(k.recipients)
	slices.Reverse(k.salts)
	return k, nil
}

// Recipients returns the public keys, sorted.
func (k *Keys) Recipients() []string { return slices.Clone(k.recipients) }

// Salt returns the secret for all that is written now. It comes from the identity whose name sorts last.
func (k *Keys) Salt() Salt { return k.salts[0] }

// Salts returns those of all identities, for recognizing what was written before a rotation.
func (k *Keys) Salts() []Salt { return k.salts }

// Salt is a secret from which others are derived.
type Salt []byte

// Derive returns 32 bytes that tell nothing about the salt or the parts.
func (s Salt) Derive(parts ...string) Salt {
	mac := hmac.New(sha256.New, s)
	for _, part := range parts {
		_, _ = fmt.Fprintf(mac, "%d:%s", len(part), part) // A hash takes every write.
	}
	return mac.Sum(nil)
}

// Digester makes digests against which nobody else can test a guess. No key follows from it.
type Digester []byte

// Digester returns the one that belongs to s.
func (s Salt) Digester() Digester { return Digester(s.Derive("digest")) }

// Digest returns "hmac:" and 64 hex digits.
func (d Digester) Digest(parts ...string) string {
	return "hmac:" + hex.EncodeToString(Salt(d).Derive(parts...))
}

// Fingerprint returns what some inputs' fingerprint becomes in a folder that is encrypted
// for recipients. With none, it stays as it is. Locks hold it, so its form must never change.
func (d Digester) Fingerprint(plain string, recipients []string) string {
	if len(recipients) == 0 {
		return plain
	}
	return blob.SumJSON([]any{d.Digest(plain), recipients})
}
