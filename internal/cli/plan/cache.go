package plan

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// cache stands in for a manager's cache. It copies nothing, so callers must change
// neither what it returns nor what they have put into it.
type cache struct {
	// kinds finds a kind's objects by their Go type, and by that of their list.
	kinds   map[reflect.Type]toolscache.Indexer
	version atomic.Int64
}

func newCache(ctx context.Context) (*cache, error) {
	c := &cache{kinds: map[reflect.Type]toolscache.Indexer{}}
	for _, kind := range [][2]runtime.Object{
		{&v1alpha1.Repository{}, &v1alpha1.RepositoryList{}},
		{&v1alpha1.PackageVariantSet{}, &v1alpha1.PackageVariantSetList{}},
		{&v1alpha1.Hydration{}, &v1alpha1.HydrationList{}},
		{&v1alpha1.Approval{}, &v1alpha1.ApprovalList{}},
		{&corev1.Secret{}, &corev1.SecretList{}},
	} {
		objects := toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, toolscache.Indexers{})
		c.kinds[reflect.TypeOf(kind[0])] = objects
		c.kinds[reflect.TypeOf(kind[1])] = objects
	}
	return c, index.Register(ctx, c)
}

func (c *cache) IndexField(_ context.Context, kind client.Object, name string, keys client.IndexerFunc) error {
	return c.kinds[reflect.TypeOf(kind)].AddIndexers(toolscache.Indexers{name: func(item any) ([]string, error) {
		o, _ := item.(client.Object)
		return keys(o), nil
	}})
}

func (c *cache) put(o client.Object) {
	o.SetResourceVersion(strconv.FormatInt(c.version.Add(1), 10))
	_ = c.kinds[reflect.TypeOf(o)].Update(o) // An Object has a key.
}

func (c *cache) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	item, found, err := c.kinds[reflect.TypeOf(into)].GetByKey(key.String())
	if err != nil {
		return err
	} else if !found {
		missing := apierrors.NewNotFound(schema.GroupResource{}, key.Name)
		missing.ErrStatus.Message = fmt.Sprintf("%q of namespace %s is not among the files", key.Name, key.Namespace)
		return missing
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(item).Elem())
	return nil
}

func (c *cache) List(_ context.Context, into client.ObjectList, options ...client.ListOption) (err error) {
	objects := c.kinds[reflect.TypeOf(into)]
	asked := new(client.ListOptions).ApplyOptions(options)
	var items []any
	switch {
	case asked.LabelSelector != nil, asked.FieldSelector != nil && len(asked.FieldSelector.Requirements()) != 1:
		return errors.New("a plan can list by one index alone")
	case asked.FieldSelector != nil:
		by := asked.FieldSelector.Requirements()[0]
		if items, err = objects.ByIndex(by.Field, by.Value); err != nil {
			return err
		}
	default:
		items = objects.List()
	}
	var found []runtime.Object
	for _, item := range items {
		if o, _ := item.(client.Object); asked.Namespace == "" || o.GetNamespace() == asked.Namespace {
			found = append(found, o)
		}
	}
	return meta.SetList(into, found)
}
