package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Terms are all that limits how a plan's drafts go to Git. Approvers agree to them as
// they do to the bytes.
type Terms struct {
	// These four are the set's.
	DependsOn []v1alpha1.Dependency `json:"dependsOn,omitempty"`
	Paused    bool                  `json:"paused,omitempty"`
	Quorum    v1alpha1.Quorum       `json:"quorum,omitzero"`
	Rollout   *v1alpha1.Rollout     `json:"rollout,omitempty"`
	// Dependants are the sets whose packages must leave a site first. A plan that removes none has none.
	Dependants []string `json:"dependants,omitempty"`
	// Repositories are by name.
	Repositories map[string]RepositoryTerms `json:"repositories,omitempty"`
	// Idle are the selectors of the waves in which no site changes.
	Idle []string `json:"idle,omitempty"`
	// Excused are the suspended sites that the rollout would otherwise wait for.
	Excused []string `json:"excused,omitempty"`
	// Unchecked are the sites that have lost their health check since they went.
	Unchecked []string `json:"unchecked,omitempty"`
	// OutOfTurn are the sites whose pull request was merged while that was not allowed.
	OutOfTurn []string `json:"outOfTurn,omitempty"`
	// Unknown is set, in what an Approval covers, if nobody can tell what its approver was shown.
	Unknown bool `json:"unknown,omitempty"`
}

// RepositoryTerms are those of one Repository.
type RepositoryTerms struct {
	Quorum  v1alpha1.Quorum   `json:"quorum,omitzero"`
	Freezes []v1alpha1.Freeze `json:"freezes,omitempty"`
}

// SiteTerms are those of one Hydration. Health, Timeout and Zone matter only in a rollout.
type SiteTerms struct {
	Quorum v1alpha1.Quorum `json:"quorum,omitzero"`
	// Health is the identity of the site's check.
	Health  string        `json:"health,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// Zone is where its windows are.
	Zone         string `json:"zone,omitempty"`
	RevertsEdits bool   `json:"revertsEdits,omitempty"`
}

// NewTerms returns those of a set, which may be nil.
func NewTerms(set *v1alpha1.PackageVariantSet) *Terms {
	t := &Terms{Repositories: map[string]RepositoryTerms{}}
	if set != nil {
		t.setSet(set)
	}
	return t
}

func (t *Terms) setSet(set *v1alpha1.PackageVariantSet) {
	t.DependsOn, t.Paused, t.Quorum, t.Rollout = set.Spec.DependsOn, set.Spec.Paused, set.Spec.Approval, set.Spec.Rollout
}

// AddRepository adds the terms of a Repository, which may be nil.
func (t *Terms) AddRepository(repo *v1alpha1.Repository) {
	if repo != nil {
		t.Repositories[repo.Name] = RepositoryTerms{quorumOf(repo.Spec.Approval), repo.Spec.Freezes}
	}
}

// NewSiteTerms returns those of a Hydration. rollout and zone may be nil.
func NewSiteTerms(h *v1alpha1.Hydration, rollout *v1alpha1.Rollout, zone *time.Location) SiteTerms {
	t := SiteTerms{Quorum: h.Spec.Approval, RevertsEdits: h.Spec.DriftPolicy == v1alpha1.DriftRevert}
	if rollout != nil && h.Spec.Health != nil {
		t.Health, t.Timeout = h.Spec.Health.Identity(), h.Spec.Health.TimeoutOrDefault()
	}
	if rollout != nil && len(rollout.Windows) > 0 {
		t.Zone = zone.String()
	}
	return t
}

// Describe returns the terms in words, for a review. It leaves out what goes without
// saying: that one approver is enough, and that nothing else holds a draft.
func (p *Plan) Describe() (lines []string) {
	t := p.Terms
	if t == nil {
		return nil
	}
	parts, entries := describeQuorum(t.Quorum), p.count()
	for _, name := range slices.Sorted(maps.Keys(t.Repositories)) {
		repo := t.Repositories[name]
		for _, part := range append(describeQuorum(repo.Quorum), describeFreezes(repo.Freezes)...) {
			parts = append(parts, fmt.Sprintf("%s in Repository %q", part, name))
		}
	}
	if entries.Guarded > 0 {
		parts = append(parts, "a quorum of its own for "+text.Count(entries.Guarded, "site"))
	}
	for _, d := range t.DependsOn {
		parts = append(parts, "after set/"+d.Name)
	}
	for _, name := range t.Dependants {
		parts = append(parts, "removals after those of set/"+name)
	}
	if t.Rollout != nil {
		parts = append(parts, describeRollout(t.Rollout)...)
		parts = append(parts, fmt.Sprintf("health checked at %s of %s", text.Number(entries.Checked), text.Count(entries.Sites, "site")))
	}
	if entries.Reverting > 0 {
		parts = append(parts, "edits in Git reverted with no further approval at "+text.Count(entries.Reverting, "site"))
	}
	if len(parts) > 0 {
		lines = append(lines, "Terms: "+strings.Join(parts, "; ")+".")
	}
	if t.Paused {
		lines = append(lines, "The set is paused, so each site keeps its version of the blueprint. Every other change shown here goes.")
	}
	for _, selector := range t.Idle {
		lines = append(lines, fmt.Sprintf("No site changes in the wave %q, so it proves nothing for the waves after it.", selector))
	}
	if len(t.Excused) > 0 {
		lines = append(lines, "The rollout goes on without proof from the suspended "+text.Names(t.Excused, len(t.Excused))+".")
	}
	if len(t.Unchecked) > 0 {
		names := text.Names(t.Unchecked, len(t.Unchecked))
		lines = append(lines, "The health check of "+names+" is gone since this rollout reached it, so a failure there goes unseen.")
	}
	if len(t.OutOfTurn) > 0 {
		names := text.Names(t.OutOfTurn, len(t.OutOfTurn))
		lines = append(lines, "The pull request of "+names+" was merged out of turn. Approving lets the rollout go on from there.")
	}
	return lines
}

func describeQuorum(q v1alpha1.Quorum) (parts []string) {
	if q.Required > 1 {
		parts = append(parts, text.Count(q.Required, "approver"))
	}
	if len(q.Groups) > 0 {
		parts = append(parts, "approvers of "+strings.Join(q.Groups, " or "))
	}
	return parts
}

func describeRollout(r *v1alpha1.Rollout) (parts []string) {
	if len(r.Waves) > 0 {
		parts = append(parts, "waves "+describeWaves(r.Waves))
	}
	if r.PairLabel != "" {
		parts = append(parts, "pairs by "+r.PairLabel)
	}
	if r.Soak.Duration > 0 {
		parts = append(parts, "soak "+r.Soak.Duration.String())
	}
	parts = append(parts, "maxFailures "+describeBudget(r.MaxFailures))
	if r.MaxSilent != nil {
		parts = append(parts, "maxSilent "+describeBudget(r.MaxSilent))
	}
	if r.AutoRollback {
		parts = append(parts, "autoRollback")
	}
	if len(r.Windows) > 0 {
		parts = append(parts, "windows "+describeWindows(r.Windows))
	}
	return append(parts, describeFreezes(r.Freezes)...)
}

func describeWaves(waves []v1alpha1.Wave) string {
	var parts []string
	for _, wave := range waves {
		part := selectorOf(wave)
		if wave.Count > 0 {
			part = strings.TrimSuffix(fmt.Sprintf("%d of %s", wave.Count, part), " of ")
		} else if wave.Percent > 0 {
			part = strings.TrimSuffix(fmt.Sprintf("%d%% of %s", wave.Percent, part), " of ")
		}
		parts = append(parts, part)
	}
	return "[" + strings.Join(parts, " | ") + "]"
}

// selectorOf returns "" for a wave that takes any site.
func selectorOf(wave v1alpha1.Wave) string {
	selector, err := wave.Selector.AsSelector()
	if err != nil {
		return err.Error()
	}
	return selector.String()
}

func describeBudget(budget *intstr.IntOrString) string {
	if budget == nil {
		return "0"
	}
	return budget.String()
}

func describeWindows(windows []v1alpha1.Window) string {
	var parts []string
	for _, w := range windows {
		parts = append(parts, fmt.Sprintf("%q for %s", w.Schedule, w.Duration.Duration))
	}
	return "[" + strings.Join(parts, " | ") + "]"
}

func describeFreezes(freezes []v1alpha1.Freeze) (parts []string) {
	for _, f := range freezes {
		parts = append(parts, "a freeze from "+f.Start.UTC().Format(time.RFC3339)+" to "+f.End.UTC().Format(time.RFC3339))
	}
	return parts
}
