// Package status sums up sets, Hydrations and Repositories for a person who
// asks how the fleet is.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// Report is what `sluice status` shows. Its JSON is that command's output.
type Report struct {
	// Notices say why the rest may be old.
	Notices []string `json:"notices,omitempty"`

	Sets []Set `json:"sets"`
	// Hydrations are those that belong to none of the sets.
	Hydrations   []Hydration  `json:"hydrations"`
	Repositories []Repository `json:"repositories"`
}

// Phase sorts the reasons by what they ask of a person.
type Phase string

// An object is ready, on its way, or held by something that went wrong.
const (
	Ready   Phase = "Ready"
	Waiting Phase = "Waiting"
	Failing Phase = "Failing"
)

// State is what all kinds say of themselves.
type State struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Phase     Phase  `json:"phase"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
	// Stalled is true if only a changed input helps.
	Stalled bool `json:"stalled"`

	// label is shown in place of Reason, if the verdicts say more.
	label string
}

// Set is a PackageVariantSet.
type Set struct {
	State
	Upstream v1alpha1.Upstream  `json:"upstream"`
	Plan     string             `json:"plan,omitempty"`
	Counts   v1alpha1.SetCounts `json:"counts"`
	// Health is absent if no site has a health check.
	Health   string                  `json:"health,omitempty"`
	Versions []Version               `json:"versions,omitempty"`
	Rollout  *v1alpha1.RolloutStatus `json:"rollout,omitempty"`
	Failures []v1alpha1.Failure      `json:"failures,omitempty"`
	// Waiting says why drafts are not in Git.
	Waiting []verdict.Waiting `json:"waiting,omitempty"`
	// Findings say which schemas and policies the folders in Git break.
	Findings []diff.Findings `json:"findings,omitempty"`
	// Unit is the word for what the counts are of.
	Unit string `json:"unit"`
}

// Version is a revision of a blueprint, and the number of sites for which Git holds it.
type Version struct {
	Package  string `json:"package"`
	Revision string `json:"revision"`
	Sites    int32  `json:"sites"`
}

// Hydration is one folder.
type Hydration struct {
	State
	Set        string              `json:"set,omitempty"`
	Upstream   v1alpha1.Upstream   `json:"upstream"`
	Downstream v1alpha1.Downstream `json:"downstream"`
	// Version is the revision that Git holds, and Commit is where it came in.
	Version  string               `json:"version,omitempty"`
	Commit   string               `json:"commit,omitempty"`
	Draft    string               `json:"draft,omitempty"`
	Health   v1alpha1.HealthState `json:"health,omitempty"`
	Pinned   bool                 `json:"pinned"`
	Drifted  bool                 `json:"drifted"`
	Warnings []string             `json:"warnings,omitempty"`
	Findings []diff.Findings      `json:"findings,omitempty"`
	// Waiting says why the draft is not in Git.
	Waiting *verdict.Waiting `json:"waiting,omitempty"`
}

// Repository is a source of blueprints, or a place for deployments.
type Repository struct {
	State
	Deployment bool   `json:"deployment"`
	Commit     string `json:"commit,omitempty"`
	Packages   int32  `json:"packages"`
	Folders    int32  `json:"folders"`
}

// Object is a set, a Hydration or a Repository.
type Object interface {
	metav1.Object
	Summary() *v1alpha1.Summary
}

// waits reports whether o, which is not ready, waits for something that is no fault.
func waits(o Object) bool {
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		return o.Phase() != v1alpha1.PhaseFailed
	case *v1alpha1.PackageVariantSet:
		c := cmp.Or(o.Status.Counts, &v1alpha1.SetCounts{})
		drafts := c.AwaitingApproval + c.Scheduled + c.Released + c.Mirroring
		return o.Spec.Suspend || o.Status.Drafting || o.Status.Plan != nil && (drafts > 0 || c.Failed == 0)
	case *v1alpha1.Repository:
		return o.Spec.Suspend
	}
	return false
}

// StateOf reads o's status. It ignores a status that describes an earlier spec.
func StateOf(o Object) State {
	summary := o.Summary()
	ready := summary.Ready()
	s := State{Namespace: o.GetNamespace(), Name: o.GetName(), Phase: Waiting, Reason: ready.Reason, Message: ready.Message}
	switch {
	case summary.ObservedGeneration != o.GetGeneration():
		s.Reason = v1alpha1.ProgressingReason
		s.Message = "no manager has seen its spec yet"
	case ready.Status == metav1.ConditionTrue:
		s.Phase = Ready
	case summary.Stalled() || !waits(o):
		s.Phase = Failing
		s.Stalled = summary.Stalled()
	}
	return s
}

// New sums up some objects, in the order given. hydrations may lack the children
// of a set that NeedsSites is false for.
func New(sets []v1alpha1.PackageVariantSet, hydrations []v1alpha1.Hydration, repos []v1alpha1.Repository) Report {
	o := Report{Sets: []Set{}, Hydrations: []Hydration{}, Repositories: []Repository{}}
	type owner struct{ namespace, label string }
	inGit := map[owner]map[Version]int32{}
	invalid := map[owner][]diff.SiteFindings{}
	for i := range sets {
		inGit[owner{sets[i].Namespace, fanout.SetLabel(sets[i].Name)}] = map[Version]int32{}
	}
	for i := range hydrations {
		h := &hydrations[i]
		set := owner{h.Namespace, h.Labels[v1alpha1.SetLabel]}
		counts, owned := inGit[set]
		if !owned {
			o.Hydrations = append(o.Hydrations, hydrationOf(h))
			continue
		}
		if revision := RevisionInGit(h); revision != "" {
			counts[Version{Package: h.Spec.Upstream.Package, Revision: revision}]++
		}
		invalid[set] = append(invalid[set], diff.FindingsOf(h, v1alpha1.OutcomeInGit))
	}
	for i := range sets {
		set := owner{sets[i].Namespace, fanout.SetLabel(sets[i].Name)}
		o.Sets = append(o.Sets, setOf(&sets[i], inGit[set]))
		o.Sets[i].Findings = diff.GroupFindings(invalid[set]...)
	}
	for i := range repos {
		o.Repositories = append(o.Repositories, repositoryOf(&repos[i]))
	}
	return o
}

// NeedsSites reports whether the set's Hydrations have something to add to its own status.
func NeedsSites(set *v1alpha1.PackageVariantSet) bool {
	return !Uniform(set) || set.Status.Counts.Invalid > 0
}

// Uniform reports whether the set's own status shows that all its sites have one version in Git.
func Uniform(set *v1alpha1.PackageVariantSet) bool {
	c, upstreams := set.Status.Counts, set.Status.Upstreams
	return StateOf(set).Phase == Ready && c != nil && c.Targets > 0 && c.Published == c.Targets && c.Lost+c.Pinned == 0 &&
		len(upstreams) == 1 && upstreams[0].Revision != ""
}

func setOf(set *v1alpha1.PackageVariantSet, inGit map[Version]int32) Set {
	status := &set.Status
	s := Set{
		State: StateOf(set), Upstream: set.Spec.Upstream, Counts: *cmp.Or(status.Counts, &v1alpha1.SetCounts{}),
		Rollout: status.Rollout, Failures: status.Failures, Unit: status.Unit(),
	}
	s.label = verdict.Verdicts{}.Label(s.Reason, s.Counts)
	if status.Plan != nil && status.ObservedGeneration == set.Generation {
		s.Plan = status.Plan.Digest
	}
	if health := meta.FindStatusCondition(status.Conditions, v1alpha1.HealthyCondition); health != nil {
		s.Health = health.Message
	}
	if Uniform(set) {
		inGit = map[Version]int32{{Package: status.Upstreams[0].Package, Revision: status.Upstreams[0].Revision}: s.Counts.Targets}
	}
	for version := range inGit {
		s.Versions = append(s.Versions, Version{version.Package, version.Revision, inGit[version]})
	}
	slices.SortFunc(s.Versions, func(a, b Version) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), cmp.Compare(b.Sites, a.Sites), strings.Compare(a.Revision, b.Revision))
	})
	return s
}

// Done reports whether Git holds every site, and the last wave has proved itself.
func (s Set) Done() bool { return s.Phase == Ready && s.Rollout == nil }

// RevisionInGit returns the revision of h's blueprint that Git holds, or "" if it holds no folder of h.
func RevisionInGit(h *v1alpha1.Hydration) string {
	wanted := h.Spec.Upstream.Revision
	switch {
	case !draft.InGit(h):
		return ""
	case draft.Unpublished(&h.Status) && len(h.Status.Draft.Undone) > 0:
		// The history has only what Sluice has published, and a person has taken that away.
		return "undone"
	case StateOf(h).Phase == Ready && h.Pin() == nil && h.OwningSet() != "" && wanted != "":
		// A revision that changes no byte leaves no history, so use the spec's. Only a set's Hydration is sure to name no range.
		return wanted
	case len(h.Status.History) > 0 && h.Status.History[0].Revision != "":
		return h.Status.History[0].Revision
	}
	return "unknown"
}

func hydrationOf(h *v1alpha1.Hydration) Hydration {
	out := Hydration{
		State: StateOf(h), Set: h.OwningSet(), Upstream: h.Spec.Upstream, Downstream: h.Spec.Downstream,
		Version: RevisionInGit(h), Pinned: h.Pin() != nil, Drifted: h.Status.Drift != nil, Warnings: h.Status.Warnings,
		Findings: diff.GroupFindings(diff.FindingsOf(h)),
	}
	if out.Version != "" {
		out.Commit = h.Status.Published.Commit
	}
	if out.Pinned && out.Phase == Ready {
		out.label = verdict.PinnedLabel
	}
	if h.Waiting() {
		out.Draft = h.Status.Draft.Digest
	}
	if h.Status.Health != nil {
		out.Health = h.Status.Health.State
	}
	return out
}

func repositoryOf(repo *v1alpha1.Repository) Repository {
	out := Repository{State: StateOf(repo), Deployment: repo.Spec.Deployment, Commit: repo.Status.Commit}
	if c := repo.Status.Catalog; c != nil {
		out.Packages = c.Count
	}
	if l := repo.Status.Ledger; l != nil {
		out.Folders = l.Folders
	}
	return out
}

// Of sums up objects by their own status alone.
func Of[O Object](objects ...O) Report {
	var (
		all        []v1alpha1.PackageVariantSet
		hydrations []v1alpha1.Hydration
		repos      []v1alpha1.Repository
	)
	for _, o := range objects {
		switch o := any(o).(type) {
		case *v1alpha1.PackageVariantSet:
			all = append(all, *o)
		case *v1alpha1.Hydration:
			hydrations = append(hydrations, *o)
		case *v1alpha1.Repository:
			repos = append(repos, *o)
		}
	}
	return New(all, hydrations, repos)
}

// maxSkippedSets bounds the length of the selector that SitesToList returns.
const maxSkippedSets = 100

// SitesToList selects the Hydrations that New needs.
func SitesToList(all []v1alpha1.PackageVariantSet) (labels.Selector, error) {
	uniform, mixed := sets.New[string](), sets.New[string]()
	for i := range all {
		if set := &all[i]; !NeedsSites(set) {
			uniform.Insert(fanout.SetLabel(set.Name))
		} else {
			mixed.Insert(fanout.SetLabel(set.Name))
		}
	}
	// Sets of two namespaces can share a label.
	skipped := sets.List(uniform.Difference(mixed))
	if len(skipped) == 0 {
		return labels.Everything(), nil
	}
	skipped = skipped[:min(len(skipped), maxSkippedSets)]
	return labels.Parse(fmt.Sprintf("%s notin (%s)", v1alpha1.SetLabel, strings.Join(skipped, ",")))
}
