package hook

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	hashLength = 8
	// maxName is the limit on a label's value: Kubernetes labels a Job's Pods with its name.
	maxName = 63
)

var hashSuffix = regexp.MustCompile(`-[0-9a-f]{8}$`)

// runOnce makes a Job or Pod an object of this revision alone, which stays when it has finished.
func runOnce(o *manifest.Object, revision int) *manifest.Object {
	if o.Name() == "" {
		return o // Publishing refuses it.
	}
	// What JSON cannot hold is refused when it is published.
	content, _ := json.Marshal([]any{manifest.Value(o.Node), max(revision, 1)})
	stem := o.Name()[:min(len(o.Name()), maxName-hashLength-1)]
	name := strings.TrimRight(stem, "-.") + "-" + blob.Short(blob.Sum(content), hashLength)
	o = o.With(manifest.SetText(o.Node, name, "metadata", "name"))
	if o.Kind() == "Pod" {
		// Admission adds to a Pod's spec, so the API server may refuse even the same Pod a second time.
		return annotated(o, "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")
	}
	// An agent would create the Job again once its TTL had deleted it.
	if spec := manifest.Get(o.Node, "spec"); spec != nil {
		spec = manifest.Without(spec, func(key string) bool { return key == "ttlSecondsAfterFinished" })
		o = o.With(manifest.Set(o.Node, spec, "spec"))
	}
	// An edit in Git changes the Job under the same name.
	return annotated(o, "kustomize.toolkit.fluxcd.io/force", "enabled")
}

// ChartName returns the name of a published object without the hash that a hook Job or Pod has.
func ChartName(o *manifest.Object) string {
	if !RunsOnce(o) {
		return o.Name()
	}
	return hashSuffix.ReplaceAllString(o.Name(), "")
}

// warnOfRenames finds the workloads that seem to wait for a hook by the name that it is about to lose.
func (r *Result) warnOfRenames(objects []*manifest.Object) {
	for _, job := range objects {
		if !Runs(job) || Of(job) == nil {
			continue
		}
		for _, o := range objects {
			if waitsFor(o, job) {
				r.warnf("%s: a %s seems to wait for the hook in %s by its name, to which Sluice adds a hash; select the hook by a label",
					o.File(), o.Kind(), job.File())
			}
		}
	}
}

// waitsFor reports whether the command of one of o's init containers has a hook's kind and name.
func waitsFor(o, job *manifest.Object) bool {
	for _, container := range manifest.Items(manifest.Get(podSpec(o), "initContainers")) {
		var arguments []string
		for _, field := range []string{"command", "args"} {
			for _, argument := range manifest.Items(manifest.Get(container, field)) {
				arguments = append(arguments, argument.Value)
			}
		}
		command := strings.Join(arguments, " ")
		words := strings.FieldsFunc(command, func(c rune) bool { return strings.ContainsRune(" \t\n/\"';", c) })
		if slices.Contains(words, job.Name()) && strings.Contains(strings.ToLower(command), strings.ToLower(job.Kind())) {
			return true
		}
	}
	return false
}
