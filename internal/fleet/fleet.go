// Package fleet sums up the Hydrations of a set.
package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Site is one target, or one Hydration whose target is lost.
type Site struct {
	Target string
	Lost   bool
	// Err is why the set could not give the target its Hydration.
	Err error
	// Child is set only if its spec is the one that the set wants.
	Child *v1alpha1.Hydration
	// Last is its Hydration, whatever the spec, or nil.
	Last *v1alpha1.Hydration
	// Labels and Zone are the variant's.
	Labels map[string]string
	Zone   *time.Location
	// Blueprint is the digest that the catalog gives for the child's upstream.
	Blueprint string
	// Objects is the echo of the objects that the child names, as they are now.
	Objects string
	// Ledger is that of the child's Repository, or nil if it has none. PlainSecrets is
	// set if that takes them.
	Ledger       *ledger.Ledger
	PlainSecrets bool
	// Unread is set if that Repository cannot say what Git holds, as after a change of its address.
	Unread bool
	// Encryption is the echo of the folder's recipients in that Repository.
	Encryption string
	// Validation is the echo of that Repository's rules.
	Validation string
	// Required is the number of approvers that the child's draft takes.
	Required int32
	// NeedsPerson is set if that draft takes a person at any quorum.
	NeedsPerson bool
	// Restless is set if the site must be described in every pass, since nothing would wake it.
	Restless bool

	verdict
	// memo stands for as long as the site's Hydration, labels and zone do.
	memo struct {
		entry entry
		pins  imagePins
	}
	// planned is its entry in the last plan.
	planned entry
	// atRest is how a rollout sees it, while it is at rest.
	atRest *rollout.Participant
}

// verdict is what Summarize has found of a site.
type verdict struct {
	// A pending site has yet to answer, a drafted one is in the plan, and an idle one may rest.
	pending, drafted, idle bool
	traits                 traits
	pins                   imagePins
}

// name is that of the site in a rollout.
func (s *Site) name() string {
	if s.Last != nil {
		return s.Last.Name
	}
	return s.Target
}

// answered reports whether the child's status echoes every input as it is now. A
// stale one would give a mixed plan, or a false Ready.
func (s *Site) answered() bool {
	h := s.Child
	switch {
	case h == nil, h.Phase() == v1alpha1.PhaseDrafting:
		return false
	case h.Spec.Suspend:
		return true
	}
	return (s.Lost || h.Pin() != nil || h.Status.Blueprint == s.Blueprint) && h.Status.Inputs.Objects == s.Objects && s.sawRepository()
}

// sawRepository takes a draft that has just reached Git as the answer to its own commit.
func (s *Site) sawRepository() bool {
	h := s.Child
	switch {
	case s.Unread:
		return s.Lost || h.Phase() == v1alpha1.PhaseFailed // Any other answer is about an earlier ledger.
	case s.Ledger == nil:
		return true
	case h.Status.Inputs.PlainSecrets != s.PlainSecrets, h.Status.Inputs.Encryption != s.Encryption:
		return false
	case h.Status.Inputs.Validation != s.Validation:
		return false
	case h.Status.Inputs.Folder == s.Ledger.Echo(h.Spec.Downstream.Package):
		return true
	}
	f := s.Ledger.Folder(h.Spec.Downstream.Package)
	return h.Waiting() && f != nil && f.Lock != nil && f.Lock.Draft == h.Status.Draft.Digest && !f.Edited()
}

// Removed reports whether the site is lost and neither Git nor its artifact holds
// anything of it, so that its Hydration can go.
func (s *Site) Removed() bool {
	return s.Lost && s.answered() && s.Child.Phase() == v1alpha1.PhaseRemoved && !s.Child.Mirroring()
}

// Summary is how far a fleet is.
type Summary struct {
	Counts   v1alpha1.SetCounts
	Failures []v1alpha1.Failure
	// FailedTargets are those of the failed sites whose cause no Hydration reports.
	FailedTargets []FailedTarget
	// Pending are the sites that have yet to answer, and Waiting those whose draft is not in Git.
	Pending, Waiting []*Site

	// Unit is the word for what the counts are of.
	Unit string
	// NeedsPeople is set if a draft that awaits approval will not get it automatically.
	NeedsPeople bool

	checked    int32
	unhealthy  []string
	silent     []string
	needPerson int
	required   int32
	retrying   bool
	// tag is one of those that have yet to move.
	tag *v1alpha1.ArtifactStatus
}

// Progress is how far a waiting draft has come.
type Progress int

// A draft awaits approval, then its turn, and then its push.
const (
	Unapproved Progress = iota
	Scheduled
	Released
)

// Summarize sorts the sites by state. progress is by the digest of a draft.
func (r *Roster) Summarize(progress map[string]Progress) Summary {
	s, failures := Summary{Unit: unit(r.placed, r.places)}, causes{}
	for t, n := range r.resting {
		sites := int32(n) //nolint:gosec // No fleet has 2³¹ sites.
		s.Counts.Targets += sites
		s.Counts.Published += sites
		s.addTraits(t, sites)
	}
	for _, i := range r.Awake() {
		site := &r.sites[i]
		site.verdict = verdict{traits: s.addHydration(site.Last), pins: site.plannedPins()}
		s.add(site, r.behind[site.pins], progress, &failures)
	}
	s.Failures = failures.largest()
	return s
}

func (s *Summary) add(site *Site, behind bool, progress map[string]Progress, failures *causes) {
	if site.Lost {
		s.Counts.Lost++
	} else {
		s.Counts.Targets++
	}
	switch h := site.Child; {
	case site.Err != nil:
		class, reason := problem.Of(site.Err)
		s.Counts.Failed++
		s.retrying = s.retrying || class != problem.Stalled
		failures.add(*site, reason, site.Err.Error())
		s.FailedTargets = append(s.FailedTargets, failedTarget(*site))
	case !site.answered(), site.Removed(), behind:
		s.Counts.Pending++
		site.pending, s.Pending = true, append(s.Pending, site)
	case h.Spec.Suspend:
		s.Counts.Suspended++
	case h.Waiting():
		site.drafted, s.Waiting = true, append(s.Waiting, site)
		s.addWaiting(site, progress[h.Status.Draft.Digest])
	case h.Phase() == v1alpha1.PhasePublished:
		s.addInGit(h)
		site.drafted, site.idle = true, !site.Restless && !site.Lost && !h.Mirroring() && !site.traits.unhealthy
	case h.Phase() == v1alpha1.PhaseRemoved && h.Mirroring():
		s.addInGit(h)
	default:
		s.Counts.Failed++
		s.retrying = s.retrying || !h.Status.Stalled()
		failures.add(*site, h.Status.Ready().Reason, h.Status.Ready().Message)
	}
}

func (s *Summary) addInGit(h *v1alpha1.Hydration) {
	if h.Mirroring() {
		s.Counts.Mirroring++
	} else {
		s.Counts.Published++
	}
}

func (s *Summary) addWaiting(site *Site, progress Progress) {
	h := site.Child
	if h.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions {
		s.Counts.Deletions++
	}
	switch progress {
	case Released:
		s.Counts.Released++
	case Scheduled:
		s.Counts.Scheduled++
	case Unapproved:
		s.Counts.AwaitingApproval++
		s.required = max(s.required, site.Required)
		s.NeedsPeople = s.required > 0
		if site.NeedsPerson && h.Status.Draft.Needs != v1alpha1.NeedsAllowDeletions {
			s.needPerson++
		}
	}
}

// Notes are other objects' words on why a fleet waits. Each may be empty.
type Notes struct {
	// Pending is about a Repository that has not answered.
	Pending string
	// Approval is about the newest open Approval. Rejected is set if a Reject holds a draft.
	Approval string
	Rejected bool
	// Push is about a Repository that cannot publish.
	Push string
	// PullRequests are those that drafts wait for.
	PullRequests []v1alpha1.PullRequestLink
	// Hold is about a Repository's freeze, or another set that a draft waits for.
	Hold string
	// Paused is set if the set is.
	Paused bool
	// Rollout is about waves and windows. Stopped is set if it says so.
	Rollout string
	Stopped bool
}

// Ready returns the reason and message of a fleet that is wholly in Git, or else
// the problem.
func (s *Summary) Ready(notes Notes) (reason, message string, err error) {
	c := s.Counts
	all := text.Count(c.Targets+c.Lost, s.Unit)
	invalid := ""
	if c.Invalid > 0 {
		invalid = "what Git holds for " + text.Count(c.Invalid, s.Unit) + " breaks a schema or a policy"
	}
	paused := ""
	if notes.Paused {
		paused = "paused, so each site keeps its version"
	}
	say := func(parts ...string) string {
		parts = append(parts, paused, notes.Rollout, s.awaitedTag(), invalid, s.failed(all))
		return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "; ")
	}
	switch {
	case c.Pending > 0:
		err = problem.Pend("%s", say(fmt.Sprintf("drafting %d of %s", c.Pending, all), notes.Pending))
	case notes.Stopped:
		err = problem.Stall(v1alpha1.RolloutStoppedReason, "%s", say())
	case c.Released > 0:
		progress := fmt.Sprintf("publishing %d of %s", c.Released, all)
		err = problem.Wait(v1alpha1.PublishingReason, "%s", say(progress, notes.pullRequests(), notes.Push))
	case c.AwaitingApproval > 0:
		waiting := fmt.Sprintf("approval is awaited for %d of %s", c.AwaitingApproval, all)
		if notes.Rejected {
			waiting = fmt.Sprintf("%d of %s rejected or not approved", c.AwaitingApproval, all)
		}
		err = problem.Wait(v1alpha1.AwaitingApprovalReason, "%s", say(waiting, s.needs(), notes.Approval))
	case c.Scheduled > 0:
		approved := fmt.Sprintf("%d of %s approved and not yet in Git", c.Scheduled, all)
		err = problem.Wait(v1alpha1.ScheduledReason, "%s", say(approved, notes.Hold, notes.pullRequests(), notes.Approval))
	case c.Mirroring > 0:
		err = problem.Wait(v1alpha1.MirroringReason, "%s", say(fmt.Sprintf("mirroring %d of %s", c.Mirroring, all)))
	case c.Failed > 0 && s.retrying:
		err = problem.Wait(s.failureReason(), "%s", say())
	case c.Failed > 0:
		err = problem.Stall(s.failureReason(), "%s", say())
	case c.Suspended > 0:
		err = problem.Wait(v1alpha1.SuspendedReason, "%s",
			strings.TrimSuffix(fmt.Sprintf("%d of %s suspended, and all others published; %s", c.Suspended, all, invalid), "; "))
	case c.Targets == 0:
		return v1alpha1.NoTargetsReason, "the set selects no target", nil
	case c.Pinned > 0:
		return v1alpha1.PublishedReason, say(fmt.Sprintf("Git holds %s, %d of them pinned by a rollback", all, c.Pinned)), nil
	default:
		return v1alpha1.PublishedReason, say("Git holds " + all), nil
	}
	return "", "", err
}

func (s *Summary) awaitedTag() string {
	if s.tag == nil {
		return ""
	}
	return s.tag.Reference + " waits for " + s.tag.WaitsFor
}

func (s *Summary) needs() string {
	var parts []string
	if s.required > 1 {
		parts = append(parts, fmt.Sprintf("up to %d approvers are required", s.required))
	}
	if s.Counts.Lost > 0 {
		parts = append(parts, text.Count(s.Counts.Lost, s.Unit)+" no longer selected")
	}
	if s.Counts.Deletions > 0 {
		parts = append(parts, "allowDeletions is needed for "+text.Count(s.Counts.Deletions, "draft"))
	}
	if s.needPerson > 0 {
		parts = append(parts, "a person's Approval is needed for "+text.Count(s.needPerson, "draft"))
	}
	return strings.Join(parts, "; ")
}

func (s *Summary) failed(all string) string {
	if s.Counts.Failed == 0 {
		return ""
	}
	first := s.Failures[0]
	message := fmt.Sprintf("%d of %s failed: %s: %s", s.Counts.Failed, all, text.Names(first.Targets, int(first.Count)), first.Message)
	if first.Count < s.Counts.Failed {
		message += " (status.failures has the other causes)"
	}
	return message
}

func (s *Summary) failureReason() string {
	var count int32
	for _, f := range s.Failures {
		if f.Reason == s.Failures[0].Reason {
			count += f.Count
		}
	}
	if count < s.Counts.Failed {
		return v1alpha1.TargetsFailedReason
	}
	return s.Failures[0].Reason
}
