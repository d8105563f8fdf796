package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Release is one render of a blueprint that has charts.
type Release struct {
	// Revision is Helm's. Above 1, the release is an upgrade.
	Revision int
	// Namespace is the release's, or "" if the blueprint has several releases.
	Namespace string
	// Rendered are the objects before the pipeline, and Objects the deployable ones after it.
	Rendered, Objects []*manifest.Object
	// Published is the folder that Git holds.
	Published tree.Files
	// Found are those of its objects that a chart has looked up.
	Found []manifest.ID
}

// Result is what to publish for a Release.
type Result struct {
	// Objects come from the Release's Objects, and Carried from its Published.
	Objects, Carried []*manifest.Object
	Warnings         []string
}

// Apply chooses the hooks of a release, and rewrites them for Flux and Argo CD.
func Apply(r Release) (Result, error) {
	lasting, err := r.lasting()
	if err != nil {
		return Result{}, err
	}
	var result Result
	for _, o := range lasting {
		if carried := r.carry(o); carried != nil {
			result.Carried = append(result.Carried, carried)
		}
	}
	var due []*manifest.Object
	for _, o := range r.Objects {
		h := Of(o)
		switch {
		case o.IsSealed():
			if h != nil || IsKept(o) {
				result.warnf("%s: encrypted, so a %s is published with Helm's annotations, which Flux ignores", o.File(), o.Kind())
			}
			due = append(due, o)
		case h.installOnly() && find(result.Carried, o) != nil:
		case h == nil || h.Phase(r.Revision) != NotDue:
			due = append(due, o)
		case h.installOnly() && outlivesRelease(o):
			result.warnf("%s: left out, as in Helm: a %s that only an install creates, and that Git does not have", o.File(), o.Kind())
		}
	}
	waves := result.order(due, r.Revision)
	for _, o := range due {
		result.Objects = append(result.Objects, rewrite(o, r.Revision, waves))
	}
	r.markStaying(result.Objects, lasting)
	r.markStaying(result.Carried, lasting)
	result.warnOfRenames(due)
	return result, nil
}

func rewrite(o *manifest.Object, revision int, waves map[*manifest.Object]int) *manifest.Object {
	if o.IsSealed() {
		return o
	}
	wave, ordered := waves[o]
	if Runs(o) && Of(o) != nil {
		o = runOnce(o, revision)
	}
	o = translate(o)
	if ordered {
		o = inWave(o, wave)
	}
	return o
}

// translate replaces the annotations that are meant for Helm. Argo CD heeds helm.sh/hook
// even in a plain folder, and would delete and create the object at each sync of the site.
func translate(o *manifest.Object) *manifest.Object {
	if outlivesRelease(o) {
		o = protect(o)
	}
	h := Of(o)
	if h != nil {
		o = annotated(o, Annotation, strings.Join(h.events, ","))
	}
	return o.With(manifest.WithoutAnnotations(o.Node, func(key string) bool {
		forHelm := h != nil && strings.HasPrefix(key, HelmAnnotation)
		forArgoCD := h != nil && h.argoPhase != NotDue && strings.HasPrefix(key, argoAnnotation)
		return forHelm || forArgoCD || key == TwinAnnotation || key == newAnnotation
	}))
}

func (r *Result) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}
