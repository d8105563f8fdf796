package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/text"
)

// layer is an injector with the object that it names.
type layer struct {
	v1alpha1.Injector
	object *unstructured.Unstructured
}

func (r *Recipe) inject(points []render.Point, injectors []v1alpha1.Injector, objects Objects) error {
	found := map[v1alpha1.Injector]bool{}
	for _, point := range points {
		if slices.ContainsFunc(r.Variant.Injections, func(i render.Injection) bool {
			return i.APIVersion == point.APIVersion && i.Kind == point.Kind
		}) {
			continue
		}
		layers, tried, err := r.layers(point, injectors, objects, found)
		if err != nil {
			return fmt.Errorf("injection point %s %q: %w", point.Kind, point.Name, err)
		}
		if err := r.fill(point, layers, tried); err != nil {
			return err
		}
	}
	for _, injector := range injectors {
		if injector.Required && !found[injector] {
			return problem.Stall(v1alpha1.InputMissingReason, "the injector %q is required, and there is no such %s for an injection point",
				injector.Name, cmp.Or(injector.Kind, "object"))
		}
	}
	return nil
}

// layers returns the first object that exists, and then those to merge over it.
// It also returns the names that it did not find.
func (r *Recipe) layers(
	point render.Point, injectors []v1alpha1.Injector, objects Objects, found map[v1alpha1.Injector]bool,
) (layers []layer, tried []string, err error) {
	kind := schema.FromAPIVersionAndKind(point.APIVersion, point.Kind)
	var base []layer
	for _, injector := range injectors {
		superseded := len(base) > 0 && !injector.Merge
		if !matches(injector.KindFilter, kind) || superseded && !injector.Required {
			continue
		}
		o, err := objects(kind, injector.Name)
		if err != nil {
			return nil, nil, err
		}
		found[injector] = found[injector] || o != nil
		switch {
		case o == nil:
			r.Missing = append(r.Missing, lock.Object{Kind: point.Kind, Name: injector.Name})
			tried = append(tried, strconv.Quote(injector.Name))
		case injector.Merge:
			layers = append(layers, layer{injector, o})
		case !superseded:
			base = []layer{{injector, o}}
		}
	}
	return append(base, layers...), tried, nil
}

func matches(f v1alpha1.KindFilter, kind schema.GroupVersionKind) bool {
	return kind == schema.GroupVersionKind{
		Group: cmp.Or(f.Group, kind.Group), Version: cmp.Or(f.Version, kind.Version), Kind: cmp.Or(f.Kind, kind.Kind),
	}
}

func (r *Recipe) fill(point render.Point, layers []layer, tried []string) error {
	if len(layers) == 0 {
		return r.leaveUnfilled(point, tried)
	}
	// Without a winner, the lowest layer is the point itself.
	in := render.Injection{APIVersion: point.APIVersion, Kind: point.Kind, Merge: layers[0].Merge}
	for _, l := range layers {
		content, _ := l.object.Object[point.Field()].(map[string]any)
		var status map[string]any
		if l.WithStatus {
			status, _ = l.object.Object["status"].(map[string]any)
			if err := checkStatus(l.object, status); err != nil {
				return problem.Stall(v1alpha1.InputMissingReason, "waiting for the status of %s %q: %w", point.Kind, l.Name, err)
			}
		}
		in.Name = l.Name
		spelled := content
		if isRow(r.row, schema.FromAPIVersionAndKind(point.APIVersion, point.Kind), l.Name) {
			spelled = spelledLike(slices.AppendSeq(slices.Clip(r.keys), maps.Keys(in.Content)), content)
		}
		in.Content = merged(in.Content, spelled)
		in.Status = merged(in.Status, status)
		digest := blob.SumJSON([]any{content, status})
		record := lock.Injected{APIVersion: in.APIVersion, Object: lock.Object{Kind: in.Kind, Name: l.Name}, Digest: digest}
		r.injected = append(r.injected, record)
		if err := r.classify(record, content, status); err != nil {
			return err
		}
	}
	r.Variant.Injections = append(r.Variant.Injections, in)
	return nil
}

func (r *Recipe) leaveUnfilled(point render.Point, tried []string) error {
	cause := "no injector names one"
	if len(tried) > 0 {
		cause = "there is none named " + text.Names(tried, len(tried))
	}
	if point.Required {
		return problem.Stall(v1alpha1.InputMissingReason, "the injection point %q requires a %s of %s, and %s",
			point.Name, point.Kind, point.APIVersion, cause)
	}
	if kind := (lock.Kind{APIVersion: point.APIVersion, Kind: point.Kind}); !slices.Contains(r.unfilled, kind) {
		r.unfilled = append(r.unfilled, kind)
	}
	if len(tried) > 0 {
		warning := fmt.Sprintf("the injection point %q keeps its own values: it takes a %s, and %s", point.Name, point.Kind, cause)
		r.Warnings = append(r.Warnings, warning)
	}
	return nil
}

// checkStatus returns an error unless an object's status is current and ready.
func checkStatus(o *unstructured.Unstructured, status map[string]any) error {
	observed, tracked := status["observedGeneration"].(int64)
	switch {
	case len(status) == 0:
		return errors.New("it has none")
	case tracked && observed < o.GetGeneration():
		return errors.New("it does not answer the current spec")
	}
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		if c, _ := item.(map[string]any); c["type"] == v1alpha1.ReadyCondition && c["status"] != "True" {
			return fmt.Errorf("it is not Ready: %v", c["reason"])
		}
	}
	return nil
}

// merged lays one map over another, and changes neither.
func merged(under, over map[string]any) map[string]any {
	if under == nil {
		return over
	}
	out := maps.Clone(under)
	for key, value := range over {
		if inner, ok := value.(map[string]any); ok {
			below, _ := out[key].(map[string]any)
			value = merged(below, inner)
		}
		out[key] = value
	}
	return out
}
