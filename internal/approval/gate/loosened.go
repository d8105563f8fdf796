package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/text"
)

// loosened names the terms that would let a draft go sooner than a vote's approver was
// shown. A change that is not plainly a tightening counts as one.
func (v *Vote) loosened(entry Entry, site Candidate) []string {
	if v.Spec.Automatic {
		return nil
	}
	shown := v.Plan.Terms
	if shown.Unknown {
		return []string{"a spec changed before the manager had seen the Approval, and may have been stricter"}
	}
	repo := shown.Repositories[site.Status.Draft.Repo]
	found := looserQuorum([3]v1alpha1.Quorum{repo.Quorum, entry.Terms.Quorum, shown.Quorum}, site.quorums())
	for _, d := range shown.DependsOn {
		if !order.Needs(site.Set, d.Name) {
			found = append(found, "dependsOn no longer has "+d.Name)
		}
	}
	if site.Spec.State == v1alpha1.Absent && order.Concerns(site.Hydration, site.Set) {
		for _, name := range added(site.Dependants, shown.Dependants) {
			found = append(found, "set/"+name+
				" is gone, no longer depends on this set or orphans its folders, so those could outlast a removal")
		}
	}
	if v.Spec.Emergency {
		return found // It skips the rest in any case.
	}
	if site.Repo != nil {
		for _, freeze := range lifted(repo.Freezes, site.Repo.Spec.Freezes, site.now) {
			found = append(found, fmt.Sprintf("Repository %q no longer has %s", site.Repo.Name, freeze))
		}
	}
	if shown.Rollout == nil {
		return found
	}
	fleet, ok := v.fleetTerms[site.Set]
	if !ok {
		fleet = append(looserRollout(shown.Rollout, site.rollout(), site.now), looserProof(v.Plan, site.Plan)...)
		v.fleetTerms[site.Set] = fleet
	}
	if current, ok := site.Plan.entry(site.Name); ok {
		found = append(found, looserPlace(shown.Rollout, entry, current)...)
	}
	return append(found, fleet...)
}

func looserQuorum(shown, current [3]v1alpha1.Quorum) (found []string) {
	wasRequired, wasGroups := strictest(shown)
	required, groups := strictest(current)
	// Whoever approves where one person is enough expects no second.
	if max(required, 1) < wasRequired {
		found = append(found, fmt.Sprintf("approval.required was %d, and is %d", wasRequired, required))
	}
	for _, was := range wasGroups {
		within := func(is []string) bool {
			return !slices.ContainsFunc(is, func(group string) bool { return !slices.Contains(was, group) })
		}
		if !slices.ContainsFunc(groups, within) {
			found = append(found, "approval.groups no longer limits approvers to "+strings.Join(was, " or "))
		}
	}
	return found
}

// looserRollout compares the set's own fields. is may be nil.
func looserRollout(was, is *v1alpha1.Rollout, now time.Time) (found []string) {
	if is == nil {
		return []string{"spec.rollout is gone, and was: " + strings.Join(describeRollout(was), ", ")}
	}
	changed := func(field string, was, is any) {
		found = append(found, fmt.Sprintf("rollout.%s was %v, and is %v", field, was, is))
	}
	if looserWaves(was.Waves, is.Waves) {
		changed("waves", describeWaves(was.Waves), describeWaves(is.Waves))
	}
	if was.PairLabel != "" && is.PairLabel != was.PairLabel {
		changed("pairLabel", was.PairLabel, cmp.Or(is.PairLabel, "gone"))
	}
	if is.Soak.Duration < was.Soak.Duration {
		changed("soak", was.Soak.Duration, is.Soak.Duration)
	}
	if looserBudget(was.MaxFailures, is.MaxFailures) {
		changed("maxFailures", describeBudget(was.MaxFailures), describeBudget(is.MaxFailures))
	}
	if looserBudget(was.MaxSilent, is.MaxSilent) {
		changed("maxSilent", describeBudget(was.MaxSilent), describeBudget(is.MaxSilent))
	}
	if was.AutoRollback && !is.AutoRollback {
		changed("autoRollback", true, false)
	}
	if looserWindows(was.Windows, is.Windows) {
		changed("windows", describeWindows(was.Windows), describeWindows(is.Windows))
	}
	for _, freeze := range lifted(was.Freezes, is.Freezes, now) {
		found = append(found, "rollout.freezes no longer has "+freeze)
	}
	return found
}

// looserWaves allows smaller waves, and further ones at the end.
func looserWaves(was, is []v1alpha1.Wave) bool {
	if len(is) < len(was) {
		return true
	}
	for i, before := range was {
		after := is[i]
		var smaller bool
		switch {
		case before.Count == 0 && before.Percent == 0, after.Count == 1:
			smaller = true
		case before.Count > 0:
			smaller = after.Count > 0 && after.Count <= before.Count
		default:
			smaller = after.Percent > 0 && after.Percent <= before.Percent
		}
		if !smaller || selectorOf(before) != selectorOf(after) {
			return true
		}
	}
	return false
}

// looserBudget cannot compare a number with a percentage, unless the new one is zero.
func looserBudget(was, is *intstr.IntOrString) bool {
	before, _ := intstr.GetScaledValueFromIntOrPercent(was, 100, false) // Nil gives 0.
	after, _ := intstr.GetScaledValueFromIntOrPercent(is, 100, false)
	return after > before || after > 0 && was.Type != is.Type
}

// looserWindows allows fewer windows and shorter ones, but not none.
func looserWindows(was, is []v1alpha1.Window) bool {
	return len(was) > 0 && (len(is) == 0 || slices.ContainsFunc(is, func(after v1alpha1.Window) bool {
		return !slices.ContainsFunc(was, func(before v1alpha1.Window) bool {
			return before.Schedule == after.Schedule && after.Duration.Duration <= before.Duration.Duration
		})
	}))
}

// lifted describes the freezes of was that is does not keep, as far as they lie ahead.
func lifted(was, is []v1alpha1.Freeze, now time.Time) []string {
	return describeFreezes(slices.DeleteFunc(slices.Clone(was), func(f v1alpha1.Freeze) bool {
		if !f.End.After(now) {
			return true
		}
		from := f.Start.Time
		if now.After(from) {
			from = now
		}
		state := window.Freezes(is).At(from, time.UTC)
		return !state.Open && !state.Until.Before(f.End.Time)
	}))
}

// looserProof compares what the sites prove for each other. current is nil while the set
// has no plan, and then no wave is open.
func looserProof(shown, current *Plan) (found []string) {
	if current == nil || current.Terms == nil {
		return nil
	}
	var unchecked, unpaired []string
	pair := shown.Terms.Rollout.PairLabel
	for _, was := range shown.Entries {
		is, ok := current.entry(was.Hydration)
		if ok && was.Terms.Health != "" && (is.Terms.Health != was.Terms.Health || is.Terms.Timeout > was.Terms.Timeout) {
			unchecked = append(unchecked, was.Hydration)
		}
		if ok && was.Labels[pair] != "" && is.Labels[pair] != was.Labels[pair] {
			unpaired = append(unpaired, was.Hydration)
		}
	}
	add := func(format string, names []string) {
		if len(names) > 0 {
			found = append(found, fmt.Sprintf(format, text.Names(names, len(names))))
		}
	}
	add("the health check of %s is gone, reads something else or has a longer timeout", unchecked)
	add("the pair of %s has changed", unpaired)
	add("no site changes any more in the wave %q", added(shown.Terms.Idle, current.Terms.Idle))
	add("the rollout would go on without proof from the suspended %s", added(shown.Terms.Excused, current.Terms.Excused))
	add("the pull request of %s was merged out of turn", added(shown.Terms.OutOfTurn, current.Terms.OutOfTurn))
	return found
}

func added(was, is []string) []string {
	return slices.DeleteFunc(slices.Clone(is), func(item string) bool { return slices.Contains(was, item) })
}

// looserPlace compares when it is one site's turn.
func looserPlace(rollout *v1alpha1.Rollout, was, is Entry) (found []string) {
	if was.Terms.Zone != "" && is.Terms.Zone != "" && was.Terms.Zone != is.Terms.Zone {
		found = append(found, fmt.Sprintf("the windows of a site were in the time zone %s, and are in %s", was.Terms.Zone, is.Terms.Zone))
	}
	if maps.Equal(was.Labels, is.Labels) {
		return found
	}
	for _, wave := range rollout.Waves {
		selector, err := wave.Selector.AsSelector()
		if err == nil && selector.Matches(labels.Set(is.Labels)) && !selector.Matches(labels.Set(was.Labels)) {
			return append(found, fmt.Sprintf("new labels have put a site into the wave %q", selector))
		}
	}
	return found
}
