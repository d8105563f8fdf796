package health

import (
	"cmp"
	"slices"
)

// With these reasons Ready is False although no revision has failed. Flux cannot try one
// for an obstacle, or has not finished with it.
var (
	fluxObstacles = []string{"AccessDenied", "ArtifactFailed", "DirectoryCreationFailed", "FeatureGateDisabled", "InvalidCELExpression"}
	fluxWaits     = []string{"DependencyNotReady", "HealthCheckCanceled", "Progressing", "ProgressingWithRetry"}
)

// FluxVerdict judges the reason for which a Kustomization is not ready, whether its status or an event gives it.
func FluxVerdict(reason string) (_ Verdict, stuck bool) {
	if stuck = slices.Contains(fluxObstacles, reason); stuck || slices.Contains(fluxWaits, reason) {
		return Progressing, stuck
	}
	return Failed, false
}

func readKustomization(object map[string]any) Report {
	report := At(field[string](object, "status", "lastAttemptedRevision"))
	ready := condition(object, "Ready")
	status, reason := field[string](ready, "status"), field[string](ready, "reason")
	// Flux moves status.observedGeneration only on success, so a failure is dated
	// by its condition.
	observed := cmp.Or(generation(ready, "observedGeneration"), generation(object, "status", "observedGeneration"))
	switch {
	case ready == nil:
		report.Message = "Flux has not reconciled the Kustomization yet"
	case observed < generation(object, "metadata", "generation"):
		report.Message = "Flux has not reconciled the Kustomization since it changed"
	case status == "True":
		applied := At(field[string](object, "status", "lastAppliedRevision"), field[string](object, "status", "lastAppliedOriginRevision"))
		report = applied.With(Healthy, "the Kustomization is ready")
	case status == "False":
		report.Verdict, report.Stuck = FluxVerdict(reason)
		report.Message = explain(reason, field[string](ready, "message"))
	default:
		report.Message = "Flux is reconciling the Kustomization"
	}
	// Flux leaves the status of a suspended Kustomization as it was.
	if report.Verdict != Failed && field[bool](object, "spec", "suspend") {
		report.Message, report.Stuck = "the Kustomization is suspended", true
	}
	return report
}

// kustomizationScope is unknown for a bucket, whose paths need not be Git's.
func kustomizationScope(object map[string]any) Scope {
	kind := field[string](object, "spec", "sourceRef", "kind")
	if kind != "GitRepository" && kind != "OCIRepository" {
		return Scope{}
	}
	scope := ScopeOf(field[string](object, "spec", "path"))
	scope.InArtifact = kind == "OCIRepository"
	return scope
}

// generation reads a number as any JSON decoder gives it.
func generation(object any, keys ...string) int64 {
	return cmp.Or(field[int64](object, keys...), int64(field[float64](object, keys...)))
}
