// Package verdict gives each site one answer to the question of why it waits. The answer is put
// together from what decides: the gate's tally, the rollout's places, and the Repository's status.
package verdict

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// State is a verdict in one word.
type State string

// The states.
const (
	Drafting  State = "drafting"
	Awaiting  State = "awaiting"
	Rejected  State = "rejected"
	Approved  State = "approved"
	Applying  State = "applying"
	Published State = "published"
	Healthy   State = "healthy"
	Unhealthy State = "unhealthy"
	Failed    State = "failed"
	Suspended State = "suspended"
	// Unknown is for a waiting draft on which the manager has not been heard.
	Unknown State = "unknown"
)

// The causes of a wait that lie outside a rollout.
const (
	// ForPlan waits for the set to have a plan, which takes every site's answer.
	ForPlan rollout.Cause = "Plan"
	// ForResume waits for a suspended set, and ForSet for one that was deleted.
	ForResume rollout.Cause = "Resume"
	ForSet    rollout.Cause = "Set"
	// ForDependency waits for another set's package at the site.
	ForDependency rollout.Cause = "Dependency"
	// ForPullRequest waits for a pull request to be opened, or merged.
	ForPullRequest rollout.Cause = "PullRequest"
)

// Verdict is how one site stands.
type Verdict struct {
	State State `json:"state"`
	// Draft is nil if none waits. An unhealthy or failed site can have one too.
	Draft *gate.Standing `json:"draft,omitempty"`
	// Place has a wave only during a rollout. Its Wait is that of an approved draft.
	rollout.Place
	// Repository is the one that is to push the draft, once nothing else is left to wait for.
	Repository string `json:"repository,omitempty"`
	// PullRequest is the one that holds the draft, if any.
	PullRequest *v1alpha1.PullRequestLink `json:"pullRequest,omitempty"`
	// RolledBack is set if a rollback has restored what Git holds, and pins the site to it.
	RolledBack bool `json:"rolledBack,omitempty"`
}

// Group is a verdict with the Hydrations that have it.
type Group struct {
	Verdict
	Sites []string `json:"sites"`
}

// Verdicts are those of a set's sites, or of one Hydration.
type Verdicts struct {
	Groups []Group `json:"groups"`
	// Unit is the word for one of their Hydrations: site, or package if a site has several.
	Unit string `json:"unit"`
	// Failed are the targets that their set could not give their Hydration.
	Failed []fleet.FailedTarget `json:"failed,omitempty"`
}

// Input is what has been decided about some sites.
type Input struct {
	Sites []*v1alpha1.Hydration
	// Tallies and PullRequests are by Hydration.
	Tallies      map[string]*gate.Tally
	PullRequests map[string]*v1alpha1.PullRequestLink
	Places       rollout.Places
	Failed       []fleet.FailedTarget
}

// Of returns the verdicts in the order of their first sites' names.
func Of(in Input) Verdicts {
	all := Verdicts{Failed: in.Failed, Unit: fleet.Unit(in.Sites)}
	failed := map[string]bool{}
	for _, f := range in.Failed {
		failed[f.Hydration] = true
	}
	places, index := in.Places.BySite(), map[any]int{}
	byName := func(a, b *v1alpha1.Hydration) int { return strings.Compare(a.Name, b.Name) }
	for _, h := range slices.SortedFunc(slices.Values(in.Sites), byName) {
		v, place := Own(h), places[h.Name]
		v.Wave, v.Reached = place.Wave, place.Reached
		if t := in.Tallies[h.Name]; t != nil {
			v.addDraft(t, place.Wait)
			if v.Draft.Approved {
				v.PullRequest = in.PullRequests[h.Name]
			}
		}
		if failed[h.Name] {
			v.State = Failed
		}
		// A verdict without a draft has no pointer, and is its own key.
		var key any = v
		if v.Draft != nil {
			key = blob.SumJSON(v)
		}
		i, seen := index[key]
		if !seen {
			i = len(all.Groups)
			index[key] = i
			all.Groups = append(all.Groups, Group{Verdict: v})
		}
		all.Groups[i].Sites = append(all.Groups[i].Sites, h.Name)
	}
	return all
}

// Own returns what a Hydration's status says by itself, which is all that there is to say
// outside a rollout unless a draft waits.
func Own(h *v1alpha1.Hydration) Verdict {
	history := h.Status.History
	return Verdict{State: ownState(h), RolledBack: h.Pin() != nil && len(history) > 0 && history[0].Rollback}
}

func ownState(h *v1alpha1.Hydration) State {
	health := cmp.Or(h.Status.Health, &v1alpha1.HealthStatus{}).State
	switch {
	case h.Spec.Suspend:
		return Suspended
	case h.Phase() == v1alpha1.PhaseDrafting, h.DeletionTimestamp != nil:
		return Drafting
	case h.Phase() == v1alpha1.PhaseFailed:
		return Failed
	case health.Failed():
		return Unhealthy
	case h.Waiting():
		return Unknown
	case h.Mirroring(), health == v1alpha1.HealthPending:
		return Applying
	case health == v1alpha1.HealthHealthy:
		return Healthy
	}
	return Published
}

// addDraft takes the tally of the site's waiting draft, and what the rollout has it wait for.
func (v *Verdict) addDraft(t *gate.Tally, turn rollout.Wait) {
	v.Draft = new(t.Standing())
	if v.State == Unknown {
		v.State = v.DraftState()
	}
	switch site := t.Site; {
	case site.Set == nil && site.OwningSet() != "":
		v.Wait.For = ForSet
	case !v.Draft.Approved:
	case site.Set != nil && site.Set.Spec.Suspend:
		v.Wait.For = ForResume
	case t.Releasing() != nil:
		v.Repository = site.Status.Draft.Repo
		v.Wait = rollout.Wait{For: rollout.ForPush, Detail: pushTrouble(site.Repo)}
		if site.Repo != nil && site.Repo.Spec.PullRequest != nil {
			v.Wait.For = ForPullRequest
		}
	case site.Freeze.Reason != "" && turn.For != rollout.ForFix:
		v.Wait = rollout.Wait{For: rollout.ForWindow, Until: site.Freeze.Until, Detail: site.Freeze.Reason}
	case site.Plan != nil && !site.InTurn && turn.For != "":
		v.Wait = turn
	case site.Awaited.For != "":
		v.Wait = rollout.Wait{For: ForDependency, Detail: site.Awaited.For}
	default:
		v.Wait.For = ForPlan
	}
}

// DraftState returns Awaiting, Rejected or Approved, or "" if no draft waits.
func (v Verdict) DraftState() State {
	switch {
	case v.Draft == nil:
		return ""
	case len(v.Draft.Vetoes) > 0:
		return Rejected
	case v.Draft.Approved:
		return Approved
	}
	return Awaiting
}

// pushTrouble quotes a Repository, which may be nil, that fails or holds drafts back.
func pushTrouble(repo *v1alpha1.Repository) string {
	if repo == nil || !repo.Status.Held && repo.Status.Ready().Status == metav1.ConditionTrue {
		return ""
	}
	return repo.Status.Ready().Message
}

// Count returns the number of sites whose draft has a state.
func (all Verdicts) Count(draft State) (sites int) {
	for _, g := range all.Groups {
		if g.DraftState() == draft {
			sites += len(g.Sites)
		}
	}
	return sites
}
