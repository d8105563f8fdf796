// Package hook turns Helm's hooks into objects that Flux and Argo CD treat as Helm would.
package hook

import "github.com/sluice-gitops/sluice/internal/content/manifest"

// Annotation holds the events of a published hook.
const Annotation = "sluice.dev/hook"

// RunsOnce reports whether a published object is a hook that runs for one change alone.
func RunsOnce(o *manifest.Object) bool {
	return o.Annotation(Annotation) != "" && (o.Is("batch/v1", "Job") || o.Is("v1", "Pod"))
}
