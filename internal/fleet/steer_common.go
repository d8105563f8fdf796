package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// commonVersion is the version that most sites are kept on in place of the set's.
// Those that stay where they are count only if none is taken back.
type commonVersion struct {
	version
	takenBack, staying Tally[version]
	// otherInputs is set if a pinned site may not have the inputs that it is pinned with.
	otherInputs bool
	// cleared is set if a site that was taken back has just those inputs.
	cleared bool
}

// admits reports whether a new site, for which the set asks for a blueprint, would get nothing that the rollback undoes.
// If the rollback is not about the blueprint, only a site that it took back can show that its cause is gone.
func (c *commonVersion) admits(wanted string) bool {
	return !c.otherInputs && (c.cleared || !c.gives(wanted))
}

func (s *Steering) commonVersion() *commonVersion {
	if s.common != nil {
		return s.common
	}
	s.common = &commonVersion{takenBack: Tally[version]{}, staying: Tally[version]{}}
	for _, m := range s.Members {
		if f := s.Namespace.FolderOf(m); f != nil && m.Variant != nil && m.Variant.Err == nil {
			s.count(m, f)
		}
	}
	sites := s.common.takenBack
	if len(sites) == 0 {
		sites = s.common.staying
	}
	if len(sites) > 0 {
		s.common.version = slices.MaxFunc(slices.Collect(maps.Keys(sites)), func(a, b version) int {
			return cmp.Or(sites[a]-sites[b], strings.Compare(b.revision, a.revision), strings.Compare(b.commit, a.commit))
		})
	}
	return s.common
}

// count adds a member, whose folder is f, to those that the common version is chosen from.
func (s *Steering) count(m fanout.Member, f *ledger.Folder) {
	c := s.common
	if s.Set.Spec.Rollback == nil {
		wanted, _ := s.Blueprint(m.Variant.Spec.Upstream) // The caller asks too, and waits for the answer.
		if !versionIn(f).gives(wanted) {
			c.staying[versionIn(f)]++
		}
		return
	}
	restored := s.restored(m)
	if restored == nil {
		return
	}
	c.otherInputs = c.otherInputs || !m.Child.Status.Rollback.SameInputs
	if !f.Record.Rollback && f.Files == restored.Files {
		c.staying[versionIn(f)]++
		return
	}
	c.takenBack[versionIn(restored)]++
	// A suspended Hydration no longer looks at its inputs.
	c.cleared = c.cleared || !m.Child.Spec.Suspend
}

// restored returns the publication that the set's rollback takes a member to, or nil if its Hydration has found none.
func (s *Steering) restored(m fanout.Member) *ledger.Folder {
	h, l := m.Child, s.Namespace.Ledger(m.Destination().Repo)
	if h == nil || !h.HasSetRollback() || h.Status.Rollback == nil || l == nil || l.Past[h.Status.Rollback.Commit] == "" {
		return nil
	}
	past, err := s.Past(l.Past[h.Status.Rollback.Commit])
	if err != nil {
		s.err = err
		return nil
	}
	return draft.Restorable(h, past)
}
