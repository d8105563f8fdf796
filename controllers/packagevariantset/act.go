package packagevariantset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
)

const (
	fieldOwner = "sluice-packagevariantset"
	// heirOwner has the site patches that a new Hydration takes from Git, which the set's next apply must leave alone.
	heirOwner = "sluice-site-patches"
	// connections write at once.
	connections = 8
	// A pass ends after some writes, so that the status shows progress and a changed spec is noticed.
	// Each pass walks all sites that have yet to answer, so a large fleet gets more writes in each, and not more passes.
	writesInPass = 1000
	maxPasses    = 10
)

// act writes the children that the survey found wanting.
func (r *reconciler) act(ctx context.Context, cache *expansionCache, s *survey) error {
	if slices.ContainsFunc(s.apply, func(h *v1alpha1.Hydration) bool { return h.Spec.State == v1alpha1.Absent }) {
		for _, kind := range cache.program.Kinds() {
			if err := r.inputs.Confirm(ctx, kind, s.apply[0].Namespace); err != nil {
				return err
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(connections)
	maxWrites := max(writesInPass, (cache.table.roster.Len()+maxPasses-1)/maxPasses)
	apply := s.apply[:min(maxWrites, len(s.apply))]
	cache.unwritten = len(apply) < len(s.apply)
	errs := make([]error, len(apply))
	for i, h := range apply {
		group.Go(func() error {
			errs[i] = r.apply(ctx, h)
			return nil
		})
	}
	for _, h := range s.delete[:min(maxWrites, len(s.delete))] {
		group.Go(func() error { return r.delete(ctx, h) })
	}
	err := group.Wait()
	for i, h := range apply {
		cache.writes[h.Name] = write{h.Annotations[fanout.AppliedAnnotation], r.clock.Now(), errs[i]}
	}
	return err
}

// apply uses server-side apply, which leaves alone the fields that a person
// has set on one site.
func (r *reconciler) apply(ctx context.Context, h *v1alpha1.Hydration) error {
	body, err := json.Marshal(h)
	if err != nil {
		return err
	}
	owner := fieldOwner
	if h.Annotations[fanout.InheritedAnnotation] != "" {
		owner = heirOwner
	}
	// Asking for metadata alone spares the API server and us the rest of the reply.
	reply := &metav1.PartialObjectMetadata{TypeMeta: h.TypeMeta, ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: h.Name}}
	err = r.client.Patch(ctx, reply, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(owner), client.ForceOwnership)
	switch {
	case apierrors.IsInvalid(err), apierrors.IsRequestEntityTooLargeError(err):
		return problem.Stall(v1alpha1.TemplateFailedReason, "the API server refuses its Hydration: %w", err)
	case err != nil:
		return fmt.Errorf("write its Hydration: %w", err)
	}
	return nil
}

// delete removes only the version that was seen to own nothing in Git.
func (r *reconciler) delete(ctx context.Context, h *v1alpha1.Hydration) error {
	err := r.client.Delete(ctx, h.DeepCopy(), client.Preconditions{ResourceVersion: &h.ResourceVersion})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete Hydration %s: %w", h.Name, err)
	}
	return nil
}
