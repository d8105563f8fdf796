package signature

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Keys are the public keys whose signatures count.
type Keys struct {
	pgp openpgp.EntityList
	ssh []ssh.PublicKey
}

// NewKeys reads a Secret. An entry whose name ends in .sshpub has SSH keys, one
// a line, and any other has armored PGP keys.
func NewKeys(secret map[string][]byte) (*Keys, error) {
	keys := &Keys{}
	for _, name := range slices.Sorted(maps.Keys(secret)) {
		add := keys.addPGP
		if strings.HasSuffix(name, ".sshpub") {
			add = keys.addSSH
		}
		if err := add(secret[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(keys.pgp)+len(keys.ssh) == 0 {
		return nil, errors.New("it has no public key")
	}
	return keys, nil
}

func (k *Keys) addPGP(data []byte) error {
	entities, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("is no PGP key, and the name of an SSH key ends in .sshpub: %w", err)
	}
	k.pgp = append(k.pgp, entities...)
	return nil
}

func (k *Keys) addSSH(data []byte) error {
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil {
			return err
		}
		k.ssh = append(k.ssh, key)
	}
	return nil
}

// Verify names the key whose signature is on payload. Its error is the end of a
// sentence.
func (k *Keys) Verify(payload, signature string) (signer string, err error) {
	switch {
	case signature == "":
		return "", errors.New("is not signed")
	case strings.HasPrefix(signature, "-----BEGIN SSH SIGNATURE-----"):
		signer, err = k.verifySSH(payload, signature)
	default:
		signer, err = k.verifyPGP(payload, signature)
	}
	if errors.Is(err, errStranger) || errors.Is(err, pgperrors.ErrUnknownIssuer) {
		return "", errStranger
	} else if err != nil {
		return "", fmt.Errorf("has a bad signature: %w", err)
	}
	return signer, nil
}

// Trusts reports whether a signer that Verify has named is among the keys, and
// is not revoked.
func (k *Keys) Trusts(signer string) bool {
	now := time.Now()
	return slices.ContainsFunc(k.ssh, func(key ssh.PublicKey) bool { return ssh.FingerprintSHA256(key) == signer }) ||
		slices.ContainsFunc(k.pgp, func(e *openpgp.Entity) bool {
			if _, identity := e.PrimarySelfSignature(); e.Revoked(now) || identity != nil && identity.Revoked(now) {
				return false
			}
			return pgpName(e, e.PrimaryKey.KeyId) == signer ||
				slices.ContainsFunc(e.Subkeys, func(s openpgp.Subkey) bool {
					return pgpName(e, s.PublicKey.KeyId) == signer && !s.Revoked(now)
				})
		})
}

var errStranger = errors.New("is signed by a key that is not trusted")

// pgpName tells an entity's subkeys apart, since each can be revoked alone.
func pgpName(e *openpgp.Entity, id uint64) string {
	return fmt.Sprintf("%X/%016X", e.PrimaryKey.Fingerprint, id)
}

func (k *Keys) verifyPGP(payload, armored string) (string, error) {
	block, err := armor.Decode(strings.NewReader(armored))
	if err != nil {
		return "", err
	} else if block.Type != openpgp.SignatureType {
		return "", errors.New("it is no PGP signature")
	}
	sig, entity, err := openpgp.VerifyDetachedSignature(k.pgp, strings.NewReader(payload), block.Body, nil)
	if err != nil {
		return "", err
	}
	// The library finds no key for a signature that names none.
	return pgpName(entity, *sig.IssuerKeyId), nil
}

func (k *Keys) verifySSH(payload, armored string) (string, error) {
	sig, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return "", err
	}
	for _, key := range k.ssh {
		if bytes.Equal(key.Marshal(), sig.PublicKey.Marshal()) {
			return ssh.FingerprintSHA256(key), sshsig.Verify(strings.NewReader(payload), sig, key, sig.HashAlgorithm, namespace)
		}
	}
	return "", errStranger
}
