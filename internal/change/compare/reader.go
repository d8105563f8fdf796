package compare

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// maxStencils bounds those that a file is held against.
const maxStencils = 8

// Reader reads the files of a fleet. Most differ from an earlier one in a few
// values, and are not parsed again. It is safe for concurrent use.
type Reader struct {
	mu sync.Mutex
	// stencils are by their number of lines, the newest first.
	stencils map[int][]*stencil
}

// Read returns a file's objects. A file that has none, or does not parse, is
// one Object.
func (r *Reader) Read(path string, data []byte) []*Object {
	if !manifest.HasExtension(path) {
		return contents(path, data, manifest.File{})
	}
	lines := strings.Split(string(data), "\n")
	r.mu.Lock()
	known := r.stencils[len(lines)]
	r.mu.Unlock()
	for _, s := range known {
		if objects := s.fill(lines); objects != nil {
			return objects
		}
	}
	file, _ := manifest.Read(path, data)
	objects := contents(path, data, file)
	if s := newStencil(lines, file, objects); s != nil && bytes.Equal(file.Text, data) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.stencils == nil {
			r.stencils = map[int][]*stencil{}
		}
		r.stencils[len(lines)] = slices.Concat([]*stencil{s}, known[:min(len(known), maxStencils-1)])
	}
	return objects
}
