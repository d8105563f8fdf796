// Package fakecache stands in for a manager's cache, in tests that need no API server.
package fakecache

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// New returns a client that holds objects, and has the manager's indexes.
func New(objects ...client.Object) client.Client {
	scheme := runtime.NewScheme()
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	utilruntime.Must(admissionv1.AddToScheme(scheme))
	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...)
	utilruntime.Must(index.Register(context.Background(), indexer{builder}))
	return builder.Build()
}

type indexer struct{ builder *fake.ClientBuilder }

func (i indexer) IndexField(_ context.Context, kind client.Object, name string, keys client.IndexerFunc) error {
	i.builder.WithIndex(kind, name, keys)
	return nil
}
