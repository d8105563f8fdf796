// Package annotations is the function set-annotations.
package annotations

import (
	"context"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

var (
	own         = field.Created("metadata/annotations")
	jobTemplate = field.Created("spec/jobTemplate").Then(own)
)

// Compile takes a ConfigMap or a SetAnnotations.
func Compile(config *manifest.Object) (function.Func, error) {
	key := "annotations"
	if function.IsConfigMap(config) {
		key = "data"
	} else if !function.IsConfig(config, "SetAnnotations", "SetAnnotationConfig") {
		return nil, function.WrongConfig(config, "a ConfigMap or a SetAnnotations")
	}
	annotations, err := function.Strings(config, key)
	if err != nil {
		return nil, err
	}
	if len(annotations) == 0 {
		return nil, config.Errorf("the config has no annotations")
	}
	additional, err := field.ReadSpecs(config, "additionalAnnotationFields")
	if err != nil {
		return nil, err
	}
	merge := field.Merge(annotations)
	return func(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
		return function.Each(ctx, objects, func(o *manifest.Object) (*yaml.Node, error) {
			return field.ApplyAll(append(places(o), additional.For(o)...), o.Node, merge)
		})
	}, nil
}

func places(o *manifest.Object) []field.Path {
	paths := []field.Path{own}
	pod, ok := field.PodTemplate(o.Kind())
	switch isJob := o.Kind() == "Job" || o.Kind() == "CronJob"; {
	case !ok, isJob && o.Group() != "batch":
		return paths
	case o.Kind() == "CronJob":
		paths = append(paths, jobTemplate)
	}
	return append(paths, field.Created(pod).Then(own))
}
