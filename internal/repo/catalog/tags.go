package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// maxTags bounds the status.
const maxTags = 1024

// Tags brings up to date what a status remembers of the tags in use. A tag that
// cannot be read is remembered too: it may come back on another commit.
func (c *Catalog) Tags(remembered []v1alpha1.TagStatus) []v1alpha1.TagStatus {
	used, failing := map[string]string{}, false
	for _, s := range c.Sources {
		failing = failing || s.Reason != ""
		if s.Tag != "" {
			used[s.Tag] = cmp.Or(s.Commit, s.Artifact)
		}
	}
	var tags []v1alpha1.TagStatus
	for _, tag := range remembered {
		commit, ok := used[tag.Name]
		if ok && commit == tag.Commit {
			tag.MovedTo = ""
		} else if ok {
			tag.MovedTo = commit
		}
		if delete(used, tag.Name); ok || failing {
			tags = append(tags, tag)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		tags = append(tags, v1alpha1.TagStatus{Name: name, Commit: used[name]})
	}
	return tags[:min(maxTags, len(tags))]
}
