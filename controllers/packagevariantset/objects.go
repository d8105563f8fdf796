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
	// listed are the objects that this pass has listed for the set's selectors.
	listed map[*unstructured.Unstructured]bool
}

func newSiteObjects(watcher *inputs.Watcher, namespace string) siteObjects {
	return siteObjects{
		inputs: watcher, namespace: namespace, byKey: map[objectKey]*siteObject{}, listed: map[*unstructured.Unstructured]bool{},
	}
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
	// reader is the echo of the first site to read it in that pass, and shared is set if another did too.
	reader *echo
	shared bool
}

// echo is what one version of a Hydration has to have in status.inputs.objects. The zero value is none yet.
type echo struct {
	pass   int
	reads  []*siteObject
	digest string
}

// renew reports whether an echo still stands, and if so carries it over to this pass.
func (s *siteObjects) renew(ctx context.Context, last *echo) bool {
	changed := func(o *siteObject) bool { return s.refresh(ctx, o, last).changed > last.pass }
	// After a pass without this site, its objects have been forgotten.
	if last.pass == 0 || last.pass < s.pass-1 || slices.ContainsFunc(last.reads, changed) {
		return false
	}
	last.pass = s.pass
	return true
}

// echo brings last up to date for h, and returns its digest.
func (s *siteObjects) echo(ctx context.Context, h *v1alpha1.Hydration, last *echo) string {
	if s.renew(ctx, last) {
		return last.digest
	}
	*last = echo{pass: s.pass}
	read := func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		key := objectKey{kind, name}
		if s.byKey[key] == nil {
			s.byKey[key] = &siteObject{objectKey: key}
		}
		o := s.refresh(ctx, s.byKey[key], last)
		last.reads = append(last.reads, o)
		return o.object, o.err
	}
	last.digest = recipe.Echo(&h.Spec, h.Status.Inputs, read)
	return last.digest
}

// refresh reads o for one site's echo, unless this pass has read it already.
func (s *siteObjects) refresh(ctx context.Context, o *siteObject, reader *echo) *siteObject {
	if o.read == s.pass {
		o.shared = o.shared || o.reader != reader
		return o
	}
	o.read, o.reader, o.shared = s.pass, reader, false
	// A cache replaces an object that changes, so the address tells.
	if s.listed[o.object] {
		return o
	}
	object, err := s.inputs.Get(ctx, o.kind, s.namespace, o.name)
	if object != o.object || (err == nil) != (o.err == nil) {
		o.changed = s.pass
	}
	o.object, o.err = object, err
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
