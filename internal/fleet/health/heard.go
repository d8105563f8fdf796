package health

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// heardPrecision spares most reports a write.
const heardPrecision = 5 * time.Minute

// Listening says when a webhook's report came.
type Listening struct {
	// Since is when the manager started, and Received when it got the site's latest report, if any.
	Since, Received time.Time
	// Counts is set if the site's health counts in a rollout, and Soak is that rollout's.
	Counts bool
	Soak   time.Duration
}

// RestartTimeout gives a Pending site its whole timeout anew, if it may have reported while nobody listened.
func RestartTimeout(status *v1alpha1.HealthStatus, listeningSince time.Time) {
	if status != nil && status.State == v1alpha1.HealthPending && status.Since.Time.Before(listeningSince) {
		status.Since = metav1.NewTime(listeningSince)
	}
}

// Hear notes in h's status when its good health was last reported. It follows Track. l may be nil.
func Hear(h *v1alpha1.Hydration, report Report, l *ledger.Ledger, at Listening) {
	status, folder := h.Status.Health, l.PublishedBy(h)
	switch {
	case status.State != v1alpha1.HealthHealthy, Doubts(h, report, l):
		status.ReportedAt = nil
	case report.Verdict != Healthy, folder == nil, !l.Holds(report.Commit, folder):
	case status.ReportedAt == nil, at.Counts && at.worthAWrite(status):
		status.ReportedAt = new(metav1.NewTime(at.Received.Truncate(time.Second)))
	}
}

// worthAWrite reports whether a good report is to replace the one in status. The first after a start or
// after the soak always is, since a wave waits for it.
func (at Listening) worthAWrite(status *v1alpha1.HealthStatus) bool {
	last := status.ReportedAt.Time
	endsSoak := provesSoak(status, at.Soak, at.Received) && !provesSoak(status, at.Soak, last)
	return last.Before(at.Since) || endsSoak || at.Received.Sub(last) >= heardPrecision
}

// Unheard reports whether a healthy site has to report again before its soak can count.
// A site that reports by webhook cannot be asked, and its silence may be a lost report of a failure. So only a report
// from the soak's end on proves that it has passed. One such report is enough, however seldom the site sends them.
func Unheard(status *v1alpha1.HealthStatus, soak time.Duration, started, now time.Time) bool {
	if status.ReportedAt == nil || status.ReportedAt.Time.Before(started) {
		return true
	}
	return !now.Before(status.Since.Add(soak)) && !provesSoak(status, soak, status.ReportedAt.Time)
}

// provesSoak reports whether a good report at some time shows that the site has lasted its soak.
// Without a soak, the report that made it healthy does, although it came before status.Since.
func provesSoak(status *v1alpha1.HealthStatus, soak time.Duration, reported time.Time) bool {
	// A status cuts its times to the second, so only a later second is surely not too early.
	return soak == 0 || reported.Truncate(time.Second).After(status.Since.Add(soak))
}
