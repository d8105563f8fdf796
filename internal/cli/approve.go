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
	cluster Cluster
	yes     bool
	unfold  bool
	timeout time.Duration
	output  outputFlag

	// shown is the summary that was printed, and made is the Approval that was created. Either may be nil.
	shown *diff.Report
	made  *v1alpha1.Approval
}

func newApproveCommand() *cobra.Command {
	o := decideOptions{Request: vote.Request{Decision: v1alpha1.Approve}}
	cmd := o.command(&cobra.Command{
		Use:   "approve (set/NAME [-l SELECTOR] | hydration/NAME)",
		Short: "Approve a set's plan or a Hydration's draft",
		Long: `Show a set's current plan, or a Hydration's current draft, as diff does, and
approve it in your own name.

The Approval covers exactly those drafts and no later ones, on the terms that are
shown: loosening a wave, a window or a quorum takes another. Until its
drafts are pushed, "sluice withdraw" takes it back.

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

  # Approve the removal of one site.
  sluice approve hydration/upf-site-00007 --allow-deletions`,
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
		Use:   "reject (set/NAME [-l SELECTOR] | hydration/NAME)",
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
	o.cluster.addNamespacedFlags(flags)
	addTimeoutFlag(flags, &o.timeout)
	var selector selectorFlag
	flags.StringVar(&o.Digest, "digest", "", "the plan or draft to "+o.Verb()+" (default: the current one)")
	flags.VarP(&selector, "selector", "l", o.Verb()+" only the sites with these labels")
	flags.StringVarP(&o.Comment, "comment", "m", "", "why, for the record")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	expires := flags.Duration("expires", 0, "end the decision after this long, for drafts that are not in Git by then")
	addUnfoldFlag(cmd, &o.unfold)
	o.output.addTo(cmd)
	flags.Lookup("output").Usage = "print the Approval as json or yaml, and all else on standard error"
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Selector = selector.selector
		if flags.Changed("expires") {
			o.Expires = expires
		}
		if !o.output.structured() {
			return o.run(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		if err := o.run(cmd.Context(), args[0], cmd.InOrStdin(), cmd.ErrOrStderr(), cmd.ErrOrStderr()); err != nil || o.made == nil {
			return err
		}
		o.made.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ApprovalKind))
		o.made.ManagedFields = nil
		return o.output.encode(cmd.OutOrStdout(), o.made)
	}
	return cmd
}

func (o *decideOptions) run(ctx context.Context, arg string, in io.Reader, out, errOut io.Writer) error {
	if err := o.Validate(); err != nil {
		return err
	}
	s, err := o.cluster.open(arg, o.Selector)
	if err != nil {
		return err
	}
	now, err := s.await(ctx, o.timeout)
	if err != nil {
		return err
	}
	affected, err := o.affected(ctx, s, now)
	if err != nil {
		return err
	}
	needed, err := o.Check(s.Ref, now, affected)
	if err != nil {
		return err
	}
	if !needed {
		fmt.Fprintf(out, "Nothing awaits approval in %s: %s\n", s, now.Message)
		return o.noteIfStale(ctx, s, errOut)
	}
	if o.Outdated(now) {
		fmt.Fprintf(out, "%s has changed since that digest. Only the drafts that are still current will be %s.\n", s, o.Past())
		if now.Digest != "" {
			fmt.Fprint(out, "They are among these:\n\n")
		}
	}
	if now.Digest != "" {
		if now, err = o.show(ctx, s, now, out, errOut); err != nil {
			return err
		}
	}
	if earlier, err := o.repeats(ctx, s, now); err != nil || earlier != nil {
		if earlier != nil {
			fmt.Fprintf(out, "You have %s that already, and a person counts once. %s takes it back.\n",
				o.Past(), earlier.Command("withdraw"))
		}
		return err
	}
	if err := o.showTerms(ctx, s, now, out); err != nil {
		return err
	}
	if !o.yes && !confirm(string(o.Decision), in, out) {
		return fmt.Errorf("not %s: answer yes, or pass --yes", o.Past())
	}
	return o.decide(ctx, s, now, out)
}

// noteIfStale is for a subject that seems to need nothing, as it also does while no manager runs.
func (o *decideOptions) noteIfStale(ctx context.Context, s *subjectClient, errOut io.Writer) error {
	files, err := o.cluster.files(s.api, verdictTimeout)
	if err != nil {
		return err
	}
	if _, err := askVerdicts(ctx, files, s.namespace); err != nil {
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
func (o *decideOptions) show(ctx context.Context, s *subjectClient, now subject.State, out, errOut io.Writer) (subject.State, error) {
	// With --yes the summary is only for the record, so do not wait long for it.
	timeout := o.timeout
	if o.yes {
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
func (o *decideOptions) repeats(ctx context.Context, s *subjectClient, now subject.State) (*subjectClient, error) {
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
func (o *decideOptions) showTerms(ctx context.Context, s *subjectClient, now subject.State, out io.Writer) error {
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

// decide creates the Approval, and says what came of it.
func (o *decideOptions) decide(ctx context.Context, s *subjectClient, now subject.State, out io.Writer) error {
	a, err := s.sign(ctx, now.Object, o.shown, o.Spec(s.Subject, now, time.Now()))
	if err != nil {
		return err
	}
	outcome, err := s.settle(ctx, o.Request, a, now, o.timeout)
	if err != nil {
		return err
	}
	o.made = a
	fmt.Fprintf(out, "%s as %s in approval/%s: %s\n", o.Done(), text.Line(a.Spec.Approver, 512), a.Name, outcome)
	return nil
}
