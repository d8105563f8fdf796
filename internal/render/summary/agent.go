package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// Handling is what an object asks of Flux and Argo CD.
type Handling struct {
	// NeverUpdated is set if the agent creates the object anew each time, or leaves one that exists alone.
	NeverUpdated bool
	// Replaced is set if the agent deletes and creates the object when an update is refused.
	Replaced bool
	// NeverPruned is set if the object stays in the cluster when it leaves Git.
	NeverPruned bool
}

func handlingOf(o *manifest.Object) Handling {
	options := strings.Split(strings.ReplaceAll(o.Annotation("argocd.argoproj.io/sync-options"), " ", ""), ",")
	isHook := hook.RunsOnce(o) || o.Annotation("argocd.argoproj.io/hook") != ""
	// Replace=true alone is an update like any other, which the API server refuses too.
	argoReplaces := slices.Contains(options, "Force=true") && slices.Contains(options, "Replace=true")
	return Handling{
		NeverUpdated: isHook || slices.Contains([]string{"ifnotpresent", "ignore"}, FluxSetting(o, "ssa")),
		Replaced:     FluxSetting(o, "force") == "enabled" || argoReplaces,
		NeverPruned:  FluxSetting(o, "prune") == "disabled" || slices.Contains(options, "Prune=false"),
	}
}

// FluxSetting returns, in lower case, a setting that Flux reads from an annotation or a label.
func FluxSetting(o *manifest.Object, name string) string {
	key := "kustomize.toolkit.fluxcd.io/" + name
	return strings.ToLower(cmp.Or(o.Annotation(key), manifest.Text(o.Node, "metadata", "labels", key)))
}
