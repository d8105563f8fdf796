package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/signature"
)

// Trust says what must be signed, and by whom. The zero value requires nothing.
type Trust struct {
	Mode v1alpha1.VerificationMode
	Keys *signature.Keys
	// Digest changes with either.
	Digest string
}

// Signers names the keys whose signatures were checked.
type Signers struct {
	Tag    string `json:"tag,omitempty"`
	Commit string `json:"commit,omitempty"`
}

func (t Trust) check(ref Ref, s gittree.Snapshot) (by Signers, err error) {
	if t.Mode == v1alpha1.VerifyTag || t.Mode == v1alpha1.VerifyTagAndCommit {
		if ref.Tag == "" {
			return by, fmt.Errorf("%q is no tag, and only signed tags are trusted", cmp.Or(ref.Name, ref.Hash))
		} else if by.Tag, err = t.Keys.Verify(s.TagSeal.Payload, s.TagSeal.Signature); err != nil {
			return by, fmt.Errorf("tag %s %w", ref.Tag, err)
		} else if s.Tag != ref.Tag {
			// Else anyone could pass an old version off as a new one.
			return by, fmt.Errorf("tag %s was signed under the name %q", ref.Tag, s.Tag)
		}
	}
	if t.Mode == v1alpha1.VerifyCommit || t.Mode == v1alpha1.VerifyTagAndCommit {
		if by.Commit, err = t.Keys.Verify(s.Seal.Payload, s.Seal.Signature); err != nil {
			return by, fmt.Errorf("commit %s %w", blob.Short(s.Commit, 12), err)
		}
	}
	return by, nil
}

// Revoke returns a verified catalog without the blueprints whose signers keys
// does not trust, and their number. It needs no remote. Nil keys trust nobody.
func (c *Catalog) Revoke(keys *signature.Keys) (next Catalog, revoked int) {
	trusts := func(by Signers) bool {
		return keys != nil && by != Signers{} && (by.Tag == "" || keys.Trusts(by.Tag)) && (by.Commit == "" || keys.Trusts(by.Commit))
	}
	next = *c
	next.Sources = slices.Clone(c.Sources)
	for i, s := range c.Sources {
		if s.Digest != "" && !trusts(s.Signers) {
			refusal := failed(s.Want, v1alpha1.VerificationFailedReason,
				"commit %s was verified with a key that is not trusted any more", blob.Short(s.Commit, 12))
			refusal.Version, refusal.Tag, refusal.Commit = s.Version, s.Tag, s.Commit
			next.Sources[i] = refusal
			revoked++
		}
	}
	return next, revoked
}
