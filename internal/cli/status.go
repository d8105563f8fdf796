package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/text"
)

type statusOptions struct {
	cluster Cluster
	output  outputFlag
	watch   bool
	timeout time.Duration
}

func newStatusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [set/NAME | hydration/NAME | repository/NAME]",
		Short: "Show sets, the versions in Git, waves, and failures by cause",
		Long: `Show how far each set is, which versions Git holds for its sites, which wave has
its turn, why each draft waits, what has failed, and which folders in Git break a
schema or a policy. Hydrations without a set and Repositories follow. If the
manager does not answer, a notice says that the states may be old.

--watch follows the sets until it is interrupted. With a name it ends by itself:
with success once the object is ready and its last wave is done, and with an
error once it is stalled.`,
		Example: `  # The namespace, and all namespaces.
  sluice status
  sluice status -A

  # Follow a rollout to its end, as in a pipeline.
  sluice status set/upf --watch --timeout 30m

  # One site, for a script.
  sluice status hydration/upf-site-00007 -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("timeout") && !o.watch:
				return errors.New("--timeout ends a watch: add --watch")
			case o.timeout < 0:
				return fmt.Errorf("--timeout %s is negative: give a duration such as 30m, or leave it out", o.timeout)
			case o.watch:
				return o.follow(cmd, args)
			case len(args) == 0:
				return o.showAll(cmd)
			}
			return o.showOne(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
	o.cluster.addListFlags(cmd.Flags())
	o.output.addTo(cmd)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false,
		"follow the progress: with a live bar on a terminal, and else with a line for each change")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 0, "end a watch after this long (default: never)")
	return cmd
}

func (o *statusOptions) style(out io.Writer) status.Style {
	return status.Style{Painter: text.Painter(coloured(out)), Namespaces: o.cluster.allNamespaces}
}

func (o *statusOptions) showAll(cmd *cobra.Command) error {
	api, namespace, err := o.cluster.connect()
	if err != nil {
		return err
	}
	files, err := o.cluster.files(api, verdictTimeout)
	if err != nil {
		return err
	}
	all, err := survey(cmd.Context(), api, files, namespace)
	switch out := cmd.OutOrStdout(); {
	case err != nil:
		return err
	case o.output.structured():
		return o.output.encode(out, all)
	case len(all.Sets)+len(all.Hydrations)+len(all.Repositories) > 0:
		return o.style(out).Tables(out, all)
	case namespace == "":
		cmd.PrintErrln("There is no set, Hydration or Repository in any namespace.")
	default:
		cmd.PrintErrf("There is no set, Hydration or Repository in %s. -A looks at all namespaces.\n", describeNamespace(namespace))
	}
	return nil
}

// survey skips the Hydrations of sets whose own status says enough, which saves nearly all the cost in a large fleet.
func survey(ctx context.Context, api client.Reader, files *serve.Client, namespace string) (status.Report, error) {
	var (
		all        v1alpha1.PackageVariantSetList
		hydrations v1alpha1.HydrationList
		repos      v1alpha1.RepositoryList
		in         = client.InNamespace(namespace)
	)
	if err := api.List(ctx, &all, in); err != nil {
		return status.Report{}, fmt.Errorf("list the sets: %w", err)
	}
	others, err := status.SitesToList(all.Items)
	if err == nil {
		err = api.List(ctx, &hydrations, in, client.MatchingLabelsSelector{Selector: others})
	}
	if err != nil {
		return status.Report{}, fmt.Errorf("list the Hydrations: %w", err)
	}
	if err := api.List(ctx, &repos, in); err != nil {
		return status.Report{}, fmt.Errorf("list the Repositories: %w", err)
	}
	r := status.New(all.Items, hydrations.Items, repos.Items)
	shown, lone := subjectsByNamespace{}, map[client.ObjectKey]bool{}
	for _, h := range r.Hydrations {
		lone[client.ObjectKey{Namespace: h.Namespace, Name: h.Name}] = true
	}
	for i := range all.Items {
		shown.add(&all.Items[i], false)
	}
	for i := range hydrations.Items {
		if h := &hydrations.Items[i]; lone[client.ObjectKeyFromObject(h)] {
			shown.add(h, false)
		}
	}
	for i := range repos.Items {
		shown.add(&repos.Items[i], false)
	}
	shown.consult(ctx, files, &r)
	return r, nil
}

func (o *statusOptions) showOne(ctx context.Context, arg string, out io.Writer) error {
	s, err := o.cluster.openAny(arg)
	if err != nil {
		return err
	}
	object, err := s.get(ctx)
	if err != nil {
		return err
	}
	one := status.Of(object)
	if set, ok := object.(*v1alpha1.PackageVariantSet); ok && status.NeedsSites(set) {
		sites, err := s.sites(ctx, set)
		if err != nil {
			return err
		}
		one = status.New([]v1alpha1.PackageVariantSet{*set}, sites, nil)
	}
	files, err := o.cluster.files(s.api, verdictTimeout)
	if err != nil {
		return err
	}
	shown := subjectsByNamespace{}
	shown.add(object, true)
	shown.consult(ctx, files, &one)
	if o.output.structured() {
		return o.output.encode(out, one)
	}
	if err := o.style(out).Details(out, one); err != nil {
		return err
	}
	if next := advice.NextStep(s.Ref, object, one.AwaitsApproval()); next != "" {
		fmt.Fprintf(out, "\n%s\n", next)
	}
	return nil
}
