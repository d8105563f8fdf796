package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// HasExtension reports whether a file's name says YAML or JSON.
func HasExtension(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return true
	}
	return false
}

// Objects returns the objects in a published folder, in the order of their files.
func Objects(files tree.Files) ([]*Object, error) {
	return readFolder(files, func([]byte) bool { return true })
}

// IDs returns the identities of the objects in a published folder, in the order
// of their files.
func IDs(files tree.Files) ([]ID, error) {
	objects, err := Objects(files)
	return idsOf(objects), err
}

// PlainSecrets returns the identities of the plain Secrets in a published
// folder. It parses only the files that may mention a Secret.
func PlainSecrets(files tree.Files) ([]ID, error) {
	objects, err := readFolder(files, mayHoldSecret)
	return idsOf(slices.DeleteFunc(objects, func(o *Object) bool { return !o.IsPlainSecret() })), err
}

func idsOf(objects []*Object) []ID {
	var ids []ID
	for _, o := range objects {
		ids = append(ids, o.ID())
	}
	return ids
}

func readFolder(files tree.Files, wanted func(data []byte) bool) ([]*Object, error) {
	var reader Reader
	var objects []*Object
	for _, name := range files.Paths() {
		if !HasExtension(name) || !wanted(files[name]) {
			continue
		}
		file, err := reader.Read(name, files[name])
		if err != nil {
			return nil, err
		}
		objects = append(objects, file.Objects...)
	}
	return objects, nil
}
