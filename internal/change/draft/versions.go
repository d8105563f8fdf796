package draft

import (
	"cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// UnwantedTags returns the tags of the versions that h would delete.
func UnwantedTags(h *v1alpha1.Hydration, remote v1alpha1.GitRemote) []string {
	if h.Spec.AsBlueprint == nil {
		return nil
	}
	var tags []string
	for _, version := range h.Spec.AsBlueprint.DeleteVersions {
		tags = append(tags, ledger.Tag(remote, h.Spec.Downstream.Package, version))
	}
	return tags
}

// deleteVersions proposes to delete the unwanted tags that exist. Only a
// package's owner can.
func (d *decider) deleteVersions() (*proposal, error) {
	to := d.h.Spec.Downstream
	l := d.Ledgers[to.Repo]
	if l == nil || l.Folder(to.Package) != nil && !l.Folder(to.Package).OwnedBy(d.owner) {
		return nil, nil
	}
	p := &proposal{Draft: Draft{Owner: d.owner, UID: d.h.UID, Repo: to.Repo, Remote: l.Remote, DeleteTags: map[string]string{}}}
	for _, tag := range UnwantedTags(d.h, l.Remote) {
		if hash, answered := l.Tags[tag]; !answered {
			return nil, problem.Pend("waiting for Repository %q to look for the tag %s", to.Repo, tag)
		} else if hash != "" {
			p.DeleteTags[tag] = hash
		}
	}
	if len(p.DeleteTags) == 0 {
		return nil, nil
	}
	p.need(v1alpha1.NeedsAllowDeletions, "it deletes a version")
	return p, nil
}

// VersionInUse returns a tag that d would delete, and that a catalog of its remote offers
// because something wants it. It returns "" if there is none.
func (d *Draft) VersionInUse(c *catalog.Catalog) string {
	for _, source := range c.Sources {
		version := cmp.Or(source.Version, source.Revision)
		for _, tag := range []string{ledger.Tag(c.Remote, source.Package, version), source.Revision} {
			if d.DeleteTags[tag] != "" {
				return tag
			}
		}
	}
	return ""
}
