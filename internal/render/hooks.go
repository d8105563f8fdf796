package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// applyHooks leaves the deployable objects that Helm would have in the cluster at this revision.
// It follows the pipeline, because a patch of a hook must match at every revision.
func (r *run) applyHooks(v Variant) error {
	release := hook.Release{
		Revision: v.Cluster.Revision, Rendered: r.blueprint.objects, Found: r.blueprint.found,
		Objects:   slices.DeleteFunc(slices.Clone(r.objects), func(o *manifest.Object) bool { return !r.deployable(o) }),
		Published: v.Cluster.Published,
	}
	if r.blueprint.chart != nil {
		release.Namespace = v.Helm.namespace()
	}
	for _, o := range release.Objects {
		if o.Unchanged() {
			continue
		}
		// Nodes are shared, so a small object in memory can be vast to walk.
		if err := o.CheckSize(); err != nil {
			return o.Errorf("%s is too large: %w", o.ID(), err)
		}
	}
	result, err := hook.Apply(release)
	if err != nil {
		return err
	}
	r.warnings = append(r.warnings, result.Warnings...)
	r.objects = result.Objects
	r.forgetDrawn(release.Objects)
	for _, o := range result.Carried {
		r.putBack(o, len(v.Cluster.Salt) > 0)
	}
	r.record(Stage{Kind: StageHooks})
	r.onlyHooks = len(r.objects) == 0 && len(release.Objects) > 0 && holdsOnlyHooks(v.Cluster.Published)
	return nil
}

// forgetDrawn drops the drawn values that only hooks have which are now left out. before are the objects with those hooks.
func (r *run) forgetDrawn(before []*manifest.Object) {
	if len(r.blueprint.drawn) == 0 || len(before) == len(r.objects) {
		return
	}
	asRendered := func(objects []*manifest.Object) map[string]bool {
		values := map[string]bool{}
		for _, o := range objects {
			if o.Origin != nil {
				addScalars(values, o.Origin.Node)
			}
		}
		return values
	}
	had, has := asRendered(before), asRendered(r.objects)
	r.blueprint.drawn = slices.DeleteFunc(r.blueprint.drawn, func(d helm.Drawn) bool { return had[d.Value] && !has[d.Value] })
}

// holdsOnlyHooks reports whether emptying a folder would prune nothing but Jobs that have had their turn.
func holdsOnlyHooks(files tree.Files) bool {
	objects, err := manifest.Objects(files)
	return err == nil && !slices.ContainsFunc(objects, func(o *manifest.Object) bool { return !hook.RunsOnce(o) })
}

// putBack adds a published object at its place in its file, so that the file keeps its bytes.
func (r *run) putBack(o *manifest.Object, encrypts bool) {
	placed := *o
	// Encryption moves each Secret out of a file with several objects, and must find the same file again.
	if shared, moved := strings.CutSuffix(o.Path, ".secret-"+o.Name()+".yaml"); moved && encrypts && !o.IsSealed() {
		placed.Path = shared + ".yaml"
	}
	file := placed.Path
	var places []int
	for i, other := range r.objects {
		if readableName(other.File()) == file {
			placed.Package = other.Package
			placed.Path = other.Path
			places = append(places, i)
		}
	}
	r.objects = append(r.objects, &placed)

	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(r.objects[a].Index, r.objects[b].Index) })
	for index, i := range slices.Insert(places, min(o.Index, len(places)), len(r.objects)-1) {
		renumbered := *r.objects[i]
		renumbered.Index = index
		r.objects[i] = &renumbered
	}
}
