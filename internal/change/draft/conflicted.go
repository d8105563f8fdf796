package draft

import (
	"encoding/json"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Conflicted is a render that a merge conflict holds back. A resolution names the values that
// conflict, so it would never apply to the next render of a chart that draws one of them.
type Conflicted struct {
	// Listing names the files, which Render leaves out.
	Listing string `json:"conflicted"`
	Render  Render `json:"rendered"`
	// From is a digest of all that it was rendered from.
	From string `json:"renderedFrom"`
}

// References returns the digests of the blobs that c needs.
func (c *Conflicted) References() []string {
	if c.Listing == "" {
		return nil
	}
	return []string{c.Listing}
}

// KeepConflicted returns the blobs that hold in.Render, and their digest for status.conflictedRender.
func KeepConflicted(h *v1alpha1.Hydration, in Input) (string, blob.Set) {
	blobs := blob.Set{}
	c := Conflicted{Listing: blobs.AddFiles(in.Render.Files), Render: *in.Render, From: renderedFrom(h, in)}
	c.Render.Files = nil
	return blobs.AddJSON(c), blobs
}

// ConflictedRender returns the render that h's status has kept, or nil if there is none for these inputs and this folder.
func ConflictedRender(h *v1alpha1.Hydration, in Input) *Render {
	if h.Status.ConflictedRender == "" {
		return nil
	}
	var c Conflicted
	data, err := in.Get(h.Status.ConflictedRender)
	if err != nil || json.Unmarshal(data, &c) != nil || c.From != renderedFrom(h, in) {
		return nil
	}
	if c.Render.Files, err = in.Get.Files(c.Listing); err != nil {
		return nil
	}
	return &c.Render
}

// renderedFrom covers the folder too, since a chart looks into it, and sees no edit that is to be reverted.
func renderedFrom(h *v1alpha1.Hydration, in Input) string {
	return blob.SumJSON([]any{in.Want.Fingerprint, newDecider(h, in).localFolder().Version(), h.Spec.DriftPolicy})
}
