// Package delivery decides which sites' tags may move in a registry, and tells from
// their artifacts what has reached a cluster.
package delivery

import (
	"cmp"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxText = 512

// Unpushed is what a tag waits for if nothing is known to hold it.
const Unpushed = "its push to the registry"

// View is what one status of a Repository says. Each part is nil if it is not to be had.
type View struct {
	Repo   *v1alpha1.Repository
	Ledger *ledger.Ledger
	Index  *artifact.Index
	// IndexLost is set if the status names an Index that the store cannot give.
	IndexLost bool
}

// RepoOf returns the name of the Repository that holds what h has published.
func RepoOf(h *v1alpha1.Hydration) string {
	if p := h.Status.Published; p != nil {
		return p.Repo
	}
	return h.Spec.Downstream.Repo
}

func (v View) mirrors(h *v1alpha1.Hydration) bool {
	return v.Repo != nil && v.Repo.Spec.Artifacts != nil && h.Spec.AsBlueprint == nil
}

// Unlisted reports whether the index lacks the site that h is to be mirrored with.
func (v View) Unlisted(h *v1alpha1.Hydration) bool {
	return v.mirrors(h) && v.Index.Site(h.Spec.Downstream.SiteFolder()) == nil
}

// removed reports whether Git has lost h's folder by h's own wish. After a lost store, that can leave nothing published.
func removed(h *v1alpha1.Hydration) bool {
	if p := h.Status.Published; p != nil {
		return p.Output == ""
	}
	return h.Status.Artifact != nil && h.Spec.State == v1alpha1.Absent
}

// Track returns h's status.artifact, which is nil if there is nothing to mirror.
func (v View) Track(h *v1alpha1.Hydration, now time.Time) *v1alpha1.ArtifactStatus {
	switch {
	case v.Repo == nil:
		return h.Status.Artifact
	case !v.mirrors(h), h.Status.Published == nil && !removed(h):
		return nil
	}
	to, folder := h.Spec.Downstream, v.Ledger.PublishedBy(h)
	status := *cmp.Or(h.Status.Artifact, &v1alpha1.ArtifactStatus{})
	at := to.SiteFolder()
	if folder != nil {
		at = site.Of(to, folder.Path)
	}
	if reference := text.Line(artifact.DestinationOf(v.Repo).Reference(at), maxText); reference != status.Reference {
		if status.Time != nil { // A tag that never had the package has nothing to prune.
			status.FormerReference = status.Reference
		}
		status = v1alpha1.ArtifactStatus{Reference: reference, FormerReference: status.FormerReference}
	}
	seen, s := artifact.Version{Draft: status.Draft, Files: status.Files}, v.Index.Site(at)
	want, moved := v.progress(h, folder, s, seen)
	// Where the index cannot tell, as after a lost store, what was seen before stands.
	if !moved && (s.Known() && (folder != nil || removed(h)) || seen != want || status.Time == nil) {
		status.WaitsFor = text.Line(v.waitsFor(at), maxText)
		return &status
	}
	if seen.Draft != want.Draft {
		status.Previous = seen.Files
	}
	if seen != want || status.Time == nil {
		status.Draft, status.Files, status.Time = want.Draft, want.Files, new(metav1.NewTime(now).Rfc3339Copy())
	}
	status.WaitsFor = ""
	return &status
}

func (v View) waitsFor(at string) string {
	if v.Repo.Spec.Suspend {
		return "its Repository to be resumed"
	} else if s := v.Index.Site(at); s != nil && s.WaitsFor != "" {
		return s.WaitsFor
	} else if err := artifact.DestinationOf(v.Repo).Check(at); err != nil {
		return "a valid name: " + err.Error()
	}
	return Unpushed
}

// progress returns the version that h has in Git, and whether the index shows that the tag has it.
func (v View) progress(
	h *v1alpha1.Hydration, folder *ledger.Folder, s *artifact.Site, seen artifact.Version,
) (want artifact.Version, moved bool) {
	switch {
	case removed(h):
		// A site that the index does not list has no tag that Sluice moves.
		p := s.Package(h.Spec.Downstream.Package)
		return artifact.Version{}, v.Index != nil && s == nil || s.Known() && (p.Path == "" || p.Leftover)
	case folder != nil:
		return artifact.VersionOf(folder), len(s.Holding(folder)) > 0
	}
	return artifact.Version{Draft: blob.Short(h.Status.Published.Digest, v1alpha1.ShortDigest), Files: seen.Files}, false
}

// Resolve turns a report on an artifact into one on Git, which is how health is judged.
//
// The commit that an artifact names is no proof: it holds every site's folder, and the cluster may read another site's.
func (v View) Resolve(h *v1alpha1.Hydration, report health.Report) health.Report {
	folder := v.Ledger.PublishedBy(h)
	if folder == nil || !v.mirrors(h) || report.Artifact == "" {
		return report
	}
	at := site.Of(h.Spec.Downstream, folder.Path)
	s := v.Index.Site(at)
	report.Commit = ""
	if slices.Contains(s.Holding(folder), report.Artifact) {
		report.Commit = v.Ledger.Tip()
	}
	if report.Scope.InArtifact {
		report.Scope.Path = path.Join(ledger.Directory(v.Ledger.Remote), at, report.Scope.Path)
		report.Scope.InArtifact = false
	}
	// Until the tag has been read, a failure may be about this very folder.
	report.Stuck = report.Stuck || !s.Known() && report.Verdict == health.Failed
	return report
}
