// Package labels is the function set-labels.
package labels

import (
	"context"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

// places are where a kind has labels.
type places struct {
	labels    []field.Path // of the objects that it makes
	selectors []field.Path // for its own pods
	optional  []field.Path // selectors that it need not have
}

var (
	ownLabels = field.Created("metadata/labels")
	current   = placesByKind(field.Existing)
	early     = placesByKind(field.Created)
)

// placesByKind lists the places of each kind. template builds the path to a pod or job
// template: v0.1 creates a missing template, and later versions do not.
func placesByKind(template func(string) field.Path) map[string]places {
	existing := func(texts ...string) (paths []field.Path) {
		for _, text := range texts {
			paths = append(paths, field.Existing(text))
		}
		return paths
	}
	flat := []field.Path{field.Created("spec/selector")}
	nested := []field.Path{field.Created("spec/selector/matchLabels")}
	kinds := map[string]places{
		"Service":               {selectors: flat},
		"ReplicationController": {selectors: flat},
		"Deployment":            {selectors: nested},
		"ReplicaSet":            {selectors: nested},
		"DaemonSet":             {selectors: nested},
		"StatefulSet":           {selectors: nested, labels: []field.Path{field.Existing("spec/volumeClaimTemplates").Then(ownLabels)}},
		"Job":                   {optional: existing("spec/selector/matchLabels")},
		"PodDisruptionBudget":   {optional: existing("spec/selector/matchLabels")},
		"CronJob": {
			labels:   []field.Path{template("spec/jobTemplate").Then(ownLabels)},
			optional: existing("spec/jobTemplate/spec/selector/matchLabels"),
		},
		"NetworkPolicy": {optional: existing(
			"spec/podSelector/matchLabels", "spec/ingress/from/podSelector/matchLabels", "spec/egress/to/podSelector/matchLabels")},
	}
	for kind, p := range kinds {
		pod, ok := field.PodTemplate(kind)
		if !ok {
			continue
		}
		p.labels = append(p.labels, template(pod).Then(ownLabels))
		for _, term := range []string{
			"topologySpreadConstraints",
			"affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution",
			"affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
			"affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
			"affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
		} {
			p.optional = append(p.optional, field.Existing(pod+"/spec/"+term+"/labelSelector/matchLabels"))
		}
		kinds[kind] = p
	}
	return kinds
}

type setter struct {
	early         bool
	skipSelectors bool
	additional    field.Specs
	merge, update field.Edit
}

// Compile takes a ConfigMap or a SetLabels.
func Compile(config *manifest.Object) (function.Func, error) { return compile(config, false) }

// CompileEarly is Compile for v0.1, which was kustomize's commonLabels.
func CompileEarly(config *manifest.Object) (function.Func, error) { return compile(config, true) }

func compile(config *manifest.Object, early bool) (function.Func, error) {
	key := "labels"
	if function.IsConfigMap(config) {
		key = "data"
	} else if !function.IsConfig(config, "SetLabels", "SetLabelConfig") {
		return nil, function.WrongConfig(config, "a ConfigMap or a SetLabels")
	}
	labels, err := function.Strings(config, key)
	if err != nil {
		return nil, err
	}
	s := setter{early: early, merge: field.Merge(labels), update: field.Update(labels)}
	s.skipSelectors = manifest.Text(config.Node, "options", "setSelectorLabels") == "false"
	if s.additional, err = field.ReadSpecs(config, "additionalLabelFields"); err != nil {
		return nil, err
	}
	return func(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
		result, err := function.Each(ctx, objects, s.label)
		if len(labels) == 0 {
			result.Warnings = []string{"the config has no labels"}
		}
		return result, err
	}, nil
}

func (s setter) label(o *manifest.Object) (*yaml.Node, error) {
	if o.IsLocalConfig() && !s.early {
		return o.Node, nil
	}
	p, inOptional := current[o.Kind()], s.update
	if s.early {
		p = early[o.Kind()]
		inOptional = s.merge
	}
	if _, known := manifest.Scope(o.Group(), o.Kind()); !known {
		p = places{} // a Knative Service has no selector
	}
	if s.skipSelectors {
		p.selectors = nil
		p.optional = nil
	}
	node := o.Node
	for _, paths := range [][]field.Path{{ownLabels}, p.selectors, p.labels, s.additional.For(o)} {
		var err error
		if node, err = field.ApplyAll(paths, node, s.merge); err != nil {
			return nil, err
		}
	}
	return field.ApplyAll(p.optional, node, inOptional)
}
