package ledger

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Record is what Git knows of a publication.
type Record struct {
	Set     string        `json:"set,omitempty"`
	Site    string        `json:"site,omitempty"`
	Rollout *lock.Rollout `json:"rollout,omitempty"`
	// Parts are those of the inputs.
	Parts []string `json:"parts,omitempty"`

	// Patches counts those of the inputs, and SitePatches is set if the lock has the text of some.
	Patches     int  `json:"patches,omitempty"`
	SitePatches bool `json:"sitePatches,omitempty"`

	// Package, Revision and Commit are the blueprint's.
	Package   string   `json:"package,omitempty"`
	Commit    string   `json:"commit,omitempty"`
	Revision  string   `json:"revision,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	Comments  []string `json:"comments,omitempty"`
	Emergency bool     `json:"emergency,omitempty"`
	Rollback  bool     `json:"rollback,omitempty"`
	// Offer is the lock's.
	Offer string `json:"offer,omitempty"`
	// Release and Charts are those of the inputs.
	Release int          `json:"release,omitempty"`
	Charts  *lock.Charts `json:"charts,omitempty"`
	// Blueprint and Plans are short digests.
	Blueprint string   `json:"blueprint,omitempty"`
	Plans     []string `json:"plans,omitempty"`
}

// short fits a digest, which a person may have edited, into a status.
func short(digest string) string {
	return text.Line(blob.Short(digest, v1alpha1.ShortDigest), v1alpha1.ShortDigest)
}

func recordOf(l *lock.Lock) Record {
	r := Record{Revision: text.Line(l.Inputs.Blueprint.Revision, 255), Rollback: l.Inputs.RestoredFrom != ""}
	r.Set, r.Site, r.Rollout, r.Parts = l.Set, l.Site, l.Rollout, l.Inputs.Parts()
	r.Package, r.Commit = text.Line(l.Inputs.Blueprint.Package, tree.MaxPathLength), text.Line(l.Inputs.Blueprint.Commit, 64)
	r.Patches, r.SitePatches = len(l.Inputs.Patches), len(l.SitePatches) > 0
	r.Offer = text.Line(l.Offer, 64)
	r.Release, r.Charts = l.Inputs.Release, l.Inputs.Charts
	r.Blueprint = short(l.Inputs.Blueprint.Digest)
	for _, a := range l.Approvals {
		if plan := short(a.Digest); plan != "" && len(r.Plans) < v1alpha1.MaxPlans && !slices.Contains(r.Plans, plan) {
			r.Plans = append(r.Plans, plan)
		}
		comment := text.Line(a.Comment, 512)
		if comment != "" && len(r.Comments) < v1alpha1.MaxComments && !slices.Contains(r.Comments, comment) {
			r.Comments = append(r.Comments, comment)
		}
		r.Emergency = r.Emergency || a.Emergency
		if !a.Automatic && len(r.Approvers) < v1alpha1.MaxApprovers {
			r.Approvers = append(r.Approvers, text.Line(a.Approver, 512))
		}
	}
	return r
}
