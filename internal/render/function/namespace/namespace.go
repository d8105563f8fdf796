// Package namespace is the function set-namespace.
package namespace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
	"github.com/sluice-gitops/sluice/internal/text"
)

// upstreamID holds "group|kind|namespace|name" as kpt fetched the object.
const upstreamID = "internal.kpt.dev/upstream-identifier"

type setter struct {
	namespace  string
	matcher    string // if set, the only namespace to replace
	additional field.Specs
	early      bool
}

// Compile takes a ConfigMap, the package context or a SetNamespace.
func Compile(config *manifest.Object) (function.Func, error) { return compile(config, false) }

// CompileEarly is Compile for v0.1 and v0.2, which followed kustomize: they take
// a kind of unknown scope for namespaced, and move only the package's own subjects.
func CompileEarly(config *manifest.Object) (function.Func, error) { return compile(config, true) }

func compile(config *manifest.Object, early bool) (_ function.Func, err error) {
	var fields *yaml.Node
	switch {
	case function.IsConfigMap(config):
		fields = manifest.Get(config.Node, "data")
	case function.IsConfig(config, "SetNamespace", "SetNamespaceConfig"):
		fields = config.Node
	default:
		return nil, function.WrongConfig(config, "a ConfigMap or a SetNamespace")
	}
	s := setter{namespace: manifest.Text(fields, "namespace"), matcher: manifest.Text(fields, "namespaceMatcher"), early: early}
	if s.namespace == "" && config.Name() == function.ContextName {
		s.namespace = manifest.Text(fields, "name")
	}
	if s.namespace == "" {
		return nil, config.Errorf("the config names no namespace")
	}
	if s.additional, err = field.ReadSpecs(config, "additionalNamespaceFields"); err != nil {
		return nil, err
	}
	return s.run, nil
}

func (s setter) run(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
	around := function.SurroundingsOf(ctx, objects)
	crds := slices.Concat(manifest.CRDsIn(around.Objects), around.CRDs)
	accounts := map[string]bool{"default": true}
	placed := make(map[*manifest.Object]*yaml.Node, len(objects))
	moved := map[*manifest.Object]bool{}
	for _, o := range objects {
		if o.Is("v1", "ServiceAccount") {
			accounts[o.Name()] = true
		}
		if !o.IsLocalConfig() {
			placed[o] = s.own(o, crds)
			moved[o] = placed[o] != o.Node
		}
	}
	m := newMoves(s, around.Objects, moved)
	result, err := function.Each(ctx, objects, func(o *manifest.Object) (*yaml.Node, error) {
		if o.IsLocalConfig() {
			return o.Node, nil
		}
		node := m.follow(o, s.references(o, placed[o], m, accounts))
		node = function.FollowDependencies(node, m.dependency)
		return field.ApplyAll(s.additional.For(o), node, field.Text(s.move))
	})
	result.Warnings = s.unknownScopes(result.Objects, crds)
	return result, err
}

// unknownScopes warns of the kinds whose objects were passed over, though they may need a namespace.
func (s setter) unknownScopes(objects []*manifest.Object, crds manifest.CRDs) []string {
	var kinds []string
	for _, o := range objects {
		_, known := crds.Scope(o.Group(), o.Kind())
		isConfig := o.IsLocalConfig() || function.IsKptfile(o) || o.APIVersion() == function.ConfigAPIVersion
		if !known && !isConfig && o.Namespace() == "" && s.matches("default") {
			kinds = append(kinds, o.Kind()+"."+o.Group())
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	kinds = slices.Compact(slices.Sorted(slices.Values(kinds)))
	return []string{"no CRD gives the scope of " + text.Names(kinds, len(kinds)) + ", so such objects get no namespace: " +
		"write any namespace into those that need one, and exclude the others from the function"}
}

func (s setter) move(namespace string) string {
	if s.matches(cmp.Or(namespace, "default")) {
		return s.namespace
	}
	return namespace
}

// own sets the namespace that an object is in, or is.
func (s setter) own(o *manifest.Object, crds manifest.CRDs) *yaml.Node {
	upstream := strings.Split(o.Annotation(upstreamID), "|")
	if len(upstream) != 4 {
		upstream = make([]string, 4)
	}
	switch namespaced, known := crds.Scope(o.Group(), o.Kind()); {
	case o.Is("v1", "Namespace"):
		if s.matches(o.Name(), upstream[3]) {
			return manifest.SetText(o.Node, s.namespace, "metadata", "name")
		}
	case namespaced, !known && (o.Namespace() != "" || s.early && !function.IsKptfile(o)):
		if s.matches(cmp.Or(o.Namespace(), "default"), upstream[2]) {
			return manifest.SetText(o.Node, s.namespace, "metadata", "namespace")
		}
	}
	return o.Node
}

func (s setter) matches(namespaces ...string) bool {
	return s.matcher == "" || slices.Contains(namespaces, s.matcher)
}

// references sets those that kpt sets, whether or not they point into the package. Unlike
// kpt, it leaves the subjects of others, since to move one would give its role to another account.
func (s setter) references(o *manifest.Object, node *yaml.Node, m moves, accounts map[string]bool) *yaml.Node {
	group, kind := o.Group(), o.Kind()
	switch {
	case group == "apiextensions.k8s.io" && kind == "CustomResourceDefinition":
		return s.replace(node, "spec", "conversion", "webhook", "clientConfig", "service", "namespace")
	case group == "apiregistration.k8s.io" && kind == "APIService":
		return s.replace(node, "spec", "service", "namespace")
	case group == "rbac.authorization.k8s.io" && (kind == "RoleBinding" || kind == "ClusterRoleBinding"):
		list := manifest.Get(node, "subjects")
		subjects := slices.Clone(manifest.Items(list))
		for i, subject := range subjects {
			at := address{manifest.Text(subject, "namespace"), manifest.Text(subject, "name")}
			switch {
			case manifest.Text(subject, "kind") != "ServiceAccount":
			case !s.early && !m.ownsAccount(at):
			case !s.early:
				subjects[i] = s.replace(subject, "namespace")
			case accounts[at.name]:
				subjects[i] = manifest.SetText(subject, s.namespace, "namespace")
			}
		}
		if len(subjects) > 0 {
			return manifest.Set(node, manifest.WithContent(list, subjects), "subjects")
		}
	}
	return node
}

// replace changes a field only if it is set.
func (s setter) replace(node *yaml.Node, keys ...string) *yaml.Node {
	if current := manifest.Text(node, keys...); current == "" || !s.matches(current) {
		return node
	}
	return manifest.SetText(node, s.namespace, keys...)
}
