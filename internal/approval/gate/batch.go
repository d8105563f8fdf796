package gate

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	// batchTimeout is how long Approvals wait for the rest of their batch, whose command may have been interrupted.
	batchTimeout = 30 * time.Second
	// turnTimeout is how long they wait for one whose set has yet to give its drafts their turn.
	turnTimeout = 5 * time.Second
)

// Incomplete returns those of a namespace's Approvals that wait for others of their batch.
func Incomplete(approvals []v1alpha1.Approval, now time.Time) map[types.UID]bool {
	type key struct {
		v1alpha1.Batch
		approver string
	}
	batches := map[key][]*v1alpha1.Approval{}
	for i := range approvals {
		if a := &approvals[i]; a.Spec.Batch != nil && now.Sub(a.CreationTimestamp.Time).Abs() < batchTimeout {
			batch := key{*a.Spec.Batch, a.Spec.Approver}
			batches[batch] = append(batches[batch], a)
		}
	}
	undecided := func(a *v1alpha1.Approval) bool {
		c := a.Status.Counts
		if a.Status.ObservedGeneration != a.Generation || c == nil {
			return true
		}
		return c.Scheduled > 0 && c.Released == 0 && now.Sub(a.CreationTimestamp.Time) < turnTimeout
	}
	waiting := map[types.UID]bool{}
	for batch, members := range batches {
		if len(members) < int(batch.Size) || slices.ContainsFunc(members, undecided) {
			for _, a := range members {
				waiting[a.UID] = true
			}
		}
	}
	return waiting
}
