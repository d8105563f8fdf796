package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// NamespaceFile holds the Namespace that Helm.CreateNamespace asks for.
const NamespaceFile = "namespace.sluice.yaml"

// Helm never deletes a Namespace that it creates, and gives it this label.
const namespaceTemplate = `apiVersion: v1
kind: Namespace
metadata:
  name: %[1]q
  labels:
    name: %[1]q
  annotations:
    helm.sh/resource-policy: keep
`

// Helm is how one site renders a chart.
type Helm struct {
	// ReleaseName defaults to the variant's name, and then to the chart's.
	ReleaseName string `json:"releaseName,omitempty"`
	// Namespace defaults to "default".
	Namespace string `json:"namespace,omitempty"`
	// KubeVersion defaults to a constant, whatever cluster is at hand.
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIVersions are added to Kubernetes' own.
	APIVersions []string `json:"apiVersions,omitempty"`
	// Values are layers over the chart's own, lowest first, as with `helm -f`.
	Values []map[string]any `json:"values,omitempty"`
	// AllowRandom permits output that is random or depends on the clock.
	AllowRandom bool `json:"allowRandom,omitempty"`
	// CreateNamespace adds the release's Namespace to the output.
	CreateNamespace bool `json:"createNamespace,omitempty"`
	// SkipSchemaValidation ignores every values.schema.json.
	SkipSchemaValidation bool `json:"skipSchemaValidation,omitempty"`
}

// namespace returns the release's. h may be nil.
func (h *Helm) namespace() string { return cmp.Or(cmp.Or(h, &Helm{}).Namespace, "default") }

// Cluster is what Helm would learn from a site's cluster, and Sluice learns from Git.
type Cluster = helm.Cluster

func (b *Blueprint) loadChart(src Source) (err error) {
	b.packages = []*kptPackage{{dir: "."}}
	b.chart, err = helm.Load(path.Clean(src.Dir), src.folder)
	if err != nil {
		return err
	}
	b.fileStates = b.chart.Files()
	return nil
}

func (b *Blueprint) renderChart(ctx context.Context, v Variant) (*Blueprint, error) {
	h := cmp.Or(v.Helm, &Helm{})
	output, err := b.chart.Render(ctx, helm.Release{
		Name: cmp.Or(h.ReleaseName, v.Name, b.chart.Name()), Namespace: h.Namespace,
		KubeVersion: h.KubeVersion, APIVersions: h.APIVersions, Values: h.Values,
		AllowRandom: h.AllowRandom, SkipSchemaValidation: h.SkipSchemaValidation, Cluster: v.Cluster,
	})
	if err != nil {
		return nil, err
	}
	if h.CreateNamespace {
		if err := addNamespace(output.Files, h.namespace()); err != nil {
			return nil, err
		}
	}
	site := *b
	site.setFiles(output.Files)
	site.warnings = output.Warnings
	site.drawn = output.Drawn
	site.digests = output.Digests
	site.found = output.Found
	site.since = output.Since
	site.steady = output.Steady
	for _, o := range site.objects {
		if o.Annotation(pointAnnotation) != "" {
			site.warnings = append(site.warnings, o.Position()+": not injected: a chart takes a site's data as values")
		}
	}
	return &site, nil
}

// addNamespace adds a Namespace to a chart's files, unless they have it.
func addNamespace(files map[string]manifest.File, name string) (err error) {
	isIt := func(o *manifest.Object) bool { return o.Is("v1", "Namespace") && o.Name() == name }
	for _, file := range files {
		if slices.ContainsFunc(file.Objects, isIt) {
			return nil
		}
	}
	files[NamespaceFile], err = manifest.Read(NamespaceFile, fmt.Appendf(nil, namespaceTemplate, name))
	return err
}
