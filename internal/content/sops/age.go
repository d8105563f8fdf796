package sops

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/crypto/chacha20poly1305"
)

// CheckRecipient reports why a text is no public key of age. It does not quote
// the text, which may be a private key.
func CheckRecipient(recipient string) error {
	if _, err := age.ParseX25519Recipient(recipient); err != nil {
		return errors.New("is not an age public key as `age-keygen -y` prints it: look for a typo")
	}
	return nil
}

// publicKey returns the bytes that a recipient spells in Bech32.
func publicKey(recipient string) (*ecdh.PublicKey, error) {
	if err := CheckRecipient(recipient); err != nil {
		return nil, err
	}
	const alphabet, checksumLength = "qpzry9x8gf2tvdw0s3jn54khce6mua7l", 6
	var key []byte
	pending, bits := 0, 0
	for _, c := range recipient[len("age1") : len(recipient)-checksumLength] {
		pending = pending<<5&0xffff | strings.IndexRune(alphabet, c)
		bits += 5
		if bits >= 8 {
			bits -= 8
			key = append(key, byte(pending>>bits&0xff))
		}
	}
	return ecdh.X25519().NewPublicKey(key)
}

// wrap encrypts a data key for one recipient, as age-encryption.org/v1 specifies. The age library
// takes its three random values from the system alone, so the file is put together here, with
// values that are derived from the data key. Whoever could derive them has nothing left to learn.
func wrap(dataKey []byte, recipient string) (string, error) {
	theirs, err := publicKey(recipient)
	if err != nil {
		return "", err
	}
	seed := Salt(dataKey).Derive("age", recipient)
	fileKey, nonce := seed.Derive("file key")[:16], seed.Derive("nonce")[:16]
	ephemeral, err := ecdh.X25519().NewPrivateKey(seed.Derive("ephemeral"))
	if err != nil {
		return "", err
	}
	shared, err := ephemeral.ECDH(theirs)
	if err != nil {
		return "", fmt.Errorf("is a weak key: %w", err)
	}

	share, encode := ephemeral.PublicKey().Bytes(), base64.RawStdEncoding.EncodeToString
	wrappingKey := expand(shared, slices.Concat(share, theirs.Bytes()), "age-encryption.org/v1/X25519")
	header := fmt.Sprintf("age-encryption.org/v1\n-> X25519 %s\n%s\n---", encode(share), encode(sealOnce(wrappingKey, 0, fileKey)))
	mac := hmac.New(sha256.New, expand(fileKey, nil, "header"))
	mac.Write([]byte(header))
	const lastChunk = 1
	payload := sealOnce(expand(fileKey, nonce, "payload"), lastChunk, dataKey)

	var armored bytes.Buffer
	w := armor.NewWriter(&armored)
	_, err = fmt.Fprintf(w, "%s %s\n%s%s", header, encode(mac.Sum(nil)), []byte(nonce), payload)
	err = errors.Join(err, w.Close())
	return armored.String(), err
}

func expand(secret, salt []byte, info string) []byte {
	key, _ := hkdf.Key(sha256.New, secret, salt, info, chacha20poly1305.KeySize) // Only a length out of range fails.
	return key
}

// sealOnce encrypts with a key that has no other use. Its nonce is zeros, and then a flag.
func sealOnce(key []byte, flag byte, plain []byte) []byte {
	aead, _ := chacha20poly1305.New(key) // Only a key of another length fails.
	nonce := make([]byte, aead.NonceSize())
	nonce[len(nonce)-1] = flag
	return aead.Seal(nil, nonce, plain, nil) //nolint:gosec // age prescribes this nonce.
}

// unwrap returns the data key in an armored age file, or nil if none of the keys opens it.
func (k *Keys) unwrap(armored string) []byte {
	r, err := age.Decrypt(armor.NewReader(strings.NewReader(armored)), k.identities...)
	if err != nil {
		return nil
	}
	dataKey, err := io.ReadAll(r)
	if err != nil || len(dataKey) != sha256.Size {
		return nil
	}
	return dataKey
}
