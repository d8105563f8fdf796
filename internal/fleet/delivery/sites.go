package delivery

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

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
