package validate

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/lru"
)

// cache holds answers by the digests that they depend on. Sites that ask at once share the work.
type cache[V any] struct {
	values  *lru.Cache[V]
	size    func(V) int
	flights singleflight.Group
}

func newCache[V any](budget int, size func(V) int) *cache[V] {
	return &cache[V]{values: lru.New[V](budget, 1), size: size}
}

func (c *cache[V]) get(key string, compute func() (V, error)) (V, error) {
	if value, ok := c.values.Get(key); ok {
		return value, nil
	}
	shared, err, _ := c.flights.Do(key, func() (any, error) {
		value, err := compute()
		if err == nil {
			c.values.Add(key, value, 1+c.size(value))
		}
		return value, err
	})
	value, _ := shared.(V)
	return value, err
}

// summary is what is remembered of an object. Its text is read again only if no answer is cached.
type summary struct {
	id      manifest.ID
	version string
	// digest is that of the content, whatever the comments and the file.
	digest string
	// file is the digest of its file, and index its place there.
	file  string
	index int
	handling
	// encrypted is set for a Secret that Sluice has encrypted.
	encrypted bool
	// definition is nil unless the object is a CustomResourceDefinition.
	definition *definition
}

type definition struct {
	defines schema.GroupKind
	// digest leaves out the labels and annotations, in which the CRDs of sites often differ.
	digest string
	size   int
}

// object is a summary in one folder.
type object struct {
	*summary
	path string
}

func (o object) gvk() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: o.id.Group, Version: o.version, Kind: o.id.Kind}
}

// Each budget comes to about 20 MiB.
var (
	files   = newCache(60_000, func(s []summary) int { return len(s) })
	folders = newCache(200_000, func(o []object) int { return len(o) })
)

// source reads the objects of one check.
type source struct {
	get blob.Getter
	// keys may be nil.
	keys   *sops.Keys
	parsed map[string][]*manifest.Object
}

// folder returns the objects that a cluster applies from a listing. "" is no folder.
func (s *source) folder(listing string) ([]object, error) {
	if listing == "" {
		return nil, nil
	}
	return folders.get(listing, func() (objects []object, _ error) {
		digests, err := s.get.Listing(listing)
		if err != nil {
			return nil, err
		}
		for _, path := range slices.Sorted(maps.Keys(digests)) {
			if !manifest.HasExtension(path) {
				continue
			}
			summaries, err := files.get(digests[path], func() ([]summary, error) { return s.summarize(path, digests[path]) })
			if err != nil {
				return nil, err
			}
			for i := range summaries {
				objects = append(objects, object{&summaries[i], path})
			}
		}
		return objects, nil
	})
}

// lazily returns a function that reads the folders which list names, once. list may be nil.
func (s *source) lazily(list func() ([]string, error)) func() ([]object, error) {
	return sync.OnceValues(func() (objects []object, _ error) {
		if list == nil {
			return nil, nil
		}
		listings, err := list()
		if err != nil {
			return nil, err
		}
		for _, listing := range listings {
			found, err := s.folder(listing)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
		return objects, nil
	})
}

func (s *source) summarize(path, file string) (summaries []summary, _ error) {
	objects, err := s.parse(path, file)
	for i, o := range objects {
		if o.IsLocalConfig() || o.Name() == "" || o.Group() == "kustomize.config.k8s.io" {
			continue
		}
		found := summary{
			id: o.ID(), version: strings.TrimPrefix(o.APIVersion(), o.Group()+"/"), digest: digestOf(o.Node),
			file: file, index: i, handling: handlingOf(o), encrypted: sops.IsOwn(o),
		}
		if o.IsCRD() {
			crd := manifest.CRDsIn([]*manifest.Object{o})[0]
			found.definition = &definition{
				defines: schema.GroupKind{Group: crd.Group, Kind: crd.Kind}, digest: digestOf(withoutLabels(o).Node), size: o.Origin.Size,
			}
		}
		summaries = append(summaries, found)
	}
	return summaries, err
}

// parse finds no object in a file that is broken. A draft never has one, and a folder's Hydration reports such an edit.
func (s *source) parse(path, file string) ([]*manifest.Object, error) {
	if objects, ok := s.parsed[file]; ok {
		return objects, nil
	}
	data, err := s.get(file)
	if err != nil {
		return nil, err
	}
	content, _ := manifest.Read(path, data)
	s.parsed[file] = content.Objects
	return content.Objects, nil
}

// read returns an object as the cluster will get it: decrypted, if Sluice has the key.
func (s *source) read(o object) (*manifest.Object, error) {
	objects, err := s.parse(o.path, o.file)
	if err != nil {
		return nil, err
	} else if !o.encrypted || s.keys == nil {
		return objects[o.index], nil
	}
	data, err := s.get(o.file)
	if err != nil {
		return nil, err
	}
	opened, _ := s.keys.Open(tree.Files{o.path: data}) // What stays encrypted gets stand-ins.
	plain, _ := manifest.Objects(opened)
	if i := slices.IndexFunc(plain, func(p *manifest.Object) bool { return p.ID() == o.id }); i >= 0 {
		return plain[i], nil
	}
	return objects[o.index], nil
}

// key names what read returns.
func (s *source) key(o object) string {
	if o.encrypted && s.keys != nil {
		return o.digest + strings.Join(s.keys.Recipients(), ",")
	}
	return o.digest
}

// withoutLabels keeps of a CRD's metadata what its own rules read.
func withoutLabels(o *manifest.Object) *manifest.Object {
	node := manifest.WithoutAnnotations(o.Node, func(key string) bool { return key != "api-approved.kubernetes.io" })
	metadata := manifest.Without(manifest.Get(node, "metadata"), func(key string) bool { return key == "labels" })
	return o.With(manifest.Set(node, metadata, "metadata"))
}

// digestOf returns a short digest of a node's content. The node may be nil.
func digestOf(node *yaml.Node) string {
	sum := sha256.Sum256(appendNode(make([]byte, 0, 2048), node))
	return string(sum[:16])
}

func appendNode(out []byte, node *yaml.Node) []byte {
	if node == nil {
		return out
	}
	tag := node.Tag
	if isBareWord(node) {
		tag = yaml.NodeTagBool
	}
	out = binary.AppendUvarint(out, uint64(node.Kind))
	for _, text := range []string{tag, node.Value} {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	out = binary.AppendUvarint(out, uint64(len(node.Content)))
	for _, child := range node.Content {
		out = appendNode(out, child)
	}
	return out
}
