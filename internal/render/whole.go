package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// These names stand in for a site's name in trial renders of a blueprint.
const (
	exampleName = "example"
	otherName   = "another-site"
)

// whole returns the package itself, for others to render.
func (b *Blueprint) whole(ctx context.Context, v Variant) (Output, error) {
	if err := b.checkWhole(v); err != nil {
		return Output{}, err
	}
	r := &run{blueprint: b, objects: slices.Clone(b.objects)}
	patches, err := r.applyVariant(ctx, v)
	if err != nil {
		return Output{Results: r.results}, err
	}
	files, err := r.wholeFiles()
	if err != nil {
		return Output{Results: r.results}, err
	}
	// Check the files as the blueprint's users will load them.
	next, err := b.engine.Load(Source{Files: files, Dir: "."})
	if errors.Is(err, ErrOutside) {
		return Output{}, fmt.Errorf("a whole package must hold all that it refers to: %w", err)
	} else if err != nil {
		return Output{Results: r.results}, err
	}
	trial, err := next.trialRender(ctx, v.Validators)
	output := Output{Results: append(r.results, trial.results...)}
	if err != nil {
		return output, err
	}
	warnings := slices.Concat(r.warnings, trial.warnings, patches.overridden(next.objects, trial.objects))
	slices.Sort(warnings)
	output.Files = files
	output.Warnings = slices.Compact(warnings)
	output.PlainSecrets = trial.secrets
	if rendered := next.inPlace(ctx); rendered != nil {
		output.Files = rendered
	}
	return output, ctx.Err()
}

// checkWhole refuses the settings that cannot be written into a chart's or an overlay's own files.
func (b *Blueprint) checkWhole(v Variant) error {
	var field string
	switch {
	case v.Helm != nil:
		return errors.New("helm cannot apply to a whole package: give the values to the sets and Hydrations that use it")
	case kindOf(b.source) == kptKind:
		return nil
	case v.Name != "" || len(v.Context)+len(v.RemoveContextKeys) > 0:
		field = "packageContext"
	case len(v.Injections) > 0:
		field = "injectors"
	case len(v.Mutators) > 0:
		field = "pipeline.mutators"
	case len(v.Patches) > 0:
		field = "patches"
	default:
		return nil
	}
	return fmt.Errorf("%s cannot apply to a whole Helm chart or kustomize folder, which is copied as it is: edit the copy in Git", field)
}

// applyVariant makes only the variant's changes. The package's own pipeline runs later, at each site.
func (r *run) applyVariant(ctx context.Context, v Variant) (patched, error) {
	if err := r.setContext(v); err != nil {
		return nil, err
	}
	if err := r.inject(v.Injections); err != nil {
		return nil, err
	}
	r.releasePoints(v.Injections)
	packages := r.blueprint.packages
	root := packages[slices.IndexFunc(packages, func(p *kptPackage) bool { return p.dir == "." })]
	mutators, err := r.steps(root, "mutator", v.Mutators, nil)
	if err != nil {
		return nil, err
	}
	for _, s := range mutators {
		if err := r.mutate(ctx, root, s); err != nil {
			return nil, err
		}
	}
	before := r.objects
	if err := r.patch(ctx, v.Patches, true); err != nil {
		return nil, err
	}
	return patchedBetween(before, r.objects), nil
}

// releasePoints makes the injected values defaults: a user of the package may
// fill these points again, and no longer has to.
func (r *run) releasePoints(injections []Injection) {
	gates := map[string]bool{}
	for i, o := range r.objects {
		fills := func(in Injection) bool { return o.Is(in.APIVersion, in.Kind) }
		if o.Annotation(pointAnnotation) != "" && slices.ContainsFunc(injections, fills) {
			r.objects[i] = o.With(manifest.SetText(o.Node, "optional", "metadata", "annotations", pointAnnotation))
			gates[injectionGate(o.Kind(), o.Name())] = true
		}
	}
	isReleased := func(gate *yaml.Node) bool { return gates[manifest.Text(gate, "conditionType")] }
	for i, o := range r.objects {
		list := manifest.Get(o.Node, "info", "readinessGates")
		left := slices.DeleteFunc(slices.Clone(manifest.Items(list)), isReleased)
		if o.Path == kptfileName && len(left) < len(manifest.Items(list)) {
			r.objects[i] = o.With(manifest.Set(o.Node, manifest.WithContent(list, left), "info", "readinessGates"))
		}
	}
}

// trialRender renders the package for a site that keeps the package's own values.
// Its readiness gates are left to the real sites.
func (b *Blueprint) trialRender(ctx context.Context, validators []Function) (*run, error) {
	v := Variant{Validators: validators}
	if b.UsesHelm() {
		v.Helm = &Helm{AllowRandom: true}
	} else if i := slices.IndexFunc(b.objects, isContext); i < 0 || manifest.Text(b.objects[i].Node, "data", "name") == "" {
		v.Name = exampleName // Every site has one.
	}
	site, err := b.forSite(ctx, v)
	if err != nil {
		return &run{}, err
	}
	r := &run{blueprint: site, objects: slices.Clone(site.objects)}
	if err := r.setContext(v); err != nil {
		return r, err
	}
	if err := r.pipelines(ctx, v); err != nil {
		return r, err
	}
	if _, err := r.unready(nil); err != nil {
		return r, err
	}
	_, err = r.publish()
	// A kpt package can start empty, or make its objects from a site's values.
	if _, ok := b.source[kptfileName]; ok && errors.Is(err, errNothingDeployable) {
		r.warnf("with its own values, the package has no deployable object")
		return r, nil
	}
	return r, err
}

// inPlace returns the files as `kpt fn render` would leave them, or nil if that
// could change what a site gets. Each site runs the same pipeline again, and a
// function may append, or use up a placeholder, or spread a point's example values.
func (b *Blueprint) inPlace(ctx context.Context) tree.Files {
	if len(b.points) > 0 || !slices.ContainsFunc(b.packages, func(p *kptPackage) bool { return len(p.mutators) > 0 }) {
		return nil
	}
	r := &run{blueprint: b, objects: slices.Clone(b.objects)}
	if err := r.pipelines(ctx, Variant{}); err != nil || len(r.dropped) > 0 {
		return nil
	}
	r.attribute()
	files, err := r.wholeFiles()
	if err != nil {
		return nil
	}
	rendered, err := b.engine.Load(Source{Files: files, Dir: "."})
	if err != nil {
		return nil
	}
	once, err := b.Render(ctx, Variant{Name: otherName})
	if err != nil {
		return nil
	}
	twice, err := rendered.Render(ctx, Variant{Name: otherName})
	if err != nil || !maps.EqualFunc(once.Files, twice.Files, slices.Equal) || !slices.Equal(once.Unready, twice.Unready) {
		return nil
	}
	return files
}

// patched holds the earlier version of each object that a patch has changed.
type patched map[manifest.ID]*manifest.Object

func patchedBetween(before, after []*manifest.Object) patched {
	p := patched{}
	for _, o := range before {
		p[o.ID()] = o
	}
	for _, o := range after {
		if p[o.ID()] == o {
			delete(p, o.ID())
		}
	}
	return p
}

// overridden returns a warning for each patched object in which the pipeline overwrites the patch.
func (p patched) overridden(published, atSite []*manifest.Object) (warnings []string) {
	final := map[*manifest.Document]*manifest.Object{}
	for _, o := range atSite {
		final[o.Origin] = o
	}
	for _, o := range published {
		before, after := p[o.ID()], final[o.Origin]
		if before == nil || after == nil {
			continue
		}
		if field := undone(manifest.Value(before.Node), manifest.Value(o.Node), manifest.Value(after.Node), ""); field != "" {
			const format = "%s: the package's own functions overwrite the patched %s of %s at every site; patch their config instead"
			warnings = append(warnings, fmt.Sprintf(format, o.File(), field[1:], o.ID()))
		}
	}
	return warnings
}

// undone returns the first field that has changed from before to set, and again
// from there to final.
func undone(before, set, final any, field string) string {
	if reflect.DeepEqual(before, set) || reflect.DeepEqual(set, final) {
		return ""
	}
	switch set := set.(type) {
	case map[string]any:
		before, _ := before.(map[string]any)
		final, _ := final.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if found := undone(before[key], set[key], final[key], field+"."+key); found != "" {
				return found
			}
		}
		return ""
	case []any:
		before, _ := before.([]any)
		final, _ := final.([]any)
		// Only lists of one length can be compared by position.
		for i := 0; i < len(set) && len(before) == len(set) && len(final) == len(set); i++ {
			if found := undone(before[i], set[i], final[i], fmt.Sprintf("%s[%d]", field, i)); found != "" {
				return found
			}
		}
		return ""
	}
	return field
}
