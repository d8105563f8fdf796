package cli

import (
	"fmt"
	"reflect"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// siteFlags stand for a Hydration's spec.helm and spec.patches.
type siteFlags struct {
	helm                   render.Helm
	valueFiles, patchFiles []string
}

func (s *siteFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&s.valueFiles, "values", "f", nil, "a `FILE` of values for a chart; can be repeated, and the last wins")
	flags.StringVar(&s.helm.ReleaseName, "release-name", "", "a chart's release `NAME` (default: --name, or else the chart's name)")
	flags.StringVar(&s.helm.Namespace, "namespace", "", "the `NAMESPACE` that a chart sees as its release's (default \"default\")")
	flags.StringVar(&s.helm.KubeVersion, "kube-version", "",
		"the Kubernetes `VERSION` that a chart sees (default "+helm.DefaultKubeVersion+")")
	flags.StringSliceVar(&s.helm.APIVersions, "api-versions", nil,
		"API `VERSIONS` that a chart sees besides Kubernetes' own; can be repeated")
	flags.BoolVar(&s.helm.AllowRandom, "allow-random", false, "render a chart whose output is random or depends on the clock")
	flags.StringArrayVar(&s.patchFiles, "patch", nil, "a `FILE` with a list of patches, as in a Flux Kustomization; can be repeated")
}

func (s *siteFlags) addTo(v *render.Variant) error {
	settings := s.helm
	for _, name := range s.valueFiles {
		data, err := readFile(name)
		if err != nil {
			return fmt.Errorf("--values: %w", err)
		}
		values, err := helm.ReadValues(data)
		if err != nil {
			return fmt.Errorf("--values: %s: %w", name, err)
		}
		settings.Values = append(settings.Values, values)
	}
	if !reflect.ValueOf(settings).IsZero() {
		v.Helm = &settings
	}
	for _, name := range s.patchFiles {
		patches, err := readPatches(name)
		if err != nil {
			return fmt.Errorf("--patch: %w", err)
		}
		v.Patches = append(v.Patches, patches...)
	}
	return nil
}

// readPatches takes the list alone, or under the key "patches".
func readPatches(name string) ([]render.Patch, error) {
	data, err := readFile(name)
	if err != nil {
		return nil, err
	}
	var spec struct {
		Patches []render.Patch `json:"patches"`
	}
	if err := yaml.UnmarshalStrict(data, &spec.Patches); err != nil && yaml.UnmarshalStrict(data, &spec) != nil {
		return nil, fmt.Errorf("%s: must be a list whose entries have a patch, as text, and perhaps a target: %w", name, err)
	}
	if len(spec.Patches) == 0 {
		return nil, fmt.Errorf("%s: holds no patch", name)
	}
	return spec.Patches, nil
}
