package helm

import (
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Defaults returns the values that the chart has by itself, with those of the
// subcharts that the layers switch on.
func (c *Chart) Defaults(layers []map[string]any) (map[string]any, error) {
	values, err := mergeLayers(layers)
	if err != nil {
		return nil, err
	}
	ch := clone(c.root)
	if err := chartutil.ProcessDependencies(ch, values); err != nil {
		return nil, err
	}
	defaults, err := util.CoalesceValues(ch, nil)
	if err != nil {
		return nil, err
	}
	return mergeLayers([]map[string]any{defaults})
}

// ValuesFile returns the chart's own values.yaml, with its lines, or nil.
func (c *Chart) ValuesFile() *yaml.Node {
	for _, file := range c.root.Raw {
		if file.Name == chartutil.ValuesfileName {
			node, _ := manifest.ParseValue(file.Name, string(file.Data))
			return node
		}
	}
	return nil
}
