package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// children finds a set's Hydrations by their own name, or by their target's or a part of that.
func (s *subjectClient) children(ctx context.Context, name string) (found []*subjectClient, _ error) {
	if !s.IsSet() {
		return nil, fmt.Errorf("--site picks a site of a set, and %s is none", s)
	}
	o, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	guesses := []string{name}
	if set, _ := o.(*v1alpha1.PackageVariantSet); !set.Status.SeveralPackages && len(set.Spec.Targets) == 1 {
		guesses = append(guesses, fanout.UsualName(s.Name, name))
	}
	// These find most sites without listing the fleet. A renamed site has another's name.
	for _, guess := range guesses {
		child := s.other(v1alpha1.HydrationKind, guess)
		o, err := child.get(ctx)
		if h, _ := o.(*v1alpha1.Hydration); err == nil && h.OwningSet() == s.Name && (h.Name == name || h.SiteName() == name) {
			return []*subjectClient{child}, nil
		}
	}
	sites, err := s.sites(ctx, o)
	for _, h := range sites {
		target := h.Annotations[v1alpha1.TargetAnnotation]
		if target == name || slices.Contains(strings.Split(target, "/"), name) {
			found = append(found, s.other(v1alpha1.HydrationKind, h.Name))
		}
	}
	return found, err
}

func (s *subjectClient) errNoSite(name string) error {
	return fmt.Errorf("%s has no site %q: %s names those that change", s, name, s.Command("diff", "-o", "yaml"))
}
