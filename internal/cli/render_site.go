package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/spf13/pflag"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// siteFlags stand for a Hydration's spec.helm, spec.kubeVersion and spec.patches.
type siteFlags struct {
	helm                   render.Helm
	valueFiles, patchFiles []string
	published, kubeVersion string
}

func (s *siteFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&s.valueFiles, "values", "f", nil, "a `FILE` of values for a chart; can be repeated, and the last wins")
	flags.StringVar(&s.helm.ReleaseName, "release-name", "", "a chart's release `NAME` (default: --name, or else the chart's name)")
	flags.StringVar(&s.helm.Namespace, "namespace", "", "the `NAMESPACE` that a chart sees as its release's (default \"default\")")
	flags.StringVar(&s.kubeVersion, "kube-version", "",
		"the Kubernetes `VERSION` that objects are checked against, and that a chart sees (default "+helm.DefaultKubeVersion+")")
	flags.StringSliceVar(&s.helm.APIVersions, "api-versions", nil,
		"API `VERSIONS` that a chart sees besides Kubernetes' own; can be repeated")
	flags.BoolVar(&s.helm.AllowRandom, "allow-random", false, "render a chart whose output is random or depends on the clock")
	flags.BoolVar(&s.helm.CreateNamespace, "create-namespace", false, "add the Namespace of a chart's release")
	flags.BoolVar(&s.helm.SkipSchemaValidation, "skip-schema-validation", false, "do not check a chart's values against its schemas")
	flags.StringVar(&s.published, "published", "", "render a chart as an upgrade of the manifests in `DIR`, which its lookup calls find")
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
	if s.published != "" {
		files, err := readPublished(s.published)
		if err != nil {
			return fmt.Errorf("--published: %w", err)
		}
		v.Cluster = render.Cluster{Revision: 2, Published: files}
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

// readPublished reads the manifests of a folder that a render has written. It refuses
// one without any: a wrong path would otherwise draw every password anew.
func readPublished(dir string) (tree.Files, error) {
	source, err := readPackage(dir)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Objects(source.Files)
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("the folder %q holds no Kubernetes object", dir)
	}
	return source.Files, err
}

// readPatches takes each document of a file as a list, alone or under the key "patches".
func readPatches(name string) ([]render.Patch, error) {
	data, err := readFile(name)
	if err != nil {
		return nil, err
	}
	if data, err = manifest.DecodeText(name, data); err != nil {
		return nil, err
	}
	if err := manifest.RefuseUnmarked(name, data); err != nil {
		return nil, err
	}
	// Kubernetes' reader names neither the cause nor the line in the file.
	explain := func(err error) error { return cmp.Or(manifest.CheckSyntax(name, data), err) }
	var patches []render.Patch
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explain(fmt.Errorf("%s: %w", name, err))
		}
		var spec struct {
			Patches []render.Patch `json:"patches"`
		}
		err = yaml.UnmarshalStrict(document, &spec.Patches)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field == "" {
			err = yaml.UnmarshalStrict(document, &spec)
		}
		if err != nil {
			const shape = "must be a list whose entries have a patch, as text, and perhaps a target"
			return nil, explain(fmt.Errorf("%s: %s: %s", name, shape, patchMistake(err)))
		}
		patches = append(patches, spec.Patches...)
	}
	if len(patches) == 0 {
		return nil, fmt.Errorf("%s: holds no patch", name)
	}
	return patches, nil
}

// patchMistake says what the decoder has refused, without Go's types.
func patchMistake(err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return strings.TrimPrefix(err.Error(), "json: ")
	case strings.HasSuffix(mismatch.Field, "patch"):
		return `write "patch: |", and the patch on the lines below it`
	}
	return cmp.Or(mismatch.Field, "an entry") + " has the wrong type"
}
