package lookup

import (
	"context"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Clusters reads what the sites report now. A Hydration's status can be behind that, and its
// set's behind that again: by seconds in a large fleet, and by a whole outage after a restart.
type Clusters struct {
	Reader
	// Report returns what the object says that a check reads.
	Report func(ctx context.Context, namespace string, check *v1alpha1.HealthCheck) (health.Report, error)
	// Started is when the caller began to work. What webhooks were sent before may be lost.
	Started func() time.Time
	Clock   clock.PassiveClock
}

// Doubts reports whether the good health in h's status is no proof for the next wave of its set.
func (c Clusters) Doubts(ctx context.Context, h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) bool {
	if h.Spec.Health.Source == v1alpha1.HealthFromWebhook {
		return health.Unheard(h.Status.Health, set.Spec.Rollout.Soak.Duration, c.Started(), c.Clock.Now())
	}
	report, err := c.Report(ctx, h.Namespace, h.Spec.Health)
	view := c.Delivery(ctx, h)
	return err != nil || health.Doubts(h, view.Resolve(h, report), view.Ledger)
}

// fails reports whether h's status or its site says that its folder is failing.
func (c Clusters) fails(ctx context.Context, h *v1alpha1.Hydration) bool {
	switch {
	case h.Status.Health != nil && h.Status.Health.State.Failed():
		return true
	case h.Spec.Health == nil, h.Spec.Health.Source == v1alpha1.HealthFromWebhook:
		return false
	}
	report, err := c.Report(ctx, h.Namespace, h.Spec.Health)
	view := c.Delivery(ctx, h)
	return err == nil && health.Fails(h, view.Resolve(h, report), view.Ledger)
}

// Recheck marks the drafts whose turn rests on health that no longer stands. It names one Hydration with such health, if there is any.
func (c Clusters) Recheck(ctx context.Context, sites map[string]gate.Candidate) (example string, err error) {
	outdatedBy := map[*v1alpha1.PackageVariantSet]string{}
	for name, site := range sites {
		// Failures call for rollbacks, so they must not keep one waiting.
		if site.Held || site.Set == nil || site.Pin() != nil {
			continue
		}
		cause, known := outdatedBy[site.Set]
		if !known && site.InTurn {
			if cause, err = c.outdates(ctx, site.Set); err != nil {
				return "", err
			}
			outdatedBy[site.Set] = cause
		}
		if cause == "" {
			if cause, err = c.failedDependency(ctx, site); err != nil {
				return "", err
			}
		}
		site.Doubted, example = cause != "", max(example, cause)
		sites[name] = site
	}
	return example, nil
}

// outdates names a Hydration whose health is worse than the set's schedule took it for, or returns "".
func (c Clusters) outdates(ctx context.Context, set *v1alpha1.PackageVariantSet) (string, error) {
	schedule, err := store.Shared[rollout.Schedule](ctx, c.Store, set.Status.Rollout.Schedule)
	if err != nil {
		return "", err
	}
	byName := c.HydrationsByName(ctx, set.Namespace)
	for _, name := range schedule.Healthy {
		if h := byName(name); h == nil || !fleet.Proves(h, set) || c.Doubts(ctx, h, set) {
			return name, nil
		}
	}
	fails := func(name string) bool {
		h := byName(name)
		return h == nil || c.fails(ctx, h)
	}
	if i := slices.IndexFunc(schedule.Unfailed, fails); i >= 0 {
		return schedule.Unfailed[i], nil
	}
	return "", nil
}

// failedDependency names a package that a draft would wait for if its status showed its site's last report, or returns "".
func (c Clusters) failedDependency(ctx context.Context, candidate gate.Candidate) (name string, _ error) {
	if !order.Concerns(candidate.Hydration, candidate.Set) {
		return "", nil
	}
	site, err := c.siteOf(ctx, candidate.Hydration, candidate.Set)
	site.Fails = func(p *v1alpha1.Hydration) bool {
		fails := c.fails(ctx, p)
		if fails {
			name = p.Name
		}
		return fails
	}
	if site.Awaited(candidate.Hydration, candidate.Set).For == "" {
		return "", err
	}
	return name, err
}
