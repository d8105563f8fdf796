package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Release is what one site asks of a chart. Only Name is required.
type Release struct {
	Name, Namespace string
	KubeVersion     string
	APIVersions     []string
	// Values are layers over the chart's own, lowest first. An integer in them reaches the
	// templates as an int64, as with `helm --set`. ReadValues gives only floats, as `helm -f` does.
	Values      []map[string]any
	AllowRandom bool
	// SkipSchemaValidation ignores every values.schema.json.
	SkipSchemaValidation bool
	// SkipCRDs leaves out the files in crds/, and SkipHooks every hook.
	SkipCRDs, SkipHooks bool
	Cluster
}

// Output is a rendered chart. Its objects may be shared with other renders.
type Output struct {
	// Files are named as in the chart: "templates/a.yaml", "charts/db/crds/b.yaml".
	Files    map[string]manifest.File
	Warnings []string
	// Drawn are the fields that got a random value or the time.
	Drawn []Drawn
	// Digests are the starts of those that the chart has made from the values of its Secrets, and that
	// are not salted. Only a release with a Salt has them.
	Digests []string
	// Found are the published objects that the chart has looked up.
	Found []manifest.ID
	// Since is the release's entry for Cluster.Since.
	Since map[string]int
	// Steady is set if the chart has called neither lookup nor a random function.
	Steady bool
	// Unplaced holds the objects that had no namespace in their templates, as they were there.
	Unplaced map[manifest.ID]bool
}

// Render returns the chart's objects for a release.
func (c *Chart) Render(ctx context.Context, r Release) (Output, error) {
	j, err := c.newJob(r)
	if err != nil {
		return Output{}, err
	}
	output, err := j.execute(ctx)
	if err != nil {
		return Output{}, err
	}
	output.Unplaced = withoutNamespace(output.Files)
	output = j.placeInNamespace(output)
	if r.SkipCRDs { // Not before, since they tell which kinds are namespaced.
		maps.DeleteFunc(output.Files, func(name string, _ manifest.File) bool { return crdFile.MatchString(name) })
	}
	return j.settleHooks(output), nil
}

var crdFile = regexp.MustCompile(`^(charts/[^/]+/)*crds/`)

func withoutNamespace(files map[string]manifest.File) map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	for _, file := range files {
		for _, o := range file.Objects {
			if o.Namespace() == "" {
				ids[o.ID()] = true
			}
		}
	}
	return ids
}

// job is a release whose settings have been checked.
type job struct {
	chart        *Chart
	release      Release
	options      common.ReleaseOptions
	capabilities *common.Capabilities
	values       map[string]any
	// byKind holds the published objects that lookup has read.
	byKind map[string][]*manifest.Object
}

func (c *Chart) newJob(r Release) (*job, error) {
	if chartutil.ValidateReleaseName(r.Name) != nil {
		return nil, fmt.Errorf("%.100q is not a legal release name, which is at most 53 lower-case letters, digits, "+
			"dashes and dots; set helm.releaseName", r.Name)
	}
	namespace := cmp.Or(r.Namespace, "default")
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("helm.namespace: %.100q is not a legal namespace", namespace)
	}
	capabilities, err := c.newCapabilities(r)
	if err != nil {
		return nil, err
	}
	want := c.root.Metadata.KubeVersion
	have := capabilities.KubeVersion
	if want != "" && !chartutil.IsCompatibleRange(want, have.String()) {
		return nil, fmt.Errorf("%s: the chart needs Kubernetes %s, and helm.kubeVersion is %s", ChartFile, want, have.Version)
	}
	values, err := mergeLayers(r.Values)
	if err != nil {
		return nil, fmt.Errorf("helm.values: %w", err)
	}
	revision := r.revisionOf(namespace, r.Name)
	options := common.ReleaseOptions{
		Name: r.Name, Namespace: namespace, Revision: revision, IsInstall: revision == 1, IsUpgrade: revision > 1,
	}
	return &job{chart: c, release: r, options: options, capabilities: capabilities, values: values}, nil
}

// context drops the subcharts that are switched off, and returns what
// templates see as their dot.
func (j *job) context(ch *chart.Chart) (common.Values, error) {
	if err := chartutil.ProcessDependencies(ch, j.values); err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	// Helm's own validation would fetch what a schema refers to.
	top, err := util.ToRenderValuesWithSchemaValidation(ch, j.values, j.options, j.capabilities, true)
	if err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	if j.release.SkipSchemaValidation {
		return top, nil
	}
	values, ok := top["Values"].(common.Values)
	if !ok {
		return nil, errors.New("values: not a mapping")
	}
	return top, j.chart.schemas.validate(ch, values)
}

// relative drops the chart's name, with which Helm starts every path.
func (c *Chart) relative(name string) string { return strings.TrimPrefix(name, c.Name()+"/") }
