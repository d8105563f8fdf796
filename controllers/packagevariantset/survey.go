package packagevariantset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// writeTimeout is how long a write may take to show in the cache, and how long a
// refused one stands, before it is sent again.
const writeTimeout = 15 * time.Second

// survey is how each site stands, and the writes that the set owes.
type survey struct {
	now   time.Time
	sites []fleet.Site
	// progress is by the digest of an approved draft.
	progress map[string]fleet.Progress
	notes    fleet.Notes
	// needsPeople is set if a person's decision leaves drafts waiting.
	needsPeople bool
	// ledgers are those of the sites' Repositories, by name, and shared sums up the
	// inputs that several sites have in common.
	ledgers map[string]*ledger.Ledger
	shared  uint64

	// upstreams are for the set's status.
	upstreams []v1alpha1.ResolvedUpstream

	apply  []*v1alpha1.Hydration
	delete []*v1alpha1.Hydration
}

func (r *reconciler) survey(ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache) (*survey, error) {
	// Releases are read before children. The other way round, a draft that has
	// just been pushed would look as if it awaited approval.
	s := &survey{now: r.clock.Now(), progress: map[string]fleet.Progress{}}
	if err := r.addReleases(ctx, set, s); err != nil {
		return nil, err
	}
	answers := newInputSnapshot(r, set)
	ns, err := r.Namespace(ctx, set.Namespace, func(repo string) *ledger.Ledger { return answers.ledger(ctx, repo).Ledger })
	if err != nil {
		return nil, err
	}
	members, err := r.members(ctx, set, cache, ns)
	if err != nil {
		return nil, err
	}
	steering := &fleet.Steering{
		Pinner:    fleet.Pinner{Set: set, Selector: cache.rollback, Wants: cache.wants, Fallbacks: cache.rollBack, Members: members},
		Namespace: ns,
		Blueprint: func(u v1alpha1.Upstream) (string, error) { return answers.blueprint(ctx, u) },
	}
	if err := steering.Recall(func(l *ledger.Ledger) (ledger.Recalled, error) { return r.Recalled(ctx, l) }); err != nil {
		return nil, err
	}
	set.Status.FormerNames = ns.FormerNames(set.Name, members)
	s.sites = make([]fleet.Site, len(members))
	inFlight := map[string]write{}
	cache.objects.pass++
	for i, member := range members {
		site := &s.sites[i]
		*site = fleet.Site{Target: member.Target(), Lost: member.Variant == nil, Last: member.Child}
		site.Labels, site.Zone = member.Site(set.Spec.Rollout)
		if member.Variant != nil {
			site.Err = member.Variant.Err
		}
		if site.Last != nil {
			repo := answers.ledger(ctx, site.Last.Spec.Downstream.Repo)
			site.Ledger, site.PlainSecrets = repo.Ledger, repo.plainSecrets
			site.Validation = repo.validation
			site.Encryption = repo.encryption(site.Last.Spec.Downstream.Package)
		}
		if site.Err != nil {
			continue
		}
		course, err := steering.Steer(i)
		if err == nil {
			err = answers.ledger(ctx, course.Spec().Downstream.Repo).pending()
		}
		switch {
		case errors.Is(err, blob.ErrMissing):
			return nil, err
		case problem.IsStalled(err):
			site.Err = err
			continue
		case err != nil:
			s.notes.Pending = err.Error()
		}
		member.Variant, site.Blueprint = course.Variant, course.Blueprint
		want := cache.desiredChild(set, member, course.Pin)
		if f := ns.Inherits(member); f != nil {
			l, err := draft.ReadLock(f, r.Store.Getter(ctx))
			if err != nil {
				return nil, err
			}
			want, member.Child = &desired{child: fanout.Heir(want.child, l.SitePatches)}, nil
		}
		if w, waiting := s.place(site, member, want, cache.writes[member.Name], err == nil); waiting {
			inFlight[member.Name] = w
		}
		if site.Child == nil {
			continue
		}
		site.Objects = cache.objects.echo(ctx, site.Child, &want.echo)
		site.Doubted = fleet.Proves(site.Child, set) && r.doubts(ctx, set, site)
		if site.Removed() {
			s.delete = append(s.delete, site.Child)
		}
		if err := r.addNeeds(ctx, set, cache, s, site); err != nil {
			return nil, err
		}
	}
	cache.writes = inFlight
	s.upstreams = steering.Upstreams(cache.expansion.Upstreams)
	maps.DeleteFunc(cache.desired, func(_ string, d *desired) bool { return d.pass != cache.objects.pass })
	s.ledgers, s.shared, err = answers.sum()
	s.shared += cache.objects.sum()
	return s, err
}

// doubts reports whether the good health in a site's status is no proof for the next wave.
func (r *reconciler) doubts(ctx context.Context, set *v1alpha1.PackageVariantSet, site *fleet.Site) bool {
	h := site.Child
	if h.Spec.Health.Source == v1alpha1.HealthFromWebhook {
		return health.Unheard(h.Status.Health, set.Spec.Rollout.Soak.Duration, r.started(), r.clock.Now())
	}
	report, err := r.inputs.Health(ctx, h.Namespace, h.Spec.Health)
	return err != nil || health.Doubts(h, r.Delivery(ctx, h).Resolve(h, report), site.Ledger)
}

// addNeeds notes what a site's waiting draft takes.
func (r *reconciler) addNeeds(
	ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache, s *survey, site *fleet.Site,
) error {
	h := site.Child
	if !h.Waiting() || cache.repos[h.Status.Draft.Repo] == nil {
		return nil
	}
	repo := cache.repos[h.Status.Draft.Repo]
	matches, err := r.Matches(ctx, repo.Spec.Approval.Automatic, h.Status.Draft.Digest)
	if err != nil && !errors.Is(err, blob.ErrMissing) {
		return err
	}
	setting := gate.Setting{Set: set, Repo: repo, Matches: matches, Restores: cache.schedule.Calls(h), AfterOutOfTurn: cache.outOfTurn}
	// One draft's words stand for all.
	if s.notes.Hold == "" && s.progress[h.Status.Draft.Digest] == fleet.Scheduled {
		if setting.Awaited, err = r.Awaited(ctx, h, set); err != nil {
			return err
		}
	}
	needs := gate.NewCandidate(h, setting, s.now)
	site.Required, site.NeedsPerson = needs.Required, needs.NeedsPerson
	if s.notes.Hold == "" {
		s.notes.Hold = needs.HoldNote()
	}
	return nil
}

// place gives site its child if that is as desired, and else notes the write
// that it needs. It reports whether last is still awaited.
func (s *survey) place(site *fleet.Site, member fanout.Member, want *desired, last write, answered bool) (write, bool) {
	applied := want.child.Annotations[fanout.AppliedAnnotation]
	recent := s.now.Sub(last.at) < writeTimeout
	// A cache can show the desired spec while a later one is on its way.
	overtaken := recent && last.err == nil && last.applied != applied
	switch {
	case want.appliedTo(member.Child) && !overtaken:
		site.Child = member.Child
		return write{}, false
	case recent && last.applied == applied:
		site.Err = last.err
	case answered:
		s.apply = append(s.apply, want.child)
	}
	return last, recent
}

// approvals returns those of the set and of its Hydrations.
func (r *reconciler) approvals(ctx context.Context, set *v1alpha1.PackageVariantSet) ([]*v1alpha1.Approval, error) {
	subject := v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set.Name}
	whole, err := index.Approvals(ctx, r.Cache, set.Namespace, index.SubjectKey(subject))
	if err != nil {
		return nil, err
	}
	single, err := index.Approvals(ctx, r.Cache, set.Namespace, v1alpha1.HydrationKind)
	single = slices.DeleteFunc(single, func(a *v1alpha1.Approval) bool { return !gate.Open(a) || r.setOf(ctx, a) != set.Name })
	return append(whole, single...), err
}

// addReleases reads what Approvals have released, and what holds up the rest.
func (r *reconciler) addReleases(ctx context.Context, set *v1alpha1.PackageVariantSet, s *survey) error {
	approvals, err := r.approvals(ctx, set)
	if err != nil {
		return err
	}
	s.addDecisions(approvals)
	failing := ""
	for _, a := range approvals {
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
			repo, err := r.Repository(ctx, set.Namespace, name)
			cannotPush := err == nil && (repo.Status.Held || repo.Status.Ready().Status != metav1.ConditionTrue)
			if cannotPush && name > failing {
				failing, s.notes.Push = name, fmt.Sprintf("Repository %q: %s", name, repo.Status.Ready().Message)
			}
		}
	}
	return nil
}

// addDecisions notes what people have decided on drafts that are still not approved.
func (s *survey) addDecisions(approvals []*v1alpha1.Approval) {
	var newest *v1alpha1.Approval
	for _, a := range approvals {
		blocked := a.Status.Counts != nil && (a.Status.Counts.Waiting > 0 || a.Status.Unverified)
		if !blocked || !gate.Open(a) || a.Spec.Automatic {
			continue
		}
		s.needsPeople = s.needsPeople || a.Status.Counts.Waiting > 0
		s.notes.Rejected = s.notes.Rejected || a.Spec.Decision == v1alpha1.Reject
		if moreInformative(a, newest) {
			newest = a
		}
	}
	if newest != nil {
		s.notes.Approval = fmt.Sprintf("%s's approval: %s", newest.Spec.Approver, newest.Status.Ready().Message)
		if newest.Spec.Decision == v1alpha1.Reject {
			s.notes.Approval = fmt.Sprintf("rejected by %s, whose Reject %s", newest.Spec.Approver, newest.Status.Ready().Message)
		}
	}
}

// moreInformative reports whether a's message is more use than that of b, which may be nil. It
// prefers a Reject, which no approval can lift, and else the newer one.
func moreInformative(a, b *v1alpha1.Approval) bool {
	switch {
	case b == nil:
		return true
	case a.Spec.Decision != b.Spec.Decision:
		return a.Spec.Decision == v1alpha1.Reject
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name)) > 0
}
