package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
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

	// recalled are the positions of the members that Recall has given a history.
	recalled map[int]bool
	// common is the version for a site that has none, once that has been looked for.
	common *version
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

// is reports whether f has v. A version that is only known by name has no digest.
func (v version) is(f *ledger.Folder) bool {
	return v.blueprint == f.Record.Blueprint || v.blueprint == "" && v.revision == f.Record.Revision
}

// recallFunc returns the histories that a ledger names.
type recallFunc = func(*ledger.Ledger) (ledger.Recalled, error)

// Recall gives the members at some positions the histories that Git has and their statuses lack, as a rollback
// to the previous version needs them. It fails until the Repositories have read those.
func (s *Steering) Recall(positions []int, read recallFunc) error {
	if spec := s.Set.Spec.Rollback; spec == nil || spec.To != v1alpha1.RollbackPrevious {
		return nil
	}
	for _, i := range positions {
		m := s.Members[i]
		f := s.Namespace.FolderOf(m)
		h := *cmp.Or(m.Child, &v1alpha1.Hydration{})
		switch {
		case f == nil:
			continue
		case draft.Unreported(&h.Status, f) && !h.Spec.Suspend:
			// Without the push of a moment ago, the change before it would be taken for the last.
			pushed := f.Record.Publication(f.Commit, s.Now, f.Lock)
			h.Status.History = append([]v1alpha1.Publication{pushed}, h.Status.History...)
		case draft.LacksHistory(&h, f):
			if err := s.recall(m, &h, f, read); err != nil {
				return err
			}
		default:
			continue
		}
		if s.recalled == nil {
			s.Members, s.recalled = slices.Clone(s.Members), map[int]bool{}
		}
		s.Members[i].Child, s.recalled[i] = &h, true
	}
	return nil
}

// recall gives h, a copy of a member's Hydration, the history of f, its folder.
func (s *Steering) recall(m fanout.Member, h *v1alpha1.Hydration, f *ledger.Folder, read recallFunc) error {
	repo := m.Destination().Repo
	recalled, err := read(s.Namespace.Ledger(repo))
	if err != nil {
		return err
	}
	history, answered := recalled[f.Lock.Draft]
	if !answered {
		return problem.Pend("waiting for Repository %q to read the history of the folders to roll back", repo)
	}
	h.Name, h.Status.History = m.Name, history
	// Git shows that the pin has done its work here, whatever has been published since at other sites.
	if f.Record.Rollback && len(history) > 0 {
		h.Spec.FleetRollback = &v1alpha1.FleetRollback{Rollback: s.Set.Spec.Rollback.Rollback, Publication: history[0].Commit}
	}
	return nil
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
	keep, c.Pin = s.keep(c.Member, c.Pin)
	if keep == (version{}) || keep.blueprint != "" && keep.gives(c.Blueprint) {
		return c, nil
	}
	kept := *c.Variant
	c.Variant = &kept
	err = s.find(&c, keep)
	return c, err
}

// keep returns the version that a member is to be rendered from in place of the set's, if any, and what becomes of its pin.
func (s *Steering) keep(m fanout.Member, pin *v1alpha1.FleetRollback) (version, *v1alpha1.FleetRollback) {
	isSets := pin != nil && pin.Rollout == ""
	if m.Variant == nil || !isSets && !s.Set.Spec.Paused {
		return version{}, pin
	}
	f, keep := s.Namespace.FolderOf(m), version{}
	isNew := f == nil && (m.Child == nil || m.Child.Status.Published == nil)
	switch {
	case isNew:
		keep = s.commonVersion()
		if keep != (version{}) {
			pin = nil
		}
	case s.mayHaveJoined(m, pin) && s.commonVersion() != version{} && s.commonVersion().is(f):
		// It has the version that the others were taken back to, and now stands still as they do.
		pin, keep = nil, s.commonVersion()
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

// isPinnedWithOthers reports whether a member has had the set's pin to a commit or a healthy version from the start.
func (s *Steering) isPinnedWithOthers(m fanout.Member) bool {
	if m.Child == nil || m.Child.Spec.FleetRollback == nil || m.Child.Status.Rollback == nil {
		return false
	}
	to := m.Child.Spec.FleetRollback.To
	return to == s.Set.Spec.Rollback.To && to != v1alpha1.RollbackPrevious
}

func lastVersion(h *v1alpha1.Hydration) version {
	if len(h.Status.History) == 0 {
		return version{}
	}
	return version{revision: h.Status.History[0].Revision, blueprint: h.Status.History[0].Blueprint}
}

// commonVersion returns the version that most sites are kept on in place of the set's. Those
// that stay where they are count only if a rollback takes none back.
func (s *Steering) commonVersion() version {
	if s.common != nil {
		return *s.common
	}
	sites, staying := map[version]int{}, map[version]int{}
	for _, m := range s.Members {
		f := s.Namespace.FolderOf(m)
		if f == nil || m.Variant == nil || m.Variant.Err != nil {
			continue
		}
		if v, takenBack := s.keptOn(m, f); takenBack {
			sites[v]++
		} else {
			staying[v]++
		}
	}
	if len(sites) == 0 {
		sites = staying
	}
	delete(sites, version{})
	s.common = &version{}
	if len(sites) > 0 {
		*s.common = slices.MaxFunc(slices.Collect(maps.Keys(sites)), func(a, b version) int {
			return cmp.Or(sites[a]-sites[b], strings.Compare(b.revision, a.revision), strings.Compare(b.commit, a.commit))
		})
	}
	return *s.common
}

// keptOn returns the version that the rollback or the pause keeps a member on, if that is another
// than it would have, and whether the member is taken back for that.
func (s *Steering) keptOn(m fanout.Member, f *ledger.Folder) (_ version, takenBack bool) {
	present := versionIn(f)
	// The caller asks for the blueprint too, and waits for the answer.
	if wanted, _ := s.Blueprint(m.Variant.Spec.Upstream); present.gives(wanted) {
		present = version{}
	}
	if s.Set.Spec.Rollback == nil {
		return present, false
	}
	h := cmp.Or(m.Child, &v1alpha1.Hydration{})
	switch restored, stays := s.restoredRevision(m, h); {
	case !s.Selector.Matches(m.Variant.SiteLabels), h.Spec.Rollback != nil:
		return version{}, false
	case f.Record.Rollback && suspect(h).Blueprint != f.Record.Blueprint:
		return versionIn(f), true
	case restored != "" && restored != f.Record.Revision:
		return version{revision: restored}, true
	case stays && !f.Record.Rollback:
		return present, false
	default:
		// A rollback within one blueprint undoes other inputs, which a new site would get all the same.
		return version{}, restored != "" || f.Record.Rollback
	}
}

// restoredRevision returns the one that the set's rollback takes a member to, or "" if that is not known yet.
// It also reports whether the member's folder is known to hold that publication.
func (s *Steering) restoredRevision(m fanout.Member, h *v1alpha1.Hydration) (revision string, stays bool) {
	if pin := s.Pin(m, ""); s.Set.Spec.Rollback.To == v1alpha1.RollbackPrevious && pin != nil {
		if i := slices.IndexFunc(h.Status.History, func(p v1alpha1.Publication) bool { return p.Commit == pin.Publication }); i >= 0 {
			return h.Status.History[i].Revision, i == 0
		}
	}
	if resolved := h.Status.Rollback; resolved != nil {
		return resolved.Revision, h.Phase() == v1alpha1.PhasePublished
	}
	return "", false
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
