package kustomize

import (
	"errors"
	"io/fs"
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
}

func newFileSystem(files tree.Files) fileSystem {
	folders := map[string]bool{"": true}
	for name := range files {
		for _, dir := range tree.Parents(name) {
			folders[dir] = true
		}
	}
	return fileSystem{FileSystem: filesys.MakeFsInMemory(), files: files, folders: folders}
}

var errFolder = errors.New("is a folder")

func (f fileSystem) ReadFile(name string) ([]byte, error) {
	name = strings.TrimPrefix(path.Clean(name), "/")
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
	_, err := f.ReadFile(name)
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), err
}
