package sitepatch

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// change is one object before and after. One that is added or removed has a nil.
type change struct {
	was, is *manifest.Object
	patch   v1alpha1.Patch
}

func (c change) object() *manifest.Object { return cmp.Or(c.was, c.is) }

func (c change) String() string {
	switch {
	case c.was == nil:
		return "add " + c.is.ID().String()
	case c.is == nil:
		return "remove " + c.was.ID().String()
	}
	return "change " + c.was.ID().String()
}

// compare puts additions last, so that no target of the same edit matches one.
func compare(have, want []*manifest.Object) ([]change, error) {
	var changes []change
	had, wanted := byID(have), byID(want)
	for _, o := range have {
		if is := wanted[o.ID().Key()]; is == nil || !same(value(o.Node), value(is.Node)) {
			changes = append(changes, change{was: o, is: is, patch: v1alpha1.Patch{Target: target(o, have)}})
		}
	}
	for _, o := range want {
		if had[o.ID().Key()] == nil {
			changes = append(changes, change{is: o})
		}
	}
	for i, c := range changes {
		var err error
		switch {
		case c.was == nil:
			changes[i].patch.Patch, err = addition(c.is)
		case c.is == nil:
			changes[i].patch.Patch = "$patch: delete\n"
		default:
			changes[i].patch.Patch, err = c.difference()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.object().ID(), err)
		}
	}
	return changes, nil
}

// target returns a target that matches o and no other of all. It names no version,
// since an upgrade may change that.
func target(o *manifest.Object, all []*manifest.Object) *v1alpha1.PatchTarget {
	id := o.ID()
	t := &v1alpha1.PatchTarget{
		Group:     regexp.QuoteMeta(id.Group),
		Kind:      id.Kind,
		Name:      regexp.QuoteMeta(id.Name),
		Namespace: regexp.QuoteMeta(id.Namespace),
	}
	if slices.ContainsFunc(all, func(other *manifest.Object) bool {
		return other != o && other.Kind() == id.Kind && other.Name() == id.Name
	}) {
		t.Group = cmp.Or(t.Group, "^$")
		if !id.IsClusterScoped() {
			t.Namespace = regexp.QuoteMeta(id.Key().Namespace)
		}
	}
	return t
}

func addition(o *manifest.Object) (string, error) {
	directive := []*yaml.Node{manifest.String("$patch"), manifest.String("add")}
	text, err := manifest.Encode(&manifest.Object{Node: manifest.WithContent(o.Node, slices.Concat(directive, o.Node.Content))})
	return string(text), err
}

// difference prefers a strategic merge, which also keeps what an upgrade adds to
// a new mapping or list. But that moves the elements that it names to the front,
// and cannot reach into a custom resource's lists.
func (c change) difference() (string, error) {
	was, is := value(c.was.Node), value(c.is.Node)
	if partial, ok := (merger{c.was}).patch(was, is, nil); ok {
		text, err := encode(partial)
		if err != nil {
			return "", err
		}
		got, err := apply([]*manifest.Object{c.was}, v1alpha1.Patch{Patch: text, Target: c.patch.Target})
		if err == nil && got[0] != nil && same(value(got[0].Node), is) {
			return text, nil
		}
	}
	return encode((merger{c.was}).operations(was, is, "", nil))
}

func encode(v any) (string, error) {
	node, err := manifest.FromValue(v)
	if err != nil {
		return "", err
	}
	text, err := yaml.Marshal(node)
	return string(text), err
}

// holdsSecret reports whether the patch sets a value of a Secret.
func (c change) holdsSecret() bool {
	if c.is == nil || !c.is.IsSecret() {
		return false
	}
	for _, field := range []string{"data", "stringData"} {
		values := manifest.Get(c.is.Node, field)
		if !manifest.IsNull(values) && values.Kind != yaml.MappingNode {
			return true
		}
		for key, v := range manifest.Fields(values) {
			if c.was == nil || !same(value(manifest.Get(c.was.Node, field, key.Value)), value(v)) {
				return true
			}
		}
	}
	return false
}

// join adds the change to patches. If the change overwrites all that the object's last
// patch sets, it replaces that patch, so that repeated edits of a field do not pile up.
func (c change) join(patches []v1alpha1.Patch) ([]v1alpha1.Patch, error) {
	i, document := c.lastPatch(patches)
	switch {
	case i < 0:
	case kustomize.IsAddition(document) && c.is == nil:
		return slices.Delete(patches, i, i+1), nil
	case kustomize.IsAddition(document):
		var err error
		patches[i].Patch, err = addition(c.is)
		return patches, err
	case reflect.DeepEqual(patches[i].Target, c.patch.Target) && c.overwrites(document):
		patches[i] = c.patch
		return patches, nil
	}
	return append(patches, c.patch), nil
}

// lastPatch returns the last patch that touches the object, unless that is in doubt.
func (c change) lastPatch(patches []v1alpha1.Patch) (int, *yaml.Node) {
	if c.was == nil {
		return -1, nil
	}
	for i, p := range slices.Backward(patches) {
		document, err := manifest.ParseValue("patch", p.Patch)
		switch {
		case err != nil || manifest.IsNull(document):
			return -1, nil
		case p.Target != nil:
			if _, err := apply([]*manifest.Object{c.was}, v1alpha1.Patch{Patch: "{}", Target: p.Target}); err == nil {
				return i, document
			}
		case !kustomize.IsAddition(document):
			return -1, nil
		case (&manifest.Object{Node: document}).ID().Key() == c.was.ID().Key():
			return i, document
		}
	}
	return -1, nil
}

// overwrites reports whether an earlier patch only sets fields that c sets again.
func (c change) overwrites(earlier *yaml.Node) bool {
	own, err := manifest.ParseValue("patch", c.patch.Patch)
	if err != nil {
		return false
	}
	m := merger{c.was}
	set, _ := m.sets(value(own))
	wasSet, only := m.sets(value(earlier))
	return only && own.Kind == earlier.Kind && !slices.ContainsFunc(wasSet, func(path string) bool { return !slices.Contains(set, path) })
}
