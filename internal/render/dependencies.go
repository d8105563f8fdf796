package render

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// ErrOutside is the error for a base or dependency above the repository's root.
var ErrOutside = errors.New("the path leaves the repository")

func checkInside(name string) error {
	if name == ".." || strings.HasPrefix(name, "../") {
		return ErrOutside
	}
	return nil
}

func (s Source) file(name string) ([]byte, error) {
	if err := checkInside(name); err != nil {
		return nil, err
	}
	if data, ok := s.Files[name]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (s Source) folder(dir string) (tree.Files, error) {
	return Source{Files: s.Files, Dir: dir}.root(), checkInside(dir)
}

// repository is where a chart or an overlay finds what it refers to.
type repository interface {
	file(name string) ([]byte, error)
	folder(dir string) (tree.Files, error)
}

// gather reads all that a package with these files, standing at dir, refers to.
func gather(own tree.Files, dir string, from repository) (err error) {
	defer recoverAs(&err)
	switch kindAt(own, dir) {
	case overlayKind:
		return gatherOverlay(dir, from)
	case chartKind:
		return gatherChart(own, dir, from)
	}
	return nil
}

func gatherOverlay(dir string, from repository) error {
	charts, err := kustomize.Gather(dir, from.file)
	if err != nil {
		return err
	}
	for _, chart := range charts {
		files, err := from.folder(chart)
		if err == nil {
			err = gatherChart(files, chart, from)
		}
		if err != nil {
			return fmt.Errorf("helmCharts: %.200q: %w", chart, err)
		}
	}
	return nil
}

func gatherChart(own tree.Files, dir string, from repository) error {
	for name, data := range own {
		if base := path.Base(name); (base == helm.ChartFile || base == "requirements.yaml") && mayReferToFolder(data) {
			return helm.Gather(dir, from.folder)
		}
	}
	return nil
}

// mayReferToFolder is a quick check that spares most charts from being unpacked.
func mayReferToFolder(data []byte) bool {
	return bytes.Contains(manifest.ToUTF8(data), []byte("file:"))
}

// withDependencies returns the collected package. One that reaches out of its
// folder keeps its place in the repository, beside the files that it needs.
func (c *collector) withDependencies() (Source, error) {
	alone := Source{Files: c.files, Dir: "."}
	if err := gather(c.files, ".", alone); err == nil {
		return alone, nil
	} else if !errors.Is(err, ErrOutside) || c.dir == "." {
		return Source{}, err
	}
	wide := wideCollector{own: c.dir, collector: &collector{fsys: c.fsys, dir: ".", files: tree.Files{}, entries: c.entries, size: c.size}}
	wide.addFolder(c.dir, c.files)
	if err := gather(c.files, c.dir, wide); err != nil {
		return Source{}, err
	}
	return Source{Files: wide.files, Dir: c.dir}, nil
}

// wideCollector reads from the whole repository, and keeps what it is asked for.
type wideCollector struct {
	*collector
	own string // the package's folder, which is there already
}

func (w wideCollector) isOwn(name string) bool { return strings.HasPrefix(name+"/", w.own+"/") }

func (w wideCollector) addFolder(dir string, files tree.Files) {
	for name, data := range files {
		w.files[path.Join(dir, name)] = data
	}
}

func (w wideCollector) file(name string) ([]byte, error) {
	if _, ok := w.files[name]; !ok && !w.isOwn(name) {
		mode, err := w.mode(name)
		if err == nil && !mode.IsDir() {
			err = w.collector.file(name)
		}
		if err != nil {
			return nil, err
		}
	}
	return Source{Files: w.files}.file(name)
}

func (w wideCollector) folder(dir string) (tree.Files, error) {
	if w.isOwn(dir) {
		return Source{Files: w.files}.folder(dir)
	}
	switch mode, err := w.mode(dir); {
	case errors.Is(err, fs.ErrNotExist), err == nil && !mode.IsDir():
		return nil, errors.New("no such folder")
	case err != nil:
		return nil, err
	}
	c := collector{fsys: w.fsys, dir: dir, files: tree.Files{}, links: map[string]string{}, entries: w.entries, size: w.size}
	if err := c.all(); err != nil {
		return nil, err
	}
	w.entries = c.entries
	w.size = c.size
	w.addFolder(dir, c.files)
	return c.files, nil
}

// mode tells a file from a folder, and refuses a link at any step on the way.
func (w wideCollector) mode(name string) (fs.FileMode, error) {
	if err := checkInside(name); err != nil || name == "." {
		return fs.ModeDir, err
	}
	if err := tree.CheckPath(name); err != nil {
		return 0, err
	}
	mode := fs.ModeDir
	for _, step := range slices.Backward(append([]string{name}, tree.Parents(name)...)) {
		if !mode.IsDir() {
			return 0, fs.ErrNotExist
		}
		info, err := fs.Lstat(w.fsys, step)
		if err != nil {
			return 0, err
		}
		mode = info.Mode()
		if !mode.IsDir() && !mode.IsRegular() {
			return 0, fmt.Errorf("%q is %s, which Sluice does not follow outside the package", step, describeMode(mode))
		}
	}
	return mode, nil
}
