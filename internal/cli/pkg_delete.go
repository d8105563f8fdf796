package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxDeleteVersions is the bound of spec.asBlueprint.deleteVersions.
const maxDeleteVersions = 256

var versionPattern = regexp.MustCompile(`^v[0-9]{1,15}$`)

type deleteOptions struct {
	cluster Cluster
	from    v1alpha1.Downstream
	version string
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
			if o.from.Package, o.version, versioned = strings.Cut(args[0], "@"); versioned && !versionPattern.MatchString(o.version) {
				return fmt.Errorf("the version %q is not of the form v3", o.version)
			}
			return o.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.cluster.addNamespacedFlags(flags)
	addTimeoutFlag(flags, &o.timeout)
	flags.StringVar(&o.from.Repo, "repo", "", "the package's `REPOSITORY`")
	return cmd
}

func (o *deleteOptions) run(ctx context.Context, out io.Writer) error {
	if err := checkPackage(o.from); err != nil {
		return err
	}
	s, all, err := o.cluster.openPublisher(ctx, o.from)
	if err != nil {
		return err
	}
	if err := o.check(s, all); err != nil {
		return err
	}
	var was *v1alpha1.HydrationSpec
	if err := s.editSpec(ctx, func(h *v1alpha1.Hydration) error {
		was = h.Spec.DeepCopy()
		return o.ask(s, h)
	}); err != nil {
		return err
	}
	h, err := s.awaitAnswer(ctx, o.timeout)
	if err != nil {
		return err
	}
	if refusal := o.refusal(h, s.among(all)); refusal != nil {
		// Left in the spec, the request would strike later, when nobody expects it.
		return errors.Join(refusal, s.editSpec(ctx, func(h *v1alpha1.Hydration) error {
			h.Spec.State, h.Spec.AsBlueprint = was.State, was.AsBlueprint
			return nil
		}))
	}
	return o.report(ctx, s, h, out)
}

// check also finds those that follow the package's branch, and so use no tag.
func (o *deleteOptions) check(s *subject, all []v1alpha1.Hydration) error {
	h := s.among(all)
	switch {
	case h == nil:
		return fmt.Errorf("no Hydration in namespace %s publishes %q to Repository %q: if it is in Git, take it over with `sluice pkg push --adopt`",
			s.namespace, o.from.Package, o.from.Repo)
	case o.version != "" || h.Status.Published == nil || h.Status.Published.Output == "":
		return nil
	}
	var users []string
	for _, h := range all {
		if up := h.Spec.Upstream; up.Repo == o.from.Repo && up.Package == o.from.Package && h.Spec.State != v1alpha1.Absent {
			users = append(users, h.Name)
		}
	}
	if len(users) > 0 {
		return fmt.Errorf("%s is not deleted: it is in use by Hydration %s", o.from.Package, text.Names(users, len(users)))
	}
	return nil
}

// ask writes the request into h's spec.
func (o *deleteOptions) ask(s *subject, h *v1alpha1.Hydration) error {
	var versions []string
	if h.Spec.AsBlueprint != nil && !isSettled(h) {
		versions = h.Spec.AsBlueprint.DeleteVersions
	}
	switch {
	case o.version == "" && h.Spec.State == v1alpha1.Absent:
		return nil
	case o.version == "":
		h.Spec.State, versions = v1alpha1.Absent, versionsUpTo(h.Status.Published)
	case h.Spec.State == v1alpha1.Absent:
		return fmt.Errorf("the whole package is being deleted in %s: push it again to keep it", s)
	case !isSettled(h) && len(versions) == 0:
		return fmt.Errorf("%s has to publish its change first: %s", s, standingOf(h).message)
	case !slices.Contains(versions, o.version):
		versions = append(versions, o.version)
	}
	h.Spec.AsBlueprint = &v1alpha1.BlueprintOutput{DeleteVersions: versions}
	return nil
}

// versionsUpTo returns the last version and those before it, whether or not they
// still exist.
func versionsUpTo(published *v1alpha1.PublishedStatus) (versions []string) {
	if published == nil {
		return nil
	}
	last, _ := strconv.Atoi(strings.TrimPrefix(published.Version, "v")) // No version is 0.
	for n := max(1, last-maxDeleteVersions+1); n <= last; n++ {
		versions = append(versions, "v"+strconv.Itoa(n))
	}
	return versions
}

// refusal says why h, which has answered the request, drafts no such deletion.
func (o *deleteOptions) refusal(h, before *v1alpha1.Hydration) error {
	now := standingOf(h)
	switch {
	case h.Status.Stalled():
		return errors.New(now.message)
	case o.version == "":
		return nil
	case isSettled(h), before.Waiting() && h.Generation != before.Generation && now.digest == before.Status.Draft.Digest:
		return fmt.Errorf("%s has no version %s", o.from.Package, o.version)
	}
	return nil
}

func (o *deleteOptions) report(ctx context.Context, s *subject, h *v1alpha1.Hydration, out io.Writer) error {
	if h.Waiting() {
		s.sayNext(standingOf(h), out)
		if o.version == "" {
			fmt.Fprintln(out, "The tags go first and then the folder, each in a draft of its own. Run this command again for the next step.")
		}
		return nil
	}
	if err := s.api.Delete(ctx, h); err != nil {
		return err
	}
	fmt.Fprintf(out, "Deleted %s, which has no folder in Git.\n", s)
	return s.dropFiles(ctx, h)
}
