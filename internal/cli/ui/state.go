package ui

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// state is a site's mark on the map.
type state string

const (
	failed    state = "failed"
	unhealthy state = "unhealthy"
	rejected  state = "rejected"
	drafting  state = "drafting"
	awaiting  state = "awaiting"
	// unpublished is awaiting or approved, where no status says which.
	unpublished state = "unpublished"
	approved    state = "approved"
	applying    state = "applying"
	published   state = "published"
	healthy     state = "healthy"
	suspended   state = "suspended"
)

// ownState is what a Hydration's status says by itself.
func ownState(h *v1alpha1.Hydration) state {
	var health v1alpha1.HealthState
	if h.Status.Health != nil {
		health = h.Status.Health.State
	}
	switch {
	case h.Spec.Suspend:
		return suspended
	case h.Phase() == v1alpha1.PhaseDrafting, h.DeletionTimestamp != nil:
		return drafting
	case h.Phase() == v1alpha1.PhaseFailed:
		return failed
	case health.Failed():
		return unhealthy
	case h.Waiting():
		return unpublished
	case health == v1alpha1.HealthHealthy:
		return healthy
	case health == v1alpha1.HealthPending:
		return applying
	}
	return published
}

// states returns that of each member of set, which may be nil. A Hydration does
// not know whether its draft is approved: that follows from the Approvals of the
// current digests, and for the rest from the set's counts.
func states(set *v1alpha1.PackageVariantSet, members []*member, approvals []*v1alpha1.Approval) []state {
	votes := votesOf(set, approvals)
	out := make([]state, len(members))
	var known, unknown int32
	for i, m := range members {
		out[i] = ownState(m.Hydration)
		if !m.Waiting() || m.Spec.Suspend {
			continue
		}
		verdict := votes.on(m)
		switch verdict {
		case approved:
			known++
		case unpublished:
			unknown++
		}
		if out[i] == unpublished {
			out[i] = verdict
		}
	}
	rest := awaiting
	if set != nil && set.Status.Counts != nil {
		switch c := set.Status.Counts; {
		case c.Scheduled+c.Released <= known:
		case c.AwaitingApproval == 0 && c.Scheduled+c.Released >= known+unknown:
			rest = approved
		default:
			rest = unpublished
		}
	}
	for i := range out {
		if out[i] == unpublished {
			out[i] = rest
		}
	}
	return out
}

// votes are the Approvals that settle a draft: every veto, and those of which no
// draft waits.
type votes struct {
	plan    []vote
	byDraft map[string][]vote
}

type vote struct {
	verdict state
	covers  func(*member) bool
}

func votesOf(set *v1alpha1.PackageVariantSet, approvals []*v1alpha1.Approval) votes {
	all := votes{byDraft: map[string][]vote{}}
	for _, a := range approvals {
		selector, err := a.Spec.Selector.AsSelector()
		if err != nil || !gate.Open(a) || a.Status.Counts == nil {
			continue
		}
		v := vote{approved, func(m *member) bool { return selector.Matches(m.labels) }}
		if a.Spec.Decision == v1alpha1.Reject {
			v.verdict = rejected
		} else if a.Status.Counts.Waiting > 0 || a.Status.Release == nil {
			continue
		}
		if a.Spec.Subject.Kind == v1alpha1.HydrationKind {
			all.byDraft[a.Spec.Digest] = append(all.byDraft[a.Spec.Digest], v)
		} else if a.Spec.Digest == planOf(set) && a.Spec.Subject.Name == set.Name {
			all.plan = append(all.plan, v)
		}
	}
	return all
}

func (all votes) on(m *member) state {
	verdict := unpublished
	for _, some := range [][]vote{all.plan, all.byDraft[m.Status.Draft.Digest]} {
		for _, v := range some {
			if verdict != rejected && v.covers(m) {
				verdict = v.verdict
			}
		}
	}
	return verdict
}

// planOf returns the digest of the plan that answers set's spec, or "".
func planOf(set *v1alpha1.PackageVariantSet) string {
	if set == nil || set.Status.Plan == nil || set.Status.ObservedGeneration != set.Generation {
		return ""
	}
	return set.Status.Plan.Digest
}
