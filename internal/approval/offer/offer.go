// Package offer decides what becomes of a pull request. An offer is the commit that Sluice has
// proposed. All that is known of it comes from that commit, so it outlasts a restart and a lost store.
package offer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Offer is what one commit changes.
type Offer struct {
	Mark string
	// Sites names the Hydrations, in order.
	Sites []string

	// dir is the Repository's directory.
	dir     string
	members map[string]*member
}

// member is one Hydration's part of an offer.
type member struct {
	subject v1alpha1.Subject
	folders []folder
	// approvers are the people whom its lock names.
	approvers []string
}

// folder is one path of a member, with the Git hashes of the folder before and of its lock after.
type folder struct {
	ledger.Step
	before, lock string
}

// Read returns what head changes of base below a Repository's directory.
func Read(base, head gittree.Snapshot, dir string) *Offer {
	was, is := base.Root.Dir(dir), head.Root.Dir(dir)
	changes := ledger.LockChanges(was, is)
	steps := ledger.StepsOf(changes)
	o := &Offer{Mark: ledger.Mark(steps), dir: dir, members: map[string]*member{}}
	for i, c := range changes {
		l := cmp.Or(c.After, c.Before)
		m := o.members[l.Owner.Name]
		if m == nil {
			// What a removal leaves behind names no set.
			set := cmp.Or(l.Set, cmp.Or(c.Before, l).Set)
			m = &member{subject: v1alpha1.SubjectOf(set, l.Owner.Name)}
			o.members[l.Owner.Name] = m
		}
		m.folders = append(m.folders, folder{steps[i], was.Dir(c.Path).Hash(), ledger.LockIn(is.Dir(c.Path)).Hash()})
		if c.After == nil {
			continue
		}
		for _, a := range c.After.Approvals {
			if !a.Automatic {
				m.approvers = append(m.approvers, a.Approver)
			}
		}
	}
	o.Sites = slices.Sorted(maps.Keys(o.members))
	return o
}

// Subjects returns the sets, and the Hydrations without one, that the offer is about.
func (o *Offer) Subjects() []v1alpha1.Subject {
	subjects := map[v1alpha1.Subject]bool{}
	for _, m := range o.members {
		subjects[m.subject] = true
	}
	return sorted(subjects)
}

// Has reports whether a Hydration is part of the offer.
func (o *Offer) Has(hydration string) bool { return o.members[hydration] != nil }

// Landed reports whether a tip of the branch holds the offer, however that was merged.
func (o *Offer) Landed(tip gittree.Snapshot) bool {
	root := tip.Root.Dir(o.dir)
	for _, m := range o.members {
		if slices.ContainsFunc(m.folders, func(f folder) bool { return ledger.LockIn(root.Dir(f.Path)).Hash() != f.lock }) {
			return false
		}
	}
	return len(o.members) > 0
}

// is reports whether m publishes d. A draft that was rebuilt after a lost store has another digest,
// but the same number.
func (m *member) is(d *draft.Draft) bool {
	return m.has(d, func(a, b ledger.Step) bool { return a == b })
}

// changesAs reports whether m makes the same change as d, whatever their numbers.
func (m *member) changesAs(d *draft.Draft) bool {
	return m.has(d, func(a, b ledger.Step) bool { return a.Path == b.Path && a.From == b.From && a.Output == b.Output })
}

func (m *member) has(d *draft.Draft, same func(a, b ledger.Step) bool) bool {
	steps := d.Steps()
	lacks := func(step ledger.Step) bool {
		return !slices.ContainsFunc(m.folders, func(f folder) bool { return same(f.Step, step) })
	}
	return len(steps) == len(m.folders) && !slices.ContainsFunc(steps, lacks)
}
