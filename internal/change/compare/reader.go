package compare

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// maxTemplates bounds how many templates are tried for one file.
const maxTemplates = 8

// Reader reads the files of a fleet. It does not parse a file that differs from an
// earlier one in only a few values: see template.go. It is safe for concurrent use.
type Reader struct {
	mu sync.Mutex
	// templates are grouped by their number of lines, the newest first.
	templates map[int][]*template
}

// Read returns a file's objects. A file that has none, or does not parse, is
// one Object.
func (r *Reader) Read(path string, data []byte) []*Object {
	if !manifest.HasExtension(path) {
		return contents(path, data, manifest.File{})
	}
	lines := strings.Split(string(data), "\n")
	r.mu.Lock()
	known := r.templates[len(lines)]
	r.mu.Unlock()
	for _, t := range known {
		if objects := t.fill(lines); objects != nil {
			return objects
		}
	}
	file, _ := manifest.Read(path, data)
	objects := contents(path, data, file)
	if t := newTemplate(lines, file, objects); t != nil && bytes.Equal(file.Text, data) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.templates == nil {
			r.templates = map[int][]*template{}
		}
		r.templates[len(lines)] = slices.Concat([]*template{t}, known[:min(len(known), maxTemplates-1)])
	}
	return objects
}
