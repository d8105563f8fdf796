// Package recipe joins a Hydration's spec with the objects that it injects,
// into all that a render reads.
package recipe

import (
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render"
)

// Objects returns an object of the Hydration's namespace, or nil if there is none.
type Objects func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error)

// Recipe is one site's inputs.
type Recipe struct {
	Variant render.Variant
	// Missing are the objects that the spec names and that do not exist.
	Missing []lock.Object
	// Warnings name the optional points whose injectors found nothing.
	Warnings []string
	// Values says where each layer of the variant's Helm values stands.
	Values []ValuesSource

	// row is the spec's, and keys are those of the blueprint's points, whose spelling its columns take.
	row  *v1alpha1.Row
	keys []string

	injected []lock.Injected
	unfilled []lock.Kind
	inputs   []Input
	// rawSiteValues is the text of the last layer of values, if that is helm.siteValues.
	rawSiteValues []byte
}

// New fills a blueprint's injection points for spec.
func New(spec *v1alpha1.HydrationSpec, points []render.Point, objects Objects) (*Recipe, error) {
	r := &Recipe{Variant: render.Variant{Name: path.Base(spec.Downstream.Package)}}
	objects = objects.withRow(spec.Row)
	if spec.AsBlueprint != nil {
		// A blueprint keeps its own name, and leaves its points to its users.
		r.Variant = render.Variant{Whole: true}
		points = slices.Clone(points)
		for i := range points {
			points[i].Required = false
		}
	}
	r.row = spec.Row
	for _, point := range points {
		r.keys = append(r.keys, point.Keys...)
	}
	if c := spec.PackageContext; c != nil {
		r.Variant.Context = c.Data
		r.Variant.RemoveContextKeys = c.RemoveKeys
	}
	if p := spec.Pipeline; p != nil {
		r.Variant.Mutators = functions(p.Mutators)
		r.Variant.Validators = functions(p.Validators)
	}
	if err := r.inject(points, spec.Injectors, objects); err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(spec.Patches, spec.SitePatches) {
		r.Variant.Patches = append(r.Variant.Patches, render.Patch{Patch: p.Patch, Target: (*render.PatchTarget)(p.Target)})
	}
	if spec.Helm != nil {
		return r, r.helm(spec.Helm, objects)
	}
	return r, nil
}

func functions(specs []v1alpha1.Function) []render.Function {
	var out []render.Function
	for _, f := range specs {
		out = append(out, render.Function{
			Name: f.Name, Image: f.Image, ConfigPath: f.ConfigPath, ConfigMap: f.ConfigMap,
			Selectors: selectors(f.Selectors), Exclude: selectors(f.Exclude),
		})
	}
	return out
}

func selectors(specs []v1alpha1.FunctionSelector) []render.Selector {
	var out []render.Selector
	for _, s := range specs {
		out = append(out, render.Selector(s))
	}
	return out
}

// Fingerprint hashes the content that a render reads: no commit, time or
// version of Sluice. Locks hold it, so its form must never change.
func (r *Recipe) Fingerprint(blueprint lock.Blueprint) string {
	return blob.SumJSON([]any{blueprint.Digest, r.Variant})
}

// Inputs returns the recipe's inputs as the lock records them.
func (r *Recipe) Inputs(blueprint lock.Blueprint) lock.Inputs {
	inputs := lock.Inputs{
		Blueprint:      blueprint,
		Injected:       r.injected,
		Unfilled:       r.unfilled,
		Context:        r.Variant.Context,
		RemovedContext: r.Variant.RemoveContextKeys,
	}
	if h := r.Variant.Helm; h != nil {
		inputs.Helm = &lock.Helm{
			ReleaseName: h.ReleaseName, Namespace: h.Namespace, KubeVersion: h.KubeVersion,
			APIVersions: h.APIVersions, Values: blob.SumJSON(h.Values),
		}
	}
	for _, p := range r.Variant.Patches {
		inputs.Patches = append(inputs.Patches, blob.SumJSON(p))
	}
	for _, f := range slices.Concat(r.Variant.Mutators, r.Variant.Validators) {
		inputs.Functions = append(inputs.Functions, lock.Function{Image: f.Image, Digest: blob.SumJSON(f)})
	}
	return inputs
}
