package ui

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxMessage = 2048

// Watch returns a Model of a namespace once it is whole, and keeps it current
// until ctx ends.
func Watch(ctx context.Context, cfg *rest.Config, scheme *runtime.Scheme, namespace string) (*Model, error) {
	m := NewModel()
	cfg = rest.CopyConfig(cfg)
	cfg.WarningHandler = rest.NoWarnings{}
	via, err := rest.TransportFor(cfg)
	if err != nil {
		return nil, err
	}
	objects, err := cache.New(cfg, cache.Options{
		Scheme: scheme, HTTPClient: &http.Client{Transport: watchMonitor{via, m}},
		DefaultNamespaces: map[string]cache.Config{namespace: {}}, DefaultTransform: cache.TransformStripManagedFields(),
		DefaultWatchErrorHandler: func(context.Context, *toolscache.Reflector, error) {}, // The page shows it.
	})
	if err != nil {
		return nil, err
	}
	handler := toolscache.ResourceEventHandlerFuncs{
		AddFunc:    m.Put,
		UpdateFunc: func(_, o any) { m.Put(o) },
		DeleteFunc: func(o any) {
			if missed, ok := o.(toolscache.DeletedFinalStateUnknown); ok {
				o = missed.Obj
			}
			m.Delete(o)
		},
	}
	var synced []toolscache.InformerSynced
	for _, kind := range []client.Object{&v1alpha1.PackageVariantSet{}, &v1alpha1.Hydration{}, &v1alpha1.Approval{}} {
		informer, err := objects.GetInformer(ctx, kind)
		if err != nil {
			return nil, err
		}
		registration, err := informer.AddEventHandler(handler)
		if err != nil {
			return nil, err
		}
		synced = append(synced, registration.HasSynced)
	}
	go func() {
		if err := objects.Start(ctx); err != nil {
			m.report("", err.Error())
		}
	}()
	if !toolscache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil, errors.New("stopped before the fleet was read")
	}
	return m, nil
}

// watchMonitor tells a Model which watches fail. An informer silently retries a refused
// connection, so the page would otherwise show old states as live.
type watchMonitor struct {
	next  http.RoundTripper
	model *Model
}

func (w watchMonitor) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(r)
	if r.URL.Query().Has("resourceVersion") || r.URL.Query().Has("watch") {
		trouble := ""
		if err != nil {
			trouble = "The API server cannot be reached: " + text.Line(err.Error(), maxMessage)
		} else if response.StatusCode >= http.StatusBadRequest {
			trouble = "The API server answers " + response.Status
		}
		w.model.report(r.URL.Path, trouble)
	}
	return response, err
}
