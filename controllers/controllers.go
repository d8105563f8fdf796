// Package controllers puts Sluice's four reconcilers into a manager. They meet
// only in status and in the store, so any of them can run alone.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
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
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/function/custom"
	"github.com/sluice-gitops/sluice/internal/store"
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
	functions, err := custom.Load(options.Functions)
	if err != nil {
		return err
	}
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
	watcher, err := inputs.NewWatcher(ctx, mgr.GetConfig(), mgr.GetRESTMapper(), allowed, len(options.Namespaces) > 0)
	if err != nil {
		return err
	}
	collector := Collector{Live: mgr.GetAPIReader(), Store: s, Namespaces: options.Namespaces, Retention: cmp.Or(options.Retention, DefaultRetention)}
	engine := render.NewEngine(functions)
	options.Files.Tracing = serve.Tracing{Engine: engine, Inputs: watcher}
	gauges := &metrics.State{Cache: mgr.GetClient(), Store: s}
	for name, setup := range map[string]func() error{
		"repository": func() error {
			// Each namespace has one Repository reconciler, and so one collector and one set of gauges.
			return errors.Join(repository.Setup(mgr, s, watcher, options.Files, options.WebhookAddress), mgr.Add(collector), mgr.Add(gauges))
		},
		"packagevariantset": func() error { return packagevariantset.Setup(mgr, s, watcher) },
		"hydration": func() error {
			return hydration.Setup(mgr, s, watcher, engine, options.HealthAddress)
		},
		"approval": func() error { return approval.Setup(mgr, s) },
	} {
		if !slices.Contains(options.Controllers, name) {
			continue
		}
		if err := setup(); err != nil {
			return fmt.Errorf("set up the %s controller: %w", name, err)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Watch(ctx) })
	group.Go(func() error { return start(ctx, mgr) })
	return group.Wait()
}

// start is mgr.Start, which would never end while a cache cannot be filled, for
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
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), admissionv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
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
	mgr, err := manager.New(cfg, o)
	if err != nil {
		return nil, err
	}
	if options.LeaderPod != "" {
		if err := labelLeader(ctx, mgr, client.ObjectKey{Namespace: options.LeaseNamespace, Name: options.LeaderPod}); err != nil {
			return nil, err
		}
	}
	synced := func(r *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("the caches are not filled yet")
		}
		return nil
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", synced), index.Register(ctx, mgr.GetFieldIndexer()))
}
