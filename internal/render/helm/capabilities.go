package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render/apis"
)

// DefaultKubeVersion is that of Helm 4.3, which derives it from the client-go that it is
// built with. Here it is fixed, so that a newer library does not change what sites get.
const DefaultKubeVersion = "v1.37.0"

// newCapabilities returns what Helm would discover in the site's cluster.
func (c *Chart) newCapabilities(r Release) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(cmp.Or(r.KubeVersion, DefaultKubeVersion))
	if err != nil || version.Major != "1" {
		return nil, fmt.Errorf("helm.kubeVersion: %.100q is not a version such as %s", r.KubeVersion, DefaultKubeVersion)
	}
	minor, _ := strconv.Atoi(version.Minor) // It is all digits, and one that overflows becomes the largest int.
	own := c.enabledCRDFiles(r)
	crds := slices.Concat(r.CRDs, c.readCRDs(own))
	if r.IsUpgrade() {
		crds = append(crds, publishedCRDs(r.Published, own)...)
	}
	served := slices.Concat(apis.Served(minor), customAPIVersions(crds), r.APIVersions)
	slices.Sort(served)
	capabilities := &common.Capabilities{KubeVersion: *version, APIVersions: slices.Compact(served)}
	capabilities.HelmVersion.Version = common.DefaultCapabilities.HelmVersion.Version
	return capabilities, nil
}

func customAPIVersions(crds manifest.CRDs) (apis []string) {
	for _, crd := range crds {
		for _, version := range crd.Versions {
			apis = append(apis, crd.Group+"/"+version, crd.Group+"/"+version+"/"+crd.Kind)
		}
		for _, version := range crd.Scalable {
			apis = append(apis, crd.Group+"/"+version+"/Scale")
		}
	}
	return apis
}

// enabledCRDFiles returns the crds/ of the chart and of the subcharts that are
// switched on. Helm creates them before it asks the cluster what it serves.
func (c *Chart) enabledCRDFiles(r Release) []chart.CRD {
	hasCRDs := func(ch *chart.Chart) bool { return len(ch.CRDObjects()) > 0 }
	if !slices.ContainsFunc(c.root.Dependencies(), hasCRDs) {
		return c.root.CRDObjects()
	}
	// The render meets the same faults in the values, and explains them.
	values, err := mergeLayers(r.Values)
	if err != nil {
		return nil
	}
	ch := clone(c.root)
	if chartutil.ProcessDependencies(ch, values) != nil {
		return nil
	}
	return ch.CRDObjects()
}

func (c *Chart) readCRDs(files []chart.CRD) (crds manifest.CRDs) {
	for _, crd := range files {
		file, _ := c.parsed.read(c.relative(crd.Filename), crd.File.Data) // The render reports a broken one.
		crds = append(crds, manifest.CRDsIn(file.Objects)...)
	}
	return crds
}

// crdsByDigest holds the CRDs of published files, since sites share megabytes of them.
var crdsByDigest = lru.New[manifest.CRDs](20_000, 0)

// publishedCRDs returns the CRDs that the release has installed, which include those of its
// templates. It leaves out the files that are known already.
func publishedCRDs(published tree.Files, known []chart.CRD) (crds manifest.CRDs) {
	for name, data := range published {
		isKnown := slices.ContainsFunc(known, func(crd chart.CRD) bool { return bytes.Equal(crd.File.Data, data) })
		if isKnown || !manifest.HasExtension(name) || !bytes.Contains(data, []byte("CustomResourceDefinition")) {
			continue
		}
		digest := blob.Sum(data)
		found, ok := crdsByDigest.Get(digest)
		if !ok {
			file, _ := manifest.Read(name, data) // The merge reports a broken edit.
			found = manifest.CRDsIn(file.Objects)
			crdsByDigest.Add(digest, found, 1+len(found))
		}
		crds = append(crds, found...)
	}
	return crds
}
