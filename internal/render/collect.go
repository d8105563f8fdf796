package render

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Limits on a package.
const (
	MaxFileSize    = 16 << 20
	MaxPackageSize = 64 << 20
	MaxEntries     = 10_000
)

const maxLinkHops = 8

// Source is a blueprint's files.
type Source struct {
	Files tree.Files
	// Dir is the package's folder within Files.
	Dir string
}

// root returns the package's files by their paths within it.
func (s Source) root() tree.Files {
	if path.Clean(s.Dir) == "." {
		return s.Files
	}
	files := tree.Files{}
	for name, data := range s.Files {
		if inside, ok := strings.CutPrefix(name, path.Clean(s.Dir)+"/"); ok {
			files[inside] = data
		}
	}
	return files
}

// Collect reads the package at dir, which may be ".", from a repository's root.
// Equal packages give equal Sources wherever they stand, unless they need files
// outside their folder, which come along. The error for a missing dir wraps
// fs.ErrNotExist.
func Collect(fsys fs.FS, dir string) (Source, error) {
	if err := checkFolder(fsys, dir); err != nil {
		return Source{}, err
	}
	c := collector{fsys: fsys, dir: dir, files: tree.Files{}, links: map[string]string{}}
	if err := c.all(); err != nil {
		return Source{}, err
	}
	return c.withDependencies()
}

// checkFolder looks at every step to dir, since a local folder would follow a
// link that a Git tree does not.
func checkFolder(fsys fs.FS, dir string) error {
	if dir == "." {
		return nil
	}
	if err := tree.CheckPath(dir); err != nil {
		return err
	}
	for _, name := range slices.Backward(append([]string{dir}, tree.Parents(dir)...)) {
		info, err := fs.Lstat(fsys, name)
		switch {
		case err != nil:
			return fmt.Errorf("package %q: %w", dir, err)
		case !info.IsDir():
			return fmt.Errorf("package %q: %q is %s, not a folder", dir, name, describeMode(info.Mode()))
		}
	}
	return nil
}

func describeMode(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "a file"
	case mode&fs.ModeSymlink != 0:
		return "a symbolic link"
	case mode&fs.ModeIrregular != 0:
		return "a Git submodule"
	}
	return "a special file"
}

type collector struct {
	fsys          fs.FS
	dir           string
	files         tree.Files
	links         map[string]string
	entries, size int
}

func (c *collector) all() error {
	if err := c.folder("."); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.links)) {
		if err := c.follow(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) folder(name string) error {
	entries, err := fs.ReadDir(c.fsys, path.Join(c.dir, name))
	if err != nil {
		return fmt.Errorf("list the package: %w", err)
	}
	c.entries += len(entries)
	if c.entries > MaxEntries {
		return fmt.Errorf("the package has more than %d files and folders", MaxEntries)
	}
	for _, entry := range entries {
		if isJunk(entry.Name()) || entry.Name() == lock.FileName && !entry.IsDir() {
			continue
		}
		if err := c.entry(strings.TrimPrefix(name+"/"+entry.Name(), "./"), entry.Type()); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) entry(name string, mode fs.FileMode) error {
	if err := tree.CheckPath(name); err != nil {
		return err
	}
	switch {
	case mode.IsDir():
		return c.folder(name)
	case mode.IsRegular():
		return c.file(name)
	case mode&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(c.fsys, path.Join(c.dir, name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		c.links[name] = target
		return nil
	}
	return fmt.Errorf("%s: %s cannot be part of a package", name, describeMode(mode))
}

func (c *collector) file(name string) error {
	file, err := c.fsys.Open(path.Join(c.dir, name))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return c.add(name, data)
}

func (c *collector) add(name string, data []byte) error {
	if len(data) > MaxFileSize {
		return fmt.Errorf("%s: the file is larger than %d MiB", name, MaxFileSize>>20)
	}
	c.size += len(data)
	if c.size > MaxPackageSize {
		return fmt.Errorf("%s: the package is larger than %d MiB", name, MaxPackageSize>>20)
	}
	c.files[name] = data
	return nil
}

// follow resolves a link among the collected files, so it never reads outside
// the package.
func (c *collector) follow(name string) error {
	at := name
	for range maxLinkHops {
		target, isLink := c.links[at]
		if !isLink {
			break
		}
		at = path.Join(path.Dir(at), target)
		if path.IsAbs(target) || !fs.ValidPath(at) {
			return fmt.Errorf("%s: the link to %.200q leaves the package", name, target)
		}
	}
	data, ok := c.files[at]
	if !ok {
		return fmt.Errorf("%s: the link to %.200q does not lead to a file of the package", name, c.links[name])
	}
	return c.add(name, data)
}
