package catalog

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	maxDescription = 512
	// maxDescribed bounds a file that is parsed for its description alone.
	maxDescribed = 256 << 10
)

// Catalog lists the packages that have a tag, or that the tip shows. It has no Sources.
func (o *Offer) Catalog(tip gittree.Snapshot, finder *Finder) Catalog {
	directory := ledger.Directory(o.remote)
	root := tip.Root.Dir(directory)
	versions := finder.find(root)
	for name, tags := range o.tags {
		if directory != "" {
			inside, ok := strings.CutPrefix(name, directory+"/")
			if !ok && root.Dir(name) == nil {
				continue // The tags of a package in another directory.
			}
			name = inside
		}
		for _, version := range tags {
			if _, isPackage := versions[name]; (isPackage || name != ".") && tree.CheckPath(path.Join(name, version)) == nil {
				versions[name] = append(versions[name], version)
			}
		}
	}
	return listPackages(Origin{Remote: o.remote, Verified: o.trust.Mode}, root, versions)
}

func listPackages(origin Origin, root *gittree.Node, versions map[string][]string) Catalog {
	c := Catalog{Origin: origin, Packages: make([]v1alpha1.Package, 0, len(versions)), Descriptions: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		slices.SortFunc(versions[name], highestFirst)
		c.Packages = append(c.Packages, v1alpha1.Package{Name: name, Versions: slices.Compact(versions[name])})
		if description := describe(root.Dir(name)); description != "" {
			c.Descriptions[name] = description
		}
	}
	return c
}

// Finder finds the packages of one tree after another. It does not look again into a folder
// that had none and is unchanged, such as a fleet's. The zero value is ready.
type Finder struct {
	root *gittree.Node
	// packages are those of that tree, and above are the folders that hold one.
	packages, above sets.Set[string]
}

// find returns a key for each package, without any versions.
func (f *Finder) find(root *gittree.Node) map[string][]string {
	found := map[string][]string{}
	f.walk(".", root, f.root, found)
	f.root, f.packages, f.above = root, sets.KeySet(found), sets.New(".")
	for name := range found {
		f.above.Insert(tree.Parents(name)...)
	}
	return found
}

// walk takes the folder at dir in the new tree, and in the last one if that was searched.
func (f *Finder) walk(dir string, node, was *gittree.Node, found map[string][]string) {
	if node == was && !f.hadAnyIn(dir) || checkPackage(dir) != nil {
		return
	}
	if e, ok := node.Find(lock.FileName); ok && !e.IsDir() {
		if locksBlueprint(e.Node.Data()) {
			found[dir] = nil
		}
		return
	}
	var names []string
	for _, e := range node.Entries() {
		if !e.IsDir() && !strings.HasPrefix(e.Name, ".") {
			names = append(names, e.Name)
		}
	}
	isRoot := render.IsPackage(names)
	if isRoot || dir != "." && slices.ContainsFunc(names, manifest.HasExtension) {
		found[dir] = nil
	}
	if isRoot && dir != "." {
		return
	}
	if f.mayHaveStoppedAt(dir, was) {
		was = nil
	}
	for _, e := range node.Entries() {
		if e.IsDir() && !strings.HasPrefix(e.Name, ".") {
			f.walk(path.Join(dir, e.Name), e.Node, was.Dir(e.Name), found)
		}
	}
}

func (f *Finder) hadAnyIn(dir string) bool { return f.packages.Has(dir) || f.above.Has(dir) }

// mayHaveStoppedAt reports whether a lock or a package can have kept the last search out of the folders below dir.
func (f *Finder) mayHaveStoppedAt(dir string, was *gittree.Node) bool {
	_, locked := was.Find(lock.FileName)
	return locked || dir != "." && f.packages.Has(dir)
}

// locksBlueprint tells a published blueprint's lock from a site's.
func locksBlueprint(data []byte) bool {
	if !bytes.Contains(data, []byte(`"publishedAs"`)) {
		return false // This spares decoding a fleet's locks.
	}
	l, err := lock.Decode(data)
	return err == nil && l.PublishedAs != ""
}

// describe returns what a package, which may be nil, says of itself. A file that
// does not parse says nothing: rendering it gives the error.
func describe(dir *gittree.Node) string {
	for _, place := range [][]string{{"Kptfile", "info", "description"}, {helm.ChartFile, "description"}} {
		e, ok := dir.Find(place[0])
		if !ok || !e.IsFile() || len(e.Node.Data()) > maxDescribed {
			continue
		}
		node, _ := manifest.ParseValue(e.Name, string(e.Node.Data()))
		if description := oneLine(manifest.Text(node, place[1:]...)); description != "" {
			return description
		}
	}
	return ""
}

func oneLine(description string) string {
	words := strings.Fields(description[:min(len(description), 16*maxDescription)])
	return text.Line(strings.Join(words, " "), maxDescription)
}
