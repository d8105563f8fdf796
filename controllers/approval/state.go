package approval

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
)

const (
	// recheckInterval is how often an open Approval's release is looked for in the store.
	recheckInterval = time.Minute
	// lostInterval is how often a plan is looked for that may be being rebuilt, and
	// an admission policy that is missing.
	lostInterval = 2 * time.Second
)

// subjectState is one request's subject with its sites and votes.
type subjectState struct {
	req request
	now time.Time
	// subject is nil if it does not exist or is being deleted.
	subject client.Object
	sites   map[string]gate.Candidate
	// approvals are sorted from the oldest on.
	approvals []*v1alpha1.Approval
	// votes has one for each open Approval, unless there is no subject.
	votes   map[*v1alpha1.Approval]*gate.Vote
	tallies map[string]*gate.Tally
}

// digest returns what there is to approve now, or "".
func (s *subjectState) digest() string {
	switch subject := s.subject.(type) {
	case *v1alpha1.PackageVariantSet:
		if subject.HasPlan() {
			return subject.Status.Plan.Digest
		}
	case *v1alpha1.Hydration:
		if subject.Waiting() {
			return subject.Status.Draft.Digest
		}
	}
	return ""
}

// rebuilding reports whether a names a plan that the store has lost, and that the set has or may be about to have again.
func (s *subjectState) rebuilding(a *v1alpha1.Approval) bool {
	vote := s.votes[a]
	if vote == nil || !vote.Lost {
		return false
	}
	set, _ := s.subject.(*v1alpha1.PackageVariantSet)
	return a.Spec.Digest == s.digest() || set != nil && set.Status.Drafting && set.Status.Plan == nil
}

// interval returns when to count again, or 0 if no Approval is open.
func (s *subjectState) interval() (interval time.Duration) {
	for _, a := range s.approvals {
		if !gate.Open(a) {
			continue
		}
		interval = requeue.Soonest(interval, recheckInterval)
		if end := a.Spec.ExpiresAt; end != nil && end.After(s.now) {
			interval = min(interval, end.Sub(s.now))
		}
		if vote := s.votes[a]; vote != nil && vote.Unenforced || s.rebuilding(a) {
			interval = min(interval, lostInterval)
		}
	}
	for _, t := range s.tallies {
		if end := t.Site.Freeze.Until; end.After(s.now) {
			interval = min(interval, end.Sub(s.now))
		}
	}
	return interval
}
