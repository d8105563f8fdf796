package kustomize

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// Overlay is a kustomization with all that it includes. It is safe for
// concurrent use.
type Overlay struct {
	dir          string
	files        tree.Files               // as kustomize gets them
	resources    map[string]manifest.File // the files of objects among them
	reader       manifest.Reader
	secrets      []*yaml.Node // Secrets, and patches to them
	literals     []string     // the key=value pairs of generators
	fileStates   []usable.File
	ownSchema    bool
	keepOrigins  bool
	copiesValues bool

	releases []*release
	// inflated holds, for each entry of helmCharts, one text for each time that it is included.
	// Only an Inflation has it, and the sources of the objects in it.
	inflated map[string][][]byte
	sources  []source
}

// Load reads and checks the overlay in dir. It reads the charts that the overlay inflates from folders.
func Load(dir string, read Reader, folders helm.Reader) (*Overlay, error) {
	g, err := gather(dir, read)
	if err != nil {
		return nil, err
	}
	return g.overlay(folders)
}

// overlay takes the gatherer's files over, and changes its kustomizations.
func (g *gatherer) overlay(folders helm.Reader) (_ *Overlay, err error) {
	dir := g.dir
	o := &Overlay{dir: dir, files: g.files, resources: map[string]manifest.File{}, literals: g.literals, copiesValues: g.copiesValues}
	for _, name := range slices.Sorted(maps.Keys(g.roles)) {
		if _, ok := g.kustomizations[name]; ok {
			continue
		}
		saved := g.files[name]
		if err := o.check(name, g.label(name), g.roles[name]); err != nil {
			return nil, err
		}
		o.fileStates = append(o.fileStates, o.classify(name, g.label(name), saved, g.roles[name]))
	}
	o.releases = g.releases
	if err := o.loadCharts(folders); err != nil {
		return nil, err
	}
	for name, k := range g.kustomizations {
		o.ownSchema = o.ownSchema || len(k.OpenAPI) > 0
		if path.Dir(name) == dir {
			o.keepOrigins = slices.Contains(k.BuildMetadata, types.OriginAnnotations)
			traceOrigins(k)
		}
		if slices.Contains(g.roles[name], asData) {
			continue // A generator embeds this very text.
		}
		if o.files[name], err = encodeKustomization(k); err != nil {
			return nil, fmt.Errorf("%s: %w", g.label(name), err)
		}
	}
	return o, nil
}

// CopiesValues reports whether the overlay has replacements or vars, by which a
// change to one object can reach others.
func (o *Overlay) CopiesValues() bool { return o.copiesValues }

// Reads reports whether a build needs this file of the repository.
func (o *Overlay) Reads(name string) bool {
	_, ok := o.files[name]
	return ok || slices.ContainsFunc(o.releases, func(r *release) bool { return r.dir == "." || strings.HasPrefix(name, r.dir+"/") })
}

// Resources returns the objects as their files have them.
func (o *Overlay) Resources() (objects []*manifest.Object) {
	for _, name := range slices.Sorted(maps.Keys(o.resources)) {
		objects = append(objects, o.resources[name].Objects...)
	}
	return objects
}

// check reads a file with Sluice's reader first, which has limits, names the line
// of an error, and accepts more ways to save a file.
func (o *Overlay) check(name, label string, roles []role) error {
	// A generator embeds the bytes, and a plugin's config must stay as gather saw it.
	verbatim := slices.Contains(roles, asData) || slices.Contains(roles, asPlugin)
	if slices.Contains(roles, asEnv) {
		o.literals = slices.AppendSeq(o.literals, strings.Lines(string(o.files[name])))
	}
	if slices.Contains(roles, asYAML) {
		text, err := manifest.DecodeText(label, o.files[name])
		if err != nil {
			return err
		}
		documents, err := parseDocuments(label, string(text))
		if err != nil {
			return err
		}
		if !verbatim {
			o.files[name] = text
		}
		for _, document := range documents {
			o.addSecret(document)
		}
	}
	if !slices.Contains(roles, asResource) {
		return nil
	}
	file, err := o.reader.Read(label, o.files[name])
	if err != nil || len(file.Objects) == 0 {
		return err
	}
	for _, object := range file.Objects {
		o.addSecret(object.Node)
		// Kustomize ends the process when a generator merges into such an object.
		if manifest.Get(object.Node, "data", "") != nil || manifest.Get(object.Node, "binaryData", "") != nil {
			return object.Errorf("a key of data is empty")
		}
	}
	if verbatim {
		return nil
	}
	o.resources[name] = file
	o.files[name] = file.Text
	if file.Text == nil {
		o.files[name], err = manifest.EncodeAll(file.Objects)
	}
	return err
}

// keptAnnotation stands in for local-config while kustomize would drop the object.
const keptAnnotation = "sluice-local-config"

const keepLocalConfig = `
apiVersion: builtin
kind: PatchTransformer
metadata: {name: sluice-keep-local-config}
target: {annotationSelector: config.kubernetes.io/local-config}
patch: |
  - op: move
    from: /metadata/annotations/config.kubernetes.io~1local-config
    path: /metadata/annotations/` + keptAnnotation

// traceOrigins has the root kustomization say where each object came from, and
// hand over the local-config objects too.
func traceOrigins(k *types.Kustomization) {
	// Objects go back to their files, in the order that they had there.
	k.SortOptions = nil
	// With this option, the output would name the added transformer.
	if !slices.Contains(k.BuildMetadata, types.TransformerAnnotations) {
		k.Transformers = append(k.Transformers, keepLocalConfig)
	}
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
}

// encodeKustomization drops the old fields that have an exact successor:
// kustomize complains of them on the process's standard error. It lists each
// chart as a file of resources, since kustomize would start the helm program.
//
//nolint:staticcheck // It reads the deprecated field in order to replace it.
func encodeKustomization(k *types.Kustomization) ([]byte, error) {
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
		k.CommonLabels = nil
	}
	resources := append([]string{}, k.Resources...)
	for i := range k.HelmCharts {
		resources = append(resources, entryName(i))
	}
	k.HelmCharts = nil
	// Without this field, one that had only empty lists would count as empty.
	return json.Marshal(struct {
		*types.Kustomization
		Resources []string `json:"resources"`
	}{k, resources})
}

// Edit returns a file's objects as a build should see them.
type Edit func([]*manifest.Object) ([]*manifest.Object, error)

// Build returns the objects of `kustomize build`, and the local-config ones,
// by the file that each came from. Edit may be nil.
func (o *Overlay) Build(edit Edit) (map[string]manifest.File, error) {
	files, err := o.edited(edit)
	if err != nil {
		return nil, err
	}
	defer o.useSchema()()
	built, err := o.run(files)
	if err != nil {
		return nil, o.explain(err)
	}
	return o.sortIntoFiles(built)
}

func (o *Overlay) useSchema() (release func()) {
	if o.ownSchema {
		return useOwnSchema()
	}
	return useDefaultSchema()
}

func (o *Overlay) run(files tree.Files) (_ resmap.ResMap, err error) {
	defer func() {
		if cause := recover(); cause != nil { // as for a broken schema
			err = fmt.Errorf("%v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	// As in Flux. The file system holds nothing but what was gathered.
	options.LoadRestrictions = types.LoadRestrictionsNone
	return krusty.MakeKustomizer(options).Run(newFileSystem(files, o.inflated), path.Join("/", o.dir))
}

func (o *Overlay) edited(edit Edit) (tree.Files, error) {
	if edit == nil {
		return o.files, nil
	}
	files := maps.Clone(o.files)
	for _, name := range slices.Sorted(maps.Keys(o.resources)) {
		read := o.resources[name].Objects
		objects, err := edit(slices.Clone(read))
		if err == nil && !slices.Equal(objects, read) {
			files[name], err = manifest.EncodeAll(objects)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (o *Overlay) addSecret(node *yaml.Node) {
	if manifest.Text(node, "kind") == "Secret" {
		o.secrets = append(o.secrets, node)
	}
}
