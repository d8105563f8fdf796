package packagevariantset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/blob"
	"github.com/sluice-gitops/sluice/internal/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/gate"
	"github.com/sluice-gitops/sluice/internal/index"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// patience is how long a write may take to show in the cache, and how long a
// refused one stands, before it is sent again.
const patience = 15 * time.Second

// survey is how each site stands, and the writes that the set owes.
type survey struct {
	sites []fleet.Site
	// progress is by the digest of an approved draft.
	progress map[string]fleet.Progress
	notes    fleet.Notes

	apply  []*v1alpha1.Hydration
	delete []*v1alpha1.Hydration
}

func (r *reconciler) survey(ctx context.Context, set *v1alpha1.PackageVariantSet, m *memo) (*survey, error) {
	// Releases are read before children. The other way round, a draft that has
	// just been pushed would look as if it awaited approval.
	s := &survey{progress: map[string]fleet.Progress{}}
	if err := r.addReleases(ctx, set, s); err != nil {
		return nil, err
	}
	members, err := r.members(ctx, set, m)
	if err != nil {
		return nil, err
	}
	s.sites = make([]fleet.Site, len(members))
	answers := answers{r: r, namespace: set.Namespace, sources: map[v1alpha1.Upstream]answer{}, ledgers: map[string]error{}}
	inFlight, wanted := map[string]write{}, make(map[string]*desired, len(members))
	pinner := &fleet.Pinner{Set: set, Selector: m.rollback, Wants: m.wants, Fallbacks: m.rollBack, Members: members}
	for i, member := range members {
		site := &s.sites[i]
		*site = fleet.Site{Target: member.Target(), Lost: member.Variant == nil, Last: member.Child}
		site.Labels, site.Zone = member.Site(set.Spec.Rollout)
		var spec *v1alpha1.HydrationSpec
		if v := member.Variant; v != nil {
			spec, site.Err = &v.Spec, v.Err
		} else {
			spec = &member.Child.Spec
		}
		if site.Err != nil {
			continue
		}
		blueprint, err := answers.to(ctx, spec)
		if errors.Is(err, blob.ErrMissing) {
			return nil, err
		} else if err != nil {
			s.notes.Pending = err.Error()
		}
		site.Blueprint = blueprint
		want := m.desiredChild(set, member, pinner.Pin(member, blueprint))
		wanted[member.Name] = want
		if w, waiting := s.place(site, member, want, m.writes[member.Name], err == nil); waiting {
			inFlight[member.Name] = w
		}
		if h := site.Child; h != nil && h.Waiting() && m.repos[h.Status.Draft.Repo] != nil {
			needs, err := r.Site(ctx, h, set, m.repos[h.Status.Draft.Repo].Spec.Approval, time.Now())
			if err != nil {
				return nil, err
			}
			site.Required = needs.Required
		}
	}
	m.writes, m.desired = inFlight, wanted
	return s, nil
}

// place gives site its child if that is as desired, and else notes the write
// that it needs. It reports whether last is still awaited.
func (s *survey) place(site *fleet.Site, member fanout.Member, want *desired, last write, answered bool) (write, bool) {
	applied := want.child.Annotations[fanout.AppliedAnnotation]
	recent := time.Since(last.at) < patience
	// A cache can show the desired spec while a later one is on its way.
	overtaken := recent && last.err == nil && last.applied != applied
	switch {
	case want.appliedTo(member.Child) && !overtaken:
		if site.Child = member.Child; site.Removed() {
			s.delete = append(s.delete, member.Child)
		}
		return write{}, false
	case recent && last.applied == applied:
		site.Err = last.err
	case answered:
		s.apply = append(s.apply, want.child)
	}
	return last, recent
}

// answers asks each Repository's status once in a pass.
type answers struct {
	r         *reconciler
	namespace string
	sources   map[v1alpha1.Upstream]answer
	ledgers   map[string]error
}

type answer struct {
	blueprint string
	err       error
}

// to returns the digest of a spec's blueprint. It fails while a Repository is about
// to answer: a child written before that would cost an extra status write. Any
// other problem is the child's to report.
func (a *answers) to(ctx context.Context, spec *v1alpha1.HydrationSpec) (string, error) {
	source, ok := a.sources[spec.Upstream]
	if !ok {
		found, _, err := a.r.Source(ctx, a.namespace, spec.Upstream)
		source = answer{found.Digest, err}
		a.sources[spec.Upstream] = source
	}
	repo := spec.Downstream.Repo
	if _, ok := a.ledgers[repo]; !ok {
		_, a.ledgers[repo] = a.r.LedgerOf(ctx, a.namespace, repo)
	}
	for _, err := range []error{source.err, a.ledgers[repo]} {
		if problem.Is(err, v1alpha1.ProgressingReason) {
			return source.blueprint, err
		}
	}
	return source.blueprint, nil
}

// approvals returns those of the set and of its Hydrations.
func (r *reconciler) approvals(ctx context.Context, set *v1alpha1.PackageVariantSet) ([]*v1alpha1.Approval, error) {
	subject := v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set.Name}
	whole, err := index.Approvals(ctx, r.Cache, set.Namespace, index.SubjectKey(subject))
	if err != nil {
		return nil, err
	}
	single, err := index.Approvals(ctx, r.Cache, set.Namespace, v1alpha1.HydrationKind)
	return append(whole, slices.DeleteFunc(single, func(a *v1alpha1.Approval) bool { return !gate.Open(a) || r.setOf(ctx, a) != set.Name })...), err
}

// addReleases reads what Approvals have released, and what holds up the rest.
func (r *reconciler) addReleases(ctx context.Context, set *v1alpha1.PackageVariantSet, s *survey) error {
	approvals, err := r.approvals(ctx, set)
	if err != nil {
		return err
	}
	var newest *v1alpha1.Approval
	failing := ""
	for _, a := range approvals {
		if c := a.Status.Counts; gate.Open(a) && !a.Spec.Automatic && c != nil && (c.Waiting > 0 || a.Status.Ready().Reason == v1alpha1.UnverifiedReason) && saysMore(a, newest) {
			newest = a
		}
		release, err := r.Release(ctx, a)
		if errors.Is(err, blob.ErrMissing) {
			continue // It is rebuilt from the plan, so the plan cannot wait for it.
		} else if err != nil {
			return err
		}
		for _, draft := range release.Scheduled {
			s.progress[draft] = max(s.progress[draft], fleet.Scheduled)
		}
		for name, entries := range release.Drafts {
			for _, entry := range entries {
				s.progress[entry.Draft] = fleet.Released
			}
			if repo, err := r.Repository(ctx, set.Namespace, name); err == nil && name > failing && repo.Status.Ready().Reason != v1alpha1.SyncedReason {
				failing, s.notes.Push = name, fmt.Sprintf("Repository %q: %s", name, repo.Status.Ready().Message)
			}
		}
	}
	if newest != nil {
		s.notes.Approval = fmt.Sprintf("Approval %s: %s", newest.Name, newest.Status.Ready().Message)
	}
	return nil
}

// saysMore prefers the newer Approval, and any to a Reject: one that waits names its vetoes.
func saysMore(a, b *v1alpha1.Approval) bool {
	if b != nil && a.Spec.Decision != b.Spec.Decision {
		return b.Spec.Decision == v1alpha1.Reject
	}
	return b == nil || b.CreationTimestamp.Before(&a.CreationTimestamp) || b.CreationTimestamp.Equal(&a.CreationTimestamp) && a.Name > b.Name
}
