package render

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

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

func kindOf(files tree.Files) kind {
	if _, ok := files[kptfileName]; ok {
		return kptKind
	}
	if _, ok := files[helm.ChartFile]; ok {
		return chartKind
	}
	for name, data := range files {
		if kustomize.IsKustomization(name) && isKustomizationFile(name, data) {
			return overlayKind
		}
	}
	return kptKind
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
	b.packages = []*kptPackage{{dir: "."}}
	overlay, err := kustomize.Load(path.Clean(src.Dir), src.file)
	if err != nil {
		return err
	}
	files, err := overlay.Build(nil)
	if err != nil {
		return err
	}
	b.setFiles(files)
	b.fileStates = overlay.Files()
	b.warnings = unlisted(src, overlay)
	b.points, err = findPoints(b.objects)
	if len(b.points) > 0 && overlay.CopiesValues() {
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
func (b *Blueprint) UsesHelm() bool { return b.chart != nil }

// forSite returns the blueprint with the objects that a site's pipeline starts from.
func (b *Blueprint) forSite(ctx context.Context, v Variant) (*Blueprint, error) {
	switch {
	case b.chart != nil:
		return b.renderChart(ctx, v)
	case v.Helm != nil:
		return nil, errors.New("helm settings and values are for a chart, and this package is none: " +
			"it needs a Chart.yaml at its root, and no Kptfile")
	case b.overlay != nil && len(v.Injections) > 0:
		return b.rebuildOverlay(v.Injections)
	}
	return b, nil
}

// rebuildOverlay fills the points first, so that the overlay's own replacements
// spread the site's values and not the defaults.
func (b *Blueprint) rebuildOverlay(injections []Injection) (*Blueprint, error) {
	files, err := b.overlay.Build(b.injecting(injections))
	if err != nil {
		return nil, err
	}
	site := *b
	site.setFiles(files)
	return &site, nil
}

func (b *Blueprint) injecting(injections []Injection) kustomize.Edit {
	return func(objects []*manifest.Object) ([]*manifest.Object, error) {
		r := run{blueprint: b, objects: objects}
		err := r.inject(injections)
		return r.objects, err
	}
}
