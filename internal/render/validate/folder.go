package validate

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render/summary"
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

// object is a summary in one folder. Its text is read again only if no answer is cached.
type object struct {
	*summary.Object
	// file is the digest of the file at path.
	path, file string
}

func (o object) gvk() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: o.ID.Group, Version: o.Version, Kind: o.ID.Kind}
}

// folders is for those that many sites ask about, such as the Repository's CRDs. Its budget comes to about 3 MiB.
var folders = newCache(20_000, func(o []object) int { return len(o) })

// source reads the objects of one check.
type source struct {
	get blob.Getter
	// keys may be nil.
	keys *sops.Keys
	// parsed keeps a file that is too large for package summary from being parsed for each of its objects.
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
			file, err := summary.Of(s.get, path, digests[path])
			if err != nil {
				return nil, err
			}
			for i, o := range file.Objects {
				if o.ID.Name != "" && o.ID.Group != "kustomize.config.k8s.io" {
					objects = append(objects, object{&file.Objects[i], path, digests[path]})
				}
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

// parse finds no object in a file that is broken. A draft never has one, and a folder's Hydration reports such an edit.
func (s *source) parse(path, file string) ([]*manifest.Object, error) {
	if objects, ok := s.parsed[file]; ok {
		return objects, nil
	}
	objects, err := summary.Parse(s.get, path, file)
	if err == nil {
		s.parsed[file] = objects
	}
	return objects, err
}

// read returns an object as the cluster will get it: decrypted, if Sluice has the key.
func (s *source) read(o object) (*manifest.Object, error) {
	objects, err := s.parse(o.path, o.file)
	if err != nil {
		return nil, err
	} else if !o.Encrypted || s.keys == nil {
		return objects[o.Index], nil
	}
	data, err := s.get(o.file)
	if err != nil {
		return nil, err
	}
	opened, _ := s.keys.Open(tree.Files{o.path: data}) // What stays encrypted gets stand-ins.
	plain, _ := manifest.Objects(opened)
	if i := slices.IndexFunc(plain, func(p *manifest.Object) bool { return p.ID() == o.ID }); i >= 0 {
		return plain[i], nil
	}
	return objects[o.Index], nil
}

// key names what read returns.
func (s *source) key(o object) string {
	if o.Encrypted && s.keys != nil {
		return o.Digest + strings.Join(s.keys.Recipients(), ",")
	}
	return o.Digest
}
