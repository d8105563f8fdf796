package index

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Informers gives a manager its indexes. controller-runtime would keep each key twice, and copy
// every object that is read. So those are read straight from their informers.
type Informers struct {
	mu sync.RWMutex
	// byType has one for each of the manager's namespaces, or one for all.
	byType map[reflect.Type][]toolscache.SharedIndexInformer
}

// Configure must be called on the options of the manager that Register is given.
func (s *Informers) Configure(o *manager.Options) {
	s.byType = map[reflect.Type][]toolscache.SharedIndexInformer{}
	o.Cache.NewInformer = s.newInformer
	o.NewClient = func(cfg *rest.Config, options client.Options) (client.Client, error) {
		c, err := client.New(cfg, options)
		return indexedClient{c, s}, err
	}
}

// Register adds the indexes.
func (*Informers) Register(ctx context.Context, mgr manager.Manager) error {
	_, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.Hydration{})
	return errors.Join(err, registerOthers(ctx, mgr.GetFieldIndexer()))
}

func (s *Informers) newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	switch kind.(type) {
	case *v1alpha1.Hydration:
		addHydrationIndexes(indexers)
	case *v1alpha1.Repository, *v1alpha1.PackageVariantSet:
	default:
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
	informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byType[reflect.TypeOf(kind)] = append(s.byType[reflect.TypeOf(kind)], informer)
	return informer
}

func addHydrationIndexes(indexers toolscache.Indexers) {
	for name, keysOf := range hydrationIndexes {
		indexers[name] = func(item any) ([]string, error) {
			h, _ := item.(*v1alpha1.Hydration)
			keys := keysOf(h)
			for i, key := range keys {
				keys[i] = h.Namespace + "/" + key
			}
			return keys, nil
		}
	}
}

// Get returns a cached object, which shares memory with the cache and must not be changed. It is nil with an error.
func Get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader, key client.ObjectKey) (P, error) {
	if indexed, ok := c.(indexedClient); ok {
		if o, found := indexed.stored(reflect.TypeFor[P](), key).(P); found {
			return o, nil
		}
	}
	// The client knows whether it is missing, or the cache is not ready.
	o := P(new(T))
	if err := c.Get(ctx, key, o, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	return o, nil
}

type indexedClient struct {
	client.Client
	informers *Informers
}

// stored returns nil if no informer has the object.
func (c indexedClient) stored(kind reflect.Type, key client.ObjectKey) any {
	c.informers.mu.RLock()
	defer c.informers.mu.RUnlock()
	for _, informer := range c.informers.byType[kind] {
		if o, found, _ := informer.GetStore().GetByKey(key.String()); found {
			return o
		}
	}
	return nil
}

func (c indexedClient) hydrations(namespace, index, key string) (found []*v1alpha1.Hydration, _ error) {
	c.informers.mu.RLock()
	defer c.informers.mu.RUnlock()
	for _, informer := range c.informers.byType[reflect.TypeFor[*v1alpha1.Hydration]()] {
		// An error must not look like a fleet without sites.
		if !informer.HasSynced() {
			return nil, errors.New("the cache of Hydrations is still being filled")
		}
		indexer, namespaces := informer.GetIndexer(), []string{namespace}
		if namespace == metav1.NamespaceAll {
			namespaces = indexer.ListIndexFuncValues(toolscache.NamespaceIndex)
		}
		for _, namespace := range namespaces {
			items, err := indexer.ByIndex(index, namespace+"/"+key)
			if err != nil {
				return nil, err
			}
			found = slices.Grow(found, len(items))
			for _, item := range items {
				h, _ := item.(*v1alpha1.Hydration)
				found = append(found, h)
			}
		}
	}
	return found, nil
}
