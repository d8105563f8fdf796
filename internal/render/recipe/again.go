package recipe

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render"
)

// Again returns the inputs that spec gives today to the blueprint of a publication, whose inputs are was.
// It needs no blueprint, since was has the kinds of its injection points.
func Again(spec *v1alpha1.HydrationSpec, was lock.Inputs, objects Objects) (lock.Inputs, error) {
	var points []render.Point
	for _, o := range was.Injected {
		isValues := spec.Helm != nil && slices.ContainsFunc(spec.Helm.ValuesFrom, func(ref v1alpha1.ValuesReference) bool {
			return o.Object == lock.Object{Kind: configMapKind.Kind, Name: ref.Name}
		})
		if !isValues {
			points = append(points, render.Point{APIVersion: o.APIVersion, Kind: o.Kind})
		}
	}
	for _, kind := range was.Unfilled {
		points = append(points, render.Point{APIVersion: kind.APIVersion, Kind: kind.Kind})
	}
	r, err := New(spec, points, objects)
	if err != nil {
		return lock.Inputs{}, err
	}
	if was.Helm != nil {
		r.TellCharts(was.Helm.KubeVersion)
	}
	return r.Inputs(was.Blueprint), nil
}
