package porch

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// More bounds of Sluice's CRDs.
const (
	maxTargets      = 64
	maxRepositories = 4096
	maxPackageNames = 256
	maxEntries      = 64
)

type setSpec struct {
	Upstream upstream `json:"upstream"`
	Targets  []target `json:"targets"`
}

type target struct {
	Repositories       []v1alpha1.RepositoryTarget `json:"repositories"`
	RepositorySelector *v1alpha1.LabelSelector     `json:"repositorySelector"`
	ObjectSelector     *v1alpha1.ObjectSelector    `json:"objectSelector"`
	Template           template                    `json:"template"`
}

type template struct {
	Downstream struct {
		Repo        string              `json:"repo"`
		RepoExpr    v1alpha1.Expression `json:"repoExpr"`
		Package     string              `json:"package"`
		PackageExpr v1alpha1.Expression `json:"packageExpr"`
	} `json:"downstream"`
	AdoptionPolicy  v1alpha1.AdoptionPolicy          `json:"adoptionPolicy"`
	DeletionPolicy  v1alpha1.DeletionPolicy          `json:"deletionPolicy"`
	Labels          map[string]string                `json:"labels"`
	LabelExprs      []v1alpha1.MapExpr               `json:"labelExprs"`
	Annotations     map[string]string                `json:"annotations"`
	AnnotationExprs []v1alpha1.MapExpr               `json:"annotationExprs"`
	PackageContext  *v1alpha1.PackageContextTemplate `json:"packageContext"`
	Pipeline        *pipeline[functionTemplate]      `json:"pipeline"`
	Injectors       []injectorTemplate               `json:"injectors"`
}

type functionTemplate struct {
	function
	ConfigMapExprs []v1alpha1.MapExpr `json:"configMapExprs"`
}

type injectorTemplate struct {
	injector
	NameExpr v1alpha1.Expression `json:"nameExpr"`
}

func (c *converter) set() *v1alpha1.PackageVariantSet {
	from := decode[setSpec](c)
	to := &v1alpha1.PackageVariantSet{TypeMeta: typeMeta(v1alpha1.PackageVariantSetKind), ObjectMeta: c.metadata(from.Metadata)}
	to.Spec.Upstream = c.upstream(from.Spec.Upstream)
	to.Spec.Targets = each(c, "spec.targets", from.Spec.Targets, maxTargets, c.target)
	if len(to.Spec.Targets) == 0 {
		c.fail("spec.targets", "is missing")
	}
	if c.CheckSet != nil && c.err == nil {
		if err := c.CheckSet(to); err != nil {
			c.fail("spec", "%v", err)
		}
	}
	return to
}

func (c *converter) target(field string, from target) v1alpha1.Target {
	to := v1alpha1.Target{RepositorySelector: from.RepositorySelector, ObjectSelector: from.ObjectSelector}
	given := []bool{len(from.Repositories) > 0, from.RepositorySelector != nil, from.ObjectSelector != nil}
	if len(slices.DeleteFunc(given, func(is bool) bool { return !is })) != 1 {
		c.fail(field, "give one of repositories, repositorySelector and objectSelector")
	}
	convertRepository := func(field string, r v1alpha1.RepositoryTarget) v1alpha1.RepositoryTarget {
		c.require(field+".name", r.Name)
		r.PackageNames = slices.Compact(slices.Sorted(slices.Values(r.PackageNames)))
		c.limit(field+".packageNames", len(r.PackageNames), maxPackageNames)
		if d := from.Template.Downstream; d.Repo == "" && d.RepoExpr == "" {
			c.checkRepository(field+".name", r.Name, true)
		}
		return r
	}
	to.Repositories = each(c, field+".repositories", from.Repositories, maxRepositories, convertRepository)
	if to.ObjectSelector != nil {
		c.objectSelector(field+".objectSelector", to.ObjectSelector)
	}
	to.Template = c.template(field+".template", from.Template)
	return to
}

func (c *converter) objectSelector(field string, s *v1alpha1.ObjectSelector) {
	c.require(field+".apiVersion", s.APIVersion)
	c.require(field+".kind", s.Kind)
	if schema.FromAPIVersionAndKind(s.APIVersion, s.Kind) == RepositoryKind {
		s.APIVersion = v1alpha1.GroupVersion.String()
	}
	c.checkInputKind(field+".kind", s.Kind, schema.FromAPIVersionAndKind(s.APIVersion, s.Kind).Group)
	if s.Name != "" {
		c.note(field+".name", "Porch ignores it, and Sluice selects by it: remove it to keep the same targets")
	}
}

// revisionMetadata is what an expression saw of Porch's upstream PackageRevision.
var revisionMetadata = regexp.MustCompile(`\bupstream\.(name|labels|annotations)\b`)

func (c *converter) template(field string, from template) v1alpha1.Template {
	d := from.Downstream
	if d.Repo != "" && d.RepoExpr != "" || d.Package != "" && d.PackageExpr != "" {
		c.fail(field+".downstream", "give a value or an expression, not both")
	}
	c.checkRepository(field+".downstream.repo", d.Repo, true)
	c.limit(field+".labels", len(from.Labels), maxEntries)
	c.limit(field+".annotations", len(from.Annotations), maxEntries)
	to := v1alpha1.Template{
		Downstream:      v1alpha1.DownstreamTemplate{Repo: d.Repo, RepoExpr: d.RepoExpr, Package: d.Package, PackageExpr: d.PackageExpr},
		Labels:          c.keys(field+".labels", from.Labels),
		LabelExprs:      c.mapExprs(field+".labelExprs", from.LabelExprs),
		Annotations:     c.keys(field+".annotations", from.Annotations),
		AnnotationExprs: c.mapExprs(field+".annotationExprs", from.AnnotationExprs),
		PackageContext:  from.PackageContext,
		Injectors:       each(c, field+".injectors", from.Injectors, maxInjectors, c.injectorTemplate),
		Policies:        c.policies(field, from.AdoptionPolicy, from.DeletionPolicy),
	}
	// As for a variant, each package is its own site.
	to.Downstream.Site = d.Package
	if d.Package == "" {
		to.Downstream.SiteExpr = cmp.Or(d.PackageExpr, "packageDefault")
	}
	if context := from.PackageContext; context != nil {
		c.checkContext(field+".packageContext", context.PackageContext)
		c.mapExprs(field+".packageContext.dataExprs", context.DataExprs)
	}
	if p := from.Pipeline; p != nil {
		to.Pipeline = &v1alpha1.PipelineTemplate{
			Mutators:   each(c, field+".pipeline.mutators", p.Mutators, maxFunctions, c.functionTemplate),
			Validators: each(c, field+".pipeline.validators", p.Validators, maxFunctions, c.functionTemplate),
		}
	}
	if text, err := json.Marshal(to); err == nil && revisionMetadata.Match(text) {
		c.note(field, "in Sluice's expressions, upstream.name is the package, and upstream has no labels or annotations")
	}
	return to
}

func (c *converter) mapExprs(field string, from []v1alpha1.MapExpr) []v1alpha1.MapExpr {
	return each(c, field, from, maxEntries, func(field string, e v1alpha1.MapExpr) v1alpha1.MapExpr {
		if (e.Key == "") == (e.KeyExpr == "") || e.Value != "" && e.ValueExpr != "" {
			c.fail(field, "give one of key and keyExpr, and at most one of value and valueExpr")
		}
		if e.Key == approvalAnnotation {
			c.noteApproval(field, e.Value+string(e.ValueExpr))
		}
		return e
	})
}

func (c *converter) injectorTemplate(field string, from injectorTemplate) v1alpha1.InjectorTemplate {
	if (from.Name == "") == (from.NameExpr == "") {
		c.fail(field, "give one of name and nameExpr")
	}
	return v1alpha1.InjectorTemplate{KindFilter: c.kindFilter(field, from.injector), Name: from.Name, NameExpr: from.NameExpr}
}

func (c *converter) functionTemplate(field string, from functionTemplate) v1alpha1.FunctionTemplate {
	return v1alpha1.FunctionTemplate{
		Function:       c.function(field, from.function),
		ConfigMapExprs: c.mapExprs(field+".configMapExprs", from.ConfigMapExprs),
	}
}
