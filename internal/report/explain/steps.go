package explain

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

// step is one thing that was done to a folder, with all objects as it left them.
type step struct {
	origin  Origin
	objects []*manifest.Object
	link    link
	// files is set where the objects are as the blueprint's files have them.
	files bool
	// injects is set if the step brings in the values of an object in the cluster.
	injects bool
	// stage is one more than the step's index in a trace, or 0 if it is in none.
	stage int
}

// link is how the objects of a step are found in the one before.
type link int

const (
	byIdentity link = iota
	inMemory
	inOrder
	inAnotherRender
)

// gather lines up the steps from the blueprint to the output.
func (t *tracing) gather(ctx context.Context) error {
	get := t.Get
	t.replay = t.bestReplay(ctx)
	if t.replay != nil {
		if err := t.addReplay(ctx); err != nil {
			return err
		}
		// The store need not have a render that took no commit.
		rendered := blob.Set{}
		rendered.AddFiles(t.replay.files)
		get = rendered.Over(get)
	}
	for _, folder := range []struct {
		kind   Kind
		digest string
	}{{Render, t.Render}, {Edit, t.Output}} {
		files, err := get.Files(folder.digest)
		if err == nil {
			err = t.addFiles(Origin{Kind: folder.kind}, files)
		}
		if err != nil {
			return fmt.Errorf("read the folder: %w", err)
		}
	}
	return nil
}

func (t *tracing) addFiles(origin Origin, files tree.Files) error {
	objects, err := manifest.Objects(files)
	t.steps = append(t.steps, step{origin: origin, objects: objects})
	return err
}

func (t *tracing) addReplay(ctx context.Context) error {
	r := t.replay
	prelude, err := r.tracer.Prelude(ctx, r.Variant)
	if err != nil {
		return err
	}
	for _, s := range prelude {
		t.steps = append(t.steps, r.step(s, len(t.steps) == 0))
	}
	for i, s := range r.stages {
		next := r.step(s, len(t.steps) == 0)
		if last := len(t.steps) - 1; s.Kind == render.StageStart && r.tracer.Chart() != nil {
			// The last layer has given this very stage.
			next = t.steps[last]
			t.steps = t.steps[:last]
			next.objects = s.Objects
		}
		next.stage = i + 1
		t.steps = append(t.steps, next)
	}
	if err := t.addFiles(Origin{Kind: Publish, Name: "kpt's own annotations"}, r.unpinned); err != nil {
		return err
	}
	if err := t.addFiles(Origin{Kind: Pin, Name: "spec.images"}, r.pinned); err != nil || len(t.Recipients) == 0 {
		return err
	}
	return t.addFiles(Origin{Kind: Publish, Name: "the Repository's spec.encryption"}, r.files)
}

func (r *replay) step(stage render.Stage, first bool) step {
	s := step{objects: stage.Objects, link: inMemory, origin: Origin{Name: stage.Name, File: stage.File, Declared: stage.Position}}
	switch stage.Kind {
	case render.StageStart, render.StageFiles:
		if first {
			s.origin.Kind = Blueprint
			s.files = true
		} else {
			s.origin.Kind = Kustomize
			s.link = byIdentity
		}
	case render.StageValues:
		s.link = inAnotherRender
		s.origin.Kind = Values
		if first {
			s.origin.Kind = Template
		}
		for _, layer := range r.Values[:stage.Index] {
			s.origin.Name = layer.Name
			s.injects = s.injects || layer.Injected
		}
	case render.StageEntry:
		s.origin.Kind = Kustomize
		s.link = inOrder
		if stage.Joined {
			s.origin.Name += " or an entry before it"
		}
	case render.StageContext:
		s.origin.Kind = Context
		s.origin.Name = "spec.packageContext"
	case render.StageInjection:
		s.origin.Kind = Injection
		s.injects = true
	case render.StageFunction:
		s.origin.Kind = Function
		if strings.HasPrefix(stage.Position, "pipeline.") {
			s.origin.Declared = "spec." + stage.Position
		}
	case render.StageHooks:
		s.origin.Kind = Publish
		s.origin.Name = "Helm's hooks"
	case render.StagePatch:
		s.origin.Kind = Patch
		s.origin.Name = r.patches[stage.Index]
	}
	return s
}
