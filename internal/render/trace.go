package render

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// StageKind says what a stage of a render does.
type StageKind int

// The stages of every render.
const (
	// StageStart has a package's files, or all that Helm or kustomize make of them.
	StageStart StageKind = iota
	StageContext
	StageInjection
	StageFunction
	StagePatch
	// StageHooks has the hooks of a chart as they are published. Other blueprints do not have it.
	StageHooks
)

// The stages that lead up to the StageStart of a chart or an overlay.
const (
	// StageValues has a chart's output with its first Index layers of values.
	StageValues StageKind = iota + StageHooks + 1
	// StageFiles has the objects that an overlay lists.
	StageFiles
	// StageEntry has an overlay's output up to one entry of a kustomization.
	StageEntry
)

// Stage is one step of a render, with all objects as it left them.
type Stage struct {
	Kind StageKind
	// Name is a function's, or the field of a kustomization.
	Name string
	// Position is where that is declared, and File holds its config or patch.
	Position, File string
	// Index counts a variant's patches from 0, and its layers of values from 1.
	Index int
	// Joined is set if the stages just before this one gave no output by
	// themselves, so that their work shows here.
	Joined  bool
	Objects []*manifest.Object
}

func (r *run) record(s Stage) {
	if r.stages != nil {
		s.Objects = slices.Clone(r.objects)
		*r.stages = append(*r.stages, s)
	}
}

func (r *run) recordFunction(s *step) {
	if r.stages == nil {
		return
	}
	stage := Stage{Kind: StageFunction, Name: builtin.Name(s.Image), Position: s.position, File: s.configFile}
	if s.Name != "" {
		stage.Name += " " + s.Name
	}
	if s.configRef != nil && s.config != nil {
		stage.File = s.config.File()
	}
	r.record(stage)
}

// Tracer renders a blueprint stage by stage.
type Tracer struct {
	*Blueprint
	src Source
}

// NewTracer loads a blueprint in order to find out where its values come from.
func (e *Engine) NewTracer(src Source) (*Tracer, error) {
	b, err := e.Load(src)
	if err != nil {
		return nil, err
	}
	return &Tracer{b, src}, nil
}

// Trace is Render with its stages. Every variant with the same functions and
// patches has the same ones, and a failed render has those that it got through.
func (t *Tracer) Trace(ctx context.Context, v Variant) (Output, []Stage, error) {
	var stages []Stage
	output, err := t.render(ctx, v, &stages)
	return output, stages, err
}

// Chart returns the blueprint's chart, or nil if the blueprint is not a chart.
func (t *Tracer) Chart() *helm.Chart { return t.chart }

// PointValues returns the blueprint's own values at the point that an injection fills.
func (t *Tracer) PointValues(in Injection) map[string]any {
	for _, o := range t.objects {
		if o.Annotation(pointAnnotation) != "" && o.Is(in.APIVersion, in.Kind) {
			values, _ := manifest.Value(manifest.Get(o.Node, injectedField(o))).(map[string]any)
			return values
		}
	}
	return nil
}

// Prelude returns the stages within Helm or kustomize, and none for other
// packages. These tools show no steps, so each stage is a render of its own.
func (t *Tracer) Prelude(ctx context.Context, v Variant) (_ []Stage, err error) {
	defer recoverAs(&err)
	switch {
	case t.chart != nil:
		return t.layers(ctx, v)
	case kindOf(t.source) == overlayKind:
		return t.entries(ctx, v)
	default:
		return nil, nil
	}
}

// layers renders the chart with no values, then with one layer, two, and so on. It
// returns the stages after the last render that failed.
func (t *Tracer) layers(ctx context.Context, v Variant) ([]Stage, error) {
	all := cmp.Or(v.Helm, &Helm{})
	var stages []Stage
	for n := range len(all.Values) + 1 {
		some := *all
		// A random value would look like a change that the layer made.
		some.Values = all.Values[:n]
		some.AllowRandom = all.AllowRandom && n == len(all.Values)
		v.Helm = &some
		site, err := t.renderChart(ctx, v)
		if err != nil && n == len(all.Values) {
			return nil, err
		} else if err != nil {
			stages = nil
			continue
		}
		stages = append(stages, Stage{Kind: StageValues, Index: n, Objects: site.objects})
	}
	return stages, ctx.Err()
}

func (t *Tracer) entries(ctx context.Context, v Variant) ([]Stage, error) {
	steps, err := kustomize.NewSteps(path.Clean(t.src.Dir), t.src.file, t.src.folder)
	if err != nil {
		return nil, err
	}
	settings, err := overlaySettings(v)
	if err != nil {
		return nil, err
	}
	listed := steps.Resources()
	inflated, err := steps.Inflate(ctx, settings)
	if err != nil {
		return nil, err
	}
	stages := []Stage{{Kind: StageFiles, Objects: slices.Concat(listed, inflated)}}
	var edit kustomize.Edit
	if t.overlay != nil && len(v.Injections) > 0 {
		edit = t.injecting(v.Injections)
		injected, err := edit(listed)
		if err != nil {
			return nil, err
		}
		stages = append(stages, Stage{Kind: StageInjection, Objects: slices.Concat(injected, inflated)})
	}
	built, err := steps.Build(ctx, edit)
	for _, s := range built {
		stage := Stage{Kind: StageEntry, Name: s.Field, Position: s.Position, File: s.File, Joined: s.Joined, Objects: s.Objects}
		stages = append(stages, stage)
	}
	return stages, err
}
