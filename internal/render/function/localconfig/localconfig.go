// Package localconfig is the function remove-local-config-resources.
package localconfig

import (
	"context"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

// Compile takes no config, and ignores one.
func Compile(*manifest.Object) (function.Func, error) { return run, nil }

// run keeps Kptfiles, since later functions may set conditions there.
func run(_ context.Context, objects []*manifest.Object) (function.Result, error) {
	local := func(o *manifest.Object) bool { return o.IsLocalConfig() && !function.IsKptfile(o) }
	return function.Result{Objects: slices.DeleteFunc(slices.Clone(objects), local)}, nil
}
