package publish

import (
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// keepSitesWhole leaves out the changes that would give a site an object twice, or
// have it prune one that is only moving to another package.
func keepSitesWhole(changes []Change, l *ledger.Ledger, get blob.Getter) (Batch, error) {
	var batch Batch
	changes = slices.Clone(changes)
	// A giver that is left out keeps its objects, which other changes may have counted on.
	for {
		kept, incomplete, err := withoutDuplicates(changes, l, get)
		if err != nil {
			return Batch{}, err
		}
		o := outcome{ledger: l, get: get, changed: map[string]string{}, incomplete: incomplete}
		for _, c := range kept {
			o.add(c)
		}
		held := map[*draft.Draft]bool{}
		for _, c := range kept {
			awaited, err := o.awaited(c)
			switch {
			case errors.Is(err, blob.ErrMissing):
				held[c.Draft], o.incomplete = true, true
			case err != nil:
				return Batch{}, err
			case awaited != "":
				held[c.Draft] = true
				batch.Held = append(batch.Held, "the draft of "+c.Owner.Name+" "+awaited)
			}
		}
		batch.Changes, batch.Incomplete = kept, batch.Incomplete || o.incomplete
		if len(held) == 0 {
			return batch, nil
		}
		changes = slices.DeleteFunc(changes, func(c Change) bool { return held[c.Draft] })
	}
}

// awaited says which taker of c's objects the outcome lacks, or returns "".
func (o *outcome) awaited(c Change) (string, error) {
	for _, handover := range c.Handovers {
		if awaited, err := handover.Awaited(o.listing, o.get); err != nil || awaited != "" {
			return awaited, err
		}
	}
	return "", nil
}

// Groups sorts changes into the smallest groups that keep each giver with its
// takers. A Part of the groups can be published, where one of the changes might not.
func Groups(changes []Change) [][]Change {
	writers := map[string]int{}
	// leaders links each change to an earlier one of its group, or to itself.
	leaders := make([]int, len(changes))
	for i, c := range changes {
		leaders[i] = i
		if c.Write != nil {
			writers[c.Write.Path] = i
		}
	}
	first := func(i int) int {
		for leaders[i] != i {
			i = leaders[i]
		}
		return i
	}
	for i, c := range changes {
		for _, handover := range c.Handovers {
			if taker, found := writers[handover.Taker()]; found {
				a, b := first(i), first(taker)
				leaders[max(a, b)] = min(a, b)
			}
		}
	}
	groups := make([][]Change, len(changes))
	for i, c := range changes {
		groups[first(i)] = append(groups[first(i)], c)
	}
	return slices.DeleteFunc(groups, func(group []Change) bool { return group == nil })
}
