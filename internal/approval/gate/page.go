package gate

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Page is some entries of a plan.
type Page struct {
	// Digest is "" if the plan is too short to be stored in pages.
	Digest  string
	Entries []Entry
	// Unpublished are those of them whose drafts are not known to have reached Git.
	Unpublished []Entry
}

// Published counts the page's other entries that a selector matches.
func (p Page) Published(selector labels.Selector) int32 {
	matching := func(entries []Entry) (n int32) {
		for i := range entries {
			if selector.Matches(labels.Set(entries[i].Labels)) {
				n++
			}
		}
		return n
	}
	return matching(p.Entries) - matching(p.Unpublished)
}

// Pages yields all entries of p. find returns a Hydration, or nil if that is gone or only missing from a cache.
//
// A draft that has reached Git never waits again, since even its revert takes a draft with a later sequence.
// So a page of such drafts is looked up only once, for all the plans that share it.
func (p *Plan) Pages(find func(name string) *v1alpha1.Hydration) iter.Seq[Page] {
	unpublished := func(entries []Entry) (found []Entry) {
		for _, entry := range entries {
			if h := find(entry.Hydration); h == nil || !published(entry, Candidate{Hydration: h}) {
				found = append(found, entry)
			}
		}
		return found
	}
	return func(yield func(Page) bool) {
		if len(p.list.Pages()) == 0 {
			yield(Page{Entries: p.Entries, Unpublished: unpublished(p.Entries)})
			return
		}
		for _, digest := range p.list.Pages() {
			page := Page{Digest: digest, Entries: p.list.Page(digest)}
			if inGit := p.inGit[digest]; !inGit.Load() {
				page.Unpublished = unpublished(page.Entries)
				inGit.CompareAndSwap(false, len(page.Unpublished) == 0)
			}
			if !yield(page) {
				return
			}
		}
	}
}
