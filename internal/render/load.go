package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

const (
	ignoreName = ".krmignore"
	// topDownAnnotation on the root Kptfile runs a package before its subpackages.
	topDownAnnotation = "kpt.dev/bfs-rendering"
)

// kptPackage is the blueprint's root, or a folder in it with a Kptfile.
type kptPackage struct {
	dir                  string
	ignore               gitignore.Matcher
	objects              []*manifest.Object
	kptfile              *manifest.Object // nil for a plain folder
	mutators, validators []*step
}

// contains reports whether an object is the package's or a subpackage's.
func (p *kptPackage) contains(o *manifest.Object) bool {
	return p.dir == "." || o.Package == p.dir || strings.HasPrefix(o.Package, p.dir+"/")
}

func (b *Blueprint) load() error {
	names := b.source.Paths()
	packages, err := b.findPackages(names)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return owner(packages, name).ignores(name) })
	if err := b.refuseOtherKinds(names); err != nil {
		return err
	}
	for _, name := range names {
		if err := b.readFile(owner(packages, name), name); err != nil {
			return err
		}
	}
	for _, p := range b.packages {
		if err := b.readPipeline(p); err != nil {
			return err
		}
		b.objects = append(b.objects, p.objects...)
	}
	if root := packages["."].kptfile; root != nil && root.Annotation(topDownAnnotation) == "true" {
		slices.SortStableFunc(b.packages, func(x, y *kptPackage) int { return len(segments(x.dir)) - len(segments(y.dir)) })
	}
	b.points, err = findPoints(b.objects)
	return err
}

// findPackages orders packages as kpt runs them: subpackages first, by name.
func (b *Blueprint) findPackages(names []string) (map[string]*kptPackage, error) {
	packages := map[string]*kptPackage{}
	for _, name := range append([]string{kptfileName}, names...) {
		if dir := path.Dir(name); path.Base(name) == kptfileName && packages[dir] == nil {
			ignore, err := manifest.DecodeText(path.Join(dir, ignoreName), b.source[path.Join(dir, ignoreName)])
			if err != nil {
				return nil, err
			}
			if _, ok := b.source[path.Join(dir, ignoreName)]; ok {
				b.fileStates = append(b.fileStates, usable.File{Name: path.Join(dir, ignoreName), State: usable.Settings(ignore)})
			}
			packages[dir] = &kptPackage{dir: dir, ignore: parseIgnore(dir, ignore)}
			b.packages = append(b.packages, packages[dir])
		}
	}
	slices.SortFunc(b.packages, func(x, y *kptPackage) int {
		xs, ys := segments(x.dir), segments(y.dir)
		common := min(len(xs), len(ys))
		return cmp.Or(slices.Compare(xs[:common], ys[:common]), len(ys)-len(xs))
	})
	return packages, nil
}

func segments(name string) []string {
	if name == "." {
		return nil
	}
	return strings.Split(name, "/")
}

func owner(packages map[string]*kptPackage, name string) *kptPackage {
	for _, dir := range tree.Parents(name) {
		if p, ok := packages[dir]; ok {
			return p
		}
	}
	return packages["."]
}

func parseIgnore(dir string, text []byte) gitignore.Matcher {
	var patterns []gitignore.Pattern
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, segments(dir)))
		}
	}
	return gitignore.NewMatcher(patterns)
}

func (p *kptPackage) ignores(name string) bool {
	return path.Base(name) != kptfileName && p.ignore.Match(segments(name), false)
}

// refuseOtherKinds keeps a chart's templates and an overlay's patches from
// being published as if they were objects.
func (b *Blueprint) refuseOtherKinds(names []string) error {
	if _, ok := b.source[kptfileName]; ok {
		return nil
	}
	for _, name := range names {
		switch {
		case path.Base(name) == helm.ChartFile:
			return fmt.Errorf("%s: a Helm chart cannot be part of a plain folder; make %s the package", name, path.Dir(name))
		case isKustomizationFile(name, b.source[name]):
			return fmt.Errorf("%s: a kustomization cannot be part of a plain folder; make %s the package", name, path.Dir(name))
		}
	}
	return nil
}

func isKustomization(o *manifest.Object) bool { return o.Group() == "kustomize.config.k8s.io" }

// readFile is the one place where a package's files become objects.
func (b *Blueprint) readFile(p *kptPackage, name string) error {
	isKptfile := path.Base(name) == kptfileName
	if !isKptfile && !manifest.HasExtension(name) {
		if !isAuxiliary(path.Base(name)) {
			b.warnings = append(b.warnings, name+": left out: not a .yaml, .yml or .json file")
		}
		return nil
	}
	file, err := b.reader.Read(name, b.source[name])
	if err != nil {
		return err
	}
	if !isKptfile { // An empty Kptfile is refused below.
		state := usable.Objects(b.source[name], len(file.Objects))
		b.fileStates = append(b.fileStates, usable.File{Name: name, State: state, HasObjects: true})
	}
	for _, o := range file.Objects {
		o.Package = p.dir
		o.Path = strings.TrimPrefix(name, p.dir+"/")
	}
	switch {
	case isKptfile && (len(file.Objects) != 1 || !file.Objects[0].Is(kptfileAPIVersion, kptfileName)):
		return fmt.Errorf("%s:1: must hold one Kptfile of %s", name, kptfileAPIVersion)
	case isKptfile:
		p.kptfile = file.Objects[0]
	case len(file.Objects) == 0:
		b.warnings = append(b.warnings, name+": left out: holds no Kubernetes object")
		return nil
	}
	b.files[name] = file
	p.objects = append(p.objects, file.Objects...)
	return nil
}

// isAuxiliary reports whether a file is one that nobody expects to be deployed, such as a README.
func isAuxiliary(base string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(base), ".")
	return strings.EqualFold(path.Ext(base), ".md") || slices.Contains([]string{"", "README", "LICENSE", "NOTICE", "OWNERS"}, stem)
}
