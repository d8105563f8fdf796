package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Settle is how long a Hydration may be missing from a cache before an Approval
// takes it for deleted.
const Settle = time.Minute

// Verdict is what has become of one vote's drafts.
type Verdict struct {
	Counts v1alpha1.ApprovalCounts
	// Release is nil if no draft is approved.
	Release *Release
	// Spent is set once the verdict can no longer change.
	Spent bool

	reject, expired bool
	// obstacles counts the waiting drafts by why they wait.
	obstacles map[string]int
	// outside counts those for which the approver is not in the right group.
	outside int32
}

// Judge sorts a vote's drafts. Only an approving vote releases any.
func Judge(vote Vote, sites map[string]Site, tallies map[string]*Tally, now time.Time) Verdict {
	v := Verdict{reject: vote.rejects(), obstacles: map[string]int{}}
	release := Release{Drafts: map[string][]Entry{}}
	approvals := map[types.UID]bool{}
	unseen, latent := false, false
	for _, entry := range vote.Entries {
		v.Counts.Drafts++
		site, exists := sites[entry.Hydration]
		tally := tallies[entry.Hydration]
		switch {
		case published(entry, site):
			v.Counts.Published++
		case !exists:
			unseen = true
			v.Counts.Outdated++
		case reached(entry, site) && !vote.covers(entry, site):
			v.Counts.Outdated++
			// Until something later is published, the same change can be drafted again.
			latent = latent || v.reject && (site.Status.Published == nil || site.Status.Published.Sequence < entry.Sequence)
		case v.waits(vote, entry, site, tally):
		case tally.Releasing() == nil:
			v.Counts.Scheduled++
			release.Scheduled = append(release.Scheduled, entry.Draft)
		default:
			v.Counts.Released++
			repo := site.Status.Draft.Repo
			entry.Labels = nil
			release.Drafts[repo] = append(release.Drafts[repo], entry)
			for _, a := range tally.Releasing() {
				approvals[a.UID] = true
			}
		}
	}
	if v.expired = vote.expired(now) && v.Counts.Published < v.Counts.Drafts; v.expired {
		v.Counts.Waiting += v.Counts.Scheduled + v.Counts.Released
		v.Counts.Scheduled, v.Counts.Released, v.Spent = 0, 0, true
		return v
	}
	if v.Counts.Released+v.Counts.Scheduled > 0 {
		release.Approvals = slices.Sorted(maps.Keys(approvals))
		v.Release = &release
	}
	young := now.Sub(vote.CreationTimestamp.Time) < Settle
	v.Spent = v.Counts.Waiting == 0 && v.Release == nil && !latent && (!unseen || !young)
	return v
}

// waits counts a current draft that the vote does not approve yet, and reports
// whether it is one.
func (v *Verdict) waits(vote Vote, entry Entry, site Site, tally *Tally) bool {
	var obstacle string
	switch {
	case site.Spec.Suspend:
		obstacle = "the Hydration is suspended"
	case tally == nil || !vote.covers(entry, site):
		obstacle = "being drafted again"
	case vote.outside(site):
		v.outside++
		obstacle = "this Approval does not count, since its approver is not in the group " + strings.Join(site.lacks(vote.Approval), " or ")
	case v.reject || tally.quorum() == nil:
		obstacle = tally.obstacle()
	default:
		return false
	}
	v.Counts.Waiting++
	v.obstacles[obstacle]++
	return true
}

// published takes a Hydration that is gone as proof of its removal.
func published(entry Entry, site Site) bool {
	if site.Hydration == nil {
		return entry.Removal
	}
	p := site.Status.Published
	return p != nil && (p.Digest == entry.Draft || entry.Removal && p.Sequence == entry.Sequence)
}

// reached tells a draft that was replaced, for good, from a cached status that is
// merely behind.
func reached(entry Entry, site Site) bool {
	return site.Status.Sequence >= entry.Sequence
}

// Ready returns the reason and message of a verdict that asks for nothing more,
// or else the problem.
func (v *Verdict) Ready() (reason, message string, err error) {
	c := v.Counts
	switch {
	case v.expired:
		return "", "", problem.Stall(v1alpha1.ExpiredReason, "it expired with %d of %s in Git", c.Published, text.Count(c.Drafts, "draft"))
	case c.Drafts == 0:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "it covers no draft of the plan: check its selector")
	case v.reject && v.Spent:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "nothing is left to veto")
	case v.reject:
		return v1alpha1.RejectedReason, "vetoes " + text.Count(c.Waiting, "waiting draft") + ", and the same changes if they are drafted again", nil
	case c.Released > 0:
		return "", "", problem.Wait(v1alpha1.PublishingReason, "released %s", text.Count(c.Released, "draft"))
	case c.Waiting > 0:
		var parts []string
		for _, obstacle := range slices.Sorted(maps.Keys(v.obstacles)) {
			parts = append(parts, text.Count(v.obstacles[obstacle], "draft")+": "+obstacle)
		}
		if v.outside == c.Waiting+c.Scheduled {
			return "", "", problem.Stall(v1alpha1.NotInGroupReason, "%s", strings.Join(parts, "; "))
		}
		return "", "", problem.Wait(v1alpha1.AwaitingApprovalReason, "%s", strings.Join(parts, "; "))
	case c.Scheduled > 0:
		return "", "", problem.Wait(v1alpha1.ScheduledReason, "approved %s; the set says when they go", text.Count(c.Scheduled, "draft"))
	case c.Published == 0 && c.Outdated > 0:
		return "", "", problem.Stall(v1alpha1.OutdatedReason, "every draft has been replaced: approve the subject's current digest")
	}
	message = fmt.Sprintf("Git holds %d of %s", c.Published, text.Count(c.Drafts, "draft"))
	if c.Outdated > 0 {
		message += "; the others were replaced, and take another Approval"
	}
	return v1alpha1.PublishedReason, message, nil
}
