package validate

import (
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxLength bounds each text of a finding in a status.
const maxLength = 512

// Status returns f as people are shown it. b may be nil.
func (f Finding) Status(b *Blueprint) v1alpha1.Finding {
	file := ""
	if b != nil {
		file = b.Locate(f)
	}
	return v1alpha1.Finding{
		Check: f.Check, Outcome: f.Outcome, Object: text.Line(strings.TrimSpace(f.Object.String()), maxLength),
		Field: text.Line(f.Field, maxLength), Policy: text.Line(f.Policy, maxLength), Message: text.Line(f.Message, maxLength),
		File: text.Line(file, maxLength), Waiver: text.Line(f.Waiver, maxLength),
	}
}

// Describe returns a form such as "web.yaml:5: Deployment.apps shop/web: spec.replica: there is no such field [UnknownField]".
func Describe(f v1alpha1.Finding) string {
	var line strings.Builder
	for _, part := range []string{f.File, f.Object, f.Field} {
		if part != "" {
			line.WriteString(part + ": ")
		}
	}
	return line.String() + f.Message + " [" + strings.TrimSpace(string(f.Check)+" "+f.Policy) + "]"
}
