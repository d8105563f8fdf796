package fleet

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// BeforeLastChange returns, by Hydration, the commit of the publication that
// undoing a set's last change leaves it with: its present one if the change did
// not reach it, and "" if its history does not go back that far.
//
// The last change is the newest publication, with all that were approved in the
// same plan or took a site to the same new blueprint. It reads no draft, so it
// is the same whatever has become of the blueprint since.
func BeforeLastChange(children []*v1alpha1.Hydration) map[string]string {
	var last []v1alpha1.Publication
	for _, h := range children {
		if history := beforePin(h); len(history) > 0 && (last == nil || last[0].Time.Before(&history[0].Time)) {
			last = history
		}
	}
	commits := make(map[string]string, len(children))
	for _, h := range children {
		if len(h.Status.History) > 0 {
			commits[h.Name] = h.Status.History[0].Commit
		}
		history := beforePin(h)
		for i := range history {
			if !together(last, history[i:]) {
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
	history := h.Status.History
	for h.Pin() != nil && len(history) > 0 && history[0].Rollback {
		history = history[1:]
	}
	return history
}

// together reports whether the newest publications of two histories are one change.
func together(last, other []v1alpha1.Publication) bool {
	a, b := last[0], other[0]
	sameCommit := a.Time.Equal(&b.Time) && a.Commit == b.Commit
	samePlan := slices.ContainsFunc(a.Plans, func(plan string) bool { return slices.Contains(b.Plans, plan) })
	if sameCommit || samePlan {
		return true
	}
	// A site that only catches up, as after a rollback of its own, is alone in that.
	return upgrades(last) && upgrades(other) && a.Blueprint == b.Blueprint && last[1].Time.Before(&b.Time)
}

func upgrades(history []v1alpha1.Publication) bool {
	return len(history) > 1 && history[0].Blueprint != history[1].Blueprint
}

// Fallbacks returns the commit of the publication that a failed rollout restores,
// for each of some Hydrations: the last that was healthy or had no check, or else
// the previous one.
func Fallbacks(sites []Site, names []string) map[string]string {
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
