package repository

import (
	"context"
	"errors"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/pushhook"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// listen serves the webhook for pushes at address, unless that is "". It returns
// the source that wakes their Repositories.
func (r *reconciler) listen(mgr manager.Manager, address string) source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		if address == "" {
			return nil
		}
		hook := pushhook.New(r.webhookToken, func(key client.ObjectKey) { q.AddAfter(reconcile.Request{NamespacedName: key}, debounce) })
		const timeout = 30 * time.Second
		return mgr.Add(&manager.Server{Name: "push webhook", ShutdownTimeout: new(time.Second), Server: &http.Server{
			Addr: address, Handler: hook, ReadTimeout: timeout, WriteTimeout: timeout,
		}})
	})
}

func (r *reconciler) webhookToken(ctx context.Context, key client.ObjectKey) ([]byte, error) {
	repo, err := index.Get[v1alpha1.Repository](ctx, r.Cache, key)
	if err != nil {
		return nil, err
	} else if repo.Spec.WebhookSecretRef == nil {
		return nil, errors.New("the Repository takes no webhook")
	}
	secret, err := r.remotes.Secret(ctx, repo, *repo.Spec.WebhookSecretRef)
	return secret["token"], err
}
