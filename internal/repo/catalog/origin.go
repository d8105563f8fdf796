package catalog

import (
	"cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Origin is the part of a Repository's spec that a catalog depends on. It has one
// of Remote, Helm and Flux.
type Origin struct {
	Remote v1alpha1.GitRemote `json:"remote,omitzero"`
	// Verified says what was found signed, for each of the catalog's Sources.
	Verified v1alpha1.VerificationMode `json:"verified,omitempty"`
	Helm     v1alpha1.HelmRemote       `json:"helm,omitzero"`
	Flux     v1alpha1.SourceReference  `json:"flux,omitzero"`
}

// OriginOf returns where a Repository's blueprints come from.
func OriginOf(spec *v1alpha1.RepositorySpec) Origin {
	switch {
	case spec.Helm != nil:
		return Origin{Helm: *spec.Helm}
	case spec.SourceRef != nil:
		return Origin{Flux: *spec.SourceRef}
	}
	return Origin{Remote: spec.Git, Verified: spec.VerificationMode()}
}

// Range returns the range that Sluice chooses a revision's version from, or "".
// A Flux source chooses for itself.
func (o Origin) Range(revision string) string {
	switch {
	case o.Flux.Name == "" && IsRange(revision):
		return revision
	case o.Helm.URL != "" && revision == "":
		return AnyStable
	}
	return ""
}

// Record returns what a lock records of one of the origin's Sources.
func (o Origin) Record(s Source) lock.Blueprint {
	record := lock.Blueprint{
		URL: cmp.Or(o.Remote.URL, o.Helm.URL, s.URL), Directory: ledger.Directory(o.Remote), Package: s.Package,
		Revision: cmp.Or(s.Version, s.Revision, o.Remote.Branch), Commit: s.Commit, Artifact: s.Artifact, Digest: s.Digest,
	}
	if o.Flux.Name != "" {
		record.Source = o.Flux.String()
	}
	return record
}
