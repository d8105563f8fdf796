package publish

import (
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// outcome is the tree that some changes would leave.
type outcome struct {
	ledger *ledger.Ledger
	get    blob.Getter
	// changed holds the listings that differ from the ledger's, by path.
	changed map[string]string
	// incomplete is set once a blob was missing.
	incomplete bool
}

// withoutDuplicates leaves out the changes that would give a site an object
// twice. Of two that bring the same one, it keeps the first.
func withoutDuplicates(changes []Change, l *ledger.Ledger, get blob.Getter) (kept []Change, incomplete bool, err error) {
	o := outcome{ledger: l, get: get, changed: map[string]string{}}
	for _, c := range changes {
		o.add(c)
	}
	// Leaving one out brings back the objects that it would have given up.
	out := make([]bool, len(changes))
	for again := true; again; {
		again = false
		for i, c := range slices.Backward(changes) {
			if out[i] {
				continue
			}
			if out[i], err = o.clashes(c); err != nil {
				return nil, false, err
			} else if out[i] {
				o.remove(c)
				again = true
			}
		}
	}
	for i, c := range changes {
		// What it clashed with may have been left out after it.
		if out[i] {
			if clashes, err := o.clashes(c); err != nil {
				return nil, false, err
			} else if clashes {
				continue
			}
			o.add(c)
		}
		kept = append(kept, c)
	}
	return kept, o.incomplete, nil
}

func (o *outcome) add(c Change) {
	for _, p := range c.Paths() {
		if listing, touched := c.Result(p); touched {
			o.changed[p] = listing
		}
	}
}

func (o *outcome) remove(c Change) {
	for _, p := range c.Paths() {
		delete(o.changed, p)
	}
}

// listing returns what a cluster would read at a path, or "".
func (o *outcome) listing(path string) string {
	if listing, changed := o.changed[path]; changed {
		return listing
	}
	return site.Files(o.ledger, path)
}

func (o *outcome) clashes(c Change) (bool, error) {
	var listings []string
	for _, p := range c.Neighbours {
		if _, own := c.Result(p); !own {
			listings = append(listings, o.listing(p))
		}
	}
	clashes, err := site.Clashes(c.Draft, listings, o.get)
	if errors.Is(err, blob.ErrMissing) {
		o.incomplete = true
		return true, nil
	}
	return clashes, err
}
