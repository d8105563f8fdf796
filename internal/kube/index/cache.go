package index

import (
	"context"
	"errors"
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
// every Hydration that is listed. So those are read straight from their informers.
type Informers struct {
	mu sync.RWMutex
	// hydrations has one for each of the manager's namespaces, or one for all.
	hydrations []toolscache.SharedIndexInformer
}

// Configure must be called on the options of the manager that Register is given.
func (s *Informers) Configure(o *manager.Options) {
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
	if _, ok := kind.(*v1alpha1.Hydration); !ok {
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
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
	informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hydrations = append(s.hydrations, informer)
	return informer
}

type indexedClient struct {
	client.Client
	informers *Informers
}

func (c indexedClient) hydrations(namespace, index, key string) (found []*v1alpha1.Hydration, _ error) {
	c.informers.mu.RLock()
	defer c.informers.mu.RUnlock()
	for _, informer := range c.informers.hydrations {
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
			for _, item := range items {
				h, _ := item.(*v1alpha1.Hydration)
				found = append(found, h)
			}
		}
	}
	return found, nil
}
