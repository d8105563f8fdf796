package conditions

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Reporter is the manager's name in events.
const Reporter = "sluice"

// maxNote is the API server's limit on an event's message.
const maxNote = 1024

// Event is a change that people may want to hear of.
type Event struct {
	Reason, Message string
	Warning         bool
}

// Record makes e a Kubernetes event of o. It does not block.
func (e Event) Record(recorder events.EventRecorder, o Object) {
	kind := corev1.EventTypeNormal
	if e.Warning {
		kind = corev1.EventTypeWarning
	}
	recorder.Eventf(o, nil, kind, e.Reason, "Reconcile", "%s", text.Line(e.Message, maxNote))
}

// RecordChanges returns a Writer's Stored for Repositories and Hydrations.
func RecordChanges(recorder events.EventRecorder) func(before, after Object) {
	return func(before, after Object) {
		for _, e := range changes(before, after) {
			e.Record(recorder, after)
		}
	}
}

func changes(before, after Object) []Event {
	if h, ok := after.(*v1alpha1.Hydration); ok && h.OwningSet() != "" {
		return nil // Its set speaks for the whole fleet.
	}
	var found []Event
	was, is := before.Summary().Ready(), after.Summary().Ready()
	// The message of a passing error can differ with every try, so only a stall's counts.
	if was.Reason != is.Reason || draftOf(before) != draftOf(after) || after.Summary().Stalled() && was.Message != is.Message {
		switch is.Reason {
		case v1alpha1.ProgressingReason, v1alpha1.PublishingReason:
		case v1alpha1.AwaitingApprovalReason, v1alpha1.SuspendedReason:
			found = append(found, Event{is.Reason, is.Message, false})
		default:
			found = append(found, Event{is.Reason, is.Message, is.Status != metav1.ConditionTrue})
		}
	}
	was, is = healthOf(before), healthOf(after)
	if was.Status != is.Status && (is.Status == metav1.ConditionTrue || is.Status == metav1.ConditionFalse) {
		found = append(found, Event{is.Reason, is.Message, is.Status == metav1.ConditionFalse})
	}
	return append(found, surprises(before, after)...)
}

// surprises are what people have done behind a Repository's back.
func surprises(before, after Object) (found []Event) {
	was, _ := before.(*v1alpha1.Repository)
	is, ok := after.(*v1alpha1.Repository)
	if !ok {
		return nil
	}
	for _, tag := range is.Status.Tags {
		if tag.MovedTo != "" && !slices.Contains(was.Status.Tags, tag) {
			found = append(found, Event{"TagMoved", fmt.Sprintf("tag %s has moved from %s to %s", tag.Name, tag.Commit, tag.MovedTo), true})
		}
	}
	for _, pr := range is.Status.PullRequests {
		same := func(old v1alpha1.PullRequestStatus) bool { return old.Branch == pr.Branch && old.State == pr.State }
		if pr.State == v1alpha1.PullRequestOutOfTurn && !slices.ContainsFunc(was.Status.PullRequests, same) {
			found = append(found, Event{string(pr.State), "pull request " + pr.URL + " " + pr.Message, true})
		}
	}
	return found
}

func draftOf(o Object) string {
	if h, ok := o.(*v1alpha1.Hydration); ok && h.Status.Draft != nil {
		return h.Status.Draft.Digest
	}
	return ""
}

func healthOf(o Object) metav1.Condition {
	if c := meta.FindStatusCondition(o.Summary().Conditions, v1alpha1.HealthyCondition); c != nil {
		return *c
	}
	return metav1.Condition{}
}
