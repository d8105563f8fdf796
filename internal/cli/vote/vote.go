// Package vote decides what `sluice approve` and `sluice reject` do: which drafts
// a decision would affect, the Approval that records it, and whether that has any effect.
package vote

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxComment = 512

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Request is a decision as the user has asked for it.
type Request struct {
	Decision v1alpha1.Decision
	// Digest is empty to mean the current plan or draft.
	Digest string
	// Selector is nil to mean every site.
	Selector *v1alpha1.LabelSelector
	Comment  string
	// Expires is nil for a decision that does not expire.
	Expires        *time.Duration
	AllowDeletions bool
	Emergency      bool
}

// Verb returns "approve" or "reject".
func (r Request) Verb() string { return strings.ToLower(string(r.Decision)) }

// Past returns "approved" or "rejected".
func (r Request) Past() string {
	if r.Decision == v1alpha1.Reject {
		return "rejected"
	}
	return "approved"
}

// Done returns "Approved" or "Rejected".
func (r Request) Done() string { return strings.ToUpper(r.Past()[:1]) + r.Past()[1:] }

// Validate checks what can be checked without a cluster.
func (r Request) Validate() error {
	switch {
	case r.Digest != "" && !digestPattern.MatchString(r.Digest):
		return fmt.Errorf("--digest %q is not sha256: and 64 hex digits", r.Digest)
	case r.Expires != nil && *r.Expires < time.Second:
		return fmt.Errorf("--expires %s is too soon: give a duration such as 8h, or leave it out", *r.Expires)
	case r.Emergency && strings.TrimSpace(r.Comment) == "":
		return errors.New("--emergency is recorded with its cause: add --comment")
	case utf8.RuneCountInString(r.Comment) > maxComment:
		return fmt.Errorf("--comment is longer than %d characters", maxComment)
	}
	return nil
}

// Outdated reports whether r quotes another digest than the subject's current one.
func (r Request) Outdated(now subject.State) bool { return r.Digest != "" && r.Digest != now.Digest }

// NeedsApprovals reports whether Affected reads the open Approvals. It does if every draft has been approved already.
func (r Request) NeedsApprovals(now subject.State) bool {
	return r.Decision == v1alpha1.Approve && !r.Emergency && now.Waiting == 0 && now.Scheduled > 0
}

// Affected counts the drafts on which r can still make a difference.
func (r Request) Affected(now subject.State, open []v1alpha1.Approval) int32 {
	switch {
	case r.Decision == v1alpha1.Reject:
		return now.Unpublished
	case r.Emergency:
		return now.Waiting + now.Scheduled
	case !r.NeedsApprovals(now):
		return now.Waiting
	}
	// Approving again extends an Approval that would expire before its drafts' turn. It also
	// replaces one whose terms have just changed, which the counts may not show yet.
	approvals := slices.DeleteFunc(slices.Clone(open), func(a v1alpha1.Approval) bool { return a.Spec.Decision != v1alpha1.Approve })
	expiring := slices.ContainsFunc(approvals, func(a v1alpha1.Approval) bool { return a.Spec.ExpiresAt != nil })
	current := slices.ContainsFunc(approvals, func(a v1alpha1.Approval) bool { return a.Spec.Digest == now.Digest })
	if expiring || len(approvals) > 0 && !current {
		return now.Scheduled
	}
	return 0
}

// Check reports whether an Approval is needed, given the count from Affected. It
// fails if the subject has nothing that r could decide.
func (r Request) Check(s subject.Ref, now subject.State, affected int32) (needed bool, _ error) {
	switch {
	case r.Outdated(now):
		return true, nil // Only the manager knows which drafts of an earlier plan are still current.
	case now.Digest == "" && *subject.SuspendField(now.Object):
		return false, s.ErrSuspended()
	case now.Digest == "":
		return false, fmt.Errorf("%s has nothing to %s: %s", s, r.Verb(), now.Message)
	case affected == 0:
		return false, nil
	case r.Decision == v1alpha1.Approve && now.OnlyDeletions() && !r.AllowDeletions:
		return false, fmt.Errorf("every waiting draft of %s removes something, which takes --allow-deletions: %s", s, now.Message)
	}
	return true, nil
}

// Repeats reports whether a user has approved some waiting drafts already, and r would add nothing to that.
// An emergency adds something, and so does any Approval that outlasts one of the user's.
func (r Request) Repeats(user string, groups []string, waiting []verdict.Waiting, open []v1alpha1.Approval) bool {
	expiring := func(a v1alpha1.Approval) bool { return a.Spec.Approver == user && a.Spec.ExpiresAt != nil }
	if r.Decision != v1alpha1.Approve || r.Emergency || slices.ContainsFunc(open, expiring) {
		return false
	}
	counted := false
	for _, w := range waiting {
		has := slices.Contains(w.Draft.Approvers, user)
		if w.Draft.Wants(gate.Voter{Name: user, Groups: groups, AllowDeletions: r.AllowDeletions}) || !has && len(w.Draft.Vetoes) > 0 {
			return false
		}
		counted = counted || has && !w.Draft.Approved
	}
	return counted
}

// GroupsAskedFor returns the groups that the quorums of a review's drafts name.
// They are known only if the review, which may be nil, has a verdict for each draft.
func GroupsAskedFor(shown *diff.Report) (groups sets.Set[string], known bool) {
	if shown == nil {
		return nil, false
	}
	drafts, judged := 0, 0
	for _, g := range shown.Groups {
		drafts += len(g.Sites)
	}
	groups = sets.New[string]()
	for _, w := range shown.Verdicts {
		judged += len(w.Sites)
		groups.Insert(slices.Concat(w.Draft.Groups...)...)
	}
	return groups, drafts > 0 && judged == drafts
}

// DeletionsHeading returns the line that introduces the drafts which need allowDeletions.
func (r Request) DeletionsHeading(now subject.State) string {
	lead := "Without --allow-deletions, this leaves out"
	if r.AllowDeletions && r.Selector != nil {
		lead = "Where the selector matches, this allows the deletions of"
	} else if r.AllowDeletions {
		lead = "This allows the deletions of"
	}
	return fmt.Sprintf("%s %s:", lead, text.Count(now.Deletions, "draft"))
}

// Spec returns the spec of the Approval that records r at a given time, without its approver.
func (r Request) Spec(s v1alpha1.Subject, now subject.State, at time.Time) v1alpha1.ApprovalSpec {
	spec := v1alpha1.ApprovalSpec{
		Subject: s, Digest: cmp.Or(r.Digest, now.Digest), Decision: r.Decision, Selector: r.Selector,
		AllowDeletions: r.AllowDeletions, Emergency: r.Emergency, Comment: strings.TrimSpace(r.Comment),
	}
	if r.Expires != nil {
		spec.ExpiresAt = new(metav1.NewTime(at.Add(*r.Expires)).Rfc3339Copy())
	}
	return spec
}

// Outcome returns what the manager says of the Approval that was made for r. void
// is set if the Approval can have no effect, and so should be withdrawn.
func (r Request) Outcome(a *v1alpha1.Approval, now subject.State) (message string, void bool, _ error) {
	void = a.Status.Stalled()
	counts := a.Status.Counts
	switch {
	case !Judged(a) && r.Outdated(now):
		return "", false, fmt.Errorf("approval/%s exists, but the manager has not judged it: see that it runs", a.Name)
	case !Judged(a):
		return "it is recorded, but the manager has not judged it yet", void, nil
	case !void && r.Selector != nil && counts != nil && counts.Drafts == 0:
		return "no site of the plan has " + subject.FormatSelector(r.Selector), true, nil
	}
	message = a.Status.Ready().Message
	if change := a.Status.Change; !void && !strings.Contains(message, change) {
		message = change + "; " + message
	}
	return text.Line(message, subject.MaxMessage), void, nil
}

// Judged reports whether the manager has written a's status.
func Judged(a *v1alpha1.Approval) bool { return a.Status.ObservedGeneration == a.Generation }

// Open returns the Approvals of s that can still take effect. The result is never nil.
func Open(all []v1alpha1.Approval, s v1alpha1.Subject) []v1alpha1.Approval {
	open := []v1alpha1.Approval{}
	for _, a := range all {
		if a.Spec.Subject == s && gate.Open(&a) {
			open = append(open, a)
		}
	}
	return open
}

// Objections describes the vetoes among the open Approvals, and the terms that have been loosened since one was given.
func Objections(open []v1alpha1.Approval) (notes []string) {
	for _, a := range open {
		if a.Spec.Decision == v1alpha1.Reject {
			notes = append(notes, fmt.Sprintf("Rejected by %s in approval/%s: %s", a.Spec.Approver, a.Name, a.Status.Ready().Message))
		}
		for _, term := range a.Status.Loosened {
			notes = append(notes, fmt.Sprintf("Loosened since %s approved in approval/%s: %s.", a.Spec.Approver, a.Name, term))
		}
	}
	return notes
}
