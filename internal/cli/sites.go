package cli

import (
	"context"
	"fmt"
	"io"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// sites returns the Hydrations of o, which get has returned: a set's, or o itself.
func (s *subject) sites(ctx context.Context, o conditions.Object) ([]v1alpha1.Hydration, error) {
	if h, ok := o.(*v1alpha1.Hydration); ok {
		return []v1alpha1.Hydration{*h}, nil
	}
	var list v1alpha1.HydrationList
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace), client.MatchingLabels{v1alpha1.SetLabel: fanout.SetLabel(s.Name)}); err != nil {
		return nil, fmt.Errorf("list the Hydrations of %s: %w", s, err)
	}
	return list.Items, nil
}

func (s *subject) currentSites(ctx context.Context) ([]v1alpha1.Hydration, error) {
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

// listSites prints the first of some sites with their status.
func listSites(out io.Writer, sites []v1alpha1.Hydration) {
	const maxLines = 20
	for _, h := range sites[:min(maxLines, len(sites))] {
		fmt.Fprintf(out, "  %s: %s\n", h.Name, text.Line(h.Status.Ready().Message, maxMessage))
	}
	if len(sites) > maxLines {
		fmt.Fprintf(out, "  and %d more\n", len(sites)-maxLines)
	}
}

func where(sites []v1alpha1.Hydration, keep func(*v1alpha1.Hydration) bool) []v1alpha1.Hydration {
	var kept []v1alpha1.Hydration
	for i := range sites {
		if keep(&sites[i]) {
			kept = append(kept, sites[i])
		}
	}
	return kept
}
