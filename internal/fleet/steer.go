package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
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
	// Past returns the ledger that another names for an earlier commit, or an empty one.
	Past func(l *ledger.Ledger, commit string) (*ledger.Ledger, error)

	// recalled are the positions of the members that Recall has given a history.
	recalled map[int]bool
	// common is the version for a site that has none, once that has been looked for.
	common *commonVersion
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
	joined, err := s.mayHaveJoined(c.Member, c.Pin)
	if err != nil {
		return c, err
	}
	c.Unsettled = s.recalled[i] || joined
	keep, err := s.keep(&c, joined)
	if err != nil || keep == (version{}) || keep.blueprint != "" && keep.gives(c.Blueprint) {
		return c, err
	}
	kept := *c.Variant
	c.Variant = &kept
	err = s.find(&c, keep)
	return c, err
}

// keep returns the version that a member is to be rendered from in place of the set's, if any, and changes its pin to suit.
func (s *Steering) keep(c *Course, mayHaveJoined bool) (none version, _ error) {
	m := c.Member
	isSets := c.Pin != nil && c.Pin.Rollout == ""
	if m.Variant == nil || !isSets && !s.Set.Spec.Paused {
		return none, nil
	}
	f := s.Namespace.FolderOf(m)
	switch {
	case f == nil && (m.Child == nil || m.Child.Status.Published == nil):
		return s.join(c)
	case mayHaveJoined:
		return s.standStill(c, f)
	case c.Pin != nil, m.Child != nil && m.Child.Spec.Rollback != nil:
		return none, nil
	case f != nil:
		return versionIn(f), nil
	}
	// Its folder is moving, or people have deleted it.
	return lastVersion(m.Child), nil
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
