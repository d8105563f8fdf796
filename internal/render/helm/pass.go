package helm

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// execute runs the templates, and returns their objects.
func (j *job) execute(ctx context.Context) (Output, error) {
	p, probed, err := j.runWithProbes(ctx)
	if err != nil {
		return Output{}, err
	}
	output, err := j.chart.parse(p)
	if err != nil {
		return Output{}, err
	}
	output.Drawn = p.drawn(output, probed)
	output.Found = slices.SortedFunc(maps.Keys(p.found), manifest.ID.Compare)
	output.Since = map[string]int{path.Join(j.options.Namespace, j.options.Name): max(j.release.Revision, 1) - j.options.Revision + 1}
	// A pass with real random values records no calls, but has probes beside it.
	output.Steady = probed == nil && len(p.randomCalls)+len(p.found)+len(p.missed) == 0
	p.warnOfMisses(&output)
	if len(j.release.Salt) > 0 {
		p.saltChecksums(&output)
	}
	return output, nil
}

// pass holds the result of one execution of the templates.
type pass struct {
	job         *job
	texts       map[string]string // of the templates, as they will be published
	crds        []chart.CRD
	warnings    []string
	randomCalls map[string]bool // the random and clock functions that were called
	// found and missed say what lookup was asked for. The IDs in missed have no namespace.
	found, missed map[manifest.ID]bool
	digests       map[string]string // the input of each checksum
	err           error
}

// run executes the templates with a probe's fake clock and random functions, or with
// the real ones if the probe is nil.
func (j *job) run(ctx context.Context, in *probe) *pass {
	p := &pass{
		job: j, texts: map[string]string{}, randomCalls: map[string]bool{},
		found: map[manifest.ID]bool{}, missed: map[manifest.ID]bool{}, digests: map[string]string{},
	}
	ch := clone(j.chart.root)
	top, err := j.context(ch)
	if err != nil {
		p.err = j.explain(err)
		return p
	}
	rendered, err := engine.Engine{CustomTemplateFuncs: p.funcs(in)}.RenderWithContext(ctx, ch, top)
	if err != nil {
		p.err = j.explain(err)
		return p
	}
	p.crds = ch.CRDObjects()
	size := 0
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		size += len(rendered[name])
		if size > maxSize {
			p.err = fmt.Errorf("%s: the chart's output is larger than %d MiB", j.chart.relative(name), maxSize>>20)
			break
		}
		if !strings.HasSuffix(name, "NOTES.txt") {
			p.addTemplate(j.chart.relative(name), rendered[name])
		}
	}
	return p
}
