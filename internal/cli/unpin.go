package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

var errNotPinned = errors.New("not pinned")

func newUnpinCommand() *cobra.Command {
	var cluster Cluster
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "unpin (set/NAME | hydration/NAME)",
		Short: "End a rollback, so that sites follow their blueprint again",
		Long: `Remove the pin that "sluice rollback" has set, or lift a set's automatic rollback.

The sites draft their current render again, which is approved like any other.
Fix what made you roll back first.`,
		Example: `  # Let the fleet follow its blueprint again.
  sluice unpin set/upf

  # Remove one site's own pin.
  sluice unpin hydration/upf-site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.open(args[0], nil)
			if err != nil {
				return err
			}
			return s.unpin(cmd.Context(), timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

func (s *subject) unpin(ctx context.Context, timeout time.Duration, out io.Writer) error {
	var sites []v1alpha1.Hydration
	err := s.edit(ctx, func(o conditions.Object, found []v1alpha1.Hydration) error {
		sites = found
		return s.removePin(o)
	})
	if errors.Is(err, errNotPinned) {
		fmt.Fprintf(out, "%s is not pinned.\n", s)
		return nil
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "Unpinned %s.\n", s)
	if s.isSet() {
		s.sayOwnPins(sites, out)
	} else if h := &sites[0]; h.Spec.FleetRollback != nil {
		fmt.Fprintf(out, "Now %s.\n", s.describeFleetPin(h))
	}
	now, err := s.awaitDrafts(ctx, timeout)
	if err == nil {
		s.sayNext(now, out)
	}
	return err
}

func (s *subject) removePin(o conditions.Object) error {
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		if o.Pin() == nil {
			return errNotPinned
		} else if o.Spec.Rollback == nil {
			return errors.New(s.describeFleetPin(o))
		}
		o.Spec.Rollback = nil
	case *v1alpha1.PackageVariantSet:
		if c := o.Status.Counts; c != nil && c.Pinned > 0 {
			// An automatic rollback is not in the set's spec. A new request lifts it.
			metav1.SetMetaDataAnnotation(&o.ObjectMeta, v1alpha1.ReconcileRequestAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
		} else if o.Spec.Rollback == nil {
			return errNotPinned
		}
		o.Spec.Rollback = nil
	}
	return nil
}
