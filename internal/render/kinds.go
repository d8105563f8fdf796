package render

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

type kind int

const (
	kptKind kind = iota // or a plain folder
	chartKind
	overlayKind
)

// IsPackage reports whether a folder with these entries is a package's root.
func IsPackage(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == kptfileName || name == helm.ChartFile || kustomize.IsKustomization(name)
	})
}

// kindOf is kindAt for a package whose place in its repository is not known.
func kindOf(files tree.Files) kind { return kindAt(files, ".") }

// kindAt returns the kind of the package that has these files, and stands at dir.
func kindAt(files tree.Files, dir string) kind {
	if _, ok := files[kptfileName]; ok {
		return kptKind
	}
	_, isChart := files[helm.ChartFile]
	kustomization := kustomizationIn(files)
	switch {
	case kustomization != "" && (!isChart || mayInflate(files[kustomization], dir)):
		return overlayKind
	case isChart:
		return chartKind
	}
	return kptKind
}

// AsChart returns what Collect would give if the package had no meaning but that of its Chart.yaml,
// which is how v0.1.0 read it. ok is false unless the package has both that file and a kustomization.
func (s Source) AsChart() (_ Source, ok bool) {
	own := s.root()
	if own[helm.ChartFile] == nil || own[kptfileName] != nil || kustomizationIn(own) == "" {
		return Source{}, false
	}
	alone := Source{Files: own, Dir: "."}
	if err := gatherChart(own, ".", alone); !errors.Is(err, ErrOutside) {
		return alone, err == nil
	}
	read := folderRecorder{s, tree.Files{}}
	err := gatherChart(own, s.Dir, read)
	return Source{Files: read.files, Dir: s.Dir}, err == nil
}

// folderRecorder keeps the files of the folders that it is asked for.
type folderRecorder struct {
	Source
	files tree.Files
}

func (r folderRecorder) folder(dir string) (tree.Files, error) {
	files, err := r.Source.folder(dir)
	for name, data := range files {
		r.files[path.Join(dir, name)] = data
	}
	return files, err
}

// kustomizationIn returns the name of the kustomization at a package's root, or "".
func kustomizationIn(files tree.Files) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if data, ok := files[name]; ok && isKustomizationFile(name, data) {
			return name
		}
	}
	return ""
}

// mayInflate reports whether the kustomization in dir inflates the chart beside it. A path
// that leaves the known tree may lead back there, as "chartHome: .." does. A typo must
// be an error, and not turn the overlay into the bare chart.
func mayInflate(kustomization []byte, dir string) bool {
	folders, ok := kustomize.ChartFolders(kustomization)
	return !ok || slices.ContainsFunc(folders, func(folder string) bool {
		folder = path.Join(dir, folder)
		return folder == dir || dir == "." && checkInside(folder) != nil
	})
}

// isKustomizationFile tells kustomize's file from one that holds Flux's
// Kustomization, which is an object like any other and often has this name.
func isKustomizationFile(name string, data []byte) bool {
	if !kustomize.IsKustomization(path.Base(name)) {
		return false
	}
	file, err := manifest.Read(name, data)
	return err != nil || len(file.Objects) == 0 || isKustomization(file.Objects[0]) || file.Objects[0].APIVersion() == ""
}

func (b *Blueprint) loadOverlay(src Source) error {
	dir := path.Clean(src.Dir)
	if kindAt(b.source, dir) == chartKind { // Its kustomization inflates only other charts.
		return b.loadChart(src)
	}
	b.packages = []*kptPackage{{dir: "."}}
	overlay, err := kustomize.Load(dir, src.file, src.folder)
	if err != nil {
		return err
	}
	b.fileStates = overlay.Files()
	b.warnings = unlisted(src, overlay)
	if overlay.HasCharts() { // A chart may not render at all without a site's settings.
		b.objects = overlay.Resources()
	} else {
		files, err := overlay.Build(nil)
		if err != nil {
			return err
		}
		b.setFiles(files)
	}
	b.points, err = findPoints(b.objects)
	if overlay.HasCharts() || len(b.points) > 0 && overlay.CopiesValues() {
		b.overlay = overlay
	}
	return err
}

// unlisted names the manifests in an overlay's folder that it does not use. A
// folder with a kustomization that is not used either is another overlay.
func unlisted(src Source, overlay *kustomize.Overlay) (warnings []string) {
	unused := slices.DeleteFunc(src.root().Paths(), func(name string) bool { return overlay.Reads(path.Join(src.Dir, name)) })
	others := map[string]bool{}
	for _, name := range unused {
		if IsPackage([]string{path.Base(name)}) {
			others[path.Dir(name)] = true
		}
	}
	for _, name := range unused {
		inOther := slices.ContainsFunc(tree.Parents(name), func(dir string) bool { return others[dir] })
		if manifest.HasExtension(name) && !isAuxiliary(path.Base(name)) && !inOther {
			warnings = append(warnings, name+": left out: no kustomization lists it")
		}
	}
	return warnings
}

func (b *Blueprint) setFiles(files map[string]manifest.File) {
	b.files = files
	b.objects = nil
	for _, name := range slices.Sorted(maps.Keys(files)) {
		b.objects = append(b.objects, files[name].Objects...)
	}
}

// UsesHelm reports whether a render runs a chart, and so reads its variant's Cluster.
func (b *Blueprint) UsesHelm() bool {
	return b.chart != nil || b.overlay != nil && b.overlay.HasCharts()
}

// forSite returns the blueprint with the objects that a site's pipeline starts from.
func (b *Blueprint) forSite(ctx context.Context, v Variant) (*Blueprint, error) {
	switch {
	case b.chart != nil:
		return b.renderChartAlone(ctx, v)
	case b.UsesHelm():
		return b.rebuildOverlay(ctx, v)
	case v.Helm != nil:
		return nil, errors.New("helm settings and values are for a chart, and this package is none: " +
			"it needs a Chart.yaml at its root, and no Kptfile")
	case b.overlay != nil && len(v.Injections) > 0:
		return b.rebuildOverlay(ctx, v)
	}
	return b, nil
}

// renderChartAlone names a kustomization that stands beside the chart.
func (b *Blueprint) renderChartAlone(ctx context.Context, v Variant) (*Blueprint, error) {
	site, err := b.renderChart(ctx, v)
	if name := kustomizationIn(b.source); err == nil && name != "" {
		warning := name + ": left out: the folder is a chart, and no helmCharts entry here inflates it"
		site.warnings = append(slices.Clip(site.warnings), warning)
	}
	return site, err
}

// rebuildOverlay renders the overlay's charts, and fills the points first, so that
// the overlay's own replacements spread the site's values and not the defaults.
func (b *Blueprint) rebuildOverlay(ctx context.Context, v Variant) (*Blueprint, error) {
	settings, err := overlaySettings(v)
	if err != nil {
		return nil, err
	}
	inflation, err := b.overlay.Inflate(ctx, settings)
	if err != nil {
		return nil, err
	}
	files, err := inflation.Build(b.injecting(v.Injections))
	if err != nil {
		return nil, err
	}
	site := *b
	site.setFiles(files)
	site.warnings = slices.Concat(b.warnings, inflation.Warnings)
	site.drawn = inflation.Drawn
	site.digests = inflation.Digests
	site.found = inflation.Found
	site.since = inflation.Since
	for _, o := range site.objects {
		isPoint := slices.ContainsFunc(b.points, func(p Point) bool { return o.Is(p.APIVersion, p.Kind) })
		if o.Annotation(pointAnnotation) != "" && !isPoint {
			warning := o.File() + ": not injected: in an overlay with charts, a point must be listed under resources"
			site.warnings = append(site.warnings, warning)
		}
	}
	return &site, nil
}

// overlaySettings returns what a site tells every chart of an overlay.
func overlaySettings(v Variant) (helm.Release, error) {
	h := cmp.Or(v.Helm, &Helm{})
	if h.ReleaseName != "" || h.Namespace != "" || len(h.Values) > 0 || h.CreateNamespace {
		return helm.Release{}, errors.New("an overlay gives its charts their release names, namespaces and values itself: " +
			"set those under helmCharts, and list a Namespace under resources")
	}
	return helm.Release{
		KubeVersion: h.KubeVersion, APIVersions: h.APIVersions,
		AllowRandom: h.AllowRandom, SkipSchemaValidation: h.SkipSchemaValidation, Cluster: v.Cluster,
	}, nil
}

func (b *Blueprint) injecting(injections []Injection) kustomize.Edit {
	return func(objects []*manifest.Object) ([]*manifest.Object, error) {
		r := run{blueprint: b, objects: objects}
		err := r.inject(injections)
		return r.objects, err
	}
}
