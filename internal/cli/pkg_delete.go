package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/proposal"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

var versionPattern = regexp.MustCompile(`^v[0-9]{1,15}$`)

type deleteOptions struct {
	proposal.Deletion
	cluster Cluster
	timeout time.Duration
}

func newPkgDeleteCommand() *cobra.Command {
	var o deleteOptions
	cmd := &cobra.Command{
		Use:   "delete PACKAGE[@VERSION] --repo REPOSITORY",
		Short: "Propose to delete a blueprint, or one of its versions",
		Long: `Propose to delete one version's tag, or a package with all its versions.

Git changes once a person approves with --allow-deletions. Nothing is deleted that
a set or a Hydration uses. For a package that is not in Git, or no longer, this
deletes the Hydration and the ConfigMap of its proposal.`,
		Example: `  # Delete one version.
  sluice pkg delete dns@v1 --repo blueprints
  sluice approve hydration/blueprints.dns --allow-deletions

  # Delete the package.
  sluice pkg delete dns --repo blueprints`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var versioned bool
			o.From.Package, o.Version, versioned = strings.Cut(args[0], "@")
			if versioned && !versionPattern.MatchString(o.Version) {
				return fmt.Errorf("the version %q is not of the form v3", o.Version)
			}
			return o.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.cluster.addNamespacedFlags(flags)
	addTimeoutFlag(flags, &o.timeout)
	flags.StringVar(&o.From.Repo, "repo", "", "the package's `REPOSITORY`")
	return cmd
}

func (o *deleteOptions) run(ctx context.Context, out io.Writer) error {
	if err := proposal.CheckPackage(o.From); err != nil {
		return err
	}
	s, before, all, err := o.cluster.openPublisher(ctx, o.From)
	if err != nil {
		return err
	}
	if before == nil {
		return fmt.Errorf("no Hydration in namespace %s publishes %q to Repository %q: "+
			"if it is in Git, take it over with `sluice pkg push --adopt`", s.namespace, o.From.Package, o.From.Repo)
	}
	if err := o.CheckUnused(before, all); err != nil {
		return err
	}
	var was *v1alpha1.HydrationSpec
	if err := s.editSpec(ctx, func(h *v1alpha1.Hydration) error {
		was = h.Spec.DeepCopy()
		return o.Apply(s.Ref, h)
	}); err != nil {
		return err
	}
	h, err := s.awaitAnswer(ctx, o.timeout)
	if err != nil {
		return err
	}
	if refusal := o.Refusal(before, h); refusal != nil {
		// Take the request back, or it would take effect later, when nobody expects it.
		return errors.Join(refusal, s.editSpec(ctx, func(h *v1alpha1.Hydration) error {
			h.Spec.State = was.State
			h.Spec.AsBlueprint = was.AsBlueprint
			return nil
		}))
	}
	return o.report(ctx, s, h, out)
}

func (o *deleteOptions) report(ctx context.Context, s *subjectClient, h *v1alpha1.Hydration, out io.Writer) error {
	if h.Waiting() {
		fmt.Fprint(out, advice.AfterEdit(s.Ref, subject.StateOf(h)))
		if o.Version == "" {
			fmt.Fprintln(out, "The tags go first and then the folder, each in a draft of its own. "+
				"Run this command again for the next step.")
		}
		return nil
	}
	if err := s.api.Delete(ctx, h); err != nil {
		return err
	}
	fmt.Fprintf(out, "Deleted %s, which has no folder in Git.\n", s)
	return s.dropFiles(ctx, h)
}
