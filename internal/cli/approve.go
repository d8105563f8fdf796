package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxComment = 512

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// decideOptions are those of approve and reject.
type decideOptions struct {
	cluster  Cluster
	decision v1alpha1.Decision
	// verb and past are the decision in a sentence.
	verb, past string

	digest         string
	selector       selectorFlag
	comment        string
	expires        *time.Duration
	yes            bool
	allowDeletions bool
	emergency      bool
	timeout        time.Duration
	output         outputFlag

	// shown is the summary that was printed, and made the Approval that stands. Either may be nil.
	shown *diff.Review
	made  *v1alpha1.Approval
}

func newApproveCommand() *cobra.Command {
	o := decideOptions{decision: v1alpha1.Approve, verb: "approve", past: "Approved"}
	cmd := o.command(&cobra.Command{
		Use:   "approve (set/NAME [-l SELECTOR] | hydration/NAME)",
		Short: "Approve a set's plan or a Hydration's draft",
		Long: `Show a set's current plan, or a Hydration's current draft, as diff does, and
approve it in your own name.

The Approval covers exactly those drafts and no later ones, on the terms that are
shown: loosening a wave, a window or a quorum takes another. To withdraw it,
delete it with kubectl before its drafts are pushed.

Without --allow-deletions, it leaves out each draft that
  - removes or moves a folder, or deletes a blueprint's version
  - removes a Namespace, PersistentVolume, PersistentVolumeClaim or CRD from a
    folder, or an object with helm.sh/resource-policy: keep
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
	flags.BoolVar(&o.allowDeletions, "allow-deletions", false, "also approve drafts that remove folders, versions, Namespaces, PersistentVolumes and their claims, CRDs or objects that Helm would keep, and takeovers that remove or replace objects")
	flags.BoolVar(&o.emergency, "emergency", false, "skip waves, windows and freezes, though not the quorum; takes --comment")
	return cmd
}

func newRejectCommand() *cobra.Command {
	o := decideOptions{decision: v1alpha1.Reject, verb: "reject", past: "Rejected"}
	return o.command(&cobra.Command{
		Use:   "reject (set/NAME [-l SELECTOR] | hydration/NAME)",
		Short: "Veto a set's plan or a Hydration's draft",
		Long: `Veto a set's current plan, or a Hydration's current draft, in your own name.

The veto holds every draft that is not in Git yet, whoever has approved it. While
it stands, any other draft of those sites takes a person's later Approval. To
lift it, delete its Approval with kubectl.`,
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
	flags.StringVar(&o.digest, "digest", "", "the plan or draft to "+o.verb+" (default: the current one)")
	flags.VarP(&o.selector, "selector", "l", o.verb+" only the sites with these labels")
	flags.StringVarP(&o.comment, "comment", "m", "", "why, for the record")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	expires := flags.Duration("expires", 0, "end the decision after this long, for drafts that are not in Git by then")
	o.output.addTo(cmd)
	flags.Lookup("output").Usage = "print the Approval as json or yaml, and all else on standard error"
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("expires") {
			o.expires = expires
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

func (o *decideOptions) validate() error {
	switch {
	case o.digest != "" && !digestPattern.MatchString(o.digest):
		return fmt.Errorf("--digest %q is not sha256: and 64 hex digits", o.digest)
	case o.expires != nil && *o.expires < time.Second:
		return fmt.Errorf("--expires %s is too soon: give a duration such as 8h, or leave it out", *o.expires)
	case o.emergency && strings.TrimSpace(o.comment) == "":
		return errors.New("--emergency is recorded with its cause: add --comment")
	case utf8.RuneCountInString(o.comment) > maxComment:
		return fmt.Errorf("--comment is longer than %d characters", maxComment)
	}
	return nil
}

func (o *decideOptions) run(ctx context.Context, arg string, in io.Reader, out, errOut io.Writer) error {
	if err := o.validate(); err != nil {
		return err
	}
	s, err := o.cluster.open(arg, o.selector.selector)
	if err != nil {
		return err
	}
	now, err := s.await(ctx, o.timeout)
	if err != nil {
		return err
	}
	affected, err := o.affected(ctx, s, now)
	switch {
	case err != nil:
		return err
	case o.digest != "" && o.digest != now.digest:
		fmt.Fprintf(out, "%s has changed since that digest. Only the drafts that are still current will be %s.\n", s, strings.ToLower(o.past))
		if now.digest != "" {
			fmt.Fprint(out, "They are among these:\n\n")
			now, err = o.show(ctx, s, now, out, errOut)
		}
	case now.digest == "" && *suspendField(now.object):
		return s.errSuspended()
	case now.digest == "":
		return fmt.Errorf("%s has nothing to %s: %s", s, o.verb, now.message)
	case affected == 0:
		fmt.Fprintf(out, "Nothing awaits approval in %s: %s\n", s, now.message)
		return nil
	case o.decision == v1alpha1.Approve && now.deletions >= now.unpublished && !o.allowDeletions:
		return fmt.Errorf("every waiting draft of %s removes something, which takes --allow-deletions: %s", s, now.message)
	default:
		now, err = o.show(ctx, s, now, out, errOut)
	}
	if err != nil {
		return err
	}
	if err := o.showTerms(ctx, s, now, out); err != nil {
		return err
	}
	if !o.yes && !confirm(string(o.decision), in, out) {
		return fmt.Errorf("not %s: answer yes, or pass --yes", strings.ToLower(o.past))
	}
	return o.decide(ctx, s, now, out)
}

// show prints the changes, and returns the standing that it has printed.
func (o *decideOptions) show(ctx context.Context, s *subject, now standing, out, errOut io.Writer) (standing, error) {
	// Whoever is not asked does not wait long for the summary.
	patience := o.timeout
	if o.yes {
		patience = min(patience, 2*time.Second)
	}
	files, err := o.cluster.files(s.api, patience)
	if err != nil {
		return now, err
	}
	shown := now.object.DeepCopyObject().(conditions.Object)
	r, err := s.review(ctx, files, shown, o.selector.selector)
	if err == nil && o.digest == now.digest && r.Digest != o.digest {
		err = errors.New("they have just been replaced")
	}
	switch {
	case err == nil:
		now = standingOf(shown)
		now.digest, o.shown = r.Digest, r
		err = r.WriteText(out, text.Painter(coloured(out)))
		fmt.Fprintf(out, "\n%s: %s\n", s, now.message)
		return now, err
	case ctx.Err() != nil:
		return now, ctx.Err()
	case !o.yes && o.decision == v1alpha1.Approve:
		return now, fmt.Errorf("the changes cannot be shown: %w; to approve them unseen, pass --yes", err)
	}
	// A veto must not depend on the way to the drafts.
	fmt.Fprintln(errOut, "The changes cannot be shown:", err)
	fmt.Fprintf(out, "%s: %s\nDigest: %s\n", s, now.message, now.digest)
	return now, nil
}

// affected counts the drafts on which the decision can still make a difference.
func (o *decideOptions) affected(ctx context.Context, s *subject, now standing) (int32, error) {
	switch {
	case o.decision == v1alpha1.Reject:
		return now.unpublished, nil
	case o.emergency:
		return now.waiting + now.scheduled, nil
	case now.waiting > 0, now.scheduled == 0:
		return now.waiting, nil
	}
	// Approving again extends an Approval that would expire before its drafts' turn. And
	// if the terms have just changed, the counts may not show yet that it has lapsed.
	approvals, err := s.openApprovals(ctx)
	approvals = slices.DeleteFunc(slices.Clone(approvals), func(a v1alpha1.Approval) bool { return a.Spec.Decision != v1alpha1.Approve })
	expiring := slices.ContainsFunc(approvals, func(a v1alpha1.Approval) bool { return a.Spec.ExpiresAt != nil })
	current := slices.ContainsFunc(approvals, func(a v1alpha1.Approval) bool { return a.Spec.Digest == now.digest })
	if expiring || len(approvals) > 0 && !current {
		return now.scheduled, nil
	}
	return 0, err
}

// showTerms says what makes this more, or less, than a plain decision.
func (o *decideOptions) showTerms(ctx context.Context, s *subject, now standing, out io.Writer) error {
	if o.selector.selector != nil {
		fmt.Fprintf(out, "This covers only the sites with %s.\n", &o.selector)
	}
	if o.emergency {
		fmt.Fprintln(out, "This is an emergency: it skips waves, windows and freezes.")
	}
	unselected := o.shown != nil && !slices.ContainsFunc(o.shown.Groups, func(g diff.Group) bool { return g.Deletions })
	if now.deletions == 0 || unselected || !s.isSet() || o.decision == v1alpha1.Reject {
		return nil
	}
	sites, err := s.sites(ctx, now.object)
	if err != nil {
		return err
	}
	lead := "Without --allow-deletions, this leaves out"
	if o.allowDeletions && o.selector.selector != nil {
		lead = "Where the selector matches, this allows the deletions of"
	} else if o.allowDeletions {
		lead = "This allows the deletions of"
	}
	fmt.Fprintf(out, "%s %s:\n", lead, text.Count(now.deletions, "draft"))
	listSites(out, where(sites, func(h *v1alpha1.Hydration) bool {
		return h.Waiting() && h.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions
	}))
	return nil
}

func confirm(question string, in io.Reader, out io.Writer) bool {
	fmt.Fprintf(out, "%s? [y/N] ", question)
	line, _ := bufio.NewReader(in).ReadString('\n') // No input is a no.
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

// decide makes the Approval, and takes it back if it can have no effect, which
// only the manager can tell.
func (o *decideOptions) decide(ctx context.Context, s *subject, now standing, out io.Writer) error {
	spec := v1alpha1.ApprovalSpec{
		Subject: s.Subject, Digest: cmp.Or(o.digest, now.digest), Decision: o.decision, Selector: o.selector.selector,
		AllowDeletions: o.allowDeletions, Emergency: o.emergency, Comment: strings.TrimSpace(o.comment),
	}
	if o.expires != nil {
		spec.ExpiresAt = new(metav1.NewTime(time.Now().Add(*o.expires)).Rfc3339Copy())
	}
	a, err := s.sign(ctx, now.object, spec)
	if err != nil {
		return err
	}
	judged, err := s.awaitVerdict(ctx, a, o.timeout)
	if err != nil {
		return fmt.Errorf("approval/%s exists, but cannot be read: %w", a.Name, err)
	}
	verdict, void := text.Line(a.Status.Ready().Message, maxMessage), a.Status.Stalled()
	switch c := a.Status.Counts; {
	case !judged && spec.Digest != now.digest:
		return fmt.Errorf("approval/%s exists, but the manager has not judged it: see that it runs", a.Name)
	case !judged:
		verdict = "the manager has not judged it yet"
	case !void && spec.Selector != nil && c != nil && c.Drafts == 0:
		verdict, void = "no site of the plan has "+o.selector.String(), true
	}
	if void {
		if err := s.api.Delete(ctx, a); err != nil {
			return fmt.Errorf("%s; withdraw approval/%s yourself: %w", verdict, a.Name, err)
		}
		return fmt.Errorf("not %s, and the Approval is withdrawn: %s", strings.ToLower(o.past), verdict)
	}
	o.made = a
	fmt.Fprintf(out, "%s as %s in approval/%s: %s\n", o.past, text.Line(a.Spec.Approver, 512), a.Name, verdict)
	return nil
}
