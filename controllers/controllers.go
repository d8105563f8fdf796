// Package controllers puts Sluice's four reconcilers into a manager. They meet
// only in status and in the store, so any of them can run alone.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/controllers/approval"
	"github.com/sluice-gitops/sluice/controllers/hydration"
	"github.com/sluice-gitops/sluice/controllers/packagevariantset"
	"github.com/sluice-gitops/sluice/controllers/repository"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// Run runs the reconcilers until ctx ends, or the lease is lost.
func Run(ctx context.Context, cfg *rest.Config, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	for {
		// A start rebuilds whatever is in use, so a lost store needs no second way.
		err := runOnStore(ctx, cfg, options)
		if !errors.Is(err, store.ErrLost) {
			return err
		}
		log.FromContext(ctx).Error(err, "starting the reconcilers again")
	}
}

func runOnStore(ctx context.Context, cfg *rest.Config, options Options) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	allowed, err := inputs.ParseAllowed(options.InputKinds)
	if err != nil {
		return err
	}
	pool, err := worker.NewPool(options.Render)
	if err != nil {
		return err
	}
	defer pool.Close()
	s, err := store.Open(ctx, options.Store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	mgr, err := newManager(ctx, cfg, options)
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: install the CRDs with `kubectl apply --server-side -k config/crd`", err)
	} else if err != nil {
		return err
	}
	watcher, err := inputs.NewWatcher(ctx, mgr.GetConfig(), mgr.GetRESTMapper(), inputs.Options{
		Allowed: allowed, HealthNamespaces: options.HealthNamespaces, InUse: index.InUse(mgr.GetCache()),
	})
	if err != nil {
		return err
	}
	if err := addControllers(mgr, s, watcher, pool, options); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Watch(ctx) })
	group.Go(func() error { return start(ctx, mgr) })
	return group.Wait()
}

// addControllers adds the reconcilers that options choose.
func addControllers(mgr manager.Manager, s *store.Store, watcher *inputs.Watcher, pool *worker.Pool, options Options) error {
	clk := cmp.Or[clock.PassiveClock](options.Clock, clock.RealClock{})
	for _, name := range distinct(options.Controllers) {
		var err error
		switch name {
		case "repository":
			// Each namespace has one Repository reconciler, and so one collector and one set of gauges.
			retention := cmp.Or(options.Retention, DefaultRetention)
			err = errors.Join(
				repository.Setup(mgr, s, clk, watcher, pool, options.Files, options.WebhookAddress),
				mgr.Add(Collector{Live: mgr.GetAPIReader(), Store: s, Namespaces: options.Namespaces, Retention: retention}),
				mgr.Add(&metrics.State{Cache: mgr.GetClient(), Store: s}),
			)
		case "packagevariantset":
			err = packagevariantset.Setup(mgr, s, clk, watcher)
		case "hydration":
			err = hydration.Setup(mgr, s, clk, watcher, pool, options.HealthAddress)
		case "approval":
			err = approval.Setup(mgr, s, clk)
		}
		if err != nil {
			return fmt.Errorf("set up the %s controller: %w", name, err)
		}
	}
	return nil
}

// start runs mgr. By itself, mgr.Start would never end while a cache cannot be filled, for
// want of a role, say. Nothing has begun by then, so nothing needs to be waited for.
func start(ctx context.Context, mgr manager.Manager) error {
	ended := make(chan error, 2)
	go func() { ended <- mgr.Start(ctx) }()
	go func() {
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			ended <- nil
		}
	}()
	return <-ended
}

func newManager(ctx context.Context, cfg *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, admissionv1.AddToScheme, coordinationv1.AddToScheme, v1alpha1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// The API server's own fairness limits us. A client-side limit would only
	// stretch a rollout.
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	o := manager.Options{
		Scheme:                 scheme,
		Cache:                  cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		PprofBindAddress:       options.ProfileAddress,
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")},
		HealthProbeBindAddress: options.ProbeAddress,
		Controller:             config.Controller{SkipNameValidation: new(true)},
	}
	options.confine(&o)
	var informers index.Informers
	informers.Configure(&o)
	mgr, err := manager.New(cfg, o)
	if err != nil {
		return nil, err
	}
	if options.LeaderPod != "" {
		if err := labelLeader(ctx, mgr, client.ObjectKey{Namespace: options.LeaseNamespace, Name: options.LeaderPod}); err != nil {
			return nil, err
		}
	}
	return mgr, errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		addReadyChecks(mgr, options),
		informers.Register(ctx, mgr),
	)
}
