package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

// decideOptions are those of approve and reject.
type decideOptions struct {
	vote.Request
	choice
	yes     bool
	unfold  bool
	timeout time.Duration
	output  outputFlag
}

// ballot is the decision on one subject.
type ballot struct {
	decideOptions
	subject *subjectClient
	now     subject.State
	// among is set if there are several subjects.
	among bool
	// shown is the summary that was printed, and made is the Approval that was created. Either may be nil.
	shown *diff.Report
	made  *v1alpha1.Approval
}

func newApproveCommand() *cobra.Command {
	o := decideOptions{Request: vote.Request{Decision: v1alpha1.Approve}}
	cmd := o.command(&cobra.Command{
		Use:   "approve (set/NAME... | hydration/NAME... | --all) [-l SELECTOR | --site SITE]",
		Short: "Approve a set's plan or a Hydration's draft",
		Long: `Show a set's current plan, or a Hydration's current draft, as diff does, and
approve it in your own name.

The Approval covers exactly those drafts and no later ones, on the terms that are
shown: loosening a wave, a window or a quorum takes another. Until its
drafts are pushed, "sluice withdraw" takes it back.

Several subjects get one review and one question, and their drafts one commit, as
far as waves, windows and dependsOn allow.

Without --allow-deletions, it leaves out each draft that
  - removes or moves a folder, or deletes a blueprint's version
  - removes a Namespace, PersistentVolume, PersistentVolumeClaim or CRD from a
    folder, or an object with helm.sh/resource-policy: keep
  - changes an immutable field of an object that asks to be replaced for that
  - takes over a folder and removes any of its objects
  - takes over a kpt package and replaces its objects with another revision's,
    or drops its kustomization.yaml or .sourceignore
  - brings back one package of a site whose other packages are gone from Git`,
		Example: `  # See what waits, and approve it.
  sluice approve set/upf

  # Approve the plan that you reviewed, even if some sites have changed since.
  sluice approve set/upf --yes --digest sha256:4f1c...

  # Approve one region, for tonight only.
  sluice approve set/upf -l region=west --expires 12h -m "CHG-1042"

  # Skip waves and windows. This takes the role sluice-emergency too.
  sluice approve set/upf --emergency -m "INC-77: sessions are dropping"

  # Approve the removal of one site, with all its packages.
  sluice approve --all --site site-00007 --allow-deletions`,
	})
	flags := cmd.Flags()
	flags.BoolVar(&o.AllowDeletions, "allow-deletions", false,
		"also approve drafts that remove folders, versions, Namespaces, PersistentVolumes and their claims, "+
			"CRDs or objects that Helm would keep, drafts that have an object replaced, and takeovers that remove or replace objects")
	flags.BoolVar(&o.Emergency, "emergency", false, "skip waves, windows and freezes, though not the quorum; takes --comment")
	return cmd
}

func newRejectCommand() *cobra.Command {
	o := decideOptions{Request: vote.Request{Decision: v1alpha1.Reject}}
	return o.command(&cobra.Command{
		Use:   "reject (set/NAME... | hydration/NAME... | --all) [-l SELECTOR | --site SITE]",
		Short: "Veto a set's plan or a Hydration's draft",
		Long: `Veto a set's current plan, or a Hydration's current draft, in your own name.

The veto holds every draft that is not in Git yet, whoever has approved it. While
it stands, any other draft of those sites takes a person's later Approval. To
lift it, run "sluice withdraw".`,
		Example: `  # Hold what is left of a rollout.
  sluice reject set/upf -m "the new image leaks memory"

  # Hold one region for a day.
  sluice reject set/upf -l region=west --expires 24h`,
	})
}

// command adds what approve and reject share.
func (o *decideOptions) command(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	o.addTo(cmd, o.Verb())
	addTimeoutFlag(flags, &o.timeout)
	flags.StringVar(&o.Digest, "digest", "", "the plan, draft or review of several subjects to "+o.Verb()+" (default: the current one)")
	flags.StringVarP(&o.Comment, "comment", "m", "", "why, for the record")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	expires := flags.Duration("expires", 0, "end the decision after this long, for drafts that are not in Git by then")
	addUnfoldFlag(cmd, &o.unfold)
	o.output.addTo(cmd)
	flags.Lookup("output").Usage = "print the Approval as json or yaml, and all else on standard error"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Selector = o.selector.selector
		if flags.Changed("expires") {
			o.Expires = expires
		}
		return o.run(cmd, args)
	}
	return cmd
}

func (o *decideOptions) run(cmd *cobra.Command, args []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	if o.output.structured() {
		out = cmd.ErrOrStderr()
	}
	if err := o.Validate(); err != nil {
		return err
	}
	subjects, err := o.open(ctx, args)
	if err != nil {
		return err
	}
	ballots, err := o.prepare(ctx, subjects, out, cmd.ErrOrStderr())
	if err != nil || len(ballots) == 0 {
		return err
	}
	if !o.yes && !confirm(string(o.Decision), cmd.InOrStdin(), out) {
		return fmt.Errorf("not %s: answer yes, or pass --yes", o.Past())
	}
	if err := cast(ctx, ballots, out); err != nil || !o.output.structured() {
		return err
	}
	return o.output.encode(cmd.OutOrStdout(), approvalsOf(ballots))
}

// prepare shows the subject's changes, and reports whether there is anything to decide.
func (o *ballot) prepare(ctx context.Context, out, errOut io.Writer) (needed bool, _ error) {
	s := o.subject
	affected, err := o.affected(ctx, s, o.now)
	if err != nil {
		return false, err
	}
	needed, err = o.Check(s.Ref, o.now, affected)
	switch {
	case err != nil:
		return false, leftOutError{err}
	case !needed && o.among && *subject.SuspendField(o.now.Object):
		return false, leftOutError{s.ErrSuspended()}
	case !needed && o.among && o.now.Failed > 0:
		return false, leftOutError{fmt.Errorf("nothing awaits approval in %s: %s", s, o.now.Message)}
	case !needed && o.among:
		return false, nil
	case !needed:
		fmt.Fprintf(out, "Nothing awaits approval in %s: %s\n", s, o.now.Message)
		return false, o.noteIfStale(ctx, s, errOut)
	}
	if o.Outdated(o.now) {
		fmt.Fprintf(out, "%s has changed since that digest. Only the drafts that are still current will be %s.\n", s, o.Past())
		if o.now.Digest != "" {
			fmt.Fprint(out, "They are among these:\n\n")
		}
	}
	if o.now.Digest != "" {
		if o.now, err = o.show(ctx, s, o.now, out, errOut); err != nil || o.changesNothing() {
			return false, err
		}
	}
	if earlier, err := o.repeats(ctx, s, o.now); err != nil || earlier != nil {
		if earlier != nil {
			fmt.Fprintf(out, "You have %s that already, and a person counts once. %s takes it back.\n",
				o.Past(), earlier.Command("withdraw"))
		}
		return false, err
	}
	return true, o.showTerms(ctx, s, o.now, out)
}

// changesNothing reports whether the subject is one of several, and the selector matches none of its drafts.
func (o *ballot) changesNothing() bool { return o.among && o.shown != nil && o.shown.Changed == 0 }

// noteIfStale is for a subject that seems to need nothing, as it also does while no manager runs.
func (o *decideOptions) noteIfStale(ctx context.Context, s *subjectClient, errOut io.Writer) error {
	files, err := o.cluster.files(s.api, verdictTimeout)
	if err != nil {
		return err
	}
	if _, err := askVerdicts(ctx, files.Verdicts, s.namespace); err != nil {
		fmt.Fprintln(errOut, staleNotice(err))
	}
	return nil
}

// affected lists the Approvals only if the count depends on them, since the user may not be allowed to.
func (o *decideOptions) affected(ctx context.Context, s *subjectClient, now subject.State) (int32, error) {
	if !o.NeedsApprovals(now) {
		return o.Affected(now, nil), nil
	}
	open, err := s.openApprovals(ctx)
	return o.Affected(now, open), err
}

// show prints the changes, and returns the state that they belong to, which can be newer than now.
func (o *ballot) show(ctx context.Context, s *subjectClient, now subject.State, out, errOut io.Writer) (subject.State, error) {
	// With --yes the summary is only for the record, so do not wait long for it.
	timeout := o.timeout
	if o.yes && !o.among {
		timeout = min(timeout, 2*time.Second)
	}
	files, err := o.cluster.files(s.api, timeout)
	if err != nil {
		return now, err
	}
	shown := now.Object.DeepCopyObject().(conditions.Object)
	r, err := s.review(ctx, files, shown, o.Selector)
	if err == nil && o.Digest == now.Digest && r.Digest != o.Digest {
		err = errors.New("they have just been replaced")
	}
	switch {
	case err == nil:
		now = subject.StateOf(shown)
		now.Digest = r.Digest
		o.shown = r
		if o.changesNothing() {
			return now, nil
		}
		addVerdicts(ctx, files, shown, r)
		if o.unfold {
			r.Unfold()
		}
		err = r.WriteText(out, text.Painter(coloured(out)))
		message := now.Message
		if set, ok := shown.(*v1alpha1.PackageVariantSet); ok && diff.HeldSites(r.Findings) > 0 {
			message = diff.WithoutFindings(message, set.Status.Failures)
		}
		// A Hydration's own message is the same whoever has decided on its draft.
		if !s.IsSet() && len(r.Verdicts) > 0 && r.Verdicts[0].DraftState() != verdict.Awaiting {
			message = r.Verdicts[0].Message
		}
		fmt.Fprintf(out, "\n%s: %s\n", s, message)
		return now, err
	case ctx.Err() != nil:
		return now, ctx.Err()
	case !o.yes && o.Decision == v1alpha1.Approve:
		return now, fmt.Errorf("not approved, since the changes cannot be shown: %w", err)
	}
	// A veto must work even if the drafts cannot be fetched.
	fmt.Fprintln(errOut, "The changes cannot be shown:", err)
	fmt.Fprintf(out, "%s: %s\nDigest: %s\n", s, now.Message, now.Digest)
	return now, nil
}

// repeats returns the subject of the caller's earlier decision, if this one would add nothing to that.
func (o *ballot) repeats(ctx context.Context, s *subjectClient, now subject.State) (*subjectClient, error) {
	if o.shown == nil {
		return nil, nil
	}
	self, err := whoAmI(ctx, s.api)
	if err != nil {
		return nil, err
	}
	open, err := s.openApprovals(ctx)
	if err != nil || !o.Repeats(self.Username, self.Groups, o.shown.Verdicts, open) {
		return nil, nil //nolint:nilerr // Someone who may not list the Approvals can still add one.
	}
	own := func(a v1alpha1.Approval) bool { return a.Spec.Approver == self.Username }
	if h, ok := now.Object.(*v1alpha1.Hydration); ok && h.OwningSet() != "" && !slices.ContainsFunc(open, own) {
		return s.other(v1alpha1.PackageVariantSetKind, h.OwningSet()), nil
	}
	return s, nil
}

// showTerms says how this decision differs from a plain one.
func (o *ballot) showTerms(ctx context.Context, s *subjectClient, now subject.State, out io.Writer) error {
	if o.Selector != nil {
		fmt.Fprintf(out, "This covers only the sites with %s.\n", subject.FormatSelector(o.Selector))
	}
	if o.Emergency {
		fmt.Fprintln(out, "This is an emergency: it skips waves, windows and freezes.")
	}
	unselected := o.shown != nil && !slices.ContainsFunc(o.shown.Groups, func(g diff.Group) bool { return g.Deletions })
	if now.Deletions == 0 || unselected || !s.IsSet() || o.Decision == v1alpha1.Reject {
		return nil
	}
	sites, err := s.sites(ctx, now.Object)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, o.DeletionsHeading(now))
	subject.PrintSites(out, subject.Filter(sites, subject.WaitsToDelete))
	return nil
}

func confirm(question string, in io.Reader, out io.Writer) bool {
	fmt.Fprintf(out, "%s? [y/N] ", question)
	line, _ := bufio.NewReader(in).ReadString('\n') // No input is a no.
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
