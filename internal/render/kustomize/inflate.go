package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// sourceAnnotation holds an object's index in Inflation.sources. Kustomize keeps
// annotations with this prefix even through a patch that replaces all.
const sourceAnnotation = "internal.config.kubernetes.io/sluice-source"

// Inflation is an overlay with what its charts give for one site.
type Inflation struct {
	*Overlay
	// Warnings, Drawn, Digests and Found are those of all charts, as in helm.Output.
	Warnings []string
	Drawn    []helm.Drawn
	Digests  []string
	Found    []manifest.ID
	Since    map[string]int
}

// source is an object as its chart gave it.
type source struct {
	release *release
	// object has as its Path the template, from the overlay's folder.
	object *manifest.Object
}

// HasCharts reports whether the overlay must be inflated before it is built.
func (o *Overlay) HasCharts() bool { return len(o.releases) > 0 }

// Inflate renders the charts, if there are any. Of site it takes all but the
// name, the namespace and the values, which each entry of helmCharts has itself.
func (o *Overlay) Inflate(ctx context.Context, site helm.Release) (*Inflation, error) {
	if !o.HasCharts() {
		return &Inflation{Overlay: o}, nil
	}
	return o.inflate(ctx, site, o.renamings(ctx, site))
}

func (o *Overlay) inflate(ctx context.Context, site helm.Release, renamed map[*release]renaming) (*Inflation, error) {
	in := &Inflation{Overlay: new(*o)}
	in.Since = map[string]int{}
	in.inflated = map[string][][]byte{}
	in.files = maps.Clone(o.files)
	in.resources = maps.Clone(o.resources)
	in.secrets = slices.Clone(o.secrets)
	site.CRDs = slices.Concat(manifest.CRDsIn(o.Resources()), site.CRDs)
	size := 0
	for _, r := range o.releases {
		objects, err := in.render(ctx, r, site, renamed[r])
		if err != nil {
			return nil, o.inRelease(r, err)
		}
		// A chart knows the kinds of those before it, as if they were installed in turn.
		site.CRDs = slices.Concat(manifest.CRDsIn(objects), site.CRDs)
		text, err := manifest.EncodeAll(objects)
		if err != nil {
			return nil, o.inRelease(r, err)
		}
		size += len(text)
		if size > maxSize {
			return nil, fmt.Errorf("the output of the overlay's charts is larger than %d MiB", maxSize>>20)
		}
		name := path.Join(path.Dir(r.kustomization), entryName(r.index))
		in.inflated[name] = append(in.inflated[name], text)
	}
	return in, nil
}

// settings joins an entry of helmCharts with a site's settings.
func (r *release) settings(site helm.Release) helm.Release {
	site.Name = cmp.Or(r.ReleaseName, defaultReleaseName)
	site.Namespace = r.namespace
	site.Values = r.values
	site.KubeVersion = cmp.Or(site.KubeVersion, r.KubeVersion)
	site.APIVersions = slices.Concat(r.ApiVersions, site.APIVersions)
	site.SkipCRDs = !r.IncludeCRDs
	site.SkipHooks = r.SkipHooks
	return site
}

// render returns a chart's objects as kustomize should get them.
func (in *Inflation) render(ctx context.Context, r *release, site helm.Release, renamed renaming) ([]*manifest.Object, error) {
	site.Published = renamed.undo(site.Published)
	output, err := r.chart.Render(ctx, r.settings(site))
	if err != nil {
		return nil, err
	}
	in.report(r, output, renamed)
	var objects []*manifest.Object
	for _, name := range slices.Sorted(maps.Keys(output.Files)) {
		file := output.Files[name]
		name = path.Join(r.dir, name)
		if slices.ContainsFunc(file.Objects, (*manifest.Object).IsSealed) {
			in.resources[name] = file
			in.files[name] = file.Text
		}
		for _, o := range file.Objects {
			in.addSecret(o.Node)
			objects = append(objects, r.annotate(o, len(in.sources), output.Unplaced))
			located := *o
			located.Path = label(in.dir, name)
			in.sources = append(in.sources, source{r, &located})
		}
	}
	return objects, nil
}

func (in *Inflation) report(r *release, output helm.Output, renamed renaming) {
	warnings := output.Warnings
	if r.Version != "" && r.Repo == "" && strings.TrimPrefix(r.Version, "v") != strings.TrimPrefix(r.chart.Version(), "v") {
		warnings = append(warnings, fmt.Sprintf("it has version %s, and helmCharts asks for %.100q", r.chart.Version(), r.Version))
	}
	chart := "chart " + label(in.dir, r.dir)
	for _, warning := range warnings {
		in.Warnings = append(in.Warnings, chart+": "+warning)
	}
	for _, drawn := range output.Drawn {
		drawn.Field += " of the " + chart
		in.Drawn = append(in.Drawn, drawn)
	}
	in.Digests = append(in.Digests, output.Digests...)
	maps.Copy(in.Since, output.Since)
	for _, id := range output.Found {
		in.Found = append(in.Found, cmp.Or(renamed[id], id))
	}
}

// annotate makes kustomize treat an object as it treats those that it gets from Helm.
func (r *release) annotate(o *manifest.Object, index int, unplaced map[manifest.ID]bool) *manifest.Object {
	node := o.Node
	set := func(key, value string) { node = manifest.SetText(node, value, "metadata", "annotations", key) }
	set(sourceAnnotation, strconv.Itoa(index))
	// Kustomize gives no namespace to what Helm has made. But where the release has
	// ended up in "default", a component or an outer overlay may still name one.
	isAdrift := r.Namespace == "" && cmp.Or(r.namespace, "default") == "default" && cmp.Or(o.Namespace(), "default") == "default"
	if !isAdrift || o.Is("v1", "Namespace") {
		set(konfig.HelmGeneratedAnnotation, "true")
	}
	// A patch names an object as its template does, which may be without a namespace.
	asWritten := o.ID()
	asWritten.Namespace = ""
	if o.Namespace() != "" && unplaced[asWritten] {
		set("internal.config.kubernetes.io/previousKinds", o.Kind())
		set("internal.config.kubernetes.io/previousNames", o.Name())
		set("internal.config.kubernetes.io/previousNamespaces", "default")
	}
	return o.With(node)
}

// sourceOf returns where a built object comes from, or nil if that is no chart.
func (o *Overlay) sourceOf(res *resource.Resource) *source {
	index, err := strconv.Atoi(res.GetAnnotations()[sourceAnnotation])
	if err != nil || index < 0 || index >= len(o.sources) {
		return nil
	}
	return &o.sources[index]
}

// renaming maps the identities that a chart gives its objects to those that they are published with.
type renaming map[manifest.ID]manifest.ID

// renamings finds out, by a trial install, which objects the overlay renames or moves. A
// chart that did not find its Secret under the name that it knows would draw a new password.
func (o *Overlay) renamings(ctx context.Context, site helm.Release) map[*release]renaming {
	if len(site.Published) == 0 || !slices.ContainsFunc(o.releases, func(r *release) bool { return r.chart.MayLookUp() }) {
		return nil
	}
	site.Cluster = helm.Cluster{CRDs: site.CRDs}
	site.AllowRandom = true
	trial, err := o.inflate(ctx, site, nil)
	if err != nil {
		return nil // The real render reports it.
	}
	defer o.useSchema()()
	built, err := trial.run(trial.files)
	if err != nil {
		return nil
	}
	renamed := map[*release]renaming{}
	for _, res := range built.Resources() {
		from := trial.sourceOf(res)
		if from == nil {
			continue
		}
		given := from.object.ID()
		published := manifest.ID{Group: given.Group, Kind: given.Kind, Namespace: res.GetNamespace(), Name: res.GetName()}
		if published == given {
			continue
		}
		if renamed[from.release] == nil {
			renamed[from.release] = renaming{}
		}
		renamed[from.release][given] = published
	}
	return renamed
}

// undo returns the published files with each renamed object as its chart knows it.
func (renamed renaming) undo(published tree.Files) tree.Files {
	if len(renamed) == 0 {
		return published
	}
	original := map[manifest.ID]manifest.ID{}
	for from, to := range renamed {
		original[to] = from
	}
	files := maps.Clone(published)
	for name, data := range published {
		file, _ := manifest.Read(name, data) // The merge reports a broken edit.
		objects := slices.Clone(file.Objects)
		for i, o := range objects {
			if id, ok := original[o.ID()]; ok {
				node := manifest.SetText(o.Node, id.Name, "metadata", "name")
				objects[i] = o.With(manifest.SetText(node, id.Namespace, "metadata", "namespace"))
			}
		}
		if slices.Equal(objects, file.Objects) {
			continue
		}
		if text, err := manifest.EncodeAll(objects); err == nil {
			files[name] = text
		}
	}
	return files
}
