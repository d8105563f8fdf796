package fleet

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// BeforeLastChange returns, by Hydration, the commit of the publication that
// undoing a set's last change leaves it with: its present one if the change did
// not reach it or it has been rolled back, and "" if its history does not go back that far.
//
// The last change is the newest publication, with all that were approved in the
// same plan or took a site to the same new blueprint. It reads no draft, so it
// is the same whatever has become of the blueprint since.
func BeforeLastChange(children []*v1alpha1.Hydration) map[string]string {
	last := lastChange(children)
	commits := make(map[string]string, len(children))
	for _, h := range children {
		if len(h.Status.History) > 0 {
			commits[h.Name] = h.Status.History[0].Commit
		}
		if len(h.Status.History) > 0 && h.Status.History[0].Rollback && h.Pin() == nil {
			continue
		}
		history := changes(h)
		for i := range history {
			if !last.has(history[i:]) {
				continue
			}
			commits[h.Name] = ""
			if i+1 < len(history) {
				commits[h.Name] = history[i+1].Commit
			}
		}
	}
	return commits
}

// beforePin returns h's history without what its pin has restored.
func beforePin(h *v1alpha1.Hydration) []v1alpha1.Publication {
	if h.Pin() == nil {
		return h.Status.History
	}
	return beforeRollbacks(h.Status.History)
}

func beforeRollbacks(history []v1alpha1.Publication) []v1alpha1.Publication {
	for len(history) > 0 && history[0].Rollback {
		history = history[1:]
	}
	return history
}

// changes returns h's history from its last change on. A rollback is none, and nor is people's revert.
// Read from Git, that looks like a second publication of an earlier plan.
func changes(h *v1alpha1.Hydration) []v1alpha1.Publication {
	history := beforeRollbacks(h.Status.History)
	if len(history) < 3 || samePlan(history[0], history[1]) {
		return history
	}
	if slices.ContainsFunc(history[2:], func(p v1alpha1.Publication) bool { return samePlan(history[0], p) }) {
		return beforeRollbacks(history[1:])
	}
	return history
}

// change is the last one of a set.
type change struct {
	newest v1alpha1.Publication
	// since holds each blueprint that it has taken sites to, with the last publication of such a site before that.
	since map[string]time.Time
}

func lastChange(children []*v1alpha1.Hydration) change {
	c := change{since: map[string]time.Time{}}
	for _, h := range children {
		if history := changes(h); len(history) > 0 && !history[0].Time.Before(&c.newest.Time) {
			c.newest = history[0]
		}
	}
	// One commit can add a site and upgrade another, and it must not matter which of the two comes first.
	for _, h := range children {
		history := changes(h)
		if !upgrades(history) || !c.wentWith(history[0]) {
			continue
		}
		if before := history[1].Time.Time; before.After(c.since[history[0].Blueprint]) {
			c.since[history[0].Blueprint] = before
		}
	}
	return c
}

func (c change) wentWith(p v1alpha1.Publication) bool {
	return c.newest.Time.Equal(&p.Time) && c.newest.Commit == p.Commit || samePlan(c.newest, p)
}

// has reports whether the newest publication of a history is part of c.
func (c change) has(history []v1alpha1.Publication) bool {
	since, brought := c.since[history[0].Blueprint]
	// A site that only catches up, as after a rollback of its own, is alone in that.
	tookBlueprint := brought && (upgrades(history) || len(history) == 1) && history[0].Time.After(since)
	return tookBlueprint || c.wentWith(history[0])
}

func samePlan(a, b v1alpha1.Publication) bool {
	return slices.ContainsFunc(a.Plans, func(plan string) bool { return slices.Contains(b.Plans, plan) })
}

func upgrades(history []v1alpha1.Publication) bool {
	return len(history) > 1 && history[0].Blueprint != history[1].Blueprint
}

// Fallbacks returns the commit of the publication that a failed rollout restores,
// for each of some Hydrations: the last that was healthy or had no check, or else
// the previous one.
func Fallbacks(sites []*Site, names []string) map[string]string {
	commits, wanted := map[string]string{}, sets.New(names...)
	for _, site := range sites {
		if h := site.Last; h != nil && wanted.Has(h.Name) && len(beforePin(h)) > 1 {
			earlier := beforePin(h)[1:]
			wasWell := func(p v1alpha1.Publication) bool { return p.Health == v1alpha1.HealthHealthy || p.Health == "" }
			i := slices.IndexFunc(earlier, wasWell)
			commits[h.Name] = earlier[max(i, 0)].Commit
		}
	}
	return commits
}
