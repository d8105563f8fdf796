package packagevariantset

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
)

// siteObjects are the objects that a set's sites name. Each is read once in a pass, so that all
// sites are held to the same moment, and a site's echo is computed again only if one has changed.
type siteObjects struct {
	inputs    *inputs.Watcher
	namespace string
	// pass counts the passes.
	pass  int
	byKey map[objectKey]*siteObject
}

type objectKey struct {
	kind schema.GroupVersionKind
	name string
}

type siteObject struct {
	objectKey
	object *unstructured.Unstructured
	err    error
	// read and changed are the last passes in which it was read, and found to be another.
	read, changed int
	// reader is the first Hydration of that pass to read it, and shared is set if another did too.
	reader string
	shared bool
}

// echo is what one version of a Hydration has to have in status.inputs.objects.
type echo struct {
	of     *v1alpha1.Hydration
	pass   int
	reads  []*siteObject
	digest string
}

// echo brings last up to date for h, and returns its digest.
func (s *siteObjects) echo(ctx context.Context, h *v1alpha1.Hydration, last *echo) string {
	changed := func(o *siteObject) bool { return s.refresh(ctx, o, h).changed > last.pass }
	// After a pass without this site, its objects have been forgotten.
	if last.of == h && last.pass == s.pass-1 && !slices.ContainsFunc(last.reads, changed) {
		last.pass = s.pass
		return last.digest
	}
	*last = echo{of: h, pass: s.pass}
	read := func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		key := objectKey{kind, name}
		if s.byKey[key] == nil {
			s.byKey[key] = &siteObject{objectKey: key}
		}
		o := s.refresh(ctx, s.byKey[key], h)
		last.reads = append(last.reads, o)
		return o.object, o.err
	}
	last.digest = recipe.Echo(&h.Spec, h.Status.Inputs, read)
	return last.digest
}

// refresh reads o for h, unless this pass has read it already.
func (s *siteObjects) refresh(ctx context.Context, o *siteObject, h *v1alpha1.Hydration) *siteObject {
	if o.read == s.pass {
		o.shared = o.shared || o.reader != h.Name
		return o
	}
	// A cache replaces an object that changes, so the address tells.
	object, err := s.inputs.Get(ctx, o.kind, s.namespace, o.name)
	if object != o.object || (err == nil) != (o.err == nil) {
		o.changed = s.pass
	}
	o.object, o.err, o.read, o.reader, o.shared = object, err, s.pass, h.Name, false
	return o
}

// sum ends a pass, and returns a hash of the objects that several sites have read in it.
func (s *siteObjects) sum() (shared uint64) {
	maps.DeleteFunc(s.byKey, func(_ objectKey, o *siteObject) bool {
		if o.read == s.pass && o.shared && o.object != nil {
			shared += hash(o.object)
		}
		return o.read != s.pass
	})
	return shared
}
