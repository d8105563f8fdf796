// Package importporch is the function import-porch.
package importporch

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/porch"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

// Name is the function's image.
const Name = "import-porch"

// Compile takes no config.
func Compile(config *manifest.Object) (function.Func, error) {
	if config != nil {
		return nil, config.Errorf("the function takes no config")
	}
	return run, nil
}

func run(_ context.Context, objects []*manifest.Object) (function.Result, error) {
	var places []int
	var sources []*unstructured.Unstructured
	for i, o := range objects {
		if porch.Converts(schema.GroupKind{Group: o.Group(), Kind: o.Kind()}) && !o.IsLocalConfig() {
			places = append(places, i)
			sources = append(sources, porch.Unstructured(o))
		}
	}
	out := function.Result{Objects: slices.Clone(objects)}
	for i, result := range porch.Convert(sources, porch.Options{}) {
		o := objects[places[i]]
		report := func(severity, field, message string) {
			object := o.Kind() + " " + o.Name()
			finding := function.Finding{Severity: severity, Message: message, Object: object, Field: field, File: o.File()}
			out.Findings = append(out.Findings, finding)
		}
		for _, note := range result.Notes {
			report(function.SeverityWarning, note.Field, note.Message)
		}
		switch {
		case result.Err != nil:
			report(function.SeverityError, "", result.Err.Error())
		case result.Object == nil:
			out.Objects[places[i]] = nil
		default:
			node, err := manifest.FromValue(result.Object)
			if err != nil {
				return out, o.Errorf("%w", err)
			}
			out.Objects[places[i]] = o.With(manifest.Replace(o.Node, node))
		}
	}
	out.Objects = slices.DeleteFunc(out.Objects, func(o *manifest.Object) bool { return o == nil })
	return out, nil
}
