package gittree

import (
	"cmp"
	"io"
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
	payload, err := payloadOf(o)
	return Seal{string(payload), signature}, err
}

func payloadOf(o signable) ([]byte, error) {
	encoded := &plumbing.MemoryObject{}
	if err := o.EncodeWithoutSignature(encoded); err != nil {
		return nil, err
	}
	r, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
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
	payload, err := payloadOf(c)
	if err == nil {
		c.PGPSignature, err = a.Sign(payload)
	}
	return Seal{string(payload), c.PGPSignature}, err
}
