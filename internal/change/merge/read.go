package merge

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

const kptfileName = "Kptfile"

// identity is an object's ID and, where that is not enough, its file.
type identity struct {
	manifest.ID
	file string
}

func compareIdentities(a, b identity) int {
	return cmp.Or(a.Compare(b.ID), cmp.Compare(a.file, b.file))
}

// folder is one side as it was read.
type folder struct {
	files tree.Files
	// parsed has the files that hold objects.
	parsed  map[string][]*manifest.Object
	objects map[identity]*manifest.Object
	// Only a blueprint that is published whole, or a folder that a person has
	// given a kustomization, has these.
	packages   map[string]gitignore.Matcher
	kustomized bool
}

// readAll parses each version of a file once.
func readAll(sides trio[tree.Files]) (trio[*folder], error) {
	folders := each(sides, newFolder)
	var readers trio[manifest.Reader]
	for _, name := range allKeys(each(sides, func(files tree.Files) map[string][]byte { return files }), strings.Compare) {
		versions, err := readVersions(folders, &readers, name)
		if err != nil {
			return folders, err
		}
		for s, objects := range versions {
			if len(objects) > 0 {
				folders[s].parsed[name] = objects
			}
		}
	}
	return folders, index(folders)
}

// readVersions returns nothing for a file that any side shows to be mere text.
func readVersions(folders trio[*folder], readers *trio[manifest.Reader], name string) (versions trio[[]*manifest.Object], err error) {
	if slices.ContainsFunc(folders[:], func(f *folder) bool { return f.isText(name) }) {
		return versions, nil
	}
	for s, f := range folders {
		data, ok := f.files[name]
		if !ok {
			continue
		}
		if first := slices.IndexFunc(folders[:s], func(f *folder) bool { return bytes.Equal(f.files[name], data) }); first >= 0 {
			versions[s] = versions[first]
			continue
		}
		file, err := readers[s].Read(name, data)
		switch {
		case err == nil:
			versions[s] = file.Objects
		case f.isBlueprint() && (side(s) != inLocal || bytes.Contains(data, []byte("{{"))):
			// It was published so, or is a template.
			return trio[[]*manifest.Object]{}, nil
		default:
			return versions, err
		}
	}
	if slices.ContainsFunc(folders[:], func(f *folder) bool { return f.kustomized }) && slices.ContainsFunc(versions[:], isKustomizeInput) {
		return trio[[]*manifest.Object]{}, nil
	}
	return versions, nil
}

// isKustomizeInput reports whether a file is a kustomization, or patches one object twice.
func isKustomizeInput(objects []*manifest.Object) bool {
	seen := map[manifest.ID]bool{}
	for _, o := range objects {
		if o.Group() == "kustomize.config.k8s.io" || seen[o.ID().Key()] {
			return true
		}
		seen[o.ID().Key()] = true
	}
	return false
}

func newFolder(files tree.Files) *folder {
	f := &folder{
		files: files, parsed: map[string][]*manifest.Object{}, objects: map[identity]*manifest.Object{},
		packages: map[string]gitignore.Matcher{},
	}
	for name := range files {
		dir, base := path.Dir(name), path.Base(name)
		switch {
		case kustomize.IsKustomization(base):
			f.kustomized = true
		case base == kptfileName:
			var patterns []gitignore.Pattern
			for line := range strings.Lines(string(files[path.Join(dir, ".krmignore")])) {
				line = strings.TrimSpace(line)
				if line != "" && line[0] != '#' {
					patterns = append(patterns, gitignore.ParsePattern(line, nil))
				}
			}
			f.packages[dir] = gitignore.NewMatcher(patterns)
		}
	}
	return f
}

func (f *folder) isBlueprint() bool {
	return f.kustomized || len(f.packages) > 0 || has(f.files, "Chart.yaml")
}

// packageOf returns the folder of the nearest Kptfile, or "." if there is none.
func (f *folder) packageOf(name string) string {
	for _, dir := range tree.Parents(name) {
		if has(f.packages, dir) {
			return dir
		}
	}
	return "."
}

// isText reports whether a file's name rules out that it is read as YAML.
func (f *folder) isText(name string) bool {
	if !manifest.HasExtension(name) {
		return path.Base(name) != kptfileName
	}
	for _, dir := range tree.Parents(name) {
		if path.Base(dir) == "templates" && has(f.files, path.Join(path.Dir(dir), "Chart.yaml")) {
			return true
		}
	}
	dir := f.packageOf(name)
	return has(f.packages, dir) && f.packages[dir].Match(strings.Split(strings.TrimPrefix(name, dir+"/"), "/"), false)
}

// all returns the objects in the order of their files.
func (f *folder) all() []*manifest.Object {
	var objects []*manifest.Object
	for _, name := range f.files.Paths() {
		objects = append(objects, f.parsed[name]...)
	}
	return objects
}

// mayRepeat reports whether two objects with one ID are not a mistake: a patch
// and its target, function configs, or those of two subpackages.
func (f *folder) mayRepeat(a, b *manifest.Object) bool {
	return a.Path != b.Path && (f.kustomized || has(f.files, "Chart.yaml") || a.Name() == "" ||
		a.IsLocalConfig() || b.IsLocalConfig() || f.packageOf(a.Path) != f.packageOf(b.Path))
}

// index fills in the folders' objects. An ID that any side repeats is told apart
// by its file on all.
func index(folders trio[*folder]) error {
	repeated := map[manifest.ID]bool{}
	for _, f := range folders {
		seen := map[manifest.ID]*manifest.Object{}
		for _, o := range f.all() {
			id := o.ID().Key()
			if first := seen[id]; first != nil {
				if !f.mayRepeat(first, o) {
					return o.Errorf("%s is also defined at %s", o.ID(), first.Position())
				}
				repeated[id] = true
			}
			seen[id] = o
		}
	}
	for _, f := range folders {
		for _, o := range f.all() {
			id := identity{ID: o.ID().Key()}
			switch {
			case path.Base(o.Path) == kptfileName && len(f.parsed[o.Path]) == 1:
				id = identity{file: o.Path}
			case repeated[id.ID]:
				id.file = o.Path
			}
			f.objects[id] = o
		}
	}
	return nil
}
