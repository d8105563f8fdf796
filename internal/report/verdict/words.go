package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxMessage = 2048

// Message says why the site's draft waits, as in "approved by alice; wave 4; waits for wave 1 to soak
// until 23:02 CET", or "" if none does. Times are in the zone of now.
func (v Verdict) Message(now time.Time) string {
	if v.Draft == nil {
		return ""
	}
	parts := []string{v.Draft.String()}
	if v.Wave > 0 {
		parts = append(parts, fmt.Sprint("wave ", v.Wave))
	}
	if v.Wait.For != "" {
		parts = append(parts, "waits for "+v.describeWait(now))
	}
	if v.PullRequest != nil && v.Wait.For != ForPullRequest {
		parts = append(parts, "is in "+v.PullRequest.String())
	}
	return text.Line(strings.Join(parts, "; "), maxMessage)
}

// ownWaits and earlierWaits follow the words "waits for", and the latter also a name for the earlier sites.
var (
	ownWaits = map[rollout.Cause]string{
		rollout.ForPair:     "the other site of its pair",
		rollout.ForRecovery: "the other site of its pair to recover",
		ForPlan:             "its turn, which comes once all sites are drafted",
		ForResume:           "the set to be resumed",
		ForSet:              "its set, which is gone, to be created again",
	}
	earlierWaits = map[rollout.Cause]string{
		rollout.ForDrafts:   "to have no site that fails to be drafted",
		rollout.ForApproval: "to be approved",
		rollout.ForPush:     "to reach Git",
		rollout.ForTag:      "to reach the registry",
		rollout.ForHealth:   "to become healthy",
		rollout.ForSoak:     "to soak",
		rollout.ForPair:     "to take turns in pairs",
		rollout.ForRecovery: "to have the other site of a pair recover",
		rollout.ForProof:    "to prove this change",
		rollout.ForCanary:   "to have a site, since its selector matches none",
	}
)

func (v Verdict) describeWait(now time.Time) string {
	w := v.Wait
	until := ""
	if w.For == rollout.ForHealth && !w.Until.IsZero() {
		until = " by " + clock(w.Until, now)
	} else if !w.Until.IsZero() {
		until = " until " + clock(w.Until, now)
	}
	switch {
	case w.For == rollout.ForFix:
		return fmt.Sprintf("a fix, since the rollout has stopped in wave %d", w.Wave)
	case w.Earlier && w.For == rollout.ForWindow:
		return v.earlier() + ", and so for " + w.Detail + until
	case w.Earlier:
		return v.earlier() + " " + earlierWaits[w.For] + until
	case w.For == rollout.ForWindow, w.For == ForDependency:
		return w.Detail + until
	case w.For == rollout.ForPush, w.For == ForPullRequest:
		return v.describePublishing()
	}
	return ownWaits[w.For]
}

// describePublishing says what the Repository has yet to do.
func (v Verdict) describePublishing() string {
	what := fmt.Sprintf("the push by Repository %q", v.Repository)
	trouble := ", which reports: "
	switch {
	case v.Wait.For == rollout.ForPush:
	case v.PullRequest == nil:
		what = fmt.Sprintf("a pull request from Repository %q", v.Repository)
	default:
		what, trouble = v.PullRequest.String(), fmt.Sprintf("; Repository %q reports: ", v.Repository)
	}
	if v.Wait.Detail == "" {
		return what
	}
	return what + trouble + v.Wait.Detail
}

// earlier names the sites that this one waits for.
func (v Verdict) earlier() string {
	if v.Wait.Wave == 0 || v.Wait.Wave == v.Wave && v.Wait.For != rollout.ForCanary {
		return "earlier sites"
	}
	return fmt.Sprint("wave ", v.Wait.Wave)
}

// clock leaves out the date of a time that is today.
func clock(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04 MST")
	}
	return t.Format("2006-01-02 15:04 MST")
}

// Waiting is a group of sites whose drafts wait for the same, with that in words.
type Waiting struct {
	Group
	Message string `json:"message"`
	unit    string
}

// Waiting returns the groups that have a draft. Those that need a person come first, and then each wave.
// only selects Hydrations, and may be nil.
func (all Verdicts) Waiting(now time.Time, only func(site string) bool) (waiting []Waiting) {
	for _, g := range all.Groups {
		if only != nil {
			g.Sites = slices.DeleteFunc(slices.Clone(g.Sites), func(site string) bool { return !only(site) })
		}
		if g.Draft != nil && len(g.Sites) > 0 {
			waiting = append(waiting, Waiting{g, g.Message(now), all.Unit})
		}
	}
	order := []State{Rejected, Awaiting, Approved}
	slices.SortStableFunc(waiting, func(a, b Waiting) int {
		return cmp.Or(slices.Index(order, a.DraftState())-slices.Index(order, b.DraftState()), cmp.Compare(a.Wave, b.Wave))
	})
	return waiting
}

// maxLines is how many groups Lines spells out.
const maxLines = 20

// Lines returns a line for each of the first groups, and counts the rest.
func Lines(waiting []Waiting) (lines []string) {
	rest := 0
	for i, w := range alikeTogether(waiting) {
		if i >= maxLines {
			rest += len(w.Sites)
			continue
		}
		sites := text.Count(len(w.Sites), w.unit)
		if w.State != w.DraftState() {
			sites = text.Count(len(w.Sites), string(w.State)+" "+w.unit)
		}
		lines = append(lines, text.Line(fmt.Sprintf("%s (%s): %s", sites, text.Names(w.Sites, len(w.Sites)), w.Message), maxMessage))
	}
	if rest > 0 {
		lines = append(lines, "and "+text.Count(rest, "more "+waiting[0].unit)+", which -o yaml lists")
	}
	return lines
}

// alikeTogether joins the groups that differ only in what their lines do not show.
func alikeTogether(waiting []Waiting) (joined []Waiting) {
	index := map[[2]string]int{}
	for _, w := range waiting {
		key := [2]string{string(w.State), w.Message}
		if i, seen := index[key]; seen {
			joined[i].Sites = slices.Sorted(slices.Values(slices.Concat(joined[i].Sites, w.Sites)))
			continue
		}
		index[key] = len(joined)
		joined = append(joined, w)
	}
	return joined
}

// The labels that refine a set's reason.
const (
	RejectedLabel = "Rejected"
	PinnedLabel   = "Pinned"
)

// Label returns one word for a set, given the reason of its Ready condition. The reasons are part of
// the API, and tell neither a veto from a missing approver nor a rollback from the wanted version.
func (all Verdicts) Label(reason string, counts v1alpha1.SetCounts) string {
	switch {
	case reason == v1alpha1.AwaitingApprovalReason && all.Count(Rejected) > 0 && all.Count(Awaiting) == 0:
		return RejectedLabel
	case reason == v1alpha1.PublishedReason && counts.Pinned > 0:
		return PinnedLabel
	}
	return reason
}
