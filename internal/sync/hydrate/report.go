package hydrate

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of status.warnings and status.results.
const (
	maxItems  = 10
	maxLength = 512
)

var severities = []string{function.SeverityError, function.SeverityWarning, function.SeverityInfo}

// report puts what a render had to say into the status, the gravest first.
func report(status *v1alpha1.HydrationStatus, output render.Output) {
	status.Warnings, status.Results = nil, nil
	slices.SortStableFunc(output.Results, func(a, b render.Result) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	for _, r := range output.Results[:min(maxItems, len(output.Results))] {
		status.Results = append(status.Results, v1alpha1.FunctionResult{
			Function: text.Line(r.Function, maxLength), Severity: r.Severity, Message: text.Line(r.Message, maxLength),
			Object: text.Line(r.Object, maxLength), Field: text.Line(r.Field, maxLength), File: text.Line(r.File, maxLength),
		})
	}
	warnings := slices.Clip(output.Warnings)
	isWarning := func(r render.Result) bool { return r.Severity == function.SeverityWarning }
	if slices.ContainsFunc(output.Results[len(status.Results):], isWarning) {
		warnings = append(warnings, moreWarnings)
	}
	warn(status, warnings)
}

// moreWarnings takes the last place, so that a reviewer does not take the others for all.
const moreWarnings = "more warnings are left out; sluice render prints all"

func warn(status *v1alpha1.HydrationStatus, warnings []string) {
	for _, warning := range warnings {
		if len(status.Warnings) == maxItems {
			status.Warnings[maxItems-1] = moreWarnings
			return
		}
		status.Warnings = append(status.Warnings, text.Line(warning, maxLength))
	}
}
