package lock

import (
	"bytes"
	"fmt"
	"maps"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Patch leads from a published folder back to its render, without people's
// edits. That is the base of the next merge. It has an entry for each file that
// differs.
type Patch map[string]FilePatch

// FilePatch has one of its fields.
type FilePatch struct {
	// Remove is set for a file that a person added.
	Remove bool `json:"remove,omitempty"`
	// Edits apply to the published file, or to an empty one.
	Edits []Edit `json:"edits,omitempty"`
	// Bytes is all of a file that is not text.
	Bytes []byte `json:"bytes,omitempty"`
}

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
}

// Diff returns the Patch from published to rendered.
func Diff(published, rendered tree.Files) Patch {
	p := Patch{}
	for name := range published {
		if _, ok := rendered[name]; !ok {
			p[name] = FilePatch{Remove: true}
		}
	}
	for name, want := range rendered {
		switch have, ok := published[name]; {
		case ok && bytes.Equal(have, want):
		case !utf8.Valid(want):
			p[name] = FilePatch{Bytes: want}
		default:
			var edits []Edit
			for _, e := range udiff.Lines(string(have), string(want)) {
				edits = append(edits, Edit(e))
			}
			p[name] = FilePatch{Edits: edits}
		}
	}
	return p
}

// Apply is the inverse of Diff.
func (p Patch) Apply(published tree.Files) (tree.Files, error) {
	files := maps.Clone(published)
	for name, patch := range p {
		edits := make([]udiff.Edit, len(patch.Edits))
		for i, e := range patch.Edits {
			edits[i] = udiff.Edit(e)
		}
		var err error
		switch {
		case patch.Remove:
			delete(files, name)
		case patch.Bytes != nil:
			files[name] = patch.Bytes
		default:
			if files[name], err = udiff.ApplyBytes(published[name], edits); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return files, nil
}
