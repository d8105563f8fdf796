package fleet

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
)

// traits are what is counted of a Hydration, whatever its draft's state.
type traits struct {
	pinned, drifted, invalid             bool
	checked, applied, healthy, unhealthy bool
}

func traitsOf(h *v1alpha1.Hydration) traits {
	t := traits{
		pinned: h.Pin() != nil, drifted: h.Status.Drift != nil, invalid: hasFinding(h, v1alpha1.OutcomeInGit),
		checked: h.Spec.Health != nil,
	}
	if status := h.Status.Health; status != nil {
		t.applied, t.healthy, t.unhealthy = status.Applied, status.State == v1alpha1.HealthHealthy, status.State.Failed()
	}
	return t
}

func (s *Summary) addTraits(t traits, sites int32) {
	count := func(n *int32, has bool) {
		if has {
			*n += sites
		}
	}
	count(&s.Counts.Pinned, t.pinned)
	count(&s.Counts.Drifted, t.drifted)
	count(&s.Counts.Invalid, t.invalid)
	count(&s.checked, t.checked)
	count(&s.Counts.Applied, t.applied)
	count(&s.Counts.Healthy, t.healthy)
	count(&s.Counts.Unhealthy, t.unhealthy)
}

// addHydration counts the traits of h, which may be nil, and returns them. It also notes what messages say of h.
func (s *Summary) addHydration(h *v1alpha1.Hydration) traits {
	if h == nil {
		return traits{}
	}
	// Most tags only wait for their turn, so the one with another cause is named.
	if h.Mirroring() && (s.tag == nil || s.tag.WaitsFor == delivery.Unpushed) {
		s.tag = h.Status.Artifact
	}
	t := traitsOf(h)
	s.addTraits(t, 1)
	switch {
	case !t.unhealthy:
	case len(h.Status.History) > 0 && h.Status.History[0].Silent:
		s.silent = append(s.silent, h.Name)
	default:
		s.unhealthy = append(s.unhealthy, h.Name)
	}
	return t
}
