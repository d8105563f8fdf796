package fanout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/expr"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// step fills one part of a target's variant.
type step func(vars, *Variant) error

// template is a compiled v1alpha1.Template. The revision and the repository
// come first, because the steps can see them.
type template struct {
	revision value
	repo     value
	steps    []step
}

func (c *compiler) template(field string, t v1alpha1.Template) template {
	compiled := template{
		revision: c.value(field+".revisionExpr", t.Revision, t.RevisionExpr),
		repo:     c.defaulted(field+".downstream.repoExpr", t.Downstream.Repo, t.Downstream.RepoExpr, "repoDefault"),
	}
	fallback := v1alpha1.Expression("packageDefault")
	if t.Downstream.Under != "" {
		fallback = `packageDefault.substring(packageDefault.lastIndexOf("/") + 1)`
	}
	pkg := c.defaulted(field+".downstream.packageExpr", t.Downstream.Package, t.Downstream.PackageExpr, fallback)
	site := c.value(field+".downstream.siteExpr", t.Downstream.Site, t.Downstream.SiteExpr)
	labels := c.mapValue(field+".labelExprs", t.Labels, t.LabelExprs)
	annotations := c.mapValue(field+".annotationExprs", t.Annotations, t.AnnotationExprs)
	kubeVersion := c.value(field+".kubeVersionExpr", t.KubeVersion, t.KubeVersionExpr)
	compiled.steps = append(compiled.steps, func(v vars, out *Variant) error {
		var errs [5]error
		out.Spec.Policies = t.Policies
		out.Spec.Downstream.Package, errs[0] = pkg(v)
		out.Labels, errs[1] = labels(v)
		out.Annotations, errs[2] = annotations(v)
		out.Spec.Downstream.Site, errs[3] = site(v)
		out.Spec.KubeVersion, errs[4] = kubeVersion(v)
		return problem.Join(errs[:]...)
	})
	if t.Downstream.Under != "" {
		compiled.steps = append(compiled.steps, under(t.Downstream.Under))
	}
	for i, injector := range t.Injectors {
		compiled.steps = append(compiled.steps, c.injector(fmt.Sprintf("%s.injectors[%d]", field, i), injector))
	}
	if t.PackageContext != nil {
		compiled.steps = append(compiled.steps, c.packageContext(field+".packageContext", *t.PackageContext))
	}
	if t.Pipeline != nil {
		compiled.steps = append(compiled.steps, c.pipeline(field+".pipeline", *t.Pipeline))
	}
	if t.Helm != nil {
		compiled.steps = append(compiled.steps, c.helm(field+".helm", *t.Helm))
	}
	for i, patch := range t.Patches {
		compiled.steps = append(compiled.steps, c.patch(fmt.Sprintf("%s.patches[%d]", field, i), patch))
	}
	if t.Health != nil {
		compiled.steps = append(compiled.steps, c.health(field+".health.nameExpr", *t.Health))
	}
	return compiled
}

func (c *compiler) health(field string, t v1alpha1.HealthTemplate) step {
	name := c.defaulted(field, t.Name, t.NameExpr, "target.name")
	return func(v vars, out *Variant) (err error) {
		out.Spec.Health = &v1alpha1.HealthCheck{HealthSettings: t.HealthSettings}
		out.Spec.Health.Name, err = name(v)
		return err
	}
}

func (c *compiler) zone(spec *v1alpha1.Rollout) step {
	name := c.value("rollout.timeZoneExpr", spec.TimeZone, spec.TimeZoneExpr)
	return func(v vars, out *Variant) error {
		zone, err := name(v)
		if err == nil {
			out.Zone, err = window.Zone(zone)
		}
		return err
	}
}

func (c *compiler) patch(field string, t v1alpha1.PatchTemplate) step {
	text := c.json(field+".patchExpr", t.Patch, t.PatchExpr, expr.JSON, cel.MapType(cel.DynType, cel.DynType), cel.ListType(cel.DynType))
	return func(v vars, out *Variant) (err error) {
		patch := v1alpha1.Patch{Target: t.Target}
		patch.Patch, err = text(v)
		out.Spec.Patches = append(out.Spec.Patches, patch)
		return err
	}
}

// defaulted compiles a field that takes a default where it would be empty.
func (c *compiler) defaulted(field, literal string, source v1alpha1.Expression, fallback v1alpha1.Expression) value {
	if literal == "" && source == "" {
		source = fallback
	}
	return nonEmpty(field, c.value(field, literal, source))
}

func nonEmpty(field string, get value) value {
	return func(v vars) (string, error) {
		s, err := get(v)
		if err == nil && s == "" {
			err = errors.New(field + ": gives an empty string")
		}
		return s, err
	}
}

func (c *compiler) injector(field string, t v1alpha1.InjectorTemplate) step {
	field += ".nameExpr"
	name := nonEmpty(field, c.value(field, t.Name, t.NameExpr))
	return func(v vars, out *Variant) (err error) {
		injector := v1alpha1.Injector{KindFilter: t.KindFilter, InjectorOptions: t.InjectorOptions}
		injector.Name, err = name(v)
		out.Spec.Injectors = append(out.Spec.Injectors, injector)
		return err
	}
}

func (c *compiler) packageContext(field string, t v1alpha1.PackageContextTemplate) step {
	data := c.mapValue(field+".dataExprs", t.Data, t.DataExprs)
	removeKeys := make([]value, len(t.RemoveKeyExprs))
	for i, source := range t.RemoveKeyExprs {
		removeKeys[i] = c.value(fmt.Sprintf("%s.removeKeyExprs[%d]", field, i), "", source)
	}
	return func(v vars, out *Variant) (err error) {
		context := &v1alpha1.PackageContext{RemoveKeys: slices.Clone(t.RemoveKeys)}
		for _, removeKey := range removeKeys {
			key, err := removeKey(v)
			if err != nil {
				return err
			}
			context.RemoveKeys = append(context.RemoveKeys, key)
		}
		context.Data, err = data(v)
		out.Spec.PackageContext = context
		return err
	}
}

func (c *compiler) pipeline(field string, t v1alpha1.PipelineTemplate) step {
	mutators, validators := c.functions(field+".mutators", t.Mutators), c.functions(field+".validators", t.Validators)
	return func(v vars, out *Variant) error {
		var errs [2]error
		out.Spec.Pipeline = &v1alpha1.Pipeline{}
		out.Spec.Pipeline.Mutators, errs[0] = mutators(v)
		out.Spec.Pipeline.Validators, errs[1] = validators(v)
		return problem.Join(errs[:]...)
	}
}

func (c *compiler) functions(field string, templates []v1alpha1.FunctionTemplate) func(vars) ([]v1alpha1.Function, error) {
	configs := make([]mapValue, len(templates))
	for i, t := range templates {
		configs[i] = c.mapValue(fmt.Sprintf("%s[%d].configMapExprs", field, i), t.ConfigMap, t.ConfigMapExprs)
	}
	return func(v vars) (functions []v1alpha1.Function, err error) {
		for i, t := range templates {
			if t.ConfigMap, err = configs[i](v); err != nil {
				return nil, err
			}
			functions = append(functions, t.Function)
		}
		return functions, nil
	}
}
