package render

import (
	"cmp"
	"fmt"

	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
)

// maxFindings of each severity are kept from one function.
const maxFindings = 100

// report keeps a function's findings, and returns the error that the step ends
// with. A finding says more than an exit status, so it takes the place of err.
func (r *run) report(s *step, findings []function.Finding, err error) error {
	counts := map[string]int{}
	var first function.Finding
	for _, f := range findings {
		counts[f.Severity]++
		if counts[f.Severity] > maxFindings {
			continue
		}
		if f.Severity == function.SeverityError && counts[f.Severity] == 1 {
			first = f
		}
		for _, text := range []*string{&f.Message, &f.Object, &f.Field, &f.File} {
			if *text != "" {
				*text = r.sanitize(*text)
			}
		}
		r.results = append(r.results, Result{cmp.Or(s.Name, builtin.Name(s.Image)), f})
	}
	switch errors := counts[function.SeverityError]; errors {
	case 0:
		return err
	case 1:
		return fmt.Errorf("%s", first)
	default:
		return fmt.Errorf("%s (and %d more)", first, errors-1)
	}
}
