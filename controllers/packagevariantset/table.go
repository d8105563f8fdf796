package packagevariantset

import (
	"maps"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// table has a set's members, and for each of them a row and a site at the same position.
type table struct {
	members []fanout.Member
	rows    []*row
	roster  *fleet.Roster
	// byName has the rows of the members that have a name.
	byName  map[string]*row
	objects siteObjects
	// asked and former count the rows by their fields of those names.
	asked  fleet.Tally[v1alpha1.ResolvedUpstream]
	former fleet.Tally[string]
}

func newTable(inputs inputReader, namespace string) table {
	return table{
		roster:  fleet.NewRoster(0, nil),
		objects: siteObjects{inputs: inputs, namespace: namespace, byKey: map[objectKey]*siteObject{}},
		asked:   fleet.Tally[v1alpha1.ResolvedUpstream]{}, former: fleet.Tally[string]{},
	}
}

// reset gives the table other members, which are all awake. It keeps the rows of those that have stayed the same.
func (t *table) reset(members []fanout.Member, policy *rollout.Policy) {
	last, lastRows, lastByName := t.members, t.rows, t.byName
	t.members, t.rows, t.byName = members, make([]*row, len(members)), make(map[string]*row, len(members))
	t.roster = fleet.NewRoster(len(members), policy)
	for i, m := range members {
		r := lastByName[m.Name]
		if r != nil && last[r.position] == m {
			lastRows[r.position] = nil
		} else {
			r = &row{}
		}
		r.position, t.rows[i] = i, r
		if m.Name != "" {
			t.byName[m.Name] = r
		}
	}
	for _, r := range lastRows {
		if r != nil {
			t.clear(r)
		}
	}
}

// replace wakes the member at a position if it has changed.
func (t *table) replace(i int, m fanout.Member) {
	if t.members[i] != m {
		t.members[i] = m
		t.clear(t.rows[i])
		t.roster.Wake(i)
	}
}

// clear forgets all that has been worked out about a member.
func (t *table) clear(r *row) {
	t.objects.release(r)
	t.noteAsked(r, nil)
	t.noteFormer(r, "")
	*r = row{position: r.position}
}

// wake reports whether there is a member of that name.
func (t *table) wake(name string) bool {
	r := t.byName[name]
	if r != nil {
		t.roster.Wake(r.position)
	}
	return r != nil
}

func (t *table) noteAsked(r *row, asked []v1alpha1.ResolvedUpstream) {
	t.asked.AddEach(r.asked, -1)
	t.asked.AddEach(asked, 1)
	r.asked = asked
}

func (t *table) noteFormer(r *row, name string) {
	if r.former != "" {
		t.former.Add(r.former, -1)
	}
	if r.former = name; name != "" {
		t.former.Add(name, 1)
	}
}

// findFolders notes what Git holds of the members at some positions, and returns the set's former names.
func (t *table) findFolders(set string, positions []int, ns fanout.Namespace) []string {
	for _, i := range positions {
		f := ns.FolderOf(t.members[i])
		t.rows[i].hasFolder = f != nil
		t.noteFormer(t.rows[i], fanout.FormerName(set, f))
	}
	return fanout.FormerNames(maps.Keys(t.former))
}
