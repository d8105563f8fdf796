package vote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Own returns those of the open Approvals of s that a user is to withdraw: at least one, and all
// of one decision. only is empty to mean whichever the user has made.
func Own(s subject.Ref, open []v1alpha1.Approval, user string, only v1alpha1.Decision) ([]v1alpha1.Approval, error) {
	var own []v1alpha1.Approval
	var others []string
	for _, a := range open {
		switch approver := a.Spec.Approver; {
		case a.Spec.Automatic, only != "" && a.Spec.Decision != only:
		case approver == user:
			own = append(own, a)
		case !slices.Contains(others, approver):
			others = append(others, approver)
		}
	}
	nothing := fmt.Sprintf("%s has no open decision of yours, as %s", s, text.Line(user, 512))
	switch {
	case len(own) == 0 && len(others) > 0:
		return nil, fmt.Errorf("%s: only %s can withdraw theirs", nothing, text.Line(text.Names(others, len(others)), subject.MaxMessage))
	case len(own) == 0 && !s.IsSet():
		return nil, fmt.Errorf("%s: a decision on a whole plan is withdrawn at its set, and %s undoes what is in Git",
			nothing, s.Command("rollback"))
	case len(own) == 0:
		return nil, fmt.Errorf("%s: %s undoes what is in Git", nothing, s.Command("rollback"))
	case slices.ContainsFunc(own, func(a v1alpha1.Approval) bool { return a.Spec.Decision != own[0].Spec.Decision }):
		return nil, fmt.Errorf("you have both approved and rejected drafts of %s: choose with --only approve or --only reject", s)
	}
	return own, nil
}

// Describe returns a line on one of the user's own Approvals.
func Describe(a *v1alpha1.Approval) string {
	line := "You have " + Request{Decision: a.Spec.Decision}.Past()
	if a.Status.Change != "" {
		line += " " + a.Status.Change
	}
	line += " in approval/" + a.Name
	if a.Spec.Comment != "" {
		line += ": " + a.Spec.Comment
	}
	return text.Line(line, subject.MaxMessage)
}

// Withdrawn says what came of withdrawing some Approvals of one decision, as they were just before.
// The spent ones were left alone.
func Withdrawn(all []v1alpha1.Approval) string {
	var lines []string
	deleted, mayHaveGone := false, false
	var published, released int32
	for _, a := range all {
		if a.Status.Spent {
			lines = append(lines, "It is too late to withdraw: "+text.Line(a.Status.Ready().Message, subject.MaxMessage)+".")
			continue
		}
		deleted = true
		if c := a.Status.Counts; c != nil {
			published, released = max(published, c.Published), max(released, c.Released)
		} else {
			mayHaveGone = true
		}
	}
	switch {
	case len(all) == 0:
		return "That decision is gone already."
	case !deleted:
	case all[0].Spec.Decision == v1alpha1.Reject:
		lines = append(lines, "Your veto is withdrawn.")
	case published > 0:
		lines = append(lines, fmt.Sprintf("Your approval is withdrawn, but Git holds %s of its plan already. Only a rollback undoes that.",
			text.Count(published, "draft")))
	case released > 0:
		lines = append(lines, fmt.Sprintf("Your approval is withdrawn, but it had released %s. Any whose push had begun stays in Git "+
			"until it is rolled back.", text.Count(released, "draft")))
	case mayHaveGone:
		lines = append(lines, "Your approval is withdrawn. Any draft whose push had begun by then stays in Git until it is rolled back.")
	default:
		lines = append(lines, "Your approval is withdrawn.")
	}
	return strings.Join(lines, " ")
}
