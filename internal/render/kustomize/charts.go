package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

const (
	maxReleases = 100
	// defaultReleaseName is what `helm template --generate-name` gives.
	defaultReleaseName = "release-name"
	valuesFile         = "values.yaml"
)

// release is an entry of helmCharts. One in a base counts each time that the base is included.
type release struct {
	types.HelmChart
	// kustomization holds the entry at index, and dir is the chart's folder.
	kustomization, dir string
	index              int
	// namespace is the entry's, or else that of the nearest kustomization that has one.
	namespace string

	chart  *helm.Chart
	values []map[string]any
}

// entryName is also the name of the file in which kustomize gets the entry's objects.
func entryName(index int) string { return fmt.Sprintf("helmCharts[%d]", index) }

// ChartFolders returns the folders of the charts that a kustomization inflates, from its own.
// It is not ok if the kustomization mentions helmCharts and cannot be read.
func ChartFolders(kustomization []byte) (folders []string, ok bool) {
	var k types.Kustomization
	text := manifest.ToUTF8(kustomization)
	if !bytes.Contains(text, []byte("helmCharts")) {
		return nil, true
	}
	if _, err := parseDocuments("", string(text)); err != nil || k.Unmarshal(text) != nil {
		return nil, false
	}
	for _, entry := range k.HelmCharts {
		folders = append(folders, chartFolder(&k, entry))
	}
	return folders, true
}

// chartFolder is where kustomize looks for a chart before it would download it.
func chartFolder(k *types.Kustomization, entry types.HelmChart) string {
	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	if entry.Repo != "" && entry.Version != "" {
		home = path.Join(home, entry.Name+"-"+entry.Version)
	}
	return path.Join(home, entry.Name)
}

// charts checks a kustomization's helmCharts, and reads their files of values.
func (g *gatherer) charts(name string, k *types.Kustomization) error {
	dir := path.Dir(name)
	for i, entry := range k.HelmCharts {
		folder := chartFolder(k, entry)
		r := &release{
			HelmChart: entry, kustomization: name, index: i,
			dir: path.Join(dir, folder), namespace: cmp.Or(entry.Namespace, g.namespace),
		}
		err := checkEntry(r, folder)
		if err == nil {
			err = g.chart(r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entryName(i), err)
		}
	}
	return nil
}

func checkEntry(entry *release, folder string) error {
	switch {
	case entry.Name == "":
		return errors.New("the name of the chart is missing")
	case path.IsAbs(folder):
		return errors.New("helmGlobals.chartHome must be relative")
	case chartutil.ValidateReleaseName(cmp.Or(entry.ReleaseName, defaultReleaseName)) != nil:
		return fmt.Errorf("releaseName: %.100q must be at most 53 lower-case letters, digits, dashes and dots", entry.ReleaseName)
	case entry.namespace != "" && len(validation.IsDNS1123Label(entry.namespace)) > 0:
		return fmt.Errorf("%.100q is not a legal namespace", entry.namespace)
	case entry.NameTemplate != "":
		return errors.New("nameTemplate is refused; set releaseName")
	case !slices.Contains([]string{"", "merge", "override", "replace"}, entry.ValuesMerge):
		return errors.New("valuesMerge must be merge, override or replace")
	}
	return nil
}

func (g *gatherer) chart(r *release) error {
	if len(g.releases) == maxReleases {
		return fmt.Errorf("the overlay inflates more than %d charts", maxReleases)
	}
	g.releases = append(g.releases, r)
	switch _, err := g.load(path.Join(r.dir, helm.ChartFile)); {
	case errors.Is(err, fs.ErrNotExist) && r.Repo != "":
		return fmt.Errorf("there is no chart in %.200q, and Sluice downloads nothing; "+
			"run `kustomize build --enable-helm` once, and commit that folder", g.label(r.dir))
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no chart in %.200q; commit it there, or set helmGlobals.chartHome", g.label(r.dir))
	case err != nil:
		return fmt.Errorf("%.200q: %w", g.label(r.dir), err)
	}
	if _, err := g.load(path.Join(r.dir, valuesFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var refs references
	refs.add("valuesFile", asValues, r.ValuesFile)
	refs.add("additionalValuesFiles", asValues, r.AdditionalValuesFiles...)
	return g.follow(path.Dir(r.kustomization), refs)
}

// chartDirs returns the folders of the charts, each once.
func (g *gatherer) chartDirs() []string {
	dirs := map[string]bool{}
	for _, r := range g.releases {
		dirs[r.dir] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}

// loadCharts does the work on charts that is the same for every site.
func (o *Overlay) loadCharts(folders helm.Reader) (err error) {
	loaded := map[string]*helm.Chart{}
	for _, r := range o.releases {
		if loaded[r.dir] == nil {
			if loaded[r.dir], err = helm.Load(r.dir, folders); err != nil {
				return o.inRelease(r, err)
			}
			for _, file := range loaded[r.dir].Files() {
				file.Name = label(o.dir, path.Join(r.dir, file.Name))
				o.fileStates = append(o.fileStates, file)
			}
		}
		r.chart = loaded[r.dir]
		if r.values, err = o.layers(r); err != nil {
			return fmt.Errorf("%s: %s: %w", label(o.dir, r.kustomization), entryName(r.index), err)
		}
	}
	return nil
}

// inRelease says where to look, since the files in a chart's errors are named from its own folder.
func (o *Overlay) inRelease(r *release, err error) error {
	return fmt.Errorf("%s: %s: in %s: %w", label(o.dir, r.kustomization), entryName(r.index), label(o.dir, r.dir), err)
}

// layers returns the values that kustomize would hand to Helm, one for each file.
func (o *Overlay) layers(r *release) (layers []map[string]any, err error) {
	dir := path.Dir(r.kustomization)
	names := []string{path.Join(r.dir, valuesFile)}
	if r.ValuesFile != "" {
		names[0] = path.Join(dir, r.ValuesFile)
	}
	for _, name := range r.AdditionalValuesFiles {
		names = append(names, path.Join(dir, name))
	}
	for _, name := range names {
		layer, err := helm.ReadValues(o.files[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label(o.dir, name), err)
		}
		layers = append(layers, layer)
	}
	if len(r.ValuesInline) > 0 {
		layers[0], err = mergeInline(layers[0], r.ValuesInline, r.ValuesMerge)
	}
	return layers, err
}

// mergeInline uses kustomize's merge, which differs from Helm's in what a null does.
func mergeInline(file, inline map[string]any, how string) (map[string]any, error) {
	if how == "replace" {
		return inline, nil
	}
	winner, loser := inline, file
	if how == "merge" {
		winner, loser = file, inline
	}
	source, err := kyaml.FromMap(winner)
	if err != nil {
		return nil, err
	}
	target, err := kyaml.FromMap(loser)
	if err != nil {
		return nil, err
	}
	defer useDefaultSchema()()
	merged, err := merge2.Merge(source, target, kyaml.MergeOptions{})
	if err != nil { // Its message quotes the values.
		return nil, errors.New("valuesInline and the file of values disagree on whether a key holds a mapping, a list or one value; " +
			"give that key in additionalValuesFiles")
	}
	text, err := merged.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return helm.ReadValues(text)
}
