package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// Limits on what is read. A file can be a whole fleet, as kubectl prints it.
const (
	maxFileBytes = 256 << 20
	maxObjects   = 1_000_000
)

// Files says where the objects are.
type Files struct {
	// Paths are files or folders, and "-" is Stdin. An object replaces one of the same
	// name from an earlier path.
	Paths []string
	Stdin io.Reader
	// Namespace is for the objects that name none.
	Namespace string
}

// document is an object with its place in the files.
type document struct {
	*unstructured.Unstructured
	place string
}

func (d document) String() string { return fmt.Sprintf("%s: %s %q", d.place, d.GetKind(), d.GetName()) }

type identity struct {
	kind schema.GroupKind
	client.ObjectKey
}

func (d document) identity() identity {
	return identity{d.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(d)}
}

// fileReader reads objects as kubectl does, so that each value has the type that it
// would have in a cluster.
type fileReader struct {
	Files
	// skip are folders that hold something else.
	skip  []fs.FileInfo
	notes *notes
	// found are the objects of the current path. An empty List has none, and sets listed.
	found  []document
	listed bool
}

func (r *fileReader) read() ([]document, error) {
	var all []document
	at := map[identity]int{}
	for _, name := range r.Paths {
		r.found = nil
		r.listed = false
		if err := r.readPath(name); err != nil {
			return nil, err
		} else if len(r.found) == 0 && !r.listed {
			return nil, fmt.Errorf("-f %s holds no Kubernetes object", name)
		}
		here := map[identity]string{}
		for _, d := range r.found {
			id := d.identity()
			if first, twice := here[id]; twice && id.Name != "" {
				return nil, fmt.Errorf("%s is also in %s: keep one, or give the one that wins with a later -f", d, first)
			}
			here[id] = d.place
			if i, ok := at[id]; ok {
				all[i] = d
			} else {
				at[id] = len(all)
				all = append(all, d)
			}
		}
	}
	return all, nil
}

func (r *fileReader) readPath(top string) error {
	if top == "-" {
		return r.decode("standard input", r.Stdin)
	}
	info, err := os.Stat(top)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file or folder %q", top)
	case err != nil:
		return err
	case !info.IsDir():
		return r.readFile(top)
	}
	return r.readFolder(top, nil)
}

// readFolder follows links, except to the folders that it is in.
func (r *fileReader) readFolder(dir string, above []fs.FileInfo) error {
	self, err := os.Stat(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	isSelf := func(other fs.FileInfo) bool { return os.SameFile(self, other) }
	if len(above) > 0 && (holdsPackage(entries) || slices.ContainsFunc(slices.Concat(above, r.skip), isSelf)) {
		return nil
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") {
			continue
		}
		name := filepath.Join(dir, e.Name())
		if info, errStat := os.Stat(name); errStat == nil && info.IsDir() {
			err = r.readFolder(name, append(above, self))
		} else if manifest.HasExtension(e.Name()) {
			err = r.readFile(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsPackage tells a blueprint or a published folder from a folder of objects.
func holdsPackage(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == "Kptfile" || e.Name() == helm.ChartFile || e.Name() == lock.FileName
	})
}

func (r *fileReader) readFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.decode(name, file)
}

func (r *fileReader) decode(name string, from io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	} else if len(data) > maxFileBytes {
		return fmt.Errorf("%s is larger than %d MiB", name, maxFileBytes>>20)
	}
	if data, err = manifest.DecodeText(name, data); err != nil {
		return err
	}
	if err := manifest.RefuseUnmarked(name, data); err != nil {
		return err
	}
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), len(data))
	for n := 1; ; n++ {
		var raw json.RawMessage
		var value any
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			// The library's message names no cause, counts lines within the document, and can quote a password.
			cause := manifest.CheckSyntax(name, data)
			if cause != nil && n > 1 {
				cause = fmt.Errorf("%w (in document %d)", cause, n)
			}
			if cause != nil {
				return cause
			}
		} else if len(raw) > 0 {
			err = utiljson.Unmarshal(raw, &value)
		}
		place := name
		if n > 1 {
			place = fmt.Sprintf("%s, document %d", name, n)
		}
		if err == nil && value != nil {
			err = r.add(place, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
}

func (r *fileReader) add(place string, value any) error {
	fields, _ := value.(map[string]any)
	o := &unstructured.Unstructured{Object: fields}
	switch {
	case len(r.found) == maxObjects:
		return fmt.Errorf("there are more than %d objects", maxObjects)
	case o.GetKind() == "Kustomization" && o.GetName() == "":
		r.notes.add("%s is not built: to plan its output, pipe `kustomize build` into -f -", place)
	case fields["apiVersion"] == nil && fields["kind"] == nil && fields["metadata"] == nil:
		r.notes.add("%s is left out: it is no Kubernetes object", place)
	case o.GetKind() == "" || o.GroupVersionKind().Version == "":
		// Left out, a site with a typo would pass for one that is removed.
		return errors.New("an object needs an apiVersion and a kind")
	case strings.HasSuffix(o.GetKind(), "List") && o.IsList():
		r.listed = true
		items, _ := fields["items"].([]any)
		for i, item := range items {
			if err := r.add(fmt.Sprintf("%s, item %d", place, i+1), item); err != nil {
				return fmt.Errorf("item %d: %w", i+1, err)
			}
		}
	default:
		if metadata, ok := fields["metadata"].(map[string]any); ok && (metadata["namespace"] == nil || metadata["namespace"] == "") {
			metadata["namespace"] = r.Namespace
		}
		r.found = append(r.found, document{o, place})
	}
	return nil
}
