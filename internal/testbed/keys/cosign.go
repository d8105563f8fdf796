package keys

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"

	"github.com/secure-systems-lab/go-securesystemslib/encrypted"
)

// Cosign returns the data of a Secret with a new key, in the form that cosign gives it.
func Cosign() (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	plain, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	password := []byte(rand.Text())
	sealed, err := encrypted.Encrypt(plain, password)
	block := &pem.Block{Type: "ENCRYPTED SIGSTORE PRIVATE KEY", Bytes: sealed}
	return map[string][]byte{"cosign.key": pem.EncodeToMemory(block), "cosign.password": password}, err
}
