package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// The kinds are weighed by the KiB of their CRDs, and compiled they take about twenty times that.
// An answer without causes takes about 200 bytes.
var (
	customKinds = newCache(8<<10, func(k compiled) int { return k.size >> 10 })
	answers     = newCache(100_000, func(c []cause) int { return 2 * len(c) })
	transitions = newCache(50_000, func(t transition) int { return len(t.rules) + 2*len(t.causes) })
)

type compiled struct {
	*kind
	size int
}

// cluster is a site's API server with one version of the folder applied.
type cluster struct {
	*source
	minor   int
	objects []object
	// site and coming return the objects of the site's other packages, and crds are the Repository's.
	site, coming func() ([]object, error)
	crds         []object
	policies     *policies
	kinds        map[schema.GroupVersionKind]*kind
}

func first(objects []object, match func(object) bool) (object, bool) {
	if i := slices.IndexFunc(objects, match); i >= 0 {
		return objects[i], true
	}
	return object{}, false
}

// find returns the first object that matches, in the folder or else in its site.
func (c *cluster) find(match func(object) bool) (object, bool, error) {
	if o, found := first(c.objects, match); found {
		return o, true, nil
	}
	return firstOf(c.site, match)
}

func firstOf(list func() ([]object, error), match func(object) bool) (object, bool, error) {
	objects, err := list()
	o, found := first(objects, match)
	return o, found, err
}

func (c *cluster) kind(gvk schema.GroupVersionKind) (k *kind, err error) {
	if c.kinds[gvk] == nil {
		c.kinds[gvk], err = c.resolve(gvk)
	}
	return c.kinds[gvk], err
}

func (c *cluster) resolve(gvk schema.GroupVersionKind) (*kind, error) {
	// The group of a CRD has a dot.
	var builtIn *kind
	if _, known := manifest.Scope(gvk.Group, gvk.Kind); known || !strings.Contains(gvk.Group, ".") {
		if builtIn = builtInKind(gvk, c.minor); builtIn.strategy != nil {
			return builtIn, nil
		}
	}
	crd, found, err := c.definitionOf(gvk.GroupKind())
	switch {
	case err != nil:
		return nil, err
	case !found && builtIn != nil:
		return builtIn, nil
	case !found:
		return uncheckedKind(gvk, "no package of the site and no folder of the Repository has its CustomResourceDefinition"), nil
	}
	id := fmt.Sprint(crd.Definition.Digest, gvk.Version, " ", c.minor)
	k, err := customKinds.get(id, func() (compiled, error) {
		definition, err := c.read(crd)
		if err != nil {
			return compiled{}, err
		}
		k := customKind(definition, gvk)
		k.id, k.minor = id, c.minor
		return compiled{k, crd.Definition.Size}, nil
	})
	return k.kind, err
}

func (c *cluster) definitionOf(kind schema.GroupKind) (object, bool, error) {
	defines := func(o object) bool {
		return o.Definition != nil && o.Definition.Group == kind.Group && o.Definition.Kind == kind.Kind
	}
	if crd, found, err := c.find(defines); found || err != nil {
		return crd, found, err
	}
	if crd, found := first(c.crds, defines); found {
		return crd, true, nil
	}
	return firstOf(c.coming, defines)
}

// creation returns what speaks against creating an object, its kind's notices apart.
func (c *cluster) creation(k *kind, o object) ([]cause, error) {
	check := func(k *kind, key string, part func(*manifest.Object) *manifest.Object) ([]cause, error) {
		return answers.get(key+k.id, func() ([]cause, error) {
			content, err := c.read(o)
			if err != nil {
				return nil, err
			}
			return checkCreation(k, part(content)), nil
		})
	}
	if o.Definition == nil {
		return check(k, c.key(o), func(o *manifest.Object) *manifest.Object { return o })
	}
	// A CRD can take a second to check, so sites that only label it differently share that.
	causes, err := check(k, o.Definition.Digest, summary.WithoutLabels)
	if err != nil {
		return nil, err
	}
	ofMetadata, err := check(uncheckedKind(k.gvk, ""), o.Digest, onlyMetadata)
	return slices.Concat(causes, ofMetadata), err
}

func onlyMetadata(o *manifest.Object) *manifest.Object {
	return o.With(manifest.Without(o.Node, func(key string) bool { return key != "metadata" }))
}

// transition returns what speaks against changing last, which is of the kind was, to next.
func (c *cluster) transition(was, is *kind, last, next object) (transition, error) {
	key := c.key(last) + c.key(next)
	if next.Definition != nil {
		key = last.Definition.Digest + next.Definition.Digest
	}
	return transitions.get(key+was.id+is.id, func() (t transition, err error) {
		change := &change{was: was, is: is}
		if change.last, err = c.read(last); err != nil {
			return t, err
		}
		if change.next, err = c.read(next); err != nil {
			return t, err
		}
		if next.Definition != nil {
			change.last, change.next = summary.WithoutLabels(change.last), summary.WithoutLabels(change.next)
		}
		return change.check(), nil
	})
}

// standing returns what speaks against an object whatever the cluster had before.
func (c *cluster) standing(o object) ([]cause, error) {
	k, err := c.kind(o.gvk())
	if err != nil {
		return nil, err
	}
	created, err := c.creation(k, o)
	if err != nil {
		return nil, err
	}
	onCreate, err := c.admit(k, nil, &o)
	if err != nil {
		return nil, err
	}
	// A policy may be for updates alone. But one that forbids a change finds no fault in the object.
	onUpdate, err := c.admit(k, &o, &o)
	onUpdate = slices.DeleteFunc(slices.Clone(onUpdate), func(found cause) bool {
		return !found.validation.JudgesState() || slices.ContainsFunc(onCreate, found.sameAs)
	})
	return slices.Concat(k.notices, created, onCreate, onUpdate), err
}
