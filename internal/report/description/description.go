// Package description writes the title and the description of a pull request.
package description

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	// maxTitle leaves a host room, within its 255 characters, to add a number.
	maxTitle = 200
	// MaxLength is GitHub's limit in characters, which is the lowest.
	MaxLength = 65_536
)

// Input is what one pull request holds.
type Input struct {
	Changes []publish.Change
	// Hydrations are by name, and may hold others too.
	Hydrations map[string]*v1alpha1.Hydration
	// Set is that of the first change, or nil.
	Set *v1alpha1.PackageVariantSet
	Get blob.Getter
}

// Of returns the title, and the grouped review in Markdown. Users' text stands only in code blocks.
func Of(in Input) (title, description string, _ error) {
	drafts := make([]*draft.Draft, len(in.Changes))
	subjects, warnings, places := sets.New[string](), diff.Warnings{}, diff.Places{}
	var findings []diff.SiteFindings
	for i, c := range in.Changes {
		h := in.Hydrations[c.Owner.Name]
		drafts[i] = c.Draft
		subjects.Insert(subjectName(c))
		warnings.Add(h)
		places.Add(h)
		if len(h.Status.Findings) > 0 {
			findings = append(findings, diff.FindingsToReview(h))
		}
	}
	groups, err := diff.Groups(drafts, in.Get)
	if err != nil {
		return "", "", err
	}
	wave, mark := in.wave(), publish.Mark(in.Changes)
	report := diff.Report{
		Subject: text.Names(sets.List(subjects), len(subjects)), Changed: len(drafts),
		Notes: in.notes(wave), Warnings: warnings.Notes(places), Groups: groups,
	}
	report.SetFindings(diff.GroupFindings(findings...))
	report.CountSites(places)

	var b strings.Builder
	_ = report.WriteMarkdown(&b) // A Builder does not fail.
	footer := "\nMerge this only while the status `" + v1alpha1.CheckName + "` is green, and push nothing to its branch. " +
		"Close it to say no. Sluice reads nothing from this description.\n"
	description = text.WithoutClosing(b.String()) + footer
	if utf8.RuneCountInString(description) > MaxLength {
		description = "The review is too long for this page. `sluice diff` prints it.\n" + footer
	}
	return in.title(report.Subject, wave) + " (" + mark + ")", description, nil
}

func subjectName(c publish.Change) string {
	if c.Set != "" {
		return "set/" + c.Set
	}
	return "hydration/" + c.Owner.Name
}

// wave returns "wave 1 of 3", or "" unless all changes have their turn in one set's rollout.
func (in Input) wave() string {
	name := in.Changes[0].Set
	apart := func(c publish.Change) bool {
		return c.Set != name || slices.ContainsFunc(c.Approvals, func(a *v1alpha1.Approval) bool { return a.Spec.Emergency })
	}
	set := in.Set
	if set == nil || set.Status.Rollout == nil || slices.ContainsFunc(in.Changes, apart) {
		return ""
	}
	return fmt.Sprintf("wave %d of %d", set.Status.Rollout.Wave, set.Status.Rollout.Waves)
}

// notes name the wave and the approvers.
func (in Input) notes(wave string) (notes []string) {
	if wave != "" {
		notes = append(notes, "This is "+wave+".")
	}
	approvals := sets.New[*v1alpha1.Approval]()
	for _, c := range in.Changes {
		approvals.Insert(c.Approvals...)
	}
	lines := sets.New[string]()
	for a := range approvals {
		line := "Approved by " + a.Spec.Approver
		if a.Spec.Automatic {
			line = "Approved automatically"
		}
		if a.Spec.Emergency {
			line += " as an EMERGENCY"
		}
		lines.Insert(strings.TrimSuffix(line+": "+a.Spec.Comment, ": "))
	}
	return append(notes, sets.List(lines)...)
}

// plainRevision has nothing that a host would take for a mention, a link or markup in a title.
var plainRevision = regexp.MustCompile(`^v?\d[\d.]{0,30}([+-][a-z0-9.]{1,30})?$`)

// title holds only the names of Kubernetes objects, numbers and plain versions, since no code block can guard it.
func (in Input) title(subjects, wave string) string {
	revisions, verbs := sets.New[string](), map[string]int{}
	for _, c := range in.Changes {
		verbs[c.Verb()]++
		if c.Write != nil {
			revisions.Insert(c.Write.Inputs.Blueprint.Revision)
		}
	}
	title := "Publish " + subjects
	if all := sets.List(revisions); len(all) == 1 && plainRevision.MatchString(all[0]) {
		title += " " + all[0]
	}
	if wave != "" {
		title += ", " + wave
	}
	var actions []string
	for _, verb := range slices.Sorted(maps.Keys(verbs)) {
		actions = append(actions, verb+" "+text.Count(verbs[verb], "folder"))
	}
	return text.Line(title+": "+strings.Join(actions, ", "), maxTitle)
}
