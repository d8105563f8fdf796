package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Order says what one site's tag is to have.
type Order struct {
	Site string
	Dir  *gittree.Node
	// Guessed is set if nothing says for sure that the folder is a site. It then gets no tag that it does not have.
	Guessed bool
	// Refused says why the folder may neither be mirrored nor signed.
	Refused string
	// Closed says what the tag waits for, until Until. Without it, the tag may move until then. A zero Until is never.
	Closed string
	Until  time.Time
	// Predates is set if Git had all that before the mirroring began. A tag that does not exist is then made at any time.
	Predates bool
}

// Open reports whether the tag may move at some time.
func (o Order) Open(now time.Time) bool {
	return o.Closed == "" && (o.Until.IsZero() || now.Before(o.Until))
}

// Input is all that a Repository's orders depend on.
type Input struct {
	// View has every part. Its Ledger is that of Tip.
	View
	Tip gittree.Snapshot
	Get blob.Getter
	// Since is when the mirroring began.
	Since, Now time.Time
	// Guess is set if the Index may lack sites, as it does when it is new.
	Guess bool
	// Hydrations are those that have published to the Repository, or will.
	Hydrations []*v1alpha1.Hydration
	// Hydration finds any of the namespace, and returns nil if there is none.
	Hydration func(name string) *v1alpha1.Hydration
	Sets      order.Sets
	// Left are the namespace's Hydrations that have a status.artifact.formerReference.
	Left []*v1alpha1.Hydration
	// Emergencies are the Approvals that skip windows and freezes.
	Emergencies []v1alpha1.Approval
}

// member is a Hydration at a site. Its folder is nil once it has left.
type member struct {
	*v1alpha1.Hydration
	folder *ledger.Folder
}

// Orders returns one for each site that Git has, sorted by path.
//
// A site whose whole folder has vanished gets none, and so keeps its artifact. Over Git too, a missing folder prunes nothing.
func Orders(in Input) []Order {
	destination, root := artifact.DestinationOf(in.Repo), in.Tip.Root.Dir(ledger.Directory(in.Ledger.Remote))
	members, sure := in.sites(root)
	above, left, calendars := foldersAbove(members), in.left(), calendars{}
	var orders []Order
	for _, name := range slices.Sorted(maps.Keys(sure)) {
		o, known := Order{Site: name, Dir: root.Dir(name), Guessed: !sure[name]}, in.Index.Site(name)
		behind := !known.Known() || known.Tree != o.Dir.Hash()
		// The Hydrations of a site with a bad name say so.
		if o.Dir == nil || behind && destination.Check(name) != nil {
			continue
		}
		if in.Repo.Spec.Artifacts.ApprovedOnly {
			o.Refused = in.unapproved(name, members[name], behind)
		}
		if len(members[name]) == 0 && (above[name] || in.showsSitesBelow(name, o.Dir)) {
			o.Guessed, o.Refused = true, cmp.Or(in.outgrown(name), o.Refused)
		}
		if behind {
			waiting := in.waiting(known, members[name])
			if len(waiting) == 0 && !known.Known() {
				waiting = left[destination.Reference(name)]
			}
			o.Closed, o.Until, o.Predates = in.window(waiting, calendars)
		}
		orders = append(orders, o)
	}
	return orders
}
