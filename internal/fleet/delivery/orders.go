package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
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

// foldersAbove returns the folders that hold a site with a package.
func foldersAbove(members map[string][]member) map[string]bool {
	above := map[string]bool{}
	for name, all := range members {
		if slices.ContainsFunc(all, func(m member) bool { return m.folder != nil }) {
			for _, parent := range parents(name) {
				above[parent] = true
			}
		}
	}
	return above
}

// recordedSite returns the site that f had when it was published. To change that makes no commit.
func recordedSite(f *ledger.Folder) string {
	return site.Of(v1alpha1.Downstream{Package: f.Path, Site: f.Record.Site}, f.Path)
}

// showsSitesBelow is foldersAbove from Git alone, since the Hydrations may have been deleted.
func (in Input) showsSitesBelow(name string, dir *gittree.Node) bool {
	hasSiteBelow := func(f *ledger.Folder) bool {
		return f.IsPackage() && slices.Contains(parents(recordedSite(f)), name)
	}
	isMarkedBelow := func(folder string) bool { return folder != "." && ledger.IsMarked(dir.Dir(folder)) }
	return slices.ContainsFunc(in.Ledger.Below(name), hasSiteBelow) || slices.ContainsFunc(ledger.Kept(dir), isMarkedBelow)
}

// outgrown is for a folder that was a site, and now holds sites. A cluster may still read it, so it is mirrored
// for as long as it has no other packages than before. Any other may be another cluster's.
func (in Input) outgrown(name string) string {
	known := in.Index.Site(name)
	for _, f := range in.Ledger.Below(name) {
		if f.Lock != nil && known.Package(f.Path).Path == "" {
			return "it is no site any more, since it holds sites: point its cluster at its own with sluice bootstrap, and delete this tag"
		}
	}
	return ""
}

// sites returns the Hydrations of each site, and for each site whether it is surely one.
func (in Input) sites(root *gittree.Node) (members map[string][]member, sure map[string]bool) {
	members, sure = map[string][]member{}, map[string]bool{}
	for _, h := range in.Hydrations {
		if !in.mirrors(h) {
			continue
		}
		folders := in.Ledger.OwnedBy(draft.OwnerOf(h))
		for _, f := range folders {
			name := site.Of(h.Spec.Downstream, f.Path)
			members[name], sure[name] = append(members[name], member{h, f}), true
		}
		if name := h.Spec.Downstream.SiteFolder(); len(folders) == 0 && h.Status.Artifact != nil {
			members[name] = append(members[name], member{h, nil})
		}
	}
	add := func(name string, hasTag bool) {
		sure[name] = sure[name] || hasTag || ledger.IsMarked(root.Dir(name))
	}
	for i := range in.Index.Sites.Items {
		s := &in.Index.Sites.Items[i]
		add(s.Path, s.Known())
	}
	if in.Guess {
		for _, name := range append(in.guesses(members), ledger.Kept(root)...) {
			add(name, false)
		}
	}
	return members, sure
}

// parents returns the folders above one, with the Repository's directory.
func parents(name string) []string {
	if name == "." {
		return nil
	}
	return append(tree.Parents(name), ".")
}

// guesses returns the folders with packages that may have a tag, though no Hydration has its site there.
func (in Input) guesses(members map[string][]member) []string {
	names, destination := slices.Collect(maps.Keys(members)), artifact.DestinationOf(in.Repo)
	owners := map[*ledger.Folder]*v1alpha1.Hydration{}
	for _, all := range members {
		for _, m := range all {
			owners[m.folder] = m.Hydration
		}
	}
	for _, f := range in.Ledger.Folders {
		if f.Lock == nil || f.Lock.PublishedAs != "" {
			continue
		}
		around := append(parents(f.Path), f.Path)
		if h := owners[f]; h != nil {
			former := cmp.Or(h.Status.Artifact, &v1alpha1.ArtifactStatus{}).FormerReference
			around = slices.DeleteFunc(around, func(name string) bool { return former == "" || destination.Reference(name) != former })
			around = append(around, recordedSite(f))
		}
		names = append(names, around...)
	}
	return names
}
