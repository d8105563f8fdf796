package hook

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// lasting returns the published objects that are kept, or are hooks but no Jobs or Pods.
func (r Release) lasting() ([]*manifest.Object, error) {
	var lasting []*manifest.Object
	for _, name := range r.Published.Paths() {
		data := r.Published[name]
		mentions := func(annotation string) bool { return bytes.Contains(data, []byte(annotation)) }
		if !manifest.HasExtension(name) || !slices.ContainsFunc([]string{Annotation, HelmAnnotation, ResourcePolicy}, mentions) {
			continue
		}
		file, err := manifest.Read(name, data)
		if err != nil {
			// To go on without the file could drop a password.
			return nil, fmt.Errorf("read the published folder: %w", err)
		}
		for _, o := range file.Objects {
			if h := Of(o); h == nil && !IsKept(o) || h != nil && Runs(o) {
				continue
			}
			lasting = append(lasting, o)
		}
	}
	return lasting, nil
}

// carry returns nil for a published hook or kept object that the render replaces or removes.
func (r Release) carry(o *manifest.Object) *manifest.Object {
	now := find(r.Objects, o)
	untouched := Of(o).installOnly() && (IsProtected(o) || outlivesRelease(o))
	switch {
	case now != nil && untouched && Of(now).installOnly() && !now.IsSealed():
		// What the chart renders now may have another password.
		return updated(o, now.Namespace())
	case now != nil && (Of(now) == nil || Of(now).Phase(r.Revision) != NotDue || now.IsSealed()):
		return nil
	case (untouched || r.found(o)) && !r.removedByPipeline(o):
		// The chart renders it only for an install, or only while lookup does not find it.
		return updated(o, r.Namespace)
	}
	return nil
}

func (r Release) found(o *manifest.Object) bool {
	return slices.ContainsFunc(r.Found, func(id manifest.ID) bool { return sameObject(id, o.ID()) })
}

// removedByPipeline reports whether a function or a patch has deleted or moved the chart's version of o.
func (r Release) removedByPipeline(o *manifest.Object) bool {
	id := o.ID()
	id.Namespace = "" // A function may have set it.
	rendered := slices.ContainsFunc(r.Rendered, func(other *manifest.Object) bool { return sameObject(id, other.ID()) })
	return rendered && find(r.Objects, o) == nil
}

// updated gives a published object the annotations and the namespace that an older Sluice left out.
func updated(o *manifest.Object, namespace string) *manifest.Object {
	if o.IsSealed() {
		return o
	}
	namespaced, _ := manifest.Scope(o.Group(), o.Kind())
	if namespaced && o.Namespace() == "" && namespace != "" {
		o = o.With(manifest.SetText(o.Node, namespace, "metadata", "namespace"))
	}
	if o.Annotation(Annotation) != "" || o.Annotation(HelmAnnotation) == "" && IsProtected(o) {
		return o
	}
	return translate(o)
}

func find(objects []*manifest.Object, o *manifest.Object) *manifest.Object {
	id := o.ID()
	i := slices.IndexFunc(objects, func(other *manifest.Object) bool { return sameObject(id, other.ID()) })
	if i < 0 {
		return nil
	}
	return objects[i]
}

// sameObject takes a missing namespace for any, since an older Sluice published objects without one.
func sameObject(a, b manifest.ID) bool {
	if a.Namespace == "" || b.Namespace == "" {
		a.Namespace = b.Namespace
	}
	return a == b
}
