package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// patch applies a variant's patches to the objects that will be published. In
// a whole package, one that names its object also reaches local config.
func (r *run) patch(ctx context.Context, patches []Patch, whole bool) error {
	for i, p := range patches {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Patch passes over a nil, and keeps every object at its index.
		visible := slices.Clone(r.objects)
		named := whole && (p.Target == nil || p.Target.Kind != "" && p.Target.Name != "")
		for j, o := range visible {
			if !named && (o.IsLocalConfig() || function.IsKptfile(o)) {
				visible[j] = nil
			}
		}
		patched, err := kustomize.Patch(visible, p.Patch, (*kustomize.Target)(p.Target))
		if err != nil {
			return fmt.Errorf("patches[%d]: %s", i, r.sanitize(err.Error()))
		}
		for j, o := range r.objects {
			if visible[j] == nil {
				patched[j] = o
			}
		}
		patched = slices.DeleteFunc(patched, func(o *manifest.Object) bool { return o == nil })
		if err := keepSealed(r.objects, patched); err != nil {
			return fmt.Errorf("patches[%d]: %w", i, err)
		}
		r.objects = patched
		r.record(Stage{Kind: StagePatch, Index: i})
	}
	return nil
}
