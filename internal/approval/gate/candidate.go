package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/change/draft"
)

// Setting is all that bears on a draft, besides its Hydration and the votes.
type Setting struct {
	// Set is nil for a Hydration that has none. Repo is the draft's, or nil.
	Set  *v1alpha1.PackageVariantSet
	Repo *v1alpha1.Repository
	// Matches is set if the draft matches Repo's rule for automatic approval.
	Matches bool

	// Awaited is what the draft waits for at its site, by the sets' dependsOn.
	Awaited order.Wait
	// Dependants are the sets whose packages leave the site first, if the draft is a removal.
	Dependants []string

	// The rest is what a set with a rollout has said. It is zero while the set has no plan.
	Plan *Plan
	// InTurn is set if the draft's wave and window are open.
	InTurn bool
	// Restores is set if the draft is the rollback that a failed rollout calls for.
	Restores bool
	// AfterOutOfTurn is set if a site of the rollout went out of turn, which must open no wave by itself.
	AfterOutOfTurn bool
	// Planned is when the plan's newest draft was made.
	Planned time.Time
	// Folders is the digest of the set's folders in Repo that the turn rests on.
	Folders string
	// Doubted is set if the turn, or the order at the site, rests on health that no longer stands.
	Doubted bool
}

// Candidate is a Hydration with what its waiting draft takes.
type Candidate struct {
	*v1alpha1.Hydration
	Setting
	// Required is the number of approvers. Each must be in a group of every
	// list in Groups.
	Required int32
	Groups   [][]string
	// NeedsPerson is set if the draft takes a person at any quorum.
	NeedsPerson bool
	// Held is set while only an emergency lets the draft go.
	Held bool
	// Freeze is the Repository's, while one is in force.
	Freeze window.State

	now time.Time
}

// NewCandidate applies the rule that a set or Hydration can only add to what its
// Repository asks.
func NewCandidate(h *v1alpha1.Hydration, in Setting, now time.Time) Candidate {
	site := Candidate{Hydration: h, Setting: in, now: now}
	if !h.Waiting() {
		return site
	}
	drafted, policy, quorums := h.Status.Draft, site.policy(), site.quorums()
	// Any editor can write a pin, so only the set's word makes a rollback a covered one.
	restores := drafted.Covered && in.Restores
	matchesWhen := in.Matches && policy.Automatic != nil && policy.Automatic.When != ""
	site.NeedsPerson = drafted.Needs != "" || (drafted.Prunes && !matchesWhen || in.AfterOutOfTurn || site.paused()) && !restores
	if in.Matches && !site.NeedsPerson {
		quorums[0].Required = 0
	} else if policy.Automatic != nil || site.NeedsPerson {
		site.Required = 1
	}
	required, groups := strictest(quorums)
	site.Required, site.Groups = max(site.Required, required), groups
	if !site.NeedsPerson && (restores || drafted.Covered && h.Pin() == nil) {
		site.Required = 0
	}
	if site.missesPause() {
		site.Awaited = order.Wait{For: "its set to have a plan, since the pause has yet to reach the site", Firm: true}
	}
	site.Freeze = Freeze(in.Repo, now)
	site.Held = site.held()
	return site
}

// held reports whether the draft must wait even with its quorum.
func (s Candidate) held() bool {
	return s.rollout() != nil && !s.InTurn || s.Freeze.Reason != "" || s.Awaited.For != ""
}

// Freeze returns the freeze that binds a Repository, which may be nil. Its Reason is
// empty if there is none.
func Freeze(repo *v1alpha1.Repository, now time.Time) window.State {
	if repo == nil || len(repo.Spec.Freezes) == 0 {
		return window.State{}
	}
	state := window.Freezes(repo.Spec.Freezes).At(now, time.UTC)
	if state.Open {
		return window.State{}
	}
	state.Reason += fmt.Sprintf(" of Repository %q", repo.Name)
	return state
}

// HoldNote says which freeze or which other set the draft waits for, or "" if there is none.
func (s Candidate) HoldNote() string {
	switch {
	case s.Freeze.Reason != "":
		return fmt.Sprintf("waiting for %s until %s", s.Freeze.Reason, s.Freeze.Until.Format(time.RFC3339))
	case s.Awaited.For != "":
		return s.Name + " waits for " + s.Awaited.For
	}
	return ""
}

func (s Candidate) policy() v1alpha1.ApprovalPolicy {
	if s.Repo == nil {
		return v1alpha1.ApprovalPolicy{}
	}
	return s.Repo.Spec.Approval
}

func (s Candidate) rollout() *v1alpha1.Rollout {
	if s.Set == nil {
		return nil
	}
	return s.Set.Spec.Rollout
}

func (s Candidate) suspended() bool { return s.Set != nil && s.Set.Spec.Suspend }

func (s Candidate) paused() bool { return s.Set != nil && s.Set.Spec.Paused }

// missesPause reports whether the draft has the version that a pause is to hold back. A set that is invalid writes no Hydration.
func (s Candidate) missesPause() bool {
	return s.paused() && !s.Set.HasPlan() && s.Pin() == nil && draft.Upgrades(s.Hydration)
}

// quorums returns the Repository's, the Hydration's and the set's.
func (s Candidate) quorums() [3]v1alpha1.Quorum {
	quorums := [3]v1alpha1.Quorum{quorumOf(s.policy()), s.Spec.Approval}
	if s.Set != nil {
		quorums[2] = s.Set.Spec.Approval
	}
	return quorums
}

func quorumOf(policy v1alpha1.ApprovalPolicy) v1alpha1.Quorum {
	return v1alpha1.Quorum{Required: policy.Approvers(), Groups: policy.Groups}
}

func strictest(quorums [3]v1alpha1.Quorum) (required int32, groups [][]string) {
	for _, q := range quorums {
		required = max(required, q.Required)
		if len(q.Groups) > 0 {
			groups = append(groups, q.Groups)
		}
	}
	return required, groups
}

// lacks returns one of the required lists of which has holds no group, or nil.
func lacks(required [][]string, has []string) []string {
	for _, groups := range required {
		if !slices.ContainsFunc(groups, func(g string) bool { return slices.Contains(has, g) }) {
			return groups
		}
	}
	return nil
}
