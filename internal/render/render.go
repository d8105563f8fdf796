// Package render turns a blueprint and one site's variant into the folder that
// is published. It has no client, clock or network, so a laptop and the cluster
// produce the same bytes.
package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// Variant is what sets one site's package apart from its blueprint. Its JSON is
// hashed as a fingerprint, so a new field must be omitted when empty.
type Variant struct {
	// Name is the package context's data.name. "" keeps the package's own.
	Name              string            `json:"name,omitempty"`
	Context           map[string]string `json:"context,omitempty"`
	RemoveContextKeys []string          `json:"removeContextKeys,omitempty"`
	// Injections fill the points: the first of a point's apiVersion and kind
	// wins. A point with none keeps its own values, even a required one.
	Injections []Injection `json:"injections,omitempty"`
	// Mutators and Validators run before the package's own.
	Mutators   []Function `json:"mutators,omitempty"`
	Validators []Function `json:"validators,omitempty"`
	// Helm is for a chart only. Nil gives a chart the defaults.
	Helm *Helm `json:"helm,omitempty"`
	// Patches apply after all mutators, and before the root package's validators.
	Patches []Patch `json:"patches,omitempty"`
	// Whole asks for the package itself, to be the blueprint of others, and not
	// for its deployable objects.
	Whole bool `json:"whole,omitempty"`
	// Cluster is no part of the fingerprint, so a change of it causes no render.
	Cluster Cluster `cbor:"cluster" json:"-"`
}

// Patch is an entry of `patches`, as in Flux and kustomize.
type Patch struct {
	// Patch is YAML or JSON: a strategic-merge patch, or RFC 6902 operations.
	Patch  string       `json:"patch,omitempty"`
	Target *PatchTarget `json:"target,omitempty"`
}

// PatchTarget matches the objects that agree with every field it sets. All but
// the selectors are regular expressions for the whole value.
type PatchTarget struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// Injection is an object that fills injection points.
type Injection struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	// Content is the object's spec, or a ConfigMap's data.
	Content map[string]any `json:"content,omitempty"`
	// Merge lays Content over the point's own values, instead of replacing them.
	Merge bool `json:"merge,omitempty"`
	// Status replaces the point's, unless it is nil. So an empty one must reach a worker too.
	Status map[string]any `cbor:"status" json:"status,omitempty"`
}

// Function is one step of a pipeline, as in a Kptfile.
type Function struct {
	Name       string            `json:"name,omitempty"       yaml:"name"`
	Image      string            `json:"image,omitempty"      yaml:"image"`
	ConfigPath string            `json:"configPath,omitempty" yaml:"configPath"`
	ConfigMap  map[string]string `json:"configMap,omitempty"  yaml:"configMap"`
	Selectors  []Selector        `json:"selectors,omitempty"  yaml:"selectors"`
	Exclude    []Selector        `json:"exclude,omitempty"    yaml:"exclude"`
}

// Selector matches the objects that agree with every field it sets.
type Selector struct {
	APIVersion  string            `json:"apiVersion,omitempty"  yaml:"apiVersion"`
	Kind        string            `json:"kind,omitempty"        yaml:"kind"`
	Name        string            `json:"name,omitempty"        yaml:"name"`
	Namespace   string            `json:"namespace,omitempty"   yaml:"namespace"`
	Labels      map[string]string `json:"labels,omitempty"      yaml:"labels"`
	Annotations map[string]string `json:"annotations,omitempty" yaml:"annotations"`
}

// Output is a rendered package.
type Output struct {
	// Files is the published folder, without its lock.
	Files tree.Files
	// Warnings are sorted.
	Warnings []string
	// Results are in the order of the pipeline. A failed render has them too.
	Results []Result
	// PlainSecrets names the published Secrets that are not encrypted, each as
	// "Secret edge/db (secret.yaml:1)".
	PlainSecrets []string
	// Unready describes each readiness gate that is not met. If there is one, Files is
	// complete but must not be published.
	Unready []string
	// Drawn names the fields to which a chart gave a random value or the time, alike for
	// all sites: "data.password of the Secret in templates/db.yaml".
	Drawn []string
	// Digests are as in helm.Output.
	Digests []string
	// Since is the Cluster.Since of the next render, and Shape is as Blueprint.shape describes.
	// Only a render of charts at a Cluster.Revision has them.
	Since map[string]int
	Shape string
}

// Result is what a function found.
type Result struct {
	// Function is the step's name, or else the name of its image.
	Function string
	function.Finding
}

// Blueprint is a parsed package with its functions compiled. It is safe for
// concurrent use.
type Blueprint struct {
	engine     *Engine
	source     tree.Files               // from the package's root
	files      map[string]manifest.File // those that hold objects
	objects    []*manifest.Object       // in the order that functions see
	packages   []*kptPackage            // in the order that their pipelines run
	points     []Point
	chart      *helm.Chart        // nil unless the package is a chart
	overlay    *kustomize.Overlay // nil unless the overlay must be built again for each site's values
	reader     manifest.Reader
	fileStates []usable.File
	warnings   []string
	// The rest is from helm.Output. Only one site's copy has it.
	drawn   []helm.Drawn
	digests []string
	found   []manifest.ID
	since   map[string]int
	steady  bool
}

// Load parses and compiles a blueprint, once for all its sites.
func (e *Engine) Load(src Source) (_ *Blueprint, err error) {
	defer recoverAs(&err)
	b := &Blueprint{engine: e, source: src.root(), files: map[string]manifest.File{}}
	switch kindOf(b.source) {
	case chartKind:
		err = b.loadChart(src)
	case overlayKind:
		err = b.loadOverlay(src)
	default:
		err = b.load()
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Render returns the folder to publish for a variant.
func (b *Blueprint) Render(ctx context.Context, v Variant) (Output, error) {
	return b.render(ctx, v, nil)
}

// render adds each stage to stages, unless that is nil.
func (b *Blueprint) render(ctx context.Context, v Variant, stages *[]Stage) (_ Output, err error) {
	defer recoverAs(&err)
	if v.Whole {
		return b.whole(ctx, v)
	}
	site, err := b.forSite(ctx, v)
	if err != nil {
		return Output{}, err
	}
	r := &run{blueprint: site, objects: slices.Clone(site.objects), warnings: slices.Clone(site.warnings), stages: stages}
	r.record(Stage{Kind: StageStart})
	if err := r.setContext(v); err != nil {
		return Output{}, err
	}
	r.record(Stage{Kind: StageContext})
	if err := r.inject(v.Injections); err != nil {
		return Output{}, err
	}
	r.record(Stage{Kind: StageInjection})
	if err := r.pipelines(ctx, v); err != nil {
		return Output{Results: r.results}, err
	}
	r.attribute()
	unready, err := r.unready(v.Injections)
	if err == nil && site.UsesHelm() {
		err = r.applyHooks(v)
	}
	if err != nil {
		return Output{Results: r.results}, err
	}
	files, err := r.publish()
	if err != nil {
		return Output{Results: r.results}, err
	}
	drawn, err := r.drawn(v)
	if err != nil {
		return Output{Results: r.results}, err
	}
	slices.Sort(r.warnings)
	output := Output{
		Files: files, Warnings: slices.Compact(r.warnings), PlainSecrets: r.secrets, Unready: unready, Results: r.results, Drawn: drawn,
		Digests: site.digests,
	}
	if site.UsesHelm() && v.Cluster.Revision > 0 && stages == nil {
		output.Since = site.since
		output.Shape = b.shape(ctx, r, v, output)
	}
	return output, nil
}

// run is one render in progress.
type run struct {
	blueprint *Blueprint
	objects   []*manifest.Object
	dropped   []*manifest.Object // by functions, the latest first
	configs   []string           // the files that served as a function's config
	warnings  []string
	results   []Result
	secrets   []string // the plain ones that are published
	onlyHooks bool     // the chart has nothing but hooks, and none of them is due
	redactor  redactor
	stages    *[]Stage // nil unless the render is traced
}

func (r *run) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// recoverAs turns a panic into an error, which says more than the end of a worker would.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}
