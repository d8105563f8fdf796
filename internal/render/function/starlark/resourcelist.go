package starlark

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

// resourceList is ctx.resource_list, and the way back from it to objects.
type resourceList struct {
	value  *starlark.Dict
	inputs []*manifest.Object
	dicts  map[*starlark.Dict]*manifest.Object
	// given holds what each of dicts was made from.
	given  map[*starlark.Dict]*yaml.Node
	frozen map[starlark.Value]*yaml.Node
}

func newResourceList(objects []*manifest.Object, config *manifest.Object, share bool) *resourceList {
	l := &resourceList{
		value:  starlark.NewDict(5),
		inputs: objects,
		dicts:  make(map[*starlark.Dict]*manifest.Object, len(objects)),
		given:  make(map[*starlark.Dict]*yaml.Node, len(objects)),
		frozen: map[starlark.Value]*yaml.Node{},
	}
	items := make([]starlark.Value, len(objects))
	for i, o := range objects {
		dict := starlark.NewDict(len(o.Node.Content) / 2)
		node := function.WithPlace(o, i)
		for key, value := range manifest.Fields(node) {
			if share && o.Shares(key, value) {
				put(dict, key.Value, l.shared(o.Origin, value))
			} else {
				put(dict, key.Value, toValue(value))
			}
		}
		items[i] = dict
		l.dicts[dict] = o
		l.given[dict] = node
	}
	put(l.value, "apiVersion", starlark.String("config.kubernetes.io/v1"))
	put(l.value, "kind", starlark.String("ResourceList"))
	put(l.value, "items", starlark.NewList(items))
	put(l.value, "results", starlark.NewList(nil))
	put(l.value, "functionConfig", toValue(config.Node))
	return l
}

func (l *resourceList) shared(doc *manifest.Document, node *yaml.Node) starlark.Value {
	value, _ := manifest.Memo(doc, node, func() (starlark.Value, error) {
		value := toValue(node)
		value.Freeze()
		return value, nil
	})
	l.frozen[value] = node
	return value
}

// objects reads back what the script left in the list.
func (l *resourceList) objects() ([]*manifest.Object, error) {
	value, _, _ := l.value.Get(starlark.String("items"))
	var items []starlark.Value
	switch v := value.(type) {
	case *starlark.List:
		items = slices.Collect(v.Elements())
	case starlark.Tuple:
		items = v
	default:
		return nil, errors.New(`ctx.resource_list["items"] must be a list`)
	}
	c := converter{frozen: l.frozen}
	objects := make([]*manifest.Object, len(items))
	for i, item := range items {
		dict, ok := item.(*starlark.Dict)
		if !ok {
			return nil, fmt.Errorf("item %d of the script's output is a %s, not a dict", i, item.Type())
		}
		node, err := c.changed(dict, l.given[dict], 0)
		delete(l.given, dict) // Each further copy counts against the budget.
		if err == nil {
			err = manifest.CheckShape(node)
		}
		if err != nil {
			return nil, fmt.Errorf("item %d of the script's output: %w", i, err)
		}
		objects[i] = function.Restore(l.input(dict, node), node)
	}
	return objects, nil
}

// input returns the object that an item is or was copied from, or an empty one.
func (l *resourceList) input(dict *starlark.Dict, node *yaml.Node) *manifest.Object {
	if o, ok := l.dicts[dict]; ok {
		return o
	}
	return function.Input(l.inputs, node)
}
