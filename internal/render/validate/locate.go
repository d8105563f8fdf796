package validate

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Blueprint finds the places that findings come from. It goes by kinds, names and files, and
// needs no render, so it also serves a draft whose render was only remembered. It is safe for concurrent use.
type Blueprint struct {
	// files are by their path from the package's folder.
	files tree.Files
	// kinds holds a function that gives the objects of one kind.
	kinds sync.Map
}

// NewBlueprint takes the files of the package in the folder dir, with those outside it that it refers to.
func NewBlueprint(files tree.Files, dir string) *Blueprint {
	b := &Blueprint{files: tree.Files{}}
	for name, data := range files {
		b.files[relative(dir, name)] = data
	}
	return b
}

func relative(dir, name string) string {
	up := ""
	for dir != "." && dir != "" && !strings.HasPrefix(name, dir+"/") {
		dir, up = path.Dir(dir), up+"../"
	}
	return up + strings.TrimPrefix(name, dir+"/")
}

// Locate returns "file:line" of a finding's field, or of what is nearest to it in its object.
// For a template it returns the file alone, and "" if the blueprint does not have the object.
func (b *Blueprint) Locate(f Finding) string {
	if f.File == "" {
		return ""
	}
	// An overlay has an object once in its base, and again in each patch.
	var best string
	most := -1
	for _, o := range b.candidates(f) {
		line, depth := lineOf(o.Node, f.Field)
		if depth > most || depth == most && !strings.HasPrefix(o.Path, "../") {
			best, most = fmt.Sprintf("%s:%d", o.Path, line), depth
		}
	}
	if best != "" {
		return best
	}
	for _, name := range b.files.Paths() {
		if sameStem(name, f.File) {
			return name
		}
	}
	return ""
}

// candidates returns the objects that f's may have been made from. Functions and overlays rename objects.
func (b *Blueprint) candidates(f Finding) []*manifest.Object {
	all := b.objectsOf(f.Object.Kind)
	where := func(objects []*manifest.Object, keep func(*manifest.Object) bool) []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !keep(o) })
	}
	isNamed := func(o *manifest.Object) bool { return o.Name() == f.Object.Name }
	isRenamed := func(o *manifest.Object) bool { return o.Name() != "" && strings.Contains(f.Object.Name, o.Name()) }
	inFile := where(all, func(o *manifest.Object) bool { return sameStem(o.Path, f.File) })
	for _, found := range [][]*manifest.Object{
		where(all, func(o *manifest.Object) bool { return isNamed(o) && o.Namespace() == f.Object.Namespace }),
		where(all, isNamed), inFile, where(inFile, isRenamed), where(all, isRenamed),
	} {
		if len(found) > 0 && !slices.ContainsFunc(found, func(o *manifest.Object) bool { return o.Name() != found[0].Name() }) {
			return found
		}
	}
	return nil
}

func (b *Blueprint) objectsOf(kind string) []*manifest.Object {
	read, _ := b.kinds.LoadOrStore(kind, sync.OnceValue(func() (objects []*manifest.Object) {
		for _, name := range b.files.Paths() {
			if !manifest.HasExtension(name) || !bytes.Contains(b.files[name], []byte(kind)) {
				continue
			}
			file, _ := manifest.Read(name, b.files[name]) // Most templates are no YAML.
			objects = append(objects, slices.DeleteFunc(file.Objects, func(o *manifest.Object) bool { return o.Kind() != kind })...)
		}
		return objects
	}))
	return read.(func() []*manifest.Object)()
}

// sameStem allows for a file that is published with the extension .yaml.
func sameStem(a, b string) bool {
	return strings.TrimSuffix(a, path.Ext(a)) == strings.TrimSuffix(b, path.Ext(b))
}

// lineOf follows a path as far as a node has it. It returns the line there, and the number of steps.
func lineOf(node *yaml.Node, field string) (line, depth int) {
	line, rest := node.Line, dotted.Replace(field)+"."
	for ; ; depth++ {
		var next *yaml.Node
		taken := ""
		try := func(name string, at, value *yaml.Node) {
			// A key may have dots, so the longest that fits is the one.
			if step := dotted.Replace(name) + "."; strings.HasPrefix(rest, step) && len(step) > len(taken) {
				line, next, taken = at.Line, value, step
			}
		}
		for key, value := range manifest.Fields(node) {
			try(key.Value, key, value)
		}
		for i, item := range manifest.Items(node) {
			try(strconv.Itoa(i), item, item)
		}
		if next == nil {
			return line, depth
		}
		node, rest = next, rest[len(taken):]
	}
}
