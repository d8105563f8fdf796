package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// commonVersion is the version that most sites are kept on in place of the set's.
// Those that stay where they are count only if none is taken back. Under a pause, the version that sites
// had before the latest rollout goes first, since that rollout may have brought most of them one that fails.
type commonVersion struct {
	version
	takenBack, staying Tally[version]
	// changed names the first pinned site that may not have the inputs that it is pinned with, and such an input.
	changed string
	// cleared is set if a site that was taken back can tell whether it has those inputs.
	cleared bool
}

// objection says why a new site, for which the set asks for a blueprint, might get something that the rollback undoes,
// or returns "". If the rollback is not about the blueprint, only a site that it took back can show that its cause is gone.
func (c *commonVersion) objection(wanted string) string {
	const risk = "a new site might get the values that the rollback undoes, since "
	switch {
	case !c.cleared && c.gives(wanted):
		return risk + "no site of this set that it took back can show whether they are gone: mend them, and unpin the set"
	case c.changed != "":
		return risk + c.changed + ": put those back, or unpin the set"
	}
	return ""
}

func (s *Steering) commonVersion() (*commonVersion, error) {
	if s.common != nil {
		return s.common, nil
	}
	c := &commonVersion{takenBack: Tally[version]{}, staying: Tally[version]{}}
	var folders []*ledger.Folder
	for _, m := range s.Members {
		if f := s.Namespace.FolderOf(m); f != nil && m.Variant != nil && m.Variant.Err == nil {
			folders = append(folders, f)
			if err := s.count(c, m, f); err != nil {
				return nil, err
			}
		}
	}
	sites := c.takenBack
	if len(sites) == 0 {
		sites = c.staying
	}
	var before Tally[string]
	if s.Set.Spec.Rollback == nil {
		before = beforeLatestRollout(folders)
	}
	if len(sites) > 0 {
		c.version = slices.MaxFunc(slices.Collect(maps.Keys(sites)), func(a, b version) int {
			return cmp.Or(before[a.blueprint]-before[b.blueprint], sites[a]-sites[b],
				strings.Compare(b.revision, a.revision), strings.Compare(b.commit, a.commit))
		})
	}
	s.common = c
	return c, nil
}

// beforeLatestRollout counts the blueprints that some folders had when the latest rollout among them began.
func beforeLatestRollout(folders []*ledger.Folder) Tally[string] {
	var latest time.Time
	for _, f := range folders {
		if place := f.Record.Rollout; place != nil && place.Since.After(latest) {
			latest = place.Since
		}
	}
	blueprints := Tally[string]{}
	for _, f := range folders {
		if place := f.Record.Rollout; place != nil && place.Since.Equal(latest) {
			blueprints[place.Before]++
		} else {
			blueprints[f.Record.Blueprint]++
		}
	}
	return blueprints
}

// count adds a member, whose folder is f, to those that the common version is chosen from.
func (s *Steering) count(c *commonVersion, m fanout.Member, f *ledger.Folder) error {
	if s.Set.Spec.Rollback == nil {
		wanted, _ := s.Blueprint(m.Variant.Spec.Upstream) // The caller asks too, and waits for the answer.
		if !versionIn(f).gives(wanted) {
			c.staying[versionIn(f)]++
		}
		return nil
	}
	restored, err := s.restored(m)
	if restored == nil {
		return err
	}
	if status := m.Child.Status.Rollback; c.changed == "" && !status.SameInputs {
		c.changed = fmt.Sprintf("%s differs from its pinned version in %s", m.Target(), cmp.Or(status.ChangedInputs, "unknown ways"))
	}
	if !f.Record.Rollback && f.Files == restored.Files {
		c.staying[versionIn(f)]++
		return nil
	}
	c.takenBack[versionIn(restored)]++
	// A suspended Hydration no longer looks at its inputs.
	c.cleared = c.cleared || !m.Child.Spec.Suspend
	return nil
}

// restored returns the publication that the set's rollback takes a member to, or nil if its Hydration has found none.
func (s *Steering) restored(m fanout.Member) (*ledger.Folder, error) {
	h, l := m.Child, s.Namespace.Ledger(m.Destination().Repo)
	if h == nil || !h.HasSetRollback() || h.Status.Rollback == nil || l == nil {
		return nil, nil
	}
	past, err := s.Past(l, h.Status.Rollback.Commit)
	if err != nil {
		return nil, err
	}
	return draft.Restorable(h, past), nil
}
