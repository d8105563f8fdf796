package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/conflict"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/text"
)

const resolveWorkers = 16

type resolveOptions struct {
	choice  conflict.Choice
	output  outputFlag
	cluster Cluster
	timeout time.Duration
}

func newResolveCommand() *cobra.Command {
	var o resolveOptions
	var take string
	cmd := &cobra.Command{
		Use:   "resolve [set/NAME | hydration/NAME] [--conflict ID] [--take upstream|local]",
		Short: "List merge conflicts, or take one side of them",
		Long: `List the fields that a render and a person have changed in two ways. A conflict
has the same id at every site where it has the same three values. Without an
argument, list those of the whole namespace.

--take settles the conflict named by --conflict, or else all that are listed. It
writes to the spec of each site. The merged files are approved like any others.`,
		Example: `  # See the conflicts.
  sluice resolve set/upf

  # Let the blueprint win at every site with this conflict, and approve that.
  sluice resolve set/upf --conflict 3f9a0c21d4e7 --take upstream
  sluice approve set/upf

  # Keep all the edits of one site.
  sluice resolve hydration/upf-site-00007 --take local`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sides := map[string]v1alpha1.Side{"upstream": v1alpha1.TakeUpstream, "local": v1alpha1.TakeLocal}
			o.choice.Take = sides[strings.ToLower(take)]
			switch flags := cmd.Flags(); {
			case flags.Changed("take") && o.choice.Take == "":
				return fmt.Errorf("--take %q is not upstream or local", take)
			case flags.Changed("conflict") && o.choice.ID == "":
				return errors.New("--conflict is empty: give an id, or leave it out to mean all conflicts")
			case o.choice.Take != "" && len(args) == 0:
				return errors.New("--take settles the conflicts of one set/NAME or hydration/NAME: name it")
			case o.choice.Take != "" && o.output.structured():
				return errors.New("--output is for listing conflicts: leave it out with --take")
			case len(args) == 0 || o.output.structured():
				return o.list(cmd.Context(), args, cmd.OutOrStdout())
			}
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.cluster.addListFlags(flags)
	o.output.addTo(cmd)
	addTimeoutFlag(flags, &o.timeout)
	flags.StringVar(&o.choice.ID, "conflict", "", "only the conflict with this `ID`")
	flags.StringVar(&take, "take", "", "the `SIDE` that wins: upstream, which is the render, or local, which is Git")
	completeFlag(cmd, "take", "upstream", "local")
	return cmd
}

func (o *resolveOptions) list(ctx context.Context, args []string, out io.Writer) error {
	place, sites, err := o.cluster.sitesOf(ctx, args)
	if err != nil {
		return err
	}
	byNamespace := map[string][]v1alpha1.Hydration{}
	for _, h := range subject.Filter(sites, func(h *v1alpha1.Hydration) bool { return len(h.Status.Conflicts) > 0 }) {
		byNamespace[h.Namespace] = append(byNamespace[h.Namespace], h)
	}
	listed := []*conflict.Group{}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		groups := conflict.Groups(byNamespace[namespace], o.choice.ID)
		listed = append(listed, groups...)
		if len(groups) > 0 && !o.output.structured() {
			fmt.Fprintf(out, "In %s:\n\n", describeNamespace(namespace))
			conflict.Print(out, groups)
		}
	}
	if o.output.structured() {
		return o.output.encode(out, listed)
	} else if len(listed) == 0 {
		fmt.Fprintf(out, "No conflict was found in %s.\n", place)
	}
	return nil
}

func (o *resolveOptions) run(ctx context.Context, arg string, out io.Writer) error {
	s, err := o.cluster.open(arg, nil)
	if err != nil {
		return err
	}
	sites, err := s.currentSites(ctx)
	if err != nil {
		return err
	}
	chosen := subject.Filter(sites, func(h *v1alpha1.Hydration) bool { return len(o.choice.In(s.Ref, h)) > 0 })
	switch {
	case len(chosen) == 0 && o.choice.ID != "":
		return fmt.Errorf("%s has no conflict %q: see %s", s, o.choice.ID, s.Command("resolve"))
	case len(chosen) == 0:
		fmt.Fprintf(out, "%s has no conflicts.\n", s)
		return nil
	}
	groups := conflict.Groups(chosen, o.choice.ID)
	conflict.Print(out, groups)
	if o.choice.Take == "" {
		example := s.Command("resolve", "--conflict", text.Line(groups[0].ID, 16), "--take", "upstream|local")
		fmt.Fprintf(out, "Settle one with %s.\n", example)
		return nil
	}
	if err := o.write(ctx, s, chosen); err != nil {
		return err
	}
	fmt.Fprintf(out, "Took %s at %s.\n", strings.ToLower(string(o.choice.Take)), text.Count(len(chosen), "site"))
	return o.report(ctx, s, chosen, out)
}

// write stores the resolutions in each site's spec. A site that fails does not stop the others.
func (o *resolveOptions) write(ctx context.Context, s *subjectClient, sites []v1alpha1.Hydration) error {
	var workers errgroup.Group
	workers.SetLimit(resolveWorkers)
	errs := make([]error, len(sites))
	for i := range sites {
		workers.Go(func() error {
			errs[i] = s.other(v1alpha1.HydrationKind, sites[i].Name).editSpec(ctx, func(h *v1alpha1.Hydration) error {
				h.Spec.Resolutions = conflict.Resolve(h.Spec.Resolutions, o.choice.In(s.Ref, &sites[i]), o.choice.Take)
				return nil
			})
			return errs[i]
		})
	}
	if err := workers.Wait(); err != nil {
		failed := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
		return fmt.Errorf("%d of %s not resolved: %w", len(failed), text.Count(len(sites), "site"), err)
	}
	return nil
}

// report waits until the sites have merged again, and their set has counted them.
func (o *resolveOptions) report(ctx context.Context, s *subjectClient, chosen []v1alpha1.Hydration, out io.Writer) error {
	names := map[string]bool{}
	for _, h := range chosen {
		names[h.Name] = true
	}
	var sites []v1alpha1.Hydration
	answered := false
	err := poll(ctx, o.timeout, func() (bool, error) {
		object, err := s.get(ctx)
		if err != nil {
			return false, err
		}
		all, err := s.sites(ctx, object)
		sites = subject.Filter(all, func(h *v1alpha1.Hydration) bool { return names[h.Name] })
		answered = len(subject.Filter(sites, func(h *v1alpha1.Hydration) bool { return subject.StateOf(h).Drafting })) == 0
		now := subject.StateOf(object)
		counted := !now.Drafting && (now.Digest == "" || int(now.Unpublished) >= len(subject.Filter(all, (*v1alpha1.Hydration).Waiting)))
		return answered && counted, err
	})
	if err != nil {
		return err
	}
	if !answered {
		return fmt.Errorf("the resolutions stand, but the drafts are not ready after %s: run %s once they are",
			o.timeout, s.Command("approve"))
	}
	conflict.PrintOutcome(out, s.Ref, sites)
	return nil
}
