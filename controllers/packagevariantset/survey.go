package packagevariantset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// survey is what a pass has found besides the sites, and the writes that the set owes.
type survey struct {
	now time.Time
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
	answers, err := r.catchUp(ctx, set, cache)
	if err != nil {
		return nil, err
	}
	t, awake := &cache.table, cache.table.roster.Awake()
	steering := &fleet.Steering{
		Pinner:    fleet.Pinner{Set: set, Selector: cache.rollback, Wants: cache.wants, Fallbacks: cache.rollBack, Members: t.members},
		Namespace: answers.namespace,
		Now:       s.now,
		Blueprint: func(u v1alpha1.Upstream) (string, error) { return answers.blueprint(ctx, u) },
		Past:      func(l *ledger.Ledger, commit string) (*ledger.Ledger, error) { return r.Past(ctx, l, commit) },
	}
	if err := steering.Recall(awake, func(l *ledger.Ledger) (ledger.Recalled, error) { return r.Recalled(ctx, l) }); err != nil {
		return nil, err
	}
	fleet.NoteFormerNames(&set.Status, t.findFolders(set.Name, awake, answers.namespace))
	p := &sitePass{
		reconciler: r, survey: s, set: set, cache: cache, answers: answers, steering: steering, inFlight: map[string]write{},
	}
	if err := t.roster.Describe(func(i int) (fleet.Site, error) { return p.describe(ctx, i) }); err != nil {
		return nil, err
	}
	cache.writes, cache.answers = p.inFlight, answers
	s.upstreams = fleet.Upstreams(cache.expansion.Upstreams, t.asked)
	s.ledgers, s.shared, err = answers.sum()
	s.shared += t.objects.sharedChanges
	return s, err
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
