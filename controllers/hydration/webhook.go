package hydration

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/receiver"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// listen serves the webhook for clusters' events at address, unless that is "".
// It returns the source that wakes their Hydrations.
func (r *reconciler) listen(mgr manager.Manager, address string) source.Source {
	keys := func(ctx context.Context, site client.ObjectKey) ([]byte, error) {
		return r.webhookKey(ctx, mgr.GetAPIReader(), site)
	}
	// Other sources ask the receiver as soon as they start. It has no event before this one has.
	var wake func(site client.ObjectKey)
	r.receiver = receiver.New(keys, r.clock, func(site client.ObjectKey) { wake(site) })
	return source.Func(func(ctx context.Context, q queue) error {
		wake = func(site client.ObjectKey) { r.waker(q, site.Namespace).by(ctx, index.ByInput, site.Name, nil) }
		if address == "" {
			return nil
		}
		const timeout = 30 * time.Second
		return mgr.Add(&manager.Server{Name: "health webhook", ShutdownTimeout: new(time.Second), Server: &http.Server{
			Addr: address, Handler: r.receiver, ReadTimeout: timeout, WriteTimeout: timeout,
		}})
	})
}

// webhookKey reads only the Secrets that a health check names, so a stranger
// can neither load the API server nor try other Secrets.
func (r *reconciler) webhookKey(ctx context.Context, live client.Reader, site client.ObjectKey) ([]byte, error) {
	named, err := index.Hydrations(ctx, r.Cache, site.Namespace, index.ByInput, site.Name)
	if err != nil || !slices.ContainsFunc(named, func(h *v1alpha1.Hydration) bool {
		return h.Spec.Health != nil && h.Spec.Health.Source == v1alpha1.HealthFromWebhook && h.Spec.Health.Name == site.Name
	}) {
		return nil, errors.Join(err, errors.New("no health check names this site"))
	}
	var secret corev1.Secret
	err = live.Get(ctx, site, &secret)
	return secret.Data["token"], err
}
