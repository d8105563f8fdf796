package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// CacheGrace is how long a Hydration may be missing from a cache before an Approval
// takes it for deleted.
const CacheGrace = time.Minute

// pushGrace is longer than any push takes.
const pushGrace = 6 * time.Minute

// The bounds of an Approval's status.loosened.
const (
	maxLoosened = 10
	maxTerm     = 512
)

// Judgement is what has become of one vote's drafts.
type Judgement struct {
	Counts v1alpha1.ApprovalCounts
	// Release is nil if no draft is approved.
	Release *Release
	// Spent is set once the judgement can no longer change.
	Spent bool

	// Loosened names the terms for which the vote no longer counts.
	Loosened []string

	// change is for the Approval's status.change.
	change          string
	recalledAt      *metav1.Time
	reject, expired bool
	// obstacles counts the waiting drafts by why they wait.
	obstacles map[string]int
	// outside counts those for which the approver is not in the right group.
	outside int32
	// settled counts the drafts that Git had before the vote.
	settled int32
	// vetoed counts those that a Reject names. It leaves the others to a person.
	vetoed int32
	// hold says what a scheduled draft waits for, if that is not its set's rollout.
	hold string
}

// Judge sorts a vote's drafts. Only an approving vote releases any.
func Judge(vote *Vote, sites map[string]Candidate, tallies map[string]*Tally, now time.Time) Judgement {
	j := Judgement{reject: vote.rejects(), obstacles: map[string]int{}, change: vote.Status.Change}
	if j.change == "" {
		j.change = describeChange(vote, tallies)
	}
	if j.reject {
		j.judgeReject(vote, sites, tallies)
	} else {
		j.judgeApproval(vote, sites, tallies, now)
	}
	j.expired = vote.expired(now) && j.Counts.Published < j.Counts.Drafts
	if j.expired {
		j.Counts.Waiting += j.Counts.Scheduled + j.Counts.Released
		j.Counts.Scheduled, j.Counts.Released, j.Release, j.Spent = 0, 0, nil, true
	}
	j.awaitPush(&vote.Status, now)
	return j
}

// awaitPush keeps the judgement open while a draft that is no longer released may still reach
// Git. Otherwise the record would say for good that an Approval has published nothing.
func (j *Judgement) awaitPush(last *v1alpha1.ApprovalStatus, now time.Time) {
	j.recalledAt = last.RecalledAt
	if was := last.Counts; was != nil && was.Released > 0 && was.Released+was.Published > j.Counts.Released+j.Counts.Published {
		j.recalledAt = new(metav1.NewTime(now).Rfc3339Copy())
	}
	if j.recalledAt != nil && j.Counts.Published < j.Counts.Drafts && now.Sub(j.recalledAt.Time) < pushGrace {
		j.Spent = false
	}
}

func (j *Judgement) judgeApproval(vote *Vote, sites map[string]Candidate, tallies map[string]*Tally, now time.Time) {
	release := Release{Drafts: map[string][]Released{}}
	approvals := map[types.UID]bool{}
	unseen := false
	j.settled = vote.Plan.Settled
	j.Counts.Drafts, j.Counts.Published = j.settled, j.settled
	for _, entry := range vote.Entries {
		j.Counts.Drafts++
		site, exists := sites[entry.Hydration]
		tally := tallies[entry.Hydration]
		switch {
		case published(entry, site):
			j.Counts.Published++
		case !exists:
			unseen = true
			j.Counts.Outdated++
		case (reached(entry, site) || vote.predates(site)) && !entry.is(site.Status.Draft):
			j.Counts.Outdated++
		case j.waits(vote, entry, site, tally):
			release.Partial = release.Partial || site.Phase() == v1alpha1.PhaseDrafting
		case tally.Releasing() == nil:
			j.Counts.Scheduled++
			j.hold = cmp.Or(j.hold, site.HoldNote())
			release.Scheduled = append(release.Scheduled, site.Status.Draft.Digest)
		default:
			j.Counts.Released++
			d := site.Status.Draft
			released := Released{Hydration: site.Name, Draft: d.Digest, Sequence: d.Sequence, Removal: entry.Removal}
			release.Drafts[d.Repo] = append(release.Drafts[d.Repo], released)
			for _, a := range tally.Releasing() {
				approvals[a.UID] = true
			}
		}
	}
	if j.Counts.Released+j.Counts.Scheduled > 0 {
		release.Approvals = slices.Sorted(maps.Keys(approvals))
		j.Release = &release
	}
	young := now.Sub(vote.CreationTimestamp.Time) < CacheGrace
	j.Spent = j.Counts.Waiting == 0 && j.Release == nil && (!unseen || !young)
}

// judgeReject lets a Reject stand until something newer is in Git for each of its sites.
func (j *Judgement) judgeReject(vote *Vote, sites map[string]Candidate, tallies map[string]*Tally) {
	var standing, gone, overtaken int
	for _, entry := range vote.Entries {
		j.Counts.Drafts++
		site, exists := sites[entry.Hydration]
		tally := tallies[entry.Hydration]
		switch {
		case published(entry, site):
			j.Counts.Published++
		case exists && vote.vetoes(entry, site):
			j.Counts.Waiting++
			j.vetoed++
		case tally != nil && vote.binds(site) && tally.quorum() == nil:
			j.Counts.Waiting++
		default:
			j.Counts.Outdated++
		}
		switch {
		case entry.Spared:
		case !exists:
			gone++
		case overtakes(site, entry):
			overtaken++
		default:
			standing++
		}
	}
	// Hydrations that are all gone may be about to be created again.
	j.Spent = j.vetoed == 0 && standing == 0 && (gone == 0 || overtaken > 0)
}

// waits counts a current draft that the vote does not approve yet, and reports
// whether it is one.
func (j *Judgement) waits(vote *Vote, entry Entry, site Candidate, tally *Tally) bool {
	var obstacle string
	switch {
	case site.Spec.Suspend:
		obstacle = "the Hydration is suspended"
	case tally == nil || !entry.is(site.Status.Draft):
		obstacle = "being drafted again"
	case vote.outside(site):
		j.outside++
		groups := lacks(site.Groups, vote.Spec.Groups)
		obstacle = "this Approval does not count, since its approver is not in the group " + strings.Join(groups, " or ")
	case tally.quorum() != nil:
		return false
	case len(tally.vetoes) > 0:
		obstacle = tally.obstacle() // Approving again would not help, whatever the terms.
	default:
		obstacle = tally.obstacle()
		for _, term := range vote.loosened(entry, site) {
			term = text.Line(term, maxTerm)
			if len(j.Loosened) < maxLoosened && !slices.Contains(j.Loosened, term) {
				j.Loosened = append(j.Loosened, term)
			}
		}
	}
	j.Counts.Waiting++
	j.obstacles[obstacle]++
	return true
}

// overtakes reports whether Git holds the entry's draft or a later one.
func overtakes(site Candidate, entry Entry) bool {
	return site.Status.Published != nil && site.Status.Published.Sequence >= entry.Sequence
}

// published takes a Hydration that is gone as proof of its removal.
func published(entry Entry, site Candidate) bool {
	if site.Hydration == nil {
		return entry.Removal
	}
	p, d := site.Status.Published, site.Status.Draft
	return p != nil && (p.Digest == entry.Draft || entry.is(d) && p.Digest == d.Digest || entry.Removal && p.Sequence == entry.Sequence)
}

// reached tells a draft that was replaced, for good, from a cached status that is
// merely behind.
func reached(entry Entry, site Candidate) bool {
	return site.Status.Sequence >= entry.Sequence
}

// Status returns an Approval's status with the judgement on its vote, and the blobs that
// have to be stored before it is written.
func (j *Judgement) Status(vote *Vote, status v1alpha1.ApprovalStatus) (v1alpha1.ApprovalStatus, blob.Set) {
	blobs := blob.Set{}
	status.Counts, status.Spent, status.Loosened, status.Release = &j.Counts, j.Spent, j.Loosened, nil
	status.Change, status.RecalledAt = j.change, j.recalledAt
	if j.Release != nil {
		status.Release = &v1alpha1.ReleaseStatus{Digest: blobs.AddJSON(j.Release)}
	}
	if status.Covers == nil && !vote.Spec.Automatic {
		status.Covers = &v1alpha1.CoverStatus{Digest: blobs.AddJSON(vote.Plan)}
	}
	return status, blobs
}

// Ready returns the reason and message of a judgement that asks for nothing more,
// or else the problem.
func (j *Judgement) Ready() (reason, message string, err error) {
	c := j.Counts
	switch {
	case j.expired:
		return "", "", problem.Stall(v1alpha1.ExpiredReason,
			"it expired with %d of %s in Git", c.Published-j.settled, text.Count(c.Drafts-j.settled, "draft"))
	case c.Drafts == 0:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "it covers no draft of the plan: check its selector")
	case j.reject && j.Spent:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "nothing is left to veto")
	case j.reject:
		return v1alpha1.RejectedReason, "vetoes " + text.Count(j.vetoed, "waiting draft") +
			", and the same changes if they are drafted again; " +
			"until it is deleted, any other draft of its sites takes a person's Approval", nil
	case c.Released > 0:
		return "", "", problem.Wait(v1alpha1.PublishingReason, "released %s", text.Count(c.Released, "draft"))
	case c.Waiting > 0:
		var parts []string
		for _, obstacle := range slices.Sorted(maps.Keys(j.obstacles)) {
			parts = append(parts, text.Count(j.obstacles[obstacle], "draft")+": "+obstacle)
		}
		if len(j.Loosened) > 0 {
			parts = append(parts, "approve again, since the terms are looser than its approver was shown: "+strings.Join(j.Loosened, "; "))
		}
		if j.outside == c.Waiting+c.Scheduled {
			return "", "", problem.Stall(v1alpha1.NotInGroupReason, "%s", strings.Join(parts, "; "))
		}
		return "", "", problem.Wait(v1alpha1.AwaitingApprovalReason, "%s", strings.Join(parts, "; "))
	case c.Scheduled > 0 && j.hold != "":
		return "", "", problem.Wait(v1alpha1.ScheduledReason, "approved %s; %s", text.Count(c.Scheduled, "draft"), j.hold)
	case c.Scheduled > 0:
		return "", "", problem.Wait(v1alpha1.ScheduledReason,
			"approved %s; each goes in its wave and window", text.Count(c.Scheduled, "draft"))
	case c.Published == 0 && c.Outdated > 0:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "every draft has been replaced: approve the subject's current digest")
	}
	return v1alpha1.PublishedReason, j.describeEnd(), nil
}

// describeEnd says what has come of an approving vote that has no draft left.
func (j *Judgement) describeEnd() string {
	replaced := text.Count(j.Counts.Outdated, "draft") + " changed, and so lost this approval"
	switch {
	case j.change == "" && j.Counts.Outdated == 0:
		return "it changed nothing, since Git held all its drafts already"
	case j.change == "":
		return "it changed nothing: " + replaced
	case j.Counts.Outdated == 0:
		return "Git holds " + j.change
	}
	return "it approved " + j.change + "; " + replaced
}

// predates reports whether a Hydration has been created again since the vote, and has its draft. That
// counts its sequence anew from Git, so it may never reach the entry's.
func (v *Vote) predates(site Candidate) bool {
	return v.CreationTimestamp.Before(&site.CreationTimestamp) && (site.Waiting() || site.Phase() == v1alpha1.PhasePublished)
}
