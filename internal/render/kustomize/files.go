package kustomize

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/usable"
)

// Files returns what a build reads.
func (o *Overlay) Files() []usable.File { return o.fileStates }

// classify says whether a file is usable. Call it after check, with the bytes as they were saved.
func (o *Overlay) classify(name, label string, data []byte, roles []role) usable.File {
	switch {
	case slices.Contains(roles, asResource):
		objects := o.resources[name].Objects
		if len(objects) == 0 {
			file, _ := manifest.Read(label, data) // check keeps no objects of a file that is also embedded.
			objects = file.Objects
		}
		return usable.File{Name: label, State: usable.Objects(data, len(objects)), HasObjects: true}
	case slices.Contains(roles, asData):
		return usable.File{Name: label, State: usable.Data(name, data)}
	}
	return usable.File{Name: label, State: usable.Settings(data)}
}
