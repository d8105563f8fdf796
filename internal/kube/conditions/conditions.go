// Package conditions maps the outcome of a reconcile to conditions and events, and writes
// the status, in one way for all kinds.
package conditions

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxMessage = 2048

// Object is one of Sluice's kinds.
type Object interface {
	client.Object
	Summary() *v1alpha1.Summary
}

// MarkReady records that o needs nothing more.
func MarkReady(o Object, reason, message string) {
	set(o, v1alpha1.ReadyCondition, metav1.ConditionTrue, reason, message)
}

// MarkHealth sets the Healthy condition, or removes it if state is "". An empty
// message keeps the one that it has.
func MarkHealth(o Object, state v1alpha1.HealthState, message string) {
	conditions := &o.Summary().Conditions
	if last := meta.FindStatusCondition(*conditions, v1alpha1.HealthyCondition); last != nil && message == "" {
		message = last.Message
	}
	switch state {
	case "":
		meta.RemoveStatusCondition(conditions, v1alpha1.HealthyCondition)
	case v1alpha1.HealthHealthy:
		set(o, v1alpha1.HealthyCondition, metav1.ConditionTrue, string(state), message)
	case v1alpha1.HealthPending:
		set(o, v1alpha1.HealthyCondition, metav1.ConditionUnknown, string(state), message)
	default:
		set(o, v1alpha1.HealthyCondition, metav1.ConditionFalse, string(state), message)
	}
}

// Summarize sets the conditions from the error of a sync, which has called
// MarkReady if there is none.
func Summarize(o Object, err error) {
	summary := o.Summary()
	if summary.ObservedGeneration != o.GetGeneration() {
		summary.ObservedGeneration = o.GetGeneration()
		summary.ObservedAt, summary.ObservedVersion = new(metav1.Now().Rfc3339Copy()), o.GetResourceVersion()
	}
	summary.LastHandledReconcileAt = lastRequest(o)
	abnormal := ""
	if err != nil {
		class, reason := problem.Of(err)
		abnormal = v1alpha1.ReconcilingCondition
		if class == problem.Stalled {
			abnormal = v1alpha1.StalledCondition
		}
		set(o, v1alpha1.ReadyCondition, metav1.ConditionFalse, reason, err.Error())
		set(o, abnormal, metav1.ConditionTrue, reason, err.Error())
	}
	for _, condition := range []string{v1alpha1.ReconcilingCondition, v1alpha1.StalledCondition} {
		if condition != abnormal {
			meta.RemoveStatusCondition(&summary.Conditions, condition)
		}
	}
}

// Requested reports whether a person has asked for a pass that o has yet to have.
func Requested(o Object) bool { return lastRequest(o) != o.Summary().LastHandledReconcileAt }

func lastRequest(o Object) string {
	if request, ok := o.GetAnnotations()[v1alpha1.ReconcileRequestAnnotation]; ok {
		return text.Line(request, 256)
	}
	return o.Summary().LastHandledReconcileAt
}

func set(o Object, condition string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&o.Summary().Conditions, metav1.Condition{
		Type: condition, Status: status, Reason: reason,
		Message: text.Line(message, maxMessage), ObservedGeneration: o.GetGeneration(),
	})
}

// ErrSuspended is the outcome of a sync that spec.suspend forbids.
var ErrSuspended = problem.Wait(v1alpha1.SuspendedReason, "spec.suspend is set")

// ErrStale says that the cache has not seen an object's latest version yet.
var ErrStale = problem.Recheck(100*time.Millisecond, problem.Pend("the cache is behind"))

// Writer writes the status of one kind, only when it has changed.
type Writer struct {
	Client client.Client
	// Stored, if set, is called whenever Write leaves after's status in the API
	// server, even if it is before's.
	Stored func(before, after Object)
	// replaced maps each key to the resourceVersion that the last write replaced.
	replaced sync.Map
}

// Get reads o from the cache. It returns ErrStale rather than a version that w
// has since replaced, since acting on that would cost another write.
func (w *Writer) Get(ctx context.Context, key client.ObjectKey, o Object) error {
	if err := w.Client.Get(ctx, key, o); err != nil {
		w.replaced.Delete(key)
		return err
	}
	if w.Replaced(o) {
		return ErrStale
	}
	w.replaced.Delete(key)
	return nil
}

// Replaced reports whether w has written a later version of o, which the cache has yet to show.
func (w *Writer) Replaced(o Object) bool {
	version, _ := w.replaced.Load(client.ObjectKeyFromObject(o))
	return version == o.GetResourceVersion()
}

// Write stores after's status, unless it is before's or the object has changed
// in the meantime.
func (w *Writer) Write(ctx context.Context, before, after Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		w.stored(before, after)
		return nil
	}
	switch err := w.Client.Status().Update(ctx, after); {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsConflict(err):
		return ErrStale
	case err != nil:
		return fmt.Errorf("write status: %w", err)
	case after.GetResourceVersion() != before.GetResourceVersion():
		w.replaced.Store(client.ObjectKeyFromObject(before), before.GetResourceVersion())
	}
	w.stored(before, after)
	return nil
}

func (w *Writer) stored(before, after Object) {
	if w.Stored != nil {
		w.Stored(before, after)
	}
}
