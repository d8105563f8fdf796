package cli

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// sites returns the Hydrations of a set, or o itself if it is a Hydration.
func (s *subjectClient) sites(ctx context.Context, o conditions.Object) ([]v1alpha1.Hydration, error) {
	if h, ok := o.(*v1alpha1.Hydration); ok {
		return []v1alpha1.Hydration{*h}, nil
	}
	var list v1alpha1.HydrationList
	ofSet := client.MatchingLabels{v1alpha1.SetLabel: fanout.SetLabel(s.Name)}
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace), ofSet); err != nil {
		return nil, fmt.Errorf("list the Hydrations of %s: %w", s, err)
	}
	return list.Items, nil
}

func (s *subjectClient) currentSites(ctx context.Context) ([]v1alpha1.Hydration, error) {
	o, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	return s.sites(ctx, o)
}

// sitesOf returns the Hydrations of the subject in args, or else of the namespace.
func (c *Cluster) sitesOf(ctx context.Context, args []string) (place string, _ []v1alpha1.Hydration, _ error) {
	if len(args) == 0 {
		api, namespace, err := c.connect()
		if err != nil {
			return "", nil, err
		}
		sites, err := listHydrations(ctx, api, namespace)
		return describeNamespace(namespace), sites, err
	}
	s, err := c.open(args[0], nil)
	if err != nil {
		return "", nil, err
	}
	sites, err := s.currentSites(ctx)
	return s.String(), sites, err
}

func listHydrations(ctx context.Context, api client.Client, namespace string) ([]v1alpha1.Hydration, error) {
	var list v1alpha1.HydrationList
	if err := api.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("list the Hydrations: %w", err)
	}
	return list.Items, nil
}
