package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

type diffOptions struct {
	choice
	output  outputFlag
	unfold  bool
	timeout time.Duration
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff (set/NAME... | hydration/NAME... | --all) [-l SELECTOR | --site SITE]",
		Short: "Show what waits to be published, each distinct change once",
		Long: `Show the changes that are not in Git yet. Sites whose changes differ only in their
own values form one group. Removals and failures come first, then the main change, then
the sites that differ from it. Above them stand warnings and what a cluster would
object to. A change that many objects share is said once, and a CRD's schema is summed
up, unless you pass --unfold.

A single site is shown as a unified diff. The values of Secrets never are.`,
		Example: `  # Review a whole fleet.
  sluice diff set/upf

  # Review one region.
  sluice diff set/upf -l region=west

  # Read every line that changes at one site.
  sluice diff set/upf --site site-00007

  # Review all packages of one site.
  sluice diff --all --site site-00007`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.addTo(cmd, "show")
	addTimeoutFlag(flags, &o.timeout)
	o.output.addTo(cmd, "markdown")
	addUnfoldFlag(cmd, &o.unfold)
	return cmd
}

func (o *diffOptions) run(ctx context.Context, args []string, out io.Writer) error {
	subjects, states, files, err := o.openToRead(ctx, args, o.timeout)
	if err != nil {
		return err
	}
	if o.several(subjects) {
		return o.showSeveral(ctx, files, subjects, states, out)
	}
	s, now := subjects[0], states[0]
	if err := checkReviewable(s, now); err != nil {
		return err
	}
	if h, ok := now.Object.(*v1alpha1.Hydration); ok && o.output.format == "" && draft.Unpublished(&h.Status) {
		return s.printDraft(ctx, files, h, out)
	}
	r, err := o.report(ctx, files, s, now)
	if err != nil {
		return err
	}
	return o.write(out, r)
}

func checkReviewable(s *subjectClient, now subject.State) error {
	switch {
	case s.IsSet() && *subject.SuspendField(now.Object):
		return s.ErrSuspended()
	case now.Drafting, s.IsSet() && now.Digest == "":
		return fmt.Errorf("%s has no changes to show yet: %s", s, now.Message)
	}
	return nil
}

func (o *diffOptions) report(ctx context.Context, files *serve.Client, s *subjectClient, now subject.State) (*diff.Report, error) {
	r, err := s.review(ctx, files, now.Object, o.selector.selector)
	if err != nil {
		return nil, err
	}
	addVerdicts(ctx, files, now.Object, r)
	if o.unfold {
		r.Unfold()
	}
	return r, nil
}

// showSeveral prints one review of all subjects.
func (o *diffOptions) showSeveral(
	ctx context.Context, files *serve.Client, subjects []*subjectClient, states []subject.State, out io.Writer,
) error {
	all := diff.Joint{Digest: o.jointDigest(subjects, states)}
	leftOut := o.leftOut
	for i, s := range subjects {
		err := checkReviewable(s, states[i])
		if o.all && *subject.SuspendField(states[i].Object) {
			err = s.ErrSuspended()
		}
		if err != nil && o.mayLeaveOut(states[i]) {
			leftOut = append(leftOut, err)
			continue
		} else if err != nil {
			return err
		}
		r, err := o.report(ctx, files, s, states[i])
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		all.Add(r)
	}
	if len(all.Reviews) == 0 {
		return errors.Join(leftOut...)
	}
	for _, err := range leftOut {
		all.Notes = append(all.Notes, "Left out: "+err.Error())
	}
	return o.write(out, &all)
}

// printable is a review of one subject or of several.
type printable interface {
	WriteText(io.Writer, text.Painter) error
	WriteMarkdown(io.Writer) error
}

func (o *diffOptions) write(out io.Writer, review printable) error {
	switch {
	case o.output.structured():
		return o.output.encode(out, review)
	case o.output.format == "markdown":
		return review.WriteMarkdown(out)
	}
	return review.WriteText(out, text.Painter(coloured(out)))
}

// printDraft prints one site's draft as a unified diff.
func (s *subjectClient) printDraft(ctx context.Context, files *serve.Client, h *v1alpha1.Hydration, out io.Writer) error {
	d, get, err := files.Draft(ctx, h)
	if err != nil {
		return err
	}
	lines, err := diff.Unified(d, get)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s: %s\nDigest: %s\n", s, text.Line(d.Action(), maxMessage), h.Status.Draft.Digest)
	if line := siteVerdict(ctx, files, h); line != "" {
		fmt.Fprintln(out, text.Line(line, maxMessage))
	}
	for _, note := range slices.Concat(s.siteNotes(ctx, h), siteWarnings(h)) {
		fmt.Fprintln(out, text.Line(note, maxMessage))
	}
	if err := diff.WriteFindings(out, text.Painter(coloured(out)), siteFindings(h)); err != nil {
		return err
	}
	fmt.Fprintln(out)
	printUnified(out, lines)
	return nil
}

// review sums up the unpublished drafts of o. only may be nil. If o's status has
// changed meanwhile, review replaces o with the version that it describes.
func (s *subjectClient) review(
	ctx context.Context, files *serve.Client, o conditions.Object, only *v1alpha1.LabelSelector,
) (*diff.Report, error) {
	if h, ok := o.(*v1alpha1.Hydration); ok {
		return s.reviewSite(ctx, files, h)
	}
	set := o.(*v1alpha1.PackageVariantSet)
	changes, err := files.ChangesAmong(ctx, set, only)
	if err != nil {
		return nil, err
	}
	r := &diff.Report{Subject: s.String()}
	if err := r.AddSet(set, changes, only); err != nil {
		return nil, err
	}
	r.Notes = append(r.Notes, s.objections(ctx)...)
	r.Warnings = changes.Warnings.Among(r.Groups, changes.Plan).Notes(changes.Places)
	r.SetFindings(changes.Findings)
	return r, nil
}

func (s *subjectClient) reviewSite(ctx context.Context, files *serve.Client, h *v1alpha1.Hydration) (*diff.Report, error) {
	r := &diff.Report{Subject: s.String(), Notes: s.siteNotes(ctx, h), Warnings: siteWarnings(h)}
	if !draft.Unpublished(&h.Status) {
		r.AddSiteWithoutDraft(h)
		r.SetFindings(siteFindings(h))
		return r, nil
	}
	d, get, err := files.Draft(ctx, h)
	if err != nil {
		return nil, err
	}
	r.Digest = h.Status.Draft.Digest
	r.Changed = 1
	r.SetFindings(siteFindings(h))
	r.Groups, err = diff.Groups([]*draft.Draft{d}, get)
	places := diff.Places{}
	places.Add(h)
	r.CountSites(places)
	return r, err
}

// objections describes the vetoes and loosened terms of s, if the caller may read its Approvals.
func (s *subjectClient) objections(ctx context.Context) []string {
	approvals, err := s.openApprovals(ctx)
	if err != nil {
		return []string{"The Approvals cannot be read, so there may be a veto."}
	}
	return vote.Objections(approvals)
}

// siteNotes returns what the reviewer of one Hydration's draft should know besides its files.
func (s *subjectClient) siteNotes(ctx context.Context, h *v1alpha1.Hydration) []string {
	if !h.Waiting() {
		return nil
	}
	notes := s.objections(ctx)
	if h.Spec.DriftPolicy == v1alpha1.DriftRevert {
		notes = append(notes, "Terms: edits in Git reverted with no further approval.")
	}
	return notes
}

// siteWarnings returns none for a Hydration that has nothing to review.
func siteWarnings(h *v1alpha1.Hydration) []string {
	warnings := diff.Warnings{}
	if h.Waiting() || h.Phase() == v1alpha1.PhaseFailed {
		warnings.Add(h)
	}
	return warnings.Notes(nil)
}

func siteFindings(h *v1alpha1.Hydration) []diff.Findings {
	return diff.GroupFindings(diff.FindingsToReview(h))
}

// printUnified prints a diff with its control characters escaped, so that it cannot drive the terminal.
func printUnified(out io.Writer, unified string) {
	painter := text.Painter(coloured(out))
	colours := map[byte]text.Colour{'+': text.Green, '-': text.Red, '@': text.Faint}
	for line := range strings.Lines(unified) {
		safe := text.Escape(strings.TrimSuffix(line, "\n"))
		if colour, ok := colours[line[0]]; ok {
			safe = painter.Paint(colour, safe)
		}
		fmt.Fprintln(out, safe)
	}
}
