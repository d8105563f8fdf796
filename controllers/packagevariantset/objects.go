package packagevariantset

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
)

// inputReader is what a set needs of an inputs.Watcher.
type inputReader interface {
	List(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error)
	Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error)
	Confirm(ctx context.Context, kind schema.GroupVersionKind, namespace string) error
}

// siteObjects are the objects that a set's sites name. Each is read again only after an event, and then for all its
// readers at once, so that all sites are held to the same moment.
type siteObjects struct {
	inputs    inputReader
	namespace string
	byKey     map[objectKey]*siteObject
	// sharedChanges counts the changes of objects that several sites read.
	sharedChanges uint64
}

type objectKey struct {
	kind schema.GroupVersionKind
	name string
}

type siteObject struct {
	objectKey
	object  *unstructured.Unstructured
	err     error
	readers sets.Set[*row]
}

// echo is what one version of a Hydration has to have in status.inputs.objects. The zero value is none yet.
type echo struct {
	known  bool
	reads  []*siteObject
	digest string
}

// refresh reads the objects again that may have changed, and returns the rows whose echo that has ended.
func (s *siteObjects) refresh(ctx context.Context, n news) (readers []*row) {
	keys := maps.Keys(n.inputs)
	if n.all {
		keys = maps.Keys(s.byKey)
	}
	for key := range keys {
		o := s.byKey[key]
		if o == nil || !s.read(ctx, o) {
			continue
		}
		if len(o.readers) > 1 {
			s.sharedChanges++
		}
		readers = slices.AppendSeq(readers, maps.Keys(o.readers))
	}
	for _, r := range readers {
		r.echo.known = false
	}
	return readers
}

// read reports whether o has changed. A cache replaces an object that changes, so the address tells.
func (s *siteObjects) read(ctx context.Context, o *siteObject) bool {
	object, err := s.inputs.Get(ctx, o.kind, s.namespace, o.name)
	changed := object != o.object || (err == nil) != (o.err == nil)
	o.object, o.err = object, err
	return changed
}

// echo returns the digest of a row's echo. h is its member's child.
func (s *siteObjects) echo(ctx context.Context, r *row, h *v1alpha1.Hydration) string {
	if r.echo.known {
		return r.echo.digest
	}
	s.release(r)
	read := func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		key := objectKey{kind, name}
		o := s.byKey[key]
		if o == nil {
			o = &siteObject{objectKey: key, readers: sets.New[*row]()}
			s.byKey[key] = o
			s.read(ctx, o)
		}
		if !o.readers.Has(r) {
			o.readers.Insert(r)
			r.echo.reads = append(r.echo.reads, o)
		}
		return o.object, o.err
	}
	digest := recipe.Echo(&h.Spec, h.Status.Inputs, read)
	r.echo.known, r.echo.digest = true, digest
	return r.echo.digest
}

// release forgets a row's echo, and the objects that it alone has read.
func (s *siteObjects) release(r *row) {
	for _, o := range r.echo.reads {
		if o.readers.Delete(r); len(o.readers) == 0 {
			delete(s.byKey, o.objectKey)
		}
	}
	r.echo = echo{}
}
