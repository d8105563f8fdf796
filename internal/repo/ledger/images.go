package ledger

import "github.com/sluice-gitops/sluice/internal/content/lock"

// ImagesOf returns the distinct pins in the locks of a set's folders or, if set
// is "", of one Hydration's.
func (l *Ledger) ImagesOf(set, hydration string) (found []*lock.Images) {
	seen := map[string]bool{"": true}
	for _, f := range l.Folders {
		if seen[f.Images] {
			continue
		}
		if images := l.Images[f.Images]; images.Set == set && (set != "" || f.Lock.Owner.Name == hydration) {
			seen[f.Images] = true
			found = append(found, images)
		}
	}
	return found
}
