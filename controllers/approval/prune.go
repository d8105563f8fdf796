package approval

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// These say which of a subject's Approvals stay to be seen once they release nothing. The lasting
// record of who approved what is in Git.
const (
	keepAutomatic = 3
	keepSpent     = 20
	keepSpentFor  = 24 * time.Hour
)

// prune deletes the older Approvals that have no more say.
func (r *reconciler) prune(ctx context.Context, state *subjectState) error {
	var errs []error
	for _, a := range state.expendable() {
		errs = append(errs, client.IgnoreNotFound(r.client.Delete(ctx, a.DeepCopy(), client.Preconditions{UID: &a.UID})))
	}
	return errors.Join(errs...)
}

// expendable returns the Approvals to prune.
func (s *subjectState) expendable() (old []*v1alpha1.Approval) {
	automatic, spent := keepAutomatic, keepSpent
	if s.subject == nil {
		automatic = 0
	}
	for _, a := range slices.Backward(s.approvals) {
		switch {
		case a.Spec.Automatic:
			automatic--
			idle := a.Status.Counts != nil && a.Status.Release == nil && a.Spec.Digest != s.digest()
			if automatic < 0 && idle {
				old = append(old, a)
			}
		case a.Status.Spent:
			spent--
			if spent < 0 && s.now.Sub(a.CreationTimestamp.Time) > keepSpentFor {
				old = append(old, a)
			}
		}
	}
	return old
}
