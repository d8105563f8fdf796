// Package signature makes and checks the signatures of Git's commits and tags,
// with PGP or SSH keys. Its Secrets have the keys that Flux gives them.
package signature

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// namespace keeps an SSH signature of Git's from being used for anything else.
const namespace = "git"

// Signer returns the armored signature of a payload.
type Signer func(payload []byte) (string, error)

// NewSigner reads a Secret that has either git.asc, with its passphrase, or
// identity, with its password.
func NewSigner(secret map[string][]byte) (Signer, error) {
	// A file or echo leaves a line end, which the Secret for Git may have too.
	line := func(key string) []byte { return bytes.TrimRight(secret[key], "\r\n") }
	switch pgp, identity := secret["git.asc"], secret["identity"]; {
	case len(pgp) > 0 && len(identity) > 0:
		return nil, errors.New("it has both git.asc and identity")
	case len(pgp) > 0:
		return pgpSigner(pgp, line("passphrase"))
	case len(identity) > 0:
		return sshSigner(identity, line("password"))
	}
	return nil, errors.New("it needs the key git.asc, for PGP, or identity, for SSH")
}

func pgpSigner(armored, passphrase []byte) (Signer, error) {
	entities, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(armored))
	if err != nil {
		return nil, fmt.Errorf("git.asc: %w", err)
	} else if len(entities) != 1 || entities[0].PrivateKey == nil {
		return nil, errors.New("git.asc must hold exactly one private key")
	}
	entity := entities[0]
	if err := entity.DecryptPrivateKeys(passphrase); err != nil {
		return nil, errors.New("passphrase does not open git.asc")
	}
	if _, ok := entity.SigningKey(time.Now()); !ok {
		return nil, errors.New("git.asc has no key that can sign: it may have expired")
	}
	return func(payload []byte) (string, error) {
		var out strings.Builder
		err := openpgp.ArmoredDetachSign(&out, entity, bytes.NewReader(payload), nil)
		return out.String(), err
	}, nil
}

func sshSigner(identity, password []byte) (Signer, error) {
	key, err := ssh.ParsePrivateKey(identity)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && len(password) > 0 {
		key, err = ssh.ParsePrivateKeyWithPassphrase(identity, password)
	}
	if err != nil {
		return nil, fmt.Errorf("identity: %w", err)
	}
	return func(payload []byte) (string, error) {
		sig, err := sshsig.Sign(bytes.NewReader(payload), key, sshsig.HashSHA512, namespace)
		if err != nil {
			return "", err
		}
		return string(sshsig.Armor(sig)), nil
	}, nil
}
