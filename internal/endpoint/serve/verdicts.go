package serve

import (
	"context"
	"errors"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// verdictsAtOnce leaves some of the manager's reads to others.
const verdictsAtOnce = maxReads / 2

// waitingParameter asks only for the sites of a set that have a waiting draft.
const waitingParameter = "waiting"

// verdicts sends those of a set or a Hydration. They are worked out for each request, so they
// cost nothing while nobody looks, and a manager that has stopped cannot leave old ones behind.
func (w *walk) verdicts(ctx context.Context, o client.Object, waiting bool) (err error) {
	var all verdict.Verdicts
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		all, err = w.SetVerdicts(ctx, o, waiting, w.clock.Now())
	case *v1alpha1.Hydration:
		all, err = w.SiteVerdict(ctx, o, w.clock.Now())
	}
	if err != nil {
		return err
	}
	blobs := blob.Set{}
	w.ending.Verdicts = blobs.AddJSON(all)
	return w.write(w.ending.Verdicts, blobs[w.ending.Verdicts])
}

// Verdicts returns those of each of some sets and Hydrations of one namespace. Even with no subjects,
// it fails if the namespace has a Repository and no manager answers for it.
func (c *Client) Verdicts(ctx context.Context, namespace string, subjects ...client.Object) ([]verdict.Verdicts, error) {
	return c.verdicts(ctx, namespace, subjects, nil)
}

// WaitingVerdicts is Verdicts for a review, which leaves out the sites of a set that have no waiting draft.
func (c *Client) WaitingVerdicts(ctx context.Context, namespace string, subjects ...client.Object) ([]verdict.Verdicts, error) {
	return c.verdicts(ctx, namespace, subjects, url.Values{waitingParameter: {"true"}})
}

func (c *Client) verdicts(ctx context.Context, namespace string, subjects []client.Object, query url.Values) ([]verdict.Verdicts, error) {
	for start := time.Now(); ; {
		all, err := c.tryVerdicts(ctx, namespace, subjects, query)
		if !mayPass(err) || time.Since(start) >= min(restartTimeout, c.retryFor) {
			return all, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *Client) tryVerdicts(
	ctx context.Context, namespace string, subjects []client.Object, query url.Values,
) (all []verdict.Verdicts, _ error) {
	all = make([]verdict.Verdicts, len(subjects))
	nobody := &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "-"}}
	err := c.atAnyEndpoint(ctx, nobody, func(endpoint v1alpha1.Endpoint) error {
		if len(subjects) == 0 {
			return c.ping(ctx, endpoint, nobody)
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(verdictsAtOnce)
		for i, o := range subjects {
			group.Go(func() (err error) {
				all[i], err = c.askVerdicts(ctx, endpoint, o, query)
				return err
			})
		}
		return group.Wait()
	})
	if errors.Is(err, errNoRepository) {
		return all, nil // Nothing can be drafted, and nothing names the manager.
	}
	return all, err
}

func (c *Client) askVerdicts(ctx context.Context, endpoint v1alpha1.Endpoint, o client.Object, query url.Values) (verdict.Verdicts, error) {
	v := siteVerdictView
	if _, isSet := o.(*v1alpha1.PackageVariantSet); isSet {
		v = setVerdictsView
	}
	a, err := c.ask(ctx, endpoint, v, o, query)
	if err != nil {
		return verdict.Verdicts{}, err
	}
	all, err := decode[verdict.Verdicts](a.get, a.Verdicts)
	if err != nil {
		return verdict.Verdicts{}, err
	}
	return *all, nil
}
