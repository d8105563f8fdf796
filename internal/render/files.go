package render

import (
	"path"
	"regexp"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/usable"
)

// Files returns the files that a render reads, and what each holds.
func (b *Blueprint) Files() []usable.File { return slices.Clip(b.fileStates) }

var (
	parentSteps = regexp.MustCompile(`^(\.\./)+`)
	subchart    = regexp.MustCompile(`(^|/)charts/[^/]+/`)
)

// Publishes reports whether the objects of a blueprint's file go to the published
// file of that name. An alias can give a subchart's folder any name.
func Publishes(source, published string) bool {
	name := readableName(parentSteps.ReplaceAllString(path.Clean(source), ""))
	return subchart.ReplaceAllString(name, "${1}charts/") == subchart.ReplaceAllString(published, "${1}charts/")
}
