package merge

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// outcome is an object of the result.
type outcome struct {
	// versions are what it was merged from. If it was not, only one is set.
	versions trio[*manifest.Object]
	node     *yaml.Node
	frame    frame
	file     string
}

// objects merges all objects. It adds encrypted files to files as they are.
func (m *merger) objects(files tree.Files) map[identity]*outcome {
	sides := each(m.folders, func(f *folder) map[identity]*manifest.Object { return maps.Clone(f.objects) })
	followRenames(sides)
	settleNamespaces(sides)
	merged := m.sealed(sides, files)
	for _, id := range allKeys(sides, compareIdentities) {
		if o := m.object(lookup(sides, id)); o != nil {
			merged[id] = o
		}
	}
	return merged
}

func (m *merger) placeOf(versions trio[*manifest.Object]) place {
	o := cmp.Or(versions[inLocal], versions[inUpstream], versions[inBase])
	id := o.ID()
	return place{
		object: id.String(), kind: id.Kind + "." + id.Group, secret: o.IsSecret(),
		schema: m.crds.schemaOf(cmp.Or(versions[inUpstream], o)),
	}
}

func nodeOf(o *manifest.Object) *yaml.Node {
	if o == nil {
		return nil
	}
	return o.Node
}

func fileOf(o *manifest.Object) string {
	if o == nil {
		return ""
	}
	return o.Path
}

// only returns the outcome that is one side's version, or nil if it has none.
func only(versions trio[*manifest.Object], s side) *outcome {
	o := versions[s]
	if o == nil {
		return nil
	}
	taken := &outcome{node: o.Node, frame: frameOf(o), file: o.Path}
	taken.versions[s] = o
	return taken
}

func (m *merger) object(versions trio[*manifest.Object]) *outcome {
	at, nodes := m.placeOf(versions), each(versions, nodeOf)
	if slices.Contains(nodes[:], nil) {
		values := each(nodes, canonical)
		s, ok := changed(values)
		if !ok {
			s = m.conflict(at, each(nodes, func(node *yaml.Node) string { return canonical(nameless(node)) }), values)
		}
		if !ok || slices.Contains(nodes[inUpstream:], nil) {
			return only(versions, s)
		}
	} else {
		nodes = m.oneName(at, versions)
	}
	frames := each(versions, frameOf)
	return &outcome{
		versions: versions, node: m.node(at, nodes), file: latest(each(versions, fileOf)),
		frame: frame{
			head: m.comment(at, each(frames, func(f frame) string { return f.head })),
			foot: m.comment(at, each(frames, func(f frame) string { return f.foot })),
		},
	}
}

func isNameField(key string) bool { return key == "name" || key == "namespace" }

func nameless(node *yaml.Node) *yaml.Node {
	metadata := manifest.Get(node, "metadata")
	if metadata == nil {
		return node
	}
	return manifest.Set(node, manifest.Without(metadata, isNameField), "metadata")
}

// oneName resolves two different renames of one object. The name from one side and the namespace
// from the other could be those of a third object.
func (m *merger) oneName(at place, versions trio[*manifest.Object]) trio[*yaml.Node] {
	nodes := each(versions, nodeOf)
	ids := each(versions, (*manifest.Object).ID)
	if _, ok := changed(each(ids, manifest.ID.Key)); ok {
		return nodes
	}
	at = at.child("metadata").child("name")
	winner := m.choose(at, each(ids, manifest.ID.String))
	// The other side goes back to the base's, which leaves one change.
	metadata := manifest.Get(nodes[winner.other()], "metadata")
	for _, key := range []string{"name", "namespace"} {
		if old := manifest.Get(nodes[inBase], "metadata", key); old != nil {
			metadata = manifest.Set(metadata, old, key)
		} else {
			metadata = manifest.Without(metadata, func(name string) bool { return name == key })
		}
	}
	nodes[winner.other()] = manifest.Set(nodes[winner.other()], metadata, "metadata")
	return nodes
}

// followRenames moves each renamed object to the key that it has in the base.
func followRenames(sides trio[map[identity]*manifest.Object]) {
	found := trio[map[identity]identity]{nil, renames(sides, inUpstream), renames(sides, inLocal)}
	before := each(sides, maps.Clone)
	for s := inUpstream; s <= inLocal; s++ {
		for old, id := range found[s] {
			// The other side may have added an object of that name.
			if !has(before[s.other()], id) || found[s.other()][old] == id {
				sides[s][old] = sides[s][id]
				delete(sides[s], id)
			}
		}
	}
}

// settleNamespaces gives an object of the base the namespace that it has gained upstream, if a
// person has deleted it or given it the same one. The gain then conflicts with no edit of theirs.
func settleNamespaces(sides trio[map[identity]*manifest.Object]) {
	for id, base := range sides[inBase] {
		upstream, local := sides[inUpstream][id], sides[inLocal][id]
		if upstream == nil || base.Namespace() != "" || upstream.Namespace() == "" {
			continue
		}
		if local == nil || local.Namespace() == upstream.Namespace() {
			sides[inBase][id] = base.InNamespace(upstream.Namespace())
		}
	}
}

// renames pairs the objects that side s no longer has with new ones of their
// kind: those of the same name in another namespace, then those that are much alike.
func renames(sides trio[map[identity]*manifest.Object], s side) map[identity]identity {
	base, own := sides[inBase], sides[s]
	found := map[identity]identity{}
	taken := map[identity]bool{}
	for _, byName := range []bool{true, false} {
		gone := map[manifest.ID][]identity{}
		fresh := map[manifest.ID][]identity{}
		for _, id := range allKeys(sides, compareIdentities) {
			group := manifest.ID{Group: id.Group, Kind: id.Kind}
			if byName {
				group.Name = id.Name
			}
			switch {
			case id.file != "", has(found, id), taken[id], has(base, id) == has(own, id):
			case has(base, id):
				gone[group] = append(gone[group], id)
			default:
				fresh[group] = append(fresh[group], id)
			}
		}
		for group, old := range gone {
			var pairs map[identity]identity
			if byName && len(old) == 1 && len(fresh[group]) == 1 {
				pairs = map[identity]identity{old[0]: fresh[group][0]}
			} else {
				pairs = pairSimilar(old, fresh[group], featuresIn(base), featuresIn(own))
			}
			for from, to := range pairs {
				found[from] = to
				taken[to] = true
			}
		}
	}
	return found
}

func featuresIn(objects map[identity]*manifest.Object) func(identity) features {
	return func(id identity) features {
		isTypeField := func(key string) bool { return key == "apiVersion" || key == "kind" }
		return features{}.add("", manifest.Without(nameless(objects[id].Node), isTypeField))
	}
}
