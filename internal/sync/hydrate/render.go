package hydrate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
)

// renderInterval is how often a failed render is tried again: a function can time
// out on a busy machine.
const renderInterval = 5 * time.Minute

// renderJob is all that one site's render reads.
type renderJob struct {
	blueprint *render.Blueprint
	recipe    *recipe.Recipe
	// pinning is nil unless the Hydration pins its images.
	pinning *pinning

	// files are the output before images are pinned, and found are the images in
	// them. Both are nil until the blueprint has been rendered.
	files tree.Files
	found []images.Ref
}

// render returns the files that h's inputs give.
func (r *Drafter) render(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (tree.Files, error) {
	// Pinning may have had to render already, to find the images.
	if job.files == nil {
		if err := job.run(ctx, h); err != nil {
			return nil, err
		}
	}
	if job.pinning == nil {
		return job.files, nil
	}
	if slices.Equal(job.found, job.pinning.questions) {
		return images.Write(h.Spec.Images, job.files, h.Status.Images.Pins)
	}
	// A new renderer, or a chart that draws random values. The next pass starts from these images.
	job.pinning.questions = job.found
	if err := r.answer(h, job.pinning); err != nil {
		return nil, err
	}
	return nil, errors.New("the same inputs now give other images")
}

// run renders the blueprint, and reports its warnings and results in h's status.
func (job *renderJob) run(ctx context.Context, h *v1alpha1.Hydration) error {
	start := time.Now()
	output, err := job.blueprint.Render(ctx, job.recipe.Variant)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	metrics.Renders.Observe(start, err)
	output.Warnings = append(job.recipe.Warnings, output.Warnings...)
	report(&h.Status, output)
	if err != nil {
		return renderFailed(err)
	}
	if len(output.Unready) > 0 {
		return problem.Stall(v1alpha1.GateNotMetReason, "%s", strings.Join(output.Unready, "; "))
	}
	job.files = output.Files
	if h.Spec.Images == nil {
		return nil
	}
	var warnings []string
	job.found, warnings, err = images.Find(h.Spec.Images, job.files)
	warn(&h.Status, warnings)
	return err
}

func renderFailed(err error) error {
	if err == nil {
		return nil
	}
	return problem.Recheck(renderInterval, problem.Stall(v1alpha1.RenderFailedReason, "%w", err))
}
