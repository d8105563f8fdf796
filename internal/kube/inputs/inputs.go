// Package inputs watches the objects that sets select and Hydrations inject.
// Their kinds are known only at run time, and can come and go. A kind that
// cannot be listed is an error, never an empty list.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

const (
	// retryInterval is how soon a kind is found after its CRD or RBAC arrives.
	retryInterval = 2 * time.Second
	// dropInterval is how soon a watch ends that has no more use.
	dropInterval = time.Minute
)

// ErrNotInstalled says that the API server does not serve a kind.
var ErrNotInstalled = errors.New("is not installed")

// Change is an event on one object, or on a kind as a whole.
type Change struct {
	Kind schema.GroupVersionKind
	// Readers is the namespace whose objects may read it, or "" if those of any may.
	Readers string
	// Report is set if it is read only for its site's health.
	Report bool
	// Objects holds the object before and after the event. It is empty when the
	// kind has become available or unavailable.
	Objects []*unstructured.Unstructured
}

// Options say what a Watcher may read, and for how long.
type Options struct {
	Allowed Allowed
	// HealthNamespaces are those whose Kustomizations and Applications any Hydration may read.
	HealthNamespaces []string
	// InUse reports whether a namespace still has an object that reads inputs.
	InUse func(ctx context.Context, namespace string) bool
}

// Watcher caches a kind in a namespace from the first time that it is read there. The
// objects that it returns are shared and must not be changed.
type Watcher struct {
	client    dynamic.Interface
	discovery discovery.ServerResourcesInterface
	mapper    meta.RESTMapper
	options   Options
	// spawn starts a kind's watch.
	spawn func(*kind)

	mu          sync.Mutex
	kinds       map[scope]*kind
	subscribers []func(Change)
}

// NewWatcher returns a Watcher that lives as long as ctx.
func NewWatcher(ctx context.Context, cfg *rest.Config, mapper meta.RESTMapper, options Options) (*Watcher, error) {
	client, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	resources, err := discovery.NewDiscoveryClientForConfig(cfg)
	w := &Watcher{client: client, discovery: resources, mapper: mapper, options: options, kinds: map[scope]*kind{}}
	w.spawn = func(k *kind) {
		var watching context.Context
		watching, k.stop = context.WithCancel(ctx)
		go w.follow(watching, k)
	}
	go wait.UntilWithContext(ctx, w.dropUnused, dropInterval)
	return w, err
}

// Subscribe has notify called after each change has reached the cache.
func (w *Watcher) Subscribe(notify func(Change)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers = append(w.subscribers, notify)
}

func (w *Watcher) notify(s scope, items ...any) {
	change := Change{Kind: s.gvk, Readers: s.namespace, Report: s.source != "", Objects: typed(items...)}
	if w.shared(s) {
		change.Readers = metav1.NamespaceAll
	}
	w.mu.Lock()
	subscribers := w.subscribers
	w.mu.Unlock()
	for _, notify := range subscribers {
		notify(change)
	}
}

// List returns all objects of a kind in a namespace.
func (w *Watcher) List(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	if err := w.options.Allowed.Check(gvk.GroupKind()); err != nil {
		return nil, err
	}
	objects, err := w.cache(ctx, scope{gvk: gvk, namespace: namespace})
	if err != nil {
		return nil, err
	}
	return typed(objects.List()...), nil
}

// Get returns an object, or nil if there is none.
func (w *Watcher) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	if err := w.options.Allowed.Check(gvk.GroupKind()); err != nil {
		return nil, err
	}
	return w.GetTrusted(ctx, gvk, namespace, name)
}

// GetTrusted reads an object of a kind that Sluice has chosen, so the kind need not be allowed.
func (w *Watcher) GetTrusted(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	item, err := w.item(ctx, scope{gvk: gvk, namespace: namespace}, name)
	o, _ := item.(*unstructured.Unstructured)
	return o, err
}

// item returns what is cached of an object, or nil.
func (w *Watcher) item(ctx context.Context, s scope, name string) (any, error) {
	objects, err := w.cache(ctx, s)
	if err != nil {
		return nil, err
	}
	item, _, err := objects.GetByKey(cache.NewObjectName(s.namespace, name).String())
	return item, err
}

// Confirm asks the API server whether a kind can still be listed. A CRD that is
// deleted empties the cache before its watch fails.
func (w *Watcher) Confirm(ctx context.Context, gvk schema.GroupVersionKind, namespace string) error {
	resource, err := w.probe(ctx, scope{gvk: gvk, namespace: namespace})
	if err != nil {
		return err
	}
	served, err := w.discovery.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if err != nil {
		return unavailable(gvk, err)
	}
	// While its objects are being deleted, a CRD loses the verb create.
	if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool {
		return r.Name == resource.Resource && (slices.Contains(r.Verbs, "create") || !slices.Contains(r.Verbs, "deletecollection"))
	}) {
		return nil
	}
	return problem.Retry(v1alpha1.KindUnavailableReason, "the CRD of %s is being deleted", gvk.GroupKind())
}

func (w *Watcher) cache(ctx context.Context, s scope) (cache.Store, error) {
	w.mu.Lock()
	k := w.kinds[s]
	if k == nil {
		k = &kind{scope: s, known: make(chan struct{})}
		w.kinds[s] = k
		w.spawn(k)
	}
	w.mu.Unlock()
	return k.get(ctx)
}

// dropUnused ends the watches of namespaces that nothing reads any more. It holds the lock,
// so that a new reader either counts as a use or starts a watch of its own.
func (w *Watcher) dropUnused(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, k := range w.kinds {
		if !w.shared(s) && !w.options.InUse(ctx, s.namespace) {
			k.stop()
			delete(w.kinds, s)
		}
	}
}

// probe returns a kind's resource, if it can be listed now.
func (w *Watcher) probe(ctx context.Context, s scope) (schema.GroupVersionResource, error) {
	gvk := s.gvk
	mapping, err := w.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return schema.GroupVersionResource{}, unavailable(gvk, err)
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return mapping.Resource, problem.Stall(v1alpha1.KindNotAllowedReason,
			"the kind %s is not namespaced, so it cannot be an input", gvk.GroupKind())
	}
	if _, err := w.client.Resource(mapping.Resource).Namespace(s.namespace).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return mapping.Resource, unavailable(gvk, err)
	}
	return mapping.Resource, nil
}

func unavailable(gvk schema.GroupVersionKind, err error) error {
	name := fmt.Sprintf("the kind %s of %s", gvk.Kind, gvk.GroupVersion())
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return problem.Wait(v1alpha1.KindUnavailableReason, "%s %w", name, ErrNotInstalled)
	}
	return problem.Wait(v1alpha1.KindUnavailableReason, "%s cannot be listed: %w", name, err)
}

func typed(items ...any) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, 0, len(items))
	for _, item := range items {
		if gone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = gone.Obj
		}
		switch o := item.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, o)
		case *reported:
			objects = append(objects, o.Unstructured)
		}
	}
	return objects
}
