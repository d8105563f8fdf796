// Package builtin is the registry of the functions that run in process.
package builtin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/annotations"
	"github.com/sluice-gitops/sluice/internal/render/function/image"
	"github.com/sluice-gitops/sluice/internal/render/function/importporch"
	"github.com/sluice-gitops/sluice/internal/render/function/labels"
	"github.com/sluice-gitops/sluice/internal/render/function/localconfig"
	"github.com/sluice-gitops/sluice/internal/render/function/namespace"
	"github.com/sluice-gitops/sluice/internal/render/function/rename"
	"github.com/sluice-gitops/sluice/internal/render/function/replacements"
	"github.com/sluice-gitops/sluice/internal/render/function/search"
	"github.com/sluice-gitops/sluice/internal/render/function/setters"
	"github.com/sluice-gitops/sluice/internal/render/function/starlark"
)

// builtIn is a function that runs in process.
type builtIn struct {
	compile function.Compiler
	// versions are the catalog's minor versions that it stands in for, oldest first.
	versions []string
}

var functions = map[string]builtIn{
	"apply-replacements":            {replacements.Compile, []string{"0.1"}},
	"apply-setters":                 {setters.Compile, []string{"0.1", "0.2", "0.3"}},
	"ensure-name-substring":         {rename.Compile, []string{"0.1", "0.2", "0.3"}},
	importporch.Name:                {importporch.Compile, nil},
	"remove-local-config-resources": {localconfig.Compile, []string{"0.1"}},
	"search-replace":                {search.Compile, []string{"0.1", "0.2"}},
	"set-annotations":               {annotations.Compile, []string{"0.1"}},
	"set-image":                     {image.Compile, []string{"0.1", "0.2"}},
	"set-labels":                    {labels.Compile, []string{"0.1", "0.2"}},
	"set-namespace":                 {namespace.Compile, []string{"0.1", "0.2", "0.3", "0.4"}},
	"starlark":                      {starlark.Compile, []string{"0.1", "0.2", "0.3", "0.4", "0.5"}},
}

// early holds the old versions whose output differs from that of the newest.
var early = map[string]function.Compiler{
	"set-labels:0.1":    labels.CompileEarly,
	"set-namespace:0.1": namespace.CompileEarly,
	"set-namespace:0.2": namespace.CompileEarly,
}

var versionTag = regexp.MustCompile(`^[^@]*:v?(\d+\.\d+)([.@-]|$)`)

// minorVersion returns "0.4" for an image with the tag v0.4.1, and "" if the tag is no version.
func minorVersion(image string) string {
	if match := versionTag.FindStringSubmatch(image); match != nil {
		return match[1]
	}
	return ""
}

// floatingTags ask for the newest version, whichever that is.
var floatingTags = []string{"latest", "unstable", "v0", "0", "v0.x", "0.x"}

// catalogs are the places of the catalog's images. The same name elsewhere is
// somebody else's function.
var catalogs = []string{"gcr.io/kpt-fn/", "ghcr.io/kptdev/krm-functions-catalog/"}

// Unversioned returns an image without its tag and its digest.
func Unversioned(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexByte(image, ':'); i > strings.LastIndexByte(image, '/') {
		return image[:i]
	}
	return image
}

// Name is Unversioned without the catalog's prefix.
func Name(image string) string {
	image = Unversioned(image)
	for _, catalog := range catalogs {
		if name, ok := strings.CutPrefix(image, catalog); ok {
			return name
		}
	}
	return image
}

// RunsLast reports whether a variant's function must follow the package's own.
// Those select Porch's objects by their kind, and would miss converted ones.
func RunsLast(image string) bool { return Name(image) == importporch.Name }

// Lookup returns the function that stands in for an image.
func Lookup(image string) (function.Compiler, error) {
	if compile, ok := early[Name(image)+":"+minorVersion(image)]; ok {
		return compile, nil
	}
	if f, ok := functions[Name(image)]; ok {
		return f.compile, nil
	}
	return nil, fmt.Errorf("image %.200q is not built in; the built-in functions are %s",
		image, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
}

// VersionWarning returns a warning if the image of a built-in function asks for a
// version that Sluice does not know, and otherwise "".
func VersionWarning(image string) string {
	tagged, _, hasDigest := strings.Cut(image, "@")
	tag := strings.TrimPrefix(tagged[len(Unversioned(image)):], ":")
	known := functions[Name(image)].versions
	switch {
	case tag == "" && !hasDigest, slices.Contains(floatingTags, tag), slices.Contains(known, minorVersion(image)):
		return ""
	case len(known) == 0:
		return "the function is part of Sluice and has no versions; remove the image's tag and digest"
	}
	newest := known[len(known)-1]
	if tag == "" {
		return fmt.Sprintf("a digest does not say which version is meant, so Sluice runs its built-in v%s; "+
			"put a tag before the digest", newest)
	}
	return fmt.Sprintf("Sluice does not know the version %.100q, and runs its built-in v%s; "+
		"name that version, or supply the image with --functions", tag, newest)
}
