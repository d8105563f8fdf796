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

var compilers = map[string]function.Compiler{
	"apply-replacements":            replacements.Compile,
	"apply-setters":                 setters.Compile,
	"ensure-name-substring":         rename.Compile,
	importporch.Name:                importporch.Compile,
	"remove-local-config-resources": localconfig.Compile,
	"search-replace":                search.Compile,
	"set-annotations":               annotations.Compile,
	"set-image":                     image.Compile,
	"set-labels":                    labels.Compile,
	"set-namespace":                 namespace.Compile,
	"starlark":                      starlark.Compile,
}

// early are the versions that gave other objects than today's do.
var early = map[string]function.Compiler{
	"set-labels:0.1":    labels.CompileEarly,
	"set-namespace:0.1": namespace.CompileEarly,
	"set-namespace:0.2": namespace.CompileEarly,
}

var minorVersion = regexp.MustCompile(`^[^@]*:v?(\d+\.\d+)([.@-]|$)`)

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
	if version := minorVersion.FindStringSubmatch(image); version != nil {
		if compile, ok := early[Name(image)+":"+version[1]]; ok {
			return compile, nil
		}
	}
	if compile, ok := compilers[Name(image)]; ok {
		return compile, nil
	}
	return nil, fmt.Errorf("image %.200q is not built in; the built-in functions are %s",
		image, strings.Join(slices.Sorted(maps.Keys(compilers)), ", "))
}
