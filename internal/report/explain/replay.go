package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/text"
)

// replay is the folder, rendered again.
type replay struct {
	*recipe.Recipe
	blueprint lock.Blueprint
	tracer    *render.Tracer
	// patches names the variant's, and read holds the objects that it injects.
	patches []string
	read    map[lock.Object]*unstructured.Unstructured
	row     *v1alpha1.Row
	stages  []render.Stage
	// pinned are unpinned with their images pinned, and files have the names that encryption gives too.
	unpinned, pinned, files tree.Files

	// authentic is set if the inputs are those that the folder was made from.
	// Otherwise changed names those that are known to differ.
	authentic bool
	changed   []string
	// differing are the objects that the stored render has otherwise.
	differing []string
}

// rank prefers a replay that gives the folder, and then one of its own inputs.
func (r *replay) rank() (rank int) {
	if r == nil {
		return -1
	}
	if len(r.differing) == 0 {
		rank = 2
	}
	if r.authentic {
		rank++
	}
	return rank
}

const bestRank = 3

// bestReplay tries the current inputs, and then what is left of the recorded
// ones. It returns nil if neither can stand for the stored render.
func (t *tracing) bestReplay(ctx context.Context) *replay {
	var best *replay
	var failure error
	if t.Hydration.Pin() == nil || t.Recorded == nil {
		best, failure = t.renderAgain(ctx, nil)
	}
	if t.Recorded != nil && best.rank() < bestRank {
		var past *replay
		past, failure = t.renderAgain(ctx, t.Recorded)
		if past.rank() >= best.rank() {
			best = past
		}
		t.answer.Blueprint = &t.Recorded.Blueprint
		t.answer.RestoredFrom = t.Recorded.RestoredFrom
	}
	const unknown = "so the steps within the render are unknown"
	switch {
	case best.rank() < 1 && failure != nil:
		t.warnf("the folder cannot be rendered again, %s: %v", unknown, failure)
		return nil
	case best.rank() < 1:
		t.warnf("rendering again does not give this folder, %s: %s", unknown, best.cause())
		return nil
	case len(best.differing) > 0:
		t.warnf("the same inputs now give other objects, as with a random chart or a changed function: %s",
			text.Names(best.differing, len(best.differing)))
	case !best.authentic:
		t.warnf("these steps give the same objects as the folder's own did, but %s", best.cause())
	}
	t.answer.Blueprint = &best.blueprint
	t.answer.Reproduced = len(best.differing) == 0
	return best
}

func (r *replay) cause() string {
	if len(r.changed) == 0 {
		return "its inputs have changed since"
	}
	return "there have been changes to " + strings.Join(r.changed, ", ")
}

// renderAgain renders the spec, with as much of past in its place as a lock holds.
// Without past, it renders the spec as it is.
func (t *tracing) renderAgain(ctx context.Context, past *lock.Inputs) (r *replay, err error) {
	h := t.Hydration
	r = &replay{read: map[lock.Object]*unstructured.Unstructured{}}
	if past != nil {
		r.blueprint = past.Blueprint
	} else if r.blueprint, err = t.Current(); err != nil {
		return nil, err
	}
	if err := r.prepare(t.Folder); err != nil {
		return nil, err
	}
	policy, pinned := h.Spec.Images, []images.Ref(nil)
	if past != nil {
		policy, pinned = r.rewind(past, policy, t.Digester)
	} else if h.Status.Images != nil {
		pinned = h.Status.Images.Pins
	}
	borrowed := ""
	if t.Recorded != nil && r.tracer.UsesHelm() {
		borrowed = t.Recorded.BorrowedNamespace
		r.Variant.Cluster.Revision = t.Recorded.Release
		r.Variant.Cluster.Since = cmp.Or(t.Recorded.Charts, &lock.Charts{}).Since
		if r.Variant.Cluster.Published, err = t.Get.Files(t.Output); err != nil {
			return nil, err
		}
	}
	output, stages, err := r.tracer.Trace(ctx, r.Variant)
	if err != nil {
		return nil, err
	}
	if borrowed != "" {
		delete(output.Files, render.NamespaceFile)
	}
	r.stages = stages
	r.unpinned = output.Files
	r.pinned = output.Files
	recipients := t.Recipients
	if past != nil {
		recipients = past.Recipients
	}
	fingerprint := t.Digester.Fingerprint(draft.Borrowing(r.Fingerprint(r.blueprint), borrowed), recipients)
	if policy != nil {
		fingerprint = images.Fingerprint(images.Asking(fingerprint, policy), pinned)
		if r.pinned, err = images.Write(policy, r.unpinned, pinned); err != nil {
			return nil, err
		}
	}
	r.files = r.pinned
	inputs := r.Inputs(r.blueprint)
	if len(recipients) > 0 {
		r.files = t.Digester.SaltNames(r.pinned)
		inputs = inputs.Keyed(t.Digester.Digest, recipients)
	}
	if past != nil {
		r.changed = past.Changes(&inputs)
	}
	// A rollback's fingerprint is that of its files.
	r.authentic = slices.Contains(t.Fingerprints, fingerprint) || past != nil && past.RestoredFrom != "" && len(r.changed) == 0
	return r, r.compare(t.Folder)
}

func (r *replay) prepare(site Folder) error {
	source, err := site.Read(r.blueprint)
	if err != nil {
		return err
	}
	if r.tracer, err = site.Engine.NewTracer(source); err != nil {
		return err
	}
	spec := &site.Hydration.Spec
	for i := range spec.Patches {
		r.patches = append(r.patches, fmt.Sprintf("spec.patches[%d]", i))
	}
	for i := range spec.SitePatches {
		r.patches = append(r.patches, fmt.Sprintf("spec.sitePatches[%d]", i))
	}
	read := func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		o, err := site.Objects(kind, name)
		r.read[lock.Object{Kind: kind.Kind, Name: name}] = o
		return o, err
	}
	r.row = spec.Row
	if r.Recipe, err = recipe.New(spec, r.tracer.Points(), read); err != nil {
		return err
	}
	if r.tracer.UsesHelm() && spec.AsBlueprint == nil {
		r.TellCharts(spec.KubeVersion)
	}
	r.Variant.Cluster = site.Cluster
	return nil
}

// rewind takes out what the spec has gained since past, and returns the images that past records as pinned.
func (r *replay) rewind(past *lock.Inputs, policy *v1alpha1.Images, digester sops.Digester) (*v1alpha1.Images, []images.Ref) {
	v := &r.Variant
	digest := blob.SumJSON
	if len(past.Recipients) == 0 {
		v.Context = past.Context
	} else {
		digest = func(input any) string { return digester.Digest(blob.SumJSON(input)) }
	}
	for i, p := range slices.Backward(v.Patches) {
		if !slices.Contains(past.Patches, digest(p)) {
			v.Patches = slices.Delete(v.Patches, i, i+1)
			r.patches = slices.Delete(r.patches, i, i+1)
		}
	}
	isNew := func(f render.Function) bool {
		return !slices.Contains(past.Functions, lock.Function{Image: f.Image, Digest: digest(f)})
	}
	v.Validators = slices.DeleteFunc(v.Validators, isNew)
	// Mutators are known by their index, so only the last ones can go.
	for len(v.Mutators) > 0 && isNew(v.Mutators[len(v.Mutators)-1]) {
		v.Mutators = v.Mutators[:len(v.Mutators)-1]
	}
	if h := past.Helm; h != nil && v.Helm != nil {
		v.Helm.ReleaseName = h.ReleaseName
		v.Helm.Namespace = h.Namespace
		v.Helm.KubeVersion = h.KubeVersion
		v.Helm.APIVersions = h.APIVersions
	}
	if past.Images == nil {
		return nil, nil
	}
	var pinned []images.Ref
	for _, p := range past.Images.Pins {
		pinned = append(pinned, images.Ref(p))
	}
	return cmp.Or(policy, &v1alpha1.Images{}), pinned
}

// compare looks at objects where the bytes differ, since an adopted folder keeps
// its own layout.
func (r *replay) compare(site Folder) error {
	if (blob.Set{}).AddFiles(r.files) == site.Render {
		return nil
	}
	stored, err := site.Get.Files(site.Render)
	if errors.Is(err, blob.ErrMissing) {
		return errors.New("the inputs give other files than the folder started from, which the store has lost")
	} else if err != nil {
		return err
	}
	differences, err := compare.Folders(stored, r.files)
	for _, change := range differences {
		r.differing = append(r.differing, query(change.Object).String())
	}
	r.differing = slices.Compact(r.differing)
	return err
}
