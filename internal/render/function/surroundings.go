package function

import (
	"context"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Surroundings are what a built-in function may know besides the objects that it is to change.
type Surroundings struct {
	// Objects are all of the blueprint, also those that the step's selectors leave out.
	Objects []*manifest.Object
	// CRDs are those of the site's other packages.
	CRDs manifest.CRDs
}

type surroundingsKey struct{}

// WithSurroundings returns the context in which to call a function.
func WithSurroundings(ctx context.Context, s Surroundings) context.Context {
	return context.WithValue(ctx, surroundingsKey{}, s)
}

// SurroundingsOf returns those of a call. Without any, the function's input is all that there is.
func SurroundingsOf(ctx context.Context, input []*manifest.Object) Surroundings {
	if s, ok := ctx.Value(surroundingsKey{}).(Surroundings); ok {
		return s
	}
	return Surroundings{Objects: input}
}
