// Package notify tells people how a set is doing: it decides what is news, and
// delivers that to webhooks.
package notify

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The reasons of a set's events.
const (
	AwaitingApproval = v1alpha1.AwaitingApprovalReason
	WaveDone         = "WaveDone"
	Stopped          = v1alpha1.RolloutStoppedReason
	RollingBack      = "RollingBack"
	Failed           = "Failed"
	PullRequest      = "PullRequest"
)

// Told is what people have already been notified of for a set. The status cannot
// record that: it has no plan while any site is drafted again, even if nothing changes.
type Told struct {
	// asked holds the drafts of the last plan that awaited people.
	asked sets.Set[string]
	// inherited is a plan that an earlier process has seen, and so has told of.
	inherited string
	// done is set while nothing has waited or failed since all was in Git. The plan
	// cannot say: it also changes with labels and autoRollback.
	done bool
}

// Assume returns what people must have heard by the time of a status that an
// earlier process has written.
func Assume(s *v1alpha1.PackageVariantSetStatus) Told {
	switch {
	case s.Plan == nil:
		return Told{}
	case published(s):
		return Told{inherited: s.Plan.Digest, done: true}
	}
	return Told{inherited: s.Plan.Digest}
}

// Changes returns the news between two statuses of a set, and what people have
// then been told. drafts are those that wait in the later plan, if it needs people.
func Changes(was, is *v1alpha1.PackageVariantSetStatus, drafts []string, told Told) ([]conditions.Event, Told) {
	var news []conditions.Event
	if message := waveDone(was, is, told); message != "" {
		news = append(news, conditions.Event{Reason: WaveDone, Message: message})
	}
	if settled(is) && is.Rollout == nil {
		told.done = true
	} else if c := counts(is); is.Plan != nil && c.AwaitingApproval+c.Scheduled+c.Released > 0 {
		told.done = false
	}
	if stopped(is) && !stopped(was) {
		message := fmt.Sprintf("the rollout has stopped in wave %d of %d, after %s failed",
			is.Rollout.Wave, is.Rollout.Waves, text.Count(is.Rollout.Failures, "site"))
		news = append(news, conditions.Event{Reason: Stopped, Warning: true, Message: message})
	}
	if n := rolledBack(is) - rolledBack(was); n > 0 {
		message := "the rollout has failed, and is rolling back " + text.Count(n, "site")
		news = append(news, conditions.Event{Reason: RollingBack, Warning: true, Message: message})
	}
	if message := failure(was, is); message != "" {
		news = append(news, conditions.Event{Reason: Failed, Warning: true, Message: message})
		told.done = false // So that they hear of the recovery too.
	}
	if is.Plan != nil && counts(is).AwaitingApproval > 0 && len(drafts) > 0 {
		if is.Plan.Digest == told.inherited {
			told.asked = sets.New(drafts...)
			told.inherited = ""
		}
		if lostApproval(was) || slices.ContainsFunc(drafts, func(d string) bool { return !told.asked.Has(d) }) {
			message := fmt.Sprintf("approval is awaited for %d of %s, in plan %s", counts(is).AwaitingApproval, all(is), is.Plan.Digest)
			news = append(news, conditions.Event{Reason: AwaitingApproval, Message: message})
			told.asked = sets.New(drafts...)
		}
	}
	return append(news, pullRequests(was, is)...), told
}

// pullRequests tells of each one that is new, and of each that a person has closed or changed.
func pullRequests(was, is *v1alpha1.PackageVariantSetStatus) (news []conditions.Event) {
	for _, pr := range is.PullRequests {
		same := func(old v1alpha1.PullRequestLink) bool { return old.URL == pr.URL && old.State == pr.State }
		if !slices.ContainsFunc(was.PullRequests, same) {
			news = append(news, conditions.Event{
				Reason: PullRequest, Warning: pr.State != v1alpha1.PullRequestOpen, Message: "drafts wait for " + pr.String(),
			})
		}
	}
	return news
}

// lostApproval reports whether drafts that wait now can only have had their
// Approval expire or be withdrawn.
func lostApproval(was *v1alpha1.PackageVariantSetStatus) bool {
	c := counts(was)
	return was.Plan != nil && c.Scheduled > 0 && c.AwaitingApproval+c.Released == 0
}

func waveDone(was, is *v1alpha1.PackageVariantSetStatus, told Told) string {
	c := counts(is)
	holds := fmt.Sprintf("Git holds %d of %s", c.Published+c.Mirroring, all(is))
	if c.Unhealthy > 0 {
		holds += fmt.Sprintf(", with %d unhealthy", c.Unhealthy)
	}
	switch from, to := was.Rollout, is.Rollout; {
	case from != nil && to != nil:
		if to.Wave > from.Wave && to.Since.Equal(&from.Since) && !to.Stopped {
			return fmt.Sprintf("wave %d of %d is done: %s", to.Wave-1, to.Waves, holds)
		}
	case to != nil, !settled(is):
	case from != nil:
		// A stopped rollout that is rolled back or replaced has not got to its end.
		if !from.Stopped || c.Pinned == 0 && was.ObservedGeneration == is.ObservedGeneration {
			return "the rollout has ended: " + holds
		}
	case published(is) && !told.done:
		return holds
	}
	return ""
}

func failure(was, is *v1alpha1.PackageVariantSetStatus) string {
	switch {
	case stalledWhole(is) && (!stalledWhole(was) || was.Ready().Reason != is.Ready().Reason):
		return is.Ready().Message
	case counts(was).Failed == 0 && counts(is).Failed > 0:
		message := fmt.Sprintf("%d of %s failed", counts(is).Failed, all(is))
		if len(is.Failures) > 0 {
			first := is.Failures[0]
			message += fmt.Sprintf(": %s: %s", text.Names(first.Targets, int(first.Count)), first.Message)
		}
		return message
	}
	return ""
}

// stalledWhole reports whether a set cannot even get to its targets.
func stalledWhole(s *v1alpha1.PackageVariantSetStatus) bool {
	return s.Stalled() && s.Plan == nil
}

// settled reports whether nothing has failed or waits.
func settled(s *v1alpha1.PackageVariantSetStatus) bool {
	c := counts(s)
	return s.Plan != nil && c.Pending+c.Failed+c.AwaitingApproval+c.Scheduled+c.Released+c.Mirroring == 0
}

// published reports whether Git holds every site of a set that has any.
func published(s *v1alpha1.PackageVariantSetStatus) bool {
	c := counts(s)
	return settled(s) && !stopped(s) && c.Suspended == 0 && c.Targets > 0
}

func stopped(s *v1alpha1.PackageVariantSetStatus) bool { return s.Rollout != nil && s.Rollout.Stopped }

func rolledBack(s *v1alpha1.PackageVariantSetStatus) int32 {
	if s.Rollout == nil {
		return 0
	}
	return s.Rollout.RolledBack
}

func counts(s *v1alpha1.PackageVariantSetStatus) v1alpha1.SetCounts {
	if s.Counts == nil {
		return v1alpha1.SetCounts{}
	}
	return *s.Counts
}

func all(s *v1alpha1.PackageVariantSetStatus) string {
	return text.Count(counts(s).Targets+counts(s).Lost, s.Unit())
}
