package ledger

import (
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// NoteGone finds the sites that have vanished from tip with what the Hydrations
// had published there. Their clusters prune nothing until the folder is back.
func (l *Ledger) NoteGone(tip gittree.Snapshot, hydrations []*v1alpha1.Hydration) {
	root := tip.Root.Dir(Directory(l.Remote))
	for _, h := range hydrations {
		to, was := h.Spec.Downstream, h.Status.Published
		if was == nil || was.Output == "" || was.Repo != to.Repo || h.Spec.AsBlueprint != nil ||
			len(l.OwnedBy(lock.Owner{Namespace: h.Namespace, Name: h.Name})) > 0 {
			continue
		}
		site := path.Clean(to.SiteFolder())
		if len(root.Dir(site).Entries()) > 0 {
			continue
		}
		if l.Gone == nil {
			l.Gone = map[string][]string{}
		}
		l.Gone[site] = append(l.Gone[site], to.Package)
	}
	for _, packages := range l.Gone {
		slices.Sort(packages)
	}
}

// Pruned returns the packages that a cluster would lose if only the one at name
// came back.
func (l *Ledger) Pruned(name string) (others []string) {
	if len(l.Gone) == 0 {
		return nil
	}
	for _, site := range append(tree.Parents(name), ".") {
		for _, other := range l.Gone[site] {
			if other != name {
				others = append(others, other)
			}
		}
	}
	return others
}
