package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/rollback"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/text"
)

func newReconcileCommand() *cobra.Command {
	var (
		cluster    Cluster
		timeout    time.Duration
		withSource bool
	)
	cmd := &cobra.Command{
		Use:   "reconcile (set/NAME | hydration/NAME | repository/NAME)",
		Short: "Ask for a pass at once, and wait for the manager's answer",
		Long: `Ask for a pass at once, wait for the manager's answer, and print it. The command
fails if the answer is a failure. A wait for approval or for a wave is none.

A set or a Hydration may answer before its blueprint's Repository has been polled.
With --with-source, that Repository answers first.`,
		Example: `  # Look at Git now.
  sluice reconcile repository/blueprints

  # Draft what was just pushed to the blueprint's branch.
  sluice reconcile set/upf --with-source`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.openAny(args[0])
			if err != nil {
				return err
			}
			return s.reconcile(cmd.Context(), withSource, timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	cmd.Flags().BoolVar(&withSource, "with-source", false, "reconcile the blueprint's Repository first")
	return cmd
}

func (s *subjectClient) reconcile(ctx context.Context, withSource bool, timeout time.Duration, out io.Writer) error {
	o, err := s.get(ctx)
	if err != nil {
		return err
	}
	if *subject.SuspendField(o) {
		return fmt.Errorf("%s is suspended: go on with %s", s, s.Command("resume"))
	}
	if err := s.checkKeepsRollback(ctx, o); err != nil {
		return err
	}
	if withSource {
		source := s.other(v1alpha1.RepositoryKind, upstreamOf(o).Repo)
		if source.Name == "" {
			return fmt.Errorf("%s takes no blueprint from a Repository: leave --with-source out", s)
		}
		if err := source.reconcile(ctx, false, timeout, out); err != nil {
			return err
		}
	}
	now := time.Now().UTC().Format(time.RFC3339Nano)
	request := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ReconcileRequestAnnotation, now)
	if err := s.patch(ctx, o, client.RawPatch(types.MergePatchType, request)); err != nil {
		return err
	}
	for _, link := range linksOf(o) {
		if link.State == v1alpha1.PullRequestDeclined || link.State == v1alpha1.PullRequestAltered {
			fmt.Fprintf(out, "This asks for a new pull request in place of %s.\n", text.Line(link.URL, maxMessage))
		}
	}
	return s.reportAnswer(ctx, timeout, out)
}

// linksOf returns the pull requests that o waits for.
func linksOf(o conditions.Object) []v1alpha1.PullRequestLink {
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		return o.Status.PullRequests
	case *v1alpha1.Repository:
		return o.Status.AwaitedPullRequests()
	}
	return nil
}

func upstreamOf(o conditions.Object) v1alpha1.Upstream {
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		return o.Spec.Upstream
	case *v1alpha1.Hydration:
		return o.Spec.Upstream
	}
	return v1alpha1.Upstream{}
}

// checkKeepsRollback refuses a request that would lift a set's automatic rollback,
// which nobody expects of a command that only asks for a pass.
func (s *subjectClient) checkKeepsRollback(ctx context.Context, o conditions.Object) error {
	if set, ok := o.(*v1alpha1.PackageVariantSet); !ok || set.Status.Counts == nil || set.Status.Counts.Pinned == 0 {
		return nil
	}
	sites, err := s.sites(ctx, o)
	pinned := subject.Filter(sites, rollback.IsAutomatic)
	if len(pinned) == 0 {
		return err
	}
	return fmt.Errorf("a new request would lift the automatic rollback of %s: do that with %s, or only look at Git with %s",
		text.Count(len(pinned), "site"), s.Command("unpin"), s.other(v1alpha1.RepositoryKind, upstreamOf(o).Repo).Command("reconcile"))
}

// reportAnswer waits until the status answers the spec and the last request.
func (s *subjectClient) reportAnswer(ctx context.Context, timeout time.Duration, out io.Writer) error {
	now, err := s.await(ctx, timeout)
	if err != nil {
		return err
	}
	if now.Drafting {
		return fmt.Errorf("%s has no answer after %s (%s): the request stands, so wait with %s, "+
			"or look for the manager with `sluice check%s`", s, timeout, now.Message, s.Command("status", "--watch"), s.Scope)
	}
	state := status.StateOf(now.Object)
	answer := fmt.Sprintf("%s: %s: %s", s, text.Line(state.Reason, maxMessage), now.Message)
	if state.Phase == status.Failing {
		return fmt.Errorf("%s\n%s has the details", answer, s.Command("status"))
	}
	fmt.Fprintln(out, answer)
	return nil
}
