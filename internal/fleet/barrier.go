package fleet

import (
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	// Busy is how long sites must keep changing before a plan leaves the latest out.
	Busy = 3 * time.Second
	// calm is the gap between two changes that ends such a spell.
	calm = 2 * time.Second
	// A trickle leaves few sites pending at once: a tenth of the fleet, or in a small
	// one this many.
	few = 25
)

// Barrier decides when a fleet has a plan. That holds every site's answer to the inputs
// of one moment, which is now, unless sites keep changing one after another. The moment
// is then that of the last pass. The zero value is ready.
type Barrier struct {
	// Pace is the time between two passes while sites keep changing.
	Pace time.Duration

	// pending holds the sites that the last pass waited for, each with its answer then.
	pending map[string]answer
	shared  uint64
	// first and last are the passes of the present spell that found a site pending.
	first, last time.Time
}

type answer struct {
	generation int64
	objects    string
}

// Passes reports whether a fleet gives a plan. shared must change with any input that several of its sites have in common.
func (b *Barrier) Passes(s *Summary, shared uint64, now time.Time) bool {
	pending, overdue := map[string]answer{}, false
	for _, site := range s.Pending {
		var has answer
		// A Hydration that has only been created, or waits for a Repository, has answered nothing.
		if h := site.Last; h != nil && h.Status.ObservedGeneration > 0 && h.Status.Phase != v1alpha1.PhaseDrafting {
			has = answer{h.Status.ObservedGeneration, h.Status.Inputs.Objects}
		}
		had, waited := b.pending[site.Target]
		overdue = overdue || waited && (has == had || has == answer{})
		pending[site.Target] = has
	}
	// Some sites may have answered a change that they share with those still pending.
	torn := shared != b.shared
	b.pending, b.shared = pending, shared
	if len(pending) == 0 {
		return true
	}
	if now.Sub(b.last) > calm+b.Pace {
		b.first = now
	}
	b.last = now
	return !overdue && !torn && now.Sub(b.first) >= Busy && len(pending) <= max(few, int(s.Counts.Targets+s.Counts.Lost)/10)
}
