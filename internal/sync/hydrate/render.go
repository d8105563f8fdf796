package hydrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// renderInterval is how often a failed render is tried again: a custom function can fail by chance.
const renderInterval = 5 * time.Minute

// renderJob is all that one site's render reads.
type renderJob struct {
	blueprint worker.Blueprint
	// name is the blueprint's, for messages.
	name   string
	recipe *recipe.Recipe
	// fingerprint is that of the blueprint and the recipe.
	fingerprint string
	// usesHelm is set if the render depends on what Git holds.
	usesHelm bool
	// pinning is nil unless the Hydration pins its images.
	pinning *pinning

	// files are the output before images are pinned, and found are the images in
	// them. Both are nil until the blueprint has been rendered.
	files tree.Files
	found []images.Ref
	// drawn names the fields of files that got a random value.
	drawn []string
}

// nameOf names what can make h's render run away.
func nameOf(h *v1alpha1.Hydration, b lock.Blueprint) string {
	name := strings.TrimSpace(fmt.Sprintf("blueprint %q %s", b.Package, b.Revision))
	if h.Spec.Pipeline != nil {
		name += " with spec.pipeline"
	}
	return name
}

// description keeps a refusal too, which a whole fleet would otherwise repeat.
type description struct {
	worker.Description
	refusal error
}

// describe asks a worker about a blueprint once for all its sites.
func (r *Drafter) describe(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (worker.Description, error) {
	digest := job.blueprint.Digest
	if d, ok := r.descriptions.Get(digest); ok {
		return d.Description, d.refusal
	}
	var d description
	err := r.workers.run(ctx, h, task{blueprint: job.name, inputs: digest, loadOnly: true, call: func(ctx context.Context) (err error) {
		d.Description, err = r.workers.pool.Describe(ctx, job.blueprint)
		return err
	}})
	if _, refused := errors.AsType[*worker.Error](err); refused || err == nil {
		d.refusal = err
		r.descriptions.Add(digest, d, 1)
	}
	return d.Description, err
}

// chartRenderer renders a chart that h is to publish whole.
func (r *Drafter) chartRenderer(ctx context.Context, h *v1alpha1.Hydration) draft.ChartRenderer {
	return func(chart tree.Files) (files tree.Files, err error) {
		t := task{blueprint: "the chart", inputs: h.Status.Draft.Digest, call: func(ctx context.Context) (err error) {
			files, err = r.workers.pool.ChartRenderer(ctx)(chart)
			return err
		}}
		err = r.workers.run(ctx, h, t)
		return files, err
	}
}

// render returns the files that h's inputs give.
func (r *Drafter) render(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (tree.Files, error) {
	// Pinning may have had to render already, to find the images.
	if job.files == nil {
		if err := r.run(ctx, h, job); err != nil {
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
func (r *Drafter) run(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) error {
	var output render.Output
	err := r.workers.run(ctx, h, task{blueprint: job.name, inputs: job.fingerprint, call: func(ctx context.Context) (err error) {
		start := time.Now()
		output, err = r.workers.pool.Render(ctx, job.blueprint, job.recipe.Variant)
		if ctx.Err() == nil {
			metrics.Renders.Observe(start, err)
		}
		return err
	}})
	output.Warnings = append(job.recipe.Warnings, output.Warnings...)
	report(&h.Status, output)
	if err != nil {
		return err
	}
	if len(output.Unready) > 0 {
		return problem.Stall(v1alpha1.GateNotMetReason, "%s", strings.Join(output.Unready, "; "))
	}
	job.files = output.Files
	job.drawn = output.Drawn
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
