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
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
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
	// encrypter is nil unless the Secrets are encrypted. Then fingerprint is keyed, and unkeyed is not.
	encrypter *sops.Encrypter
	unkeyed   string
	// usesHelm is set if the render depends on what Git holds.
	usesHelm bool
	// pinning is nil unless the Hydration pins its images.
	pinning *pinning

	// ledgers are read once, so that a chart looks into the very folder that its draft replaces.
	ledgers func() (map[string]*ledger.Ledger, error)
	// borrowed is the Namespace that the render makes, if another package of the site has it.
	borrowed string

	// The rest is set by run.
	installed draft.Installed
	outputs   []output
	// found are the images in all outputs.
	found []images.Ref
}

// output is the render of one variant, before its images are pinned.
type output struct {
	render.Output
	release int
	// images are those to pin in its files.
	images []images.Ref
	err    error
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

// render returns the files that h's inputs give. Only a change upgrades a chart: inputs that
// give the same objects at Git's revision cause no draft, and run no hook.
func (r *Drafter) render(ctx context.Context, h *v1alpha1.Hydration, in draft.Input, job *renderJob) *draft.Render {
	if same := reencrypted(h, in, job); same != nil {
		return same
	}
	// Pinning may have had to render already, to find the images.
	if job.outputs == nil {
		if err := r.run(ctx, h, job); err != nil {
			return &draft.Render{Err: err}
		}
	}
	if job.pinning != nil && !slices.Equal(job.found, job.pinning.questions) {
		// A new renderer, or a chart that draws random values. The next pass starts from these images.
		job.pinning.questions = job.found
		if err := r.answer(h, job.pinning); err != nil {
			return &draft.Render{Err: err}
		}
		return &draft.Render{Err: errors.New("the same inputs now give other images")}
	}
	if len(job.outputs) > 1 {
		if last := job.unchanged(h, in, job.outputs[0]); last != nil {
			return last
		}
	}
	return r.finish(h, in, job, job.outputs[len(job.outputs)-1])
}

// unchanged returns the render that Git holds if probe shows that it still stands, or else nil.
func (job *renderJob) unchanged(h *v1alpha1.Hydration, in draft.Input, probe output) *draft.Render {
	charts := probe.charts(h)
	if probe.err != nil || charts.Shape != job.installed.Charts.Shape {
		return nil
	}
	namespace := probe.Files[render.NamespaceFile]
	if job.borrowed != "" {
		namespace = nil
	}
	last := draft.LastRender(h, in, namespace)
	if last != nil {
		last.Charts = charts
		report(&h.Status, probe.Output)
	}
	return last
}

// charts returns what the lock records of o's releases. A moved pin is a change of them.
func (o output) charts(h *v1alpha1.Hydration) *lock.Charts {
	if o.Shape == "" {
		return &lock.Charts{Since: o.Since}
	}
	var pins []images.Ref
	if h.Status.Images != nil {
		pins = slices.DeleteFunc(slices.Clone(h.Status.Images.Pins), func(pin images.Ref) bool {
			return !slices.Contains(o.images, images.Question(pin))
		})
		slices.SortFunc(pins, func(a, b images.Ref) int { return strings.Compare(images.Describe(a), images.Describe(b)) })
	}
	return &lock.Charts{Since: o.Since, Shape: blob.Short(blob.SumJSON([]any{o.Shape, pins}), 32)}
}

// finish makes an output what is published, and reports its warnings and results in h's status.
func (r *Drafter) finish(h *v1alpha1.Hydration, in draft.Input, job *renderJob, o output) *draft.Render {
	report(&h.Status, o.Output)
	result := &draft.Render{Files: o.Files, Release: o.release, Drawn: o.Drawn, Digests: o.Digests, Err: o.err}
	if job.usesHelm {
		result.Charts = o.charts(h)
	}
	if job.borrowed != "" {
		delete(result.Files, render.NamespaceFile)
	}
	if job.pinning != nil && result.Err == nil {
		result.Files, result.Err = images.Write(h.Spec.Images, result.Files, h.Status.Images.Pins)
	}
	if result.Err == nil {
		result.Files, result.Err = draft.Encrypt(h, in, result.Files)
	}
	return result
}

// run renders each variant of job. It fails if all of them do.
func (r *Drafter) run(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) error {
	variants, err := r.variants(ctx, h, job)
	if err != nil {
		return err
	}
	var outputs []output
	for _, v := range variants {
		o := r.runVariant(ctx, h, job, v)
		outputs = append(outputs, o)
		// Only a template's own failure can be particular to a revision.
		if _, refused := errors.AsType[*worker.Error](o.err); o.err != nil && !refused {
			outputs = []output{o}
			break
		}
	}
	last := outputs[len(outputs)-1]
	report(&h.Status, last.Output)
	if outputs[0].err != nil && last.err != nil {
		return last.err
	}
	job.outputs = outputs
	return job.findImages(h.Spec.Images)
}

func (r *Drafter) runVariant(ctx context.Context, h *v1alpha1.Hydration, job *renderJob, v render.Variant) output {
	o := output{release: v.Cluster.Revision}
	o.err = r.workers.run(ctx, h, task{blueprint: job.name, inputs: job.fingerprint, call: func(ctx context.Context) (err error) {
		start := time.Now()
		o.Output, err = r.workers.pool.Render(ctx, job.blueprint, v)
		if ctx.Err() == nil {
			metrics.Renders.Observe(start, err)
		}
		return err
	}})
	o.Warnings = slices.Concat(job.recipe.Warnings, o.Warnings)
	if o.err == nil && len(o.Unready) > 0 {
		o.err = problem.Stall(v1alpha1.GateNotMetReason, "%s", strings.Join(o.Unready, "; "))
	}
	if job.encrypter != nil {
		o.Warnings = slices.DeleteFunc(o.Warnings, isPlainWarning)
		o.hideSecrets(v.Cluster.Published)
	}
	return o
}

// findImages notes the images that policy, which may be nil, pins in any output.
func (job *renderJob) findImages(policy *v1alpha1.Images) error {
	if policy == nil {
		return nil
	}
	for i, o := range job.outputs {
		found, warnings, err := images.Find(policy, o.Files)
		if err != nil {
			return err
		}
		job.outputs[i].images = found
		job.outputs[i].Warnings = slices.Concat(o.Warnings, warnings)
		for _, image := range found {
			if !slices.Contains(job.found, image) {
				job.found = append(job.found, image)
			}
		}
	}
	return nil
}

func renderFailed(err error) error {
	if err == nil {
		return nil
	}
	return problem.Recheck(renderInterval, problem.Stall(v1alpha1.RenderFailedReason, "%w", err))
}
