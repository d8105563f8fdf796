package kustomize

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// fileSystem serves files to kustomize, whose own in-memory one refuses names
// with a space or an accent. It has the two methods that a build calls.
type fileSystem struct {
	filesys.FileSystem
	files   tree.Files
	folders map[string]bool
	// inflated holds the texts that a chart's file has yet to give. A base that is included twice can
	// get two namespaces, and kustomize visits the bases in the order in which they were gathered.
	inflated map[string][][]byte
}

func newFileSystem(files tree.Files, inflated map[string][][]byte) fileSystem {
	folders := map[string]bool{"": true}
	for name := range files {
		for _, dir := range tree.Parents(name) {
			folders[dir] = true
		}
	}
	return fileSystem{FileSystem: filesys.MakeFsInMemory(), files: files, folders: folders, inflated: maps.Clone(inflated)}
}

var errFolder = errors.New("is a folder")

func (f fileSystem) ReadFile(name string) ([]byte, error) {
	name = strings.TrimPrefix(path.Clean(name), "/")
	if texts := f.inflated[name]; len(texts) > 0 {
		f.inflated[name] = texts[1:]
		return texts[0], nil
	}
	if data, ok := f.files[name]; ok {
		return data, nil
	}
	if f.folders[name] {
		return nil, errFolder
	}
	return nil, fs.ErrNotExist
}

func (f fileSystem) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Join("/", name)
	if f.folders[name[1:]] {
		return filesys.ConfirmedDir(name), "", nil
	}
	var err error
	if _, ok := f.files[name[1:]]; !ok && f.inflated[name[1:]] == nil {
		err = fs.ErrNotExist
	}
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), err
}
