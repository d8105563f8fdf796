package artifact

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/encrypted"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// These are from cosign's signature specification. Its form with a tag is the one that every version of Flux verifies.
const (
	payloadType         = "application/vnd.dev.cosign.simplesigning.v1+json"
	signatureAnnotation = "dev.cosignproject.cosign/signature"
)

// Signer signs artifacts with a key of cosign's. It tells no transparency log, which would publish the sites' names.
type Signer struct {
	key *ecdsa.PrivateKey
	// PublicKey is in PEM form, and ID is a short digest of it.
	PublicKey, ID string
}

// NewSigner opens the key in a Secret's data. That takes a tenth of a second.
func NewSigner(secret map[string][]byte) (*Signer, error) {
	block, _ := pem.Decode(secret["cosign.key"])
	if block == nil || block.Type != "ENCRYPTED SIGSTORE PRIVATE KEY" && block.Type != "ENCRYPTED COSIGN PRIVATE KEY" {
		return nil, errors.New("it needs cosign.key, with a private key from `cosign generate-key-pair`")
	}
	// A password that came from a file ends in a newline.
	plain, err := encrypted.Decrypt(block.Bytes, bytes.TrimRight(secret["cosign.password"], "\r\n"))
	if err != nil {
		return nil, errors.New("cosign.password does not open cosign.key")
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(plain)
	key, ok := parsed.(*ecdsa.PrivateKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errors.New("cosign.key must be an ECDSA P-256 key, as `cosign generate-key-pair` makes it")
	}
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	return &Signer{key, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})), blob.Short(blob.Sum(public), 8)}, err
}

// SignatureTag returns the tag of the image that holds a manifest's signatures.
func SignatureTag(manifest string) string { return strings.Replace(manifest, ":", "-", 1) + ".sig" }

// Sign returns the image for an artifact's SignatureTag, and whether s's signature is new in it. signatures is the
// manifest that the tag has now, if any. Those of other keys stay, so that clusters can change keys one by one.
func (s *Signer) Sign(repository, manifest string, signatures []byte) (_ Image, added bool, _ error) {
	type fields = map[string]any
	payload, _ := json.Marshal(fields{"optional": nil, "critical": fields{ // Strings always encode.
		"type":     "cosign container image signature",
		"identity": fields{"docker-reference": strings.TrimPrefix(repository, Scheme)},
		"image":    fields{"docker-manifest-digest": manifest},
	}})
	layer, hash := describe(payloadType, payload), sha256.Sum256(payload)

	var existing oci.Manifest
	_ = json.Unmarshal(signatures, &existing) // What cannot be read is replaced.
	added = !slices.ContainsFunc(existing.Layers, func(l oci.Descriptor) bool {
		signature, _ := base64.StdEncoding.DecodeString(l.Annotations[signatureAnnotation])
		return l.Digest == layer.Digest && ecdsa.VerifyASN1(&s.key.PublicKey, hash[:], signature)
	})
	if added {
		signature, err := ecdsa.SignASN1(rand.Reader, s.key, hash[:])
		if err != nil {
			return Image{}, false, err
		}
		layer.Annotations = map[string]string{signatureAnnotation: base64.StdEncoding.EncodeToString(signature)}
		existing.Layers = append(existing.Layers, layer)
	}
	var diffIDs []digest.Digest
	for _, l := range existing.Layers {
		diffIDs = append(diffIDs, l.Digest)
	}
	return newImage(existing.Layers, diffIDs, nil, payload), added, nil
}
