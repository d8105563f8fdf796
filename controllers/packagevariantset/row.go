package packagevariantset

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// row is what a pass has worked out about one member. Variants, cached objects and folders are replaced
// when they change, so the next pass needs only their addresses to tell that it still stands.
type row struct {
	member fanout.Member
	// repo names the member's Repository, and settings are as that had them.
	repo, settings string
	// folder is the member's in ledger, or nil. renamed is set if its lock names another set.
	ledger  *ledger.Ledger
	folder  *ledger.Folder
	renamed bool

	desired desired
	echo    echo
	memo    fleet.Memo
}

// desired is the Hydration that the set wants for a member.
type desired struct {
	// upstream, pin and repo are what that depends on, besides the set and the member.
	upstream v1alpha1.Upstream
	pin      *v1alpha1.FleetRollback
	repo     types.UID
	// applied is its AppliedAnnotation.
	applied string
	// met is set if the member's child has all its fields. child is dropped once no write can need it.
	met   bool
	child *v1alpha1.Hydration
}

func newDesired(want, has *v1alpha1.Hydration) desired {
	return desired{applied: want.Annotations[fanout.AppliedAnnotation], met: fanout.Applied(want, has), child: want}
}

func (d *desired) follows(course fleet.Course) bool {
	return d.upstream == course.Spec().Upstream && reflect.DeepEqual(d.pin, course.Pin)
}

// table has a row and a site for each member of the last pass, in their order.
type table struct {
	rows  []row
	sites []fleet.Site
}

// align keeps the rows of the members that have stayed the same.
func (t *table) align(members []fanout.Member) {
	if !t.hasNamesOf(members) {
		byName := make(map[string]*row, len(t.rows))
		for i := range t.rows {
			byName[t.rows[i].member.Name] = &t.rows[i]
		}
		t.rows, t.sites = make([]row, len(members)), make([]fleet.Site, len(members))
		for i, m := range members {
			if last := byName[m.Name]; last != nil {
				t.rows[i] = *last
				t.rows[i].memo.Wake()
			}
		}
	}
	for i, m := range members {
		if t.rows[i].member != m {
			t.rows[i] = row{member: m, repo: m.Destination().Repo}
		}
	}
}

func (t *table) hasNamesOf(members []fanout.Member) bool {
	if len(t.rows) != len(members) {
		return false
	}
	for i := range members {
		if t.rows[i].member.Name != members[i].Name {
			return false
		}
	}
	return true
}

// findFolders notes what Git holds of each member now, and returns the set's former names.
func (t *table) findFolders(set string, ns fanout.Namespace) []string {
	var renamed []*ledger.Folder
	for i := range t.rows {
		r := &t.rows[i]
		if l := ns.Ledger(r.repo); l != r.ledger {
			folder := ns.FolderOf(r.member)
			// Where it has no folder, another's may have changed.
			if folder != r.folder || folder == nil {
				r.memo = fleet.Memo{}
			}
			r.ledger, r.folder, r.renamed = l, folder, folder != nil && folder.Record.Set != set
		}
		if r.renamed {
			renamed = append(renamed, r.folder)
		}
	}
	return fanout.FormerNames(set, renamed)
}

// desire returns the member's Hydration on a course.
func (r *row) desire(set *v1alpha1.PackageVariantSet, course fleet.Course, repo *v1alpha1.Repository) *desired {
	d, uid := &r.desired, types.UID("")
	if repo != nil {
		uid = repo.UID
	}
	if d.applied != "" && d.repo == uid && d.follows(course) {
		return d
	}
	member := r.member
	member.Variant = course.Variant
	*d = newDesired(fanout.Keep(fanout.Desired(set, member, course.Pin), member.Child, repo), member.Child)
	d.upstream, d.pin, d.repo = course.Spec().Upstream, course.Pin, uid
	return d
}
