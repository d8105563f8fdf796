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
	cluster  Cluster
	output   outputFlag
	selector selectorFlag
	site     string
	unfold   bool
	timeout  time.Duration
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff (set/NAME [-l SELECTOR | --site SITE] | hydration/NAME)",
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
  sluice diff set/upf --site site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.cluster.addNamespacedFlags(flags)
	addTimeoutFlag(flags, &o.timeout)
	o.output.addTo(cmd, "markdown")
	addUnfoldFlag(cmd, &o.unfold)
	flags.VarP(&o.selector, "selector", "l", "show only the sites with these labels")
	flags.StringVar(&o.site, "site", "", "show one site in full, by the name of its Hydration or target")
	return cmd
}

func (o *diffOptions) run(ctx context.Context, arg string, out io.Writer) error {
	if o.site != "" && o.selector.selector != nil {
		return errors.New("--site picks one site, and --selector several: leave one of them out")
	}
	s, err := o.cluster.open(arg, o.selector.selector)
	if err == nil && o.site != "" {
		s, err = s.child(ctx, o.site)
	}
	if err != nil {
		return err
	}
	now, err := s.await(ctx, o.timeout)
	switch {
	case err != nil:
		return err
	case s.IsSet() && *subject.SuspendField(now.Object):
		return s.ErrSuspended()
	case now.Drafting, s.IsSet() && now.Digest == "":
		return fmt.Errorf("%s has no changes to show yet: %s", s, now.Message)
	}
	files, err := o.cluster.files(s.api, o.timeout)
	if err != nil {
		return err
	}
	if h, ok := now.Object.(*v1alpha1.Hydration); ok && o.output.format == "" && draft.Unpublished(&h.Status) {
		return s.printDraft(ctx, files, h, out)
	}
	r, err := s.review(ctx, files, now.Object, o.selector.selector)
	if err != nil {
		return err
	}
	addVerdicts(ctx, files, now.Object, r)
	if o.unfold {
		r.Unfold()
	}
	switch {
	case o.output.structured():
		return o.output.encode(out, r)
	case o.output.format == "markdown":
		return r.WriteMarkdown(out)
	}
	return r.WriteText(out, text.Painter(coloured(out)))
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

// child finds a set's Hydration by its own name or its target's.
func (s *subjectClient) child(ctx context.Context, name string) (*subjectClient, error) {
	if !s.IsSet() {
		return nil, fmt.Errorf("--site picks a site of a set, and %s is one site", s)
	}
	// Two guesses find most sites without listing the fleet.
	for _, guess := range []string{name, s.Name + "-" + name} {
		child := s.other(v1alpha1.HydrationKind, guess)
		if o, err := child.get(ctx); err == nil && o.(*v1alpha1.Hydration).OwningSet() == s.Name {
			return child, nil
		}
	}
	sites, err := s.currentSites(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, h := range sites {
		if slices.Contains(strings.Split(h.Annotations[v1alpha1.TargetAnnotation], "/"), name) {
			names = append(names, h.Name)
		}
	}
	switch len(names) {
	case 0:
		return nil, fmt.Errorf("%s has no site %q: %s names those that change", s, name, s.Command("diff", "-o", "yaml"))
	case 1:
		return s.other(v1alpha1.HydrationKind, names[0]), nil
	}
	return nil, fmt.Errorf("%q has several Hydrations, so name one: %s", name, text.Names(names, len(names)))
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
	if err := r.AddSet(set, changes.Plan, changes.Drafts, changes.Get, changes.Places, only); err != nil {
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
	r.CountSites(nil)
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
