package porch

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// The bounds of Sluice's CRDs that a real variant might pass.
const (
	maxInjectors = 32
	maxFunctions = 32
	maxSelectors = 16
	maxKeys      = 128
)

// Where Sluice's type has more fields than Porch's, the types here are Porch's.
// A field that Porch ignored must not take effect now.
type variantSpec struct {
	Upstream   upstream `json:"upstream"`
	Downstream struct {
		Repo    string `json:"repo"`
		Package string `json:"package"`
	} `json:"downstream"`
	AdoptionPolicy v1alpha1.AdoptionPolicy  `json:"adoptionPolicy"`
	DeletionPolicy v1alpha1.DeletionPolicy  `json:"deletionPolicy"`
	Labels         map[string]string        `json:"labels"`
	Annotations    map[string]string        `json:"annotations"`
	PackageContext *v1alpha1.PackageContext `json:"packageContext"`
	Pipeline       *pipeline[function]      `json:"pipeline"`
	Injectors      []injector               `json:"injectors"`
}

type upstream struct {
	Repo    string `json:"repo"`
	Package string `json:"package"`
	// Revision is a number, and in older releases of Porch a name.
	Revision      any    `json:"revision"`
	WorkspaceName string `json:"workspaceName"`
}

type pipeline[F any] struct {
	Mutators   []F `json:"mutators"`
	Validators []F `json:"validators"`
}

type function struct {
	v1alpha1.Function `json:",inline"`
	Tag               string `json:"tag"`
}

type injector struct {
	Group   *string `json:"group"`
	Version string  `json:"version"`
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
}

func (c *converter) variant() *v1alpha1.Hydration {
	from := decode[variantSpec](c)
	spec := from.Spec
	to := &v1alpha1.Hydration{TypeMeta: typeMeta(v1alpha1.HydrationKind), ObjectMeta: c.metadata(from.Metadata)}
	c.overlay("labels", to.Labels, spec.Labels)
	c.overlay("annotations", to.Annotations, spec.Annotations)
	to.Spec = v1alpha1.HydrationSpec{
		Upstream:       c.upstream(spec.Upstream),
		Downstream:     v1alpha1.Downstream{Repo: spec.Downstream.Repo, Package: strings.Trim(spec.Downstream.Package, "/")},
		PackageContext: spec.PackageContext,
		Policies:       c.policies("spec", spec.AdoptionPolicy, spec.DeletionPolicy),
	}
	// Porch knows no sites, and lets neighbouring folders hold the same objects.
	to.Spec.Downstream.Site = to.Spec.Downstream.Package
	c.require("spec.downstream.repo", to.Spec.Downstream.Repo)
	c.require("spec.downstream.package", to.Spec.Downstream.Package)
	c.checkRepository("spec.downstream.repo", spec.Downstream.Repo, true)
	if spec.PackageContext != nil {
		c.checkContext("spec.packageContext", *spec.PackageContext)
	}
	to.Spec.Injectors = each(c, "spec.injectors", spec.Injectors, maxInjectors, func(field string, i injector) v1alpha1.Injector {
		c.require(field+".name", i.Name)
		return v1alpha1.Injector{KindFilter: c.kindFilter(field, i), Name: i.Name}
	})
	if p := spec.Pipeline; p != nil {
		to.Spec.Pipeline = &v1alpha1.Pipeline{
			Mutators:   each(c, "spec.pipeline.mutators", p.Mutators, maxFunctions, c.function),
			Validators: each(c, "spec.pipeline.validators", p.Validators, maxFunctions, c.function),
		}
	}
	return to
}

// each converts the items of a list, and fails the object if there are more than most.
func each[From, To any](c *converter, field string, from []From, most int, convert func(string, From) To) (to []To) {
	c.limit(field, len(from), most)
	for i, item := range from {
		to = append(to, convert(fmt.Sprintf("%s[%d]", field, i), item))
	}
	return to
}

func (c *converter) upstream(from upstream) v1alpha1.Upstream {
	const field = "spec.upstream"
	revision := c.revision(field+".revision", from.Revision)
	to := v1alpha1.Upstream{Repo: from.Repo, Package: strings.Trim(from.Package, "/"), Revision: revision}
	c.require(field+".repo", to.Repo)
	c.require(field+".package", to.Package)
	c.checkRepository(field+".repo", from.Repo, false)

	name, branch := from.WorkspaceName, "main"
	if repo := c.find(RepositoryKind, from.Repo); repo != nil {
		branch = cmp.Or(specText(repo, "git", "branch"), branch)
	}
	published, known := c.all.published[workspace{namespaceOf(c.source), from.Repo, from.Package, name}]
	switch {
	case name == "":
	case known:
		became := cmp.Or(c.revision(field+".workspaceName", published), name)
		if to.Revision != "" && to.Revision != became {
			c.note(field+".revision", "dropped: the workspace %q was published as %s", name, became)
		}
		to.Revision = became
	case to.Revision == "" && name != branch:
		to.Revision = name
		c.note(field+".workspaceName", "%q is taken for a tag or branch: "+
			"if Porch published that workspace as another revision, such as v3, name that", name)
	case to.Revision == "":
		to.Revision = name
	case to.Revision != name:
		c.note(field+".workspaceName", "dropped: revision names the version")
	}
	return to
}

// policies adopts unless told not to, since every folder of Porch's is foreign to Sluice.
func (c *converter) policies(field string, adoption v1alpha1.AdoptionPolicy, deletion v1alpha1.DeletionPolicy) v1alpha1.Policies {
	if adoption == v1alpha1.AdoptNone {
		c.note(field+".adoptionPolicy", "with adoptNone, Sluice leaves the folder that Porch published alone: "+
			"set adoptExisting to take it over")
	} else if adoption != "" && adoption != v1alpha1.AdoptExisting {
		c.fail(field+".adoptionPolicy", "must be adoptNone or adoptExisting")
	}
	if deletion != "" && deletion != v1alpha1.DeletionDelete && deletion != v1alpha1.DeletionOrphan {
		c.fail(field+".deletionPolicy", "must be delete or orphan")
	}
	return v1alpha1.Policies{AdoptionPolicy: cmp.Or(adoption, v1alpha1.AdoptExisting), DeletionPolicy: deletion}
}

func (c *converter) checkContext(field string, context v1alpha1.PackageContext) {
	if _, ok := context.Data["name"]; ok || slices.Contains(context.RemoveKeys, "name") {
		c.fail(field, "the key name is reserved, as it is in Porch")
	}
	c.limit(field+".data", len(context.Data), maxKeys)
	c.limit(field+".removeKeys", len(context.RemoveKeys), maxKeys)
}

func (c *converter) kindFilter(field string, from injector) v1alpha1.KindFilter {
	to := v1alpha1.KindFilter{Version: from.Version, Kind: from.Kind}
	if from.Group != nil {
		to.Group = *from.Group
		if to.Group == "" && to.Kind == "" {
			c.note(field+".group", "dropped: an empty group matches any in Sluice, so name the kind")
		}
	}
	c.checkInputKind(field+".kind", to.Kind, to.Group)
	return to
}

// checkInputKind takes an empty group for any.
func (c *converter) checkInputKind(field, kind, group string) {
	allowed := slices.ContainsFunc(c.InputKinds, func(input string) bool {
		k, g, _ := strings.Cut(input, ".")
		return k == kind && (group == "" || g == group)
	})
	switch {
	case kind == "Secret" && group == "":
		c.note(field, "Sluice never selects or injects a Secret: encrypt it with SOPS in the blueprint")
	case kind != "" && c.InputKinds != nil && !allowed:
		c.note(field, "add %s to the manager's --input-kinds, and let it list and watch them", kind)
	}
}

var plainTag = regexp.MustCompile(`^\w[\w.-]*$`)

func (c *converter) function(field string, from function) v1alpha1.Function {
	to := from.Function
	switch {
	case to.Image == "":
		c.fail(field+".image", "is missing: Sluice knows a function by its image, and runs no exec")
	case to.ConfigPath != "" && len(to.ConfigMap) > 0:
		c.fail(field, "give configPath or configMap, not both")
	case plainTag.MatchString(from.Tag) && !strings.ContainsAny(path.Base(to.Image), ":@"):
		to.Image += ":" + from.Tag
	case from.Tag != "":
		c.note(field+".tag", "dropped: write the version into the image")
	}
	if c.CheckImage != nil && c.CheckImage(to.Image) != nil {
		c.note(field+".image", "%s is not built in: supply it with the manager's --functions", to.Image)
	}
	c.limit(field+".configMap", len(to.ConfigMap), maxKeys)
	c.limit(field+".selectors", len(to.Selectors), maxSelectors)
	c.limit(field+".exclude", len(to.Exclude), maxSelectors)
	return to
}
