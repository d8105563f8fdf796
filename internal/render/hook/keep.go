package hook

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	// ResourcePolicy is the annotation that IsKept reads.
	ResourcePolicy = "helm.sh/resource-policy"
	fluxPrune      = "kustomize.toolkit.fluxcd.io/prune"
	syncOptions    = "argocd.argoproj.io/sync-options"
	compareOptions = "argocd.argoproj.io/compare-options"
)

// IsKept reports whether a chart asks that an object is never deleted.
func IsKept(o *manifest.Object) bool {
	// Helm ignores the case of the value, and spaces around it.
	return strings.EqualFold(strings.TrimSpace(o.Annotation(ResourcePolicy)), "keep")
}

// outlivesRelease reports whether Helm would leave an object in the cluster for good. It
// reads Helm's annotations, so it does not know a hook that has been translated.
func outlivesRelease(o *manifest.Object) bool {
	switch {
	case Of(o) == nil:
		return IsKept(o)
	case Runs(o):
		return false // Each revision would leave another one behind.
	case IsKept(o):
		return true
	case o.Annotation(HelmAnnotation) == "":
		return false // It is a hook for Argo CD alone.
	}
	// Helm deletes no CRD, whatever the policy says.
	return o.IsCRD() || !slices.Contains(list(strings.ToLower(o.Annotation("helm.sh/hook-delete-policy"))), "hook-succeeded")
}

// protect stops both agents from pruning an object. They read this from the
// object in the cluster, so it must get there before the object leaves Git.
func protect(o *manifest.Object) *manifest.Object {
	o = annotated(o, fluxPrune, "disabled")
	o = withOption(o, syncOptions, "Prune=false")
	// Without this, an object that has left Git keeps the Application OutOfSync.
	return withOption(o, compareOptions, "IgnoreExtraneous")
}

// IsProtected reports whether an object has the annotations that stop both agents from pruning it.
func IsProtected(o *manifest.Object) bool {
	return o.Annotation(fluxPrune) == "disabled" && slices.Contains(list(o.Annotation(syncOptions)), "Prune=false")
}

// withOption adds to a list of Argo CD's options, in place of another value of that option.
func withOption(o *manifest.Object, key, option string) *manifest.Object {
	name, _, _ := strings.Cut(option, "=")
	options := slices.DeleteFunc(list(o.Annotation(key)), func(other string) bool {
		return other == name || strings.HasPrefix(other, name+"=")
	})
	return annotated(o, key, strings.Join(append(options, option), ","))
}
