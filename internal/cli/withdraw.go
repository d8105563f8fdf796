package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/text"
)

type withdrawOptions struct {
	cluster Cluster
	only    string
	yes     bool
}

func newWithdrawCommand() *cobra.Command {
	var o withdrawOptions
	cmd := &cobra.Command{
		Use:   "withdraw (set/NAME | hydration/NAME)",
		Short: "Take back your own approval or veto",
		Long: `Delete your own open Approvals of a Hydration, or of a set and its sites.

What an approval has already brought to Git stays there: "sluice rollback" undoes
that. Once a veto is gone, the drafts that others have approved go at once.`,
		Example: `  # Take back your approval, or your veto.
  sluice withdraw set/upf

  # You have approved and then rejected it. Keep the approval.
  sluice withdraw set/upf --only reject`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	o.cluster.addNamespacedFlags(cmd.Flags())
	cmd.Flags().StringVar(&o.only, "only", "", "the `DECISION` to take back if you have made both: approve or reject")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	return cmd
}

func (o *withdrawOptions) run(ctx context.Context, arg string, in io.Reader, out io.Writer) error {
	decision, known := map[string]v1alpha1.Decision{"": "", "approve": v1alpha1.Approve, "reject": v1alpha1.Reject}[o.only]
	if !known {
		return fmt.Errorf("--only %q is neither approve nor reject", o.only)
	}
	s, err := o.cluster.open(arg, nil)
	if err != nil {
		return err
	}
	self, err := whoAmI(ctx, s.api)
	if err != nil {
		return err
	}
	open, err := s.openApprovalsWithSites(ctx)
	if err != nil {
		return err
	}
	own, err := vote.Own(s.Ref, open, self.Username, decision)
	if err != nil {
		return err
	}
	for i := range own {
		fmt.Fprintln(out, vote.Describe(&own[i]))
	}
	if own[0].Spec.Decision == v1alpha1.Reject {
		fmt.Fprintln(out, "Without this veto, the drafts that have their quorum go at once.")
	}
	if !o.yes && !confirm("Withdraw", in, out) {
		return errors.New("not withdrawn: answer yes, or pass --yes")
	}
	var names []string
	for i := range own {
		names = append(names, own[i].Name)
	}
	outcome, err := s.withdraw(ctx, self.Username, names)
	if err == nil {
		fmt.Fprintln(out, outcome)
	}
	return err
}

// openApprovalsWithSites is like openApprovals, and adds those of a set's Hydrations. The subject may be gone.
func (s *subjectClient) openApprovalsWithSites(ctx context.Context) ([]v1alpha1.Approval, error) {
	all, err := s.listApprovals(ctx)
	if err != nil {
		return nil, err
	}
	open := vote.Open(all, s.Subject)
	ofASite := func(a v1alpha1.Approval) bool {
		return a.Spec.Subject.Kind == v1alpha1.HydrationKind && !a.Status.Spent
	}
	if !s.IsSet() || !slices.ContainsFunc(all, ofASite) {
		return open, nil
	}
	sites, err := s.sites(ctx, &v1alpha1.PackageVariantSet{})
	for i := range sites {
		open = append(open, vote.Open(all, v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: sites[i].Name})...)
	}
	return open, err
}

// withdraw deletes those of the named Approvals that are still open, and says what came of it. All must be
// the user's: an administrator may delete anyone's, but not by way of a slip.
func (s *subjectClient) withdraw(ctx context.Context, user string, names []string) (string, error) {
	var found []v1alpha1.Approval
	for _, name := range names {
		a := v1alpha1.Approval{}
		err := s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &a)
		if err == nil && a.Spec.Approver != user {
			return "", fmt.Errorf("only %s can withdraw that decision", text.Line(a.Spec.Approver, 512))
		}
		if err == nil && !a.Status.Spent {
			err = s.api.Delete(ctx, &a, client.Preconditions{UID: &a.UID})
		}
		if client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("withdraw approval/%s: %w", name, err)
		} else if err == nil {
			found = append(found, a)
		}
	}
	return vote.Withdrawn(found), nil
}
