package validate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// handling is what an object asks of Flux and Argo CD.
type handling struct {
	// neverUpdated is set if the agent creates the object anew each time, or leaves one that exists alone.
	neverUpdated bool
	// replaced is set if the agent deletes and creates the object when an update is refused.
	replaced bool
	// neverPruned is set if the object stays in the cluster when it leaves Git.
	neverPruned bool
}

func handlingOf(o *manifest.Object) handling {
	options := strings.Split(strings.ReplaceAll(o.Annotation("argocd.argoproj.io/sync-options"), " ", ""), ",")
	isHook := hook.RunsOnce(o) || o.Annotation("argocd.argoproj.io/hook") != ""
	// Replace=true alone is an update like any other, which the API server refuses too.
	argoReplaces := slices.Contains(options, "Force=true") && slices.Contains(options, "Replace=true")
	return handling{
		neverUpdated: isHook || slices.Contains([]string{"ifnotpresent", "ignore"}, fluxSetting(o, "ssa")),
		replaced:     fluxSetting(o, "force") == "enabled" || argoReplaces,
		neverPruned:  fluxSetting(o, "prune") == "disabled" || slices.Contains(options, "Prune=false"),
	}
}

// fluxSetting returns, in lower case, a setting that Flux reads from an annotation or a label.
func fluxSetting(o *manifest.Object, name string) string {
	key := "kustomize.toolkit.fluxcd.io/" + name
	return strings.ToLower(cmp.Or(o.Annotation(key), manifest.Text(o.Node, "metadata", "labels", key)))
}
