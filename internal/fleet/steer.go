package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Steering decides which version a set's pause or rollback keeps each member on. It serves one pass.
type Steering struct {
	Pinner
	Namespace fanout.Namespace
	// Now is the time of a publication that no status has reported yet.
	Now time.Time
	// Blueprint returns the digest of an upstream's, or "" if there is none. It fails while that is not known yet.
	Blueprint func(v1alpha1.Upstream) (string, error)
	// Past returns a ledger that another names as that of an earlier commit.
	Past func(digest string) (*ledger.Ledger, error)

	// recalled are the positions of the members that Recall has given a history.
	recalled map[int]bool
	// common is the version for a site that has none, once that has been looked for.
	common *commonVersion
	// err says why a past ledger could not be read.
	err error
}

// version is a blueprint as a lock records it. The zero value is none.
type version struct{ pkg, revision, commit, blueprint string }

func versionIn(f *ledger.Folder) version {
	return version{f.Record.Package, f.Record.Revision, f.Record.Commit, f.Record.Blueprint}
}

// gives reports whether v may be the blueprint with a digest, which is "" for none.
func (v version) gives(digest string) bool {
	return digest != "" && (v.blueprint == "" || v.blueprint == blob.Short(digest, v1alpha1.ShortDigest))
}

// Course is what a member's Hydration is to be made from.
type Course struct {
	// Member has the upstream that it is kept on, if it is.
	fanout.Member
	// Pin may be nil.
	Pin *v1alpha1.FleetRollback
	// Blueprint is the digest of that upstream's, or "".
	Blueprint string
	// Asked are the revisions that have been looked up for it in place of the set's own.
	Asked []v1alpha1.ResolvedUpstream
	// Unsettled is set if it can change although the member, its folder and the catalog do not.
	Unsettled bool
}

// Steer returns the course of the i-th member, whose template must not have failed. It gives one even with an error.
func (s *Steering) Steer(i int) (c Course, err error) {
	c.Member = s.Members[i]
	c.Blueprint, err = s.Blueprint(c.Spec().Upstream)
	// An automatic pin is lifted by what the set asks for, and not by a pause.
	c.Pin = s.Pin(c.Member, c.Blueprint)
	if err != nil {
		return c, err
	}
	c.Unsettled = s.recalled[i] || s.mayHaveJoined(c.Member, c.Pin)
	var keep version
	keep, c.Pin = s.keep(c.Member, c.Blueprint, c.Pin)
	if s.err != nil || keep == (version{}) || keep.blueprint != "" && keep.gives(c.Blueprint) {
		return c, s.err
	}
	kept := *c.Variant
	c.Variant = &kept
	err = s.find(&c, keep)
	return c, err
}

// keep returns the version that a member is to be rendered from in place of the set's, if any, and what becomes of its pin.
// wanted is the digest of the set's.
func (s *Steering) keep(m fanout.Member, wanted string, pin *v1alpha1.FleetRollback) (version, *v1alpha1.FleetRollback) {
	isSets := pin != nil && pin.Rollout == ""
	if m.Variant == nil || !isSets && !s.Set.Spec.Paused {
		return version{}, pin
	}
	f, keep := s.Namespace.FolderOf(m), version{}
	isNew := f == nil && (m.Child == nil || m.Child.Status.Published == nil)
	switch {
	case isNew:
		if common := s.commonVersion(); common.version != (version{}) && (pin == nil || common.admits(wanted)) {
			pin, keep = nil, common.version
		}
	case s.mayHaveJoined(m, pin) && s.commonVersion().blueprint == f.Record.Blueprint:
		// It has the version that the others were taken back to, and now stands still as they do.
		pin, keep = nil, versionIn(f)
		if m.Child != nil && len(m.Child.Status.History) > 0 && !draft.Unreported(&m.Child.Status, f) {
			previous := v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}
			pin = &v1alpha1.FleetRollback{Rollback: previous, Publication: m.Child.Status.History[0].Commit}
		}
	case pin != nil, m.Child != nil && m.Child.Spec.Rollback != nil:
	case f != nil:
		keep = versionIn(f)
	default:
		// Its folder is moving, or people have deleted it.
		keep = lastVersion(m.Child)
	}
	return keep, pin
}

// mayHaveJoined reports whether a member has the set's pin, and nothing to go back to. If its folder has the
// common version, it was first published under the rollback.
func (s *Steering) mayHaveJoined(m fanout.Member, pin *v1alpha1.FleetRollback) bool {
	if pin == nil || pin.Rollout != "" {
		return false
	}
	f := s.Namespace.FolderOf(m)
	return f != nil && f.Lock.Previous.Commit == "" && !s.isPinnedWithOthers(m)
}

// isPinnedWithOthers reports whether a member has the set's pin to a commit or a healthy version, and may find its folder there.
func (s *Steering) isPinnedWithOthers(m fanout.Member) bool {
	if m.Child == nil || !m.Child.HasSetRollback() {
		return false
	}
	to := m.Child.Spec.FleetRollback.To
	mayFind := m.Child.Phase() == v1alpha1.PhaseDrafting || s.restored(m) != nil
	return to == s.Set.Spec.Rollback.To && to != v1alpha1.RollbackPrevious && mayFind
}

func lastVersion(h *v1alpha1.Hydration) version {
	if len(h.Status.History) == 0 {
		return version{}
	}
	return version{revision: h.Status.History[0].Revision, blueprint: h.Status.History[0].Blueprint}
}

// find points a course at a version: by its name, or by its commit if the name has moved on.
func (s *Steering) find(c *Course, v version) (err error) {
	upstream := &c.Variant.Spec.Upstream
	upstream.Package = cmp.Or(v.pkg, upstream.Package)
	for _, revision := range []string{v.revision, v.commit} {
		if revision == "" {
			continue
		}
		upstream.Revision = revision
		c.Asked = append(c.Asked, v1alpha1.ResolvedUpstream{Package: upstream.Package, Revision: revision})
		if c.Blueprint, err = s.Blueprint(*upstream); err != nil || v.gives(c.Blueprint) {
			return err
		}
	}
	return problem.Stall(v1alpha1.RevisionNotFoundReason,
		"the site is to stay on %s of %q, and Repository %q does not offer those files any more",
		v.revision, upstream.Package, upstream.Repo)
}

// Upstreams returns those of an expansion and those that members are kept on, for the set's status. A Repository reads them from there.
func Upstreams(wanted []v1alpha1.ResolvedUpstream, asked Tally[v1alpha1.ResolvedUpstream]) []v1alpha1.ResolvedUpstream {
	all := slices.Clone(wanted)
	for _, u := range slices.SortedFunc(maps.Keys(asked), fanout.CompareUpstreams) {
		if len(all) < fanout.MaxUpstreams && !slices.Contains(all, u) {
			all = append(all, u)
		}
	}
	return all
}
