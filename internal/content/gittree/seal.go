package gittree

import (
	"cmp"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Seal is a signature with the bytes that it covers. The zero value is unsigned.
type Seal struct{ Payload, Signature string }

type signable interface {
	EncodeWithoutSignature(plumbing.EncodedObject) error
}

func sealOf(o signable, signature string) (Seal, error) {
	if signature == "" {
		return Seal{}, nil
	}
	payload, err := encode(o.EncodeWithoutSignature)
	return Seal{string(payload.Data), signature}, err
}

// Author makes a commit. Name and Email default to Sluice's.
type Author struct {
	Name, Email string
	When        time.Time
	// Sign may be nil.
	Sign func(payload []byte) (string, error)
}

// sign puts a's name, and signature if a has a key, on an otherwise complete commit.
func (a Author) sign(c *object.Commit) (Seal, error) {
	c.Author = object.Signature{Name: cmp.Or(a.Name, "Sluice"), Email: cmp.Or(a.Email, "sluice@noreply.invalid"), When: a.When}
	c.Committer = c.Author
	if a.Sign == nil {
		return Seal{}, nil
	}
	payload, err := encode(c.EncodeWithoutSignature)
	if err == nil {
		c.PGPSignature, err = a.Sign(payload.Data)
	}
	return Seal{string(payload.Data), c.PGPSignature}, err
}
