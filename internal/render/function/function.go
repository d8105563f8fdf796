// Package function defines what a pipeline asks of a KRM function. The
// subpackages implement the built-in ones, and builtin finds them by image.
package function

import (
	"context"
	"fmt"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// ConfigAPIVersion is the apiVersion of the catalog functions' own configs.
const ConfigAPIVersion = "fn.kpt.dev/v1alpha1"

// Func is a function with its config applied. It is safe for concurrent use.
// It changes neither the objects nor their slice, and returns the objects that
// it leaves alone as they are.
type Func func(ctx context.Context, objects []*manifest.Object) (Result, error)

// Result is what a function returns.
type Result struct {
	// Objects are all that remain. A new one has no Package, and may have no Path.
	Objects  []*manifest.Object
	Warnings []string
	// Findings count even if the function fails. One of SeverityError fails it.
	Findings []Finding
}

// Compiler prepares a function for a config, which is nil if there is none.
type Compiler func(config *manifest.Object) (Func, error)

// WrongConfig is the error for a config that is missing or of another kind.
func WrongConfig(config *manifest.Object, want string) error {
	if config == nil {
		return fmt.Errorf("needs a config: %s", want)
	}
	return config.Errorf("the config must be %s, not a %s of %s", want, config.Kind(), config.APIVersion())
}
