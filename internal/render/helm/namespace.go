package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/text"
)

// placeInNamespace gives the release's namespace to each namespaced object that has none.
func (j *job) placeInNamespace(output Output) Output {
	names := slices.Sorted(maps.Keys(output.Files))
	var crds manifest.CRDs
	for _, name := range names {
		crds = append(crds, manifest.CRDsIn(output.Files[name].Objects)...)
	}
	p := placer{namespace: j.options.Namespace, crds: append(crds, j.release.CRDs...), unknown: map[string]bool{}}
	for _, name := range names {
		output.Files[name] = p.file(output.Files[name])
	}
	output.Warnings = slices.Concat(output.Warnings, p.warnings())
	return output
}

type placer struct {
	namespace string
	crds      manifest.CRDs
	// unknown holds the kinds whose scope was guessed.
	unknown map[string]bool
	// sealed are the encrypted objects that lack a namespace.
	sealed []*manifest.Object
}

// file leaves the file that it is given as it is, since other renders share it.
func (p *placer) file(file manifest.File) manifest.File {
	file.Objects = slices.Clone(file.Objects)
	for i, o := range file.Objects {
		if o.Namespace() != "" || o.IsLocalConfig() {
			continue
		}
		namespaced, known := p.crds.Scope(o.Group(), o.Kind())
		if known && !namespaced {
			continue
		}
		if o.IsSealed() {
			p.sealed = append(p.sealed, o)
			continue
		}
		// Most kinds are namespaced, and the API server ignores a namespace on the others.
		if !known {
			p.unknown[o.Kind()+"."+o.Group()] = true
		}
		file.Objects[i] = inNamespace(o, p.namespace)
		file.Text = nil
	}
	return file
}

type firstPlacement struct{}

// inNamespace lets the sites that have the first one's namespace share its object, and so all later work on it.
func inNamespace(o *manifest.Object, namespace string) *manifest.Object {
	if o.Unchanged() {
		first, _ := manifest.Memo(o.Origin, firstPlacement{}, func() (*manifest.Object, error) { return o.InNamespace(namespace), nil })
		if first.Namespace() == namespace {
			return first
		}
	}
	return o.InNamespace(namespace)
}

// warnings do not name the namespace, so that a review can say each once for all sites.
func (p *placer) warnings() (warnings []string) {
	if len(p.unknown) > 0 {
		kinds := text.Line(strings.Join(slices.Sorted(maps.Keys(p.unknown)), ", "), maxKindsLength)
		warnings = append(warnings, fmt.Sprintf("no CRD of the package or its site defines %s: "+
			"such objects get the release's namespace if they have none", kinds))
	}
	for _, o := range p.sealed {
		warnings = append(warnings, fmt.Sprintf("%s: %s gets no namespace, since SOPS has sealed its file: "+
			"add metadata.namespace with sops, or set targetNamespace in Flux's Kustomization", o.Position(), o.ID()))
	}
	return warnings
}

// maxKindsLength leaves room for the rest of a warning in a status.
const maxKindsLength = 380
