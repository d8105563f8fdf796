// Package reason lets tests check what a condition would say of an error. The product
// itself decides nothing by a reason.
package reason

import "github.com/sluice-gitops/sluice/internal/problem"

// Of returns err's reason, or "" if err is nil.
func Of(err error) string {
	if err == nil {
		return ""
	}
	_, reason := problem.Of(err)
	return reason
}
