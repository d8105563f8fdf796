package hydrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

func TestStatusSaysThatItLeavesWarningsOut(t *testing.T) {
	finding := render.Result{Finding: function.Finding{Severity: function.SeverityWarning}}
	for _, c := range []struct {
		warnings, findings, kept int
		last                     string
	}{
		{10, 10, 10, "careful"}, {11, 0, 10, moreWarnings}, {1, 13, 2, moreWarnings}, {10, 11, 10, moreWarnings},
	} {
		var status v1alpha1.HydrationStatus
		report(&status, render.Output{
			Warnings: slices.Repeat([]string{"careful"}, c.warnings), Results: slices.Repeat([]render.Result{finding}, c.findings),
		})
		if len(status.Warnings) != c.kept || !strings.Contains(status.Warnings[c.kept-1], c.last) {
			t.Errorf("%+v: got %q", c, status.Warnings)
		}
	}
}
