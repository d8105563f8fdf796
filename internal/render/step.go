package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
)

// step is a function of a pipeline, compiled with the blueprint's version of its
// config. A site can change that config, so configErr is reported only when the
// step runs with the config unchanged.
type step struct {
	Function
	pkg        *kptPackage
	when       *condition
	configRef  *Selector
	position   string // where it is declared
	label      string // for messages
	warning    string // about the image's version, or ""
	configFile string // from the blueprint's root
	compile    function.Compiler
	config     *manifest.Object
	compiled   function.Func
	configErr  error
}

func (b *Blueprint) newStep(p *kptPackage, fn declaration, position string) (*step, error) {
	if fn.Image == "" {
		return nil, fmt.Errorf("%s: a function needs an image", position)
	}
	compile, warning, err := b.engine.lookup(fn.image())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", position, err)
	}
	s := &step{Function: fn.Function, pkg: p, configRef: fn.ConfigRef, compile: compile, position: position, warning: warning}
	s.label = position + ": function " + builtin.Name(fn.Image)
	if fn.Name != "" {
		s.label += fmt.Sprintf(" %q", fn.Name)
	}
	if fn.When != "" {
		if s.when, err = compileCondition(fn.When); err != nil {
			return nil, fmt.Errorf("%s: when: %w", s.label, err)
		}
	}
	switch {
	case fn.ConfigRef != nil && (fn.ConfigPath != "" || len(fn.ConfigMap) > 0):
		return nil, fmt.Errorf("%s: has configRef as well as configPath or configMap", s.label)
	case fn.ConfigRef != nil && (fn.ConfigRef.Kind == "" || fn.ConfigRef.Name == ""):
		return nil, fmt.Errorf("%s: configRef needs a kind and a name", s.label)
	case fn.ConfigRef != nil:
		s.config, s.configErr = s.referredConfig(p.objects)
	case fn.ConfigPath != "" && len(fn.ConfigMap) > 0:
		return nil, fmt.Errorf("%s: has both configPath and configMap", s.label)
	case fn.ConfigPath != "":
		if err := tree.CheckPath(path.Clean(fn.ConfigPath)); err != nil {
			return nil, fmt.Errorf("%s: configPath must stay within the package: %w", s.label, err)
		}
		s.configFile = path.Join(p.dir, fn.ConfigPath)
		s.config, s.configErr = b.readConfig(s.configFile)
	case len(fn.ConfigMap) > 0:
		s.config = newConfigMap("configMap", "function-input", fn.ConfigMap)
	}
	if s.configErr == nil {
		s.compiled, s.configErr = compile(s.config)
	}
	return s, nil
}

func (b *Blueprint) readConfig(name string) (*manifest.Object, error) {
	data, ok := b.source[name]
	if !ok {
		return nil, missingConfigError(fmt.Sprintf("configPath: the package has no file %q", name))
	}
	file, ok := b.files[name]
	if !ok { // ignored, or not named like a manifest
		var err error
		if file, err = manifest.Read(name, data); err != nil {
			return nil, err
		}
	}
	if len(file.Objects) != 1 {
		return nil, fmt.Errorf("configPath: %s must hold one object, not %d", name, len(file.Objects))
	}
	return file.Objects[0], nil
}

// call runs the function on input. Its config is looked for among the present
// objects, and then among those that earlier functions dropped.
func (s *step) call(ctx context.Context, input, present, dropped []*manifest.Object) (_ function.Result, err error) {
	defer recoverAs(&err)
	if s.when != nil {
		if holds, err := s.when.holds(ctx, input); err != nil {
			return function.Result{}, fmt.Errorf("when: %w", err)
		} else if !holds {
			return function.Result{Objects: input}, nil
		}
	}
	fn, err := s.prepare(present, dropped)
	if err != nil {
		return function.Result{}, err
	}
	result, err := fn(ctx, input)
	if err != nil {
		return result, err
	}
	for _, o := range result.Objects {
		if !o.Unchanged() {
			if err := manifest.CheckShape(o.Node); err != nil {
				return result, o.Errorf("%w", err)
			}
		}
	}
	return result, nil
}

// prepare compiles the function again if the package context, an injection or an
// earlier function has changed its config.
func (s *step) prepare(present, dropped []*manifest.Object) (function.Func, error) {
	for _, objects := range [][]*manifest.Object{present, dropped} {
		switch config, err := s.currentConfig(objects); {
		case err != nil:
			return nil, err
		case config == nil:
		case s.config != nil && config.Node == s.config.Node:
			return s.compiled, s.configErr
		default:
			return s.compile(config)
		}
	}
	return s.compiled, s.configErr
}

// currentConfig returns nil if the config is not among the objects.
func (s *step) currentConfig(objects []*manifest.Object) (*manifest.Object, error) {
	_, missing := errors.AsType[missingConfigError](s.configErr)
	var isConfig func(*manifest.Object) bool
	switch {
	case s.config == nil && !missing:
		return nil, nil
	case s.configFile != "":
		isConfig = func(o *manifest.Object) bool {
			return strings.HasSuffix(s.configFile, o.Path) && o.File() == s.configFile
		}
	case s.configRef == nil:
		return nil, nil
	case s.config != nil: // An earlier function may have renamed the config.
		isConfig = func(o *manifest.Object) bool { return o.Origin == s.config.Origin }
	case slices.ContainsFunc(objects, s.refersTo):
		return s.referredConfig(objects)
	default:
		return nil, nil
	}
	if i := slices.IndexFunc(objects, isConfig); i >= 0 {
		return objects[i], nil
	}
	return nil, nil
}

func (s *step) refersTo(o *manifest.Object) bool { return s.pkg.contains(o) && s.configRef.matches(o) }

func (s *step) referredConfig(objects []*manifest.Object) (config *manifest.Object, _ error) {
	for _, o := range objects {
		if !s.refersTo(o) {
			continue
		}
		if config != nil {
			return nil, fmt.Errorf("configRef: matches both %s and %s", config.Position(), o.Position())
		}
		config = o
	}
	if config == nil {
		return nil, missingConfigError(fmt.Sprintf("configRef: the package has no %s %q", s.configRef.Kind, s.configRef.Name))
	}
	return config, nil
}

// missingConfigError is not final: the package context or a function may yet
// make the config.
type missingConfigError string

func (e missingConfigError) Error() string { return string(e) }

// noteDropped keeps the last form of the objects that a step removed, since a
// later step may have one as its config.
func (r *run) noteDropped(input, output []*manifest.Object) {
	if len(output) >= len(input) {
		return
	}
	kept := make(map[*manifest.Object]bool, len(output))
	for _, o := range output {
		kept[o] = true
	}
	r.dropped = append(slices.DeleteFunc(slices.Clone(input), func(o *manifest.Object) bool { return kept[o] }), r.dropped...)
}
