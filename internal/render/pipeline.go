package render

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
)

func (r *run) pipelines(ctx context.Context, v Variant) error {
	ctx = function.WithSurroundings(ctx, function.Surroundings{CRDs: v.Cluster.CRDs})
	var last func() error
	for _, p := range r.blueprint.packages {
		mutators, err := r.steps(p, "mutator", v.Mutators, p.mutators)
		if err != nil {
			return err
		}
		validators, err := r.steps(p, "validator", v.Validators, p.validators)
		if err != nil {
			return err
		}
		for _, s := range mutators {
			if err := r.mutate(ctx, p, s); err != nil {
				return err
			}
		}
		// The root may run first, but its validators must see the patched objects.
		if p.dir == "." && len(v.Patches) > 0 {
			last = func() error { return r.validate(ctx, p, validators) }
		} else if err := r.validate(ctx, p, validators); err != nil {
			return err
		}
	}
	if last == nil {
		return ctx.Err()
	}
	if err := r.patch(ctx, v.Patches, false); err != nil {
		return err
	}
	return last()
}

func (r *run) validate(ctx context.Context, p *kptPackage, validators []*step) error {
	for _, s := range validators {
		if _, err := r.apply(ctx, p, s); err != nil {
			return err
		}
	}
	return nil
}

// steps returns the functions that run for a package. In the root package, the
// variant's come first, except for those that must see the package's result.
func (r *run) steps(p *kptPackage, role string, added []Function, own []*step) ([]*step, error) {
	if p.dir != "." {
		return own, nil
	}
	var steps, last []*step
	for i, fn := range added {
		s, err := r.blueprint.newStep(p, declaration{Function: fn}, fmt.Sprintf("pipeline.%ss[%d]", role, i))
		if err != nil {
			return nil, err
		}
		if builtin.RunsLast(fn.Image) {
			last = append(last, s)
		} else {
			steps = append(steps, s)
		}
	}
	return append(append(steps, own...), last...), nil
}

func (r *run) mutate(ctx context.Context, p *kptPackage, s *step) error {
	objects, err := r.apply(ctx, p, s)
	if err != nil {
		return err
	}
	if err := keepSealed(r.objects, objects); err != nil {
		return fmt.Errorf("%s: %w", s.label, err)
	}
	r.objects = objects
	r.recordFunction(s)
	return nil
}

// apply returns all objects as they are after one step of a package.
func (r *run) apply(ctx context.Context, p *kptPackage, s *step) ([]*manifest.Object, error) {
	selected := func(o *manifest.Object) bool { return p.contains(o) && s.selects(o) }
	var input []*manifest.Object
	for _, o := range r.objects {
		if selected(o) {
			input = append(input, o)
		}
	}
	around := function.SurroundingsOf(ctx, nil)
	around.Objects = r.objects
	result, err := s.call(function.WithSurroundings(ctx, around), input, r.objects, r.dropped)
	r.noteDropped(input, result.Objects)
	r.redactor.watch(input, result.Objects, []*manifest.Object{s.config})
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s: %w", s.label, ctx.Err())
	}
	err = r.report(s, result.Findings, err)
	if err == nil {
		err = place(p, result.Objects)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", s.label, r.sanitize(err.Error()))
	}
	if s.warning != "" {
		r.warnf("%s: %s", s.label, s.warning)
	}
	for _, warning := range result.Warnings {
		r.warnf("%s: %s", s.label, r.sanitize(warning))
	}
	r.configs = append(r.configs, s.configFile)
	return merge(r.objects, selected, result.Objects), nil
}

// merge puts a function's output in the places of its input.
func merge(all []*manifest.Object, selected func(*manifest.Object) bool, output []*manifest.Object) []*manifest.Object {
	merged := make([]*manifest.Object, 0, len(all))
	for _, o := range all {
		switch {
		case !selected(o):
			merged = append(merged, o)
		case len(output) > 0:
			merged = append(merged, output[0])
			output = output[1:]
		}
	}
	return append(merged, output...)
}

// place gives new objects a file by kpt's rule, and keeps every file within its
// package.
func place(p *kptPackage, objects []*manifest.Object) error {
	for i, o := range objects {
		if o.Origin != nil && o.File() == o.Origin.File {
			continue
		}
		placed := *o
		if placed.Package == "" {
			placed.Package = p.dir
		}
		if placed.Path == "" {
			placed.Path = path.Join(o.Namespace(), fileNameEscaper.Replace(strings.ToLower(o.Kind())+"_"+o.Name())+".yaml")
		}
		placed.Path = path.Clean(strings.TrimLeft(placed.Path, "/"))
		if err := tree.CheckPath(placed.Path); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.ID(), err)
		}
		objects[i] = &placed
	}
	return nil
}

// fileNameEscaper serves RBAC names such as "system:reader", which Windows
// could not check out.
var fileNameEscaper = strings.NewReplacer(":", "_", "/", "_")
