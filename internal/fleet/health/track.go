package health

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Checked reports whether h has a check, and a folder to judge. l may be nil.
func Checked(h *v1alpha1.Hydration, l *ledger.Ledger) bool {
	return h.Spec.Health != nil && judged(h, l) != ""
}

// judged returns the digest of the draft that h's health is about, or "" if it has no folder. A Hydration
// that is younger than its folder may have published nothing, and its site can fail all the same.
func judged(h *v1alpha1.Hydration, l *ledger.Ledger) string {
	switch p, folder := h.Status.Published, l.PublishedBy(h); {
	case p != nil && p.Output != "":
		return p.Digest
	// A folder from its own draft is judged once its status and its history have that.
	case p == nil && folder != nil && (h.Status.Draft == nil || h.Status.Draft.Digest != folder.Lock.Draft):
		return folder.Lock.Draft
	case p == nil && l == nil && h.Status.Health != nil:
		return h.Status.Health.Digest
	}
	return ""
}

// Track brings the health of h's published folder up to date. Unless the ledger,
// which may be nil, shows that the report's commit has that folder, the last verdict
// stands. It returns a message, which is "" if the last one stands too, and the time
// left until the site times out.
func Track(h *v1alpha1.Hydration, report Report, l *ledger.Ledger, now time.Time) (message string, left time.Duration) {
	folder := l.PublishedBy(h)
	report = report.about(folder, l)
	holds := folder != nil && l.Holds(report.Commit, folder)
	status := standing(h, l, report.Gone, now)
	h.Status.Health = status
	if awaitsTag(h, status) {
		return "waiting for the site's tag to move", 0
	}
	timeout := h.Spec.Health.TimeoutOrDefault()
	state, left := status.State, status.Since.Add(timeout).Sub(now)
	status.Applied = status.Applied || holds
	switch {
	case holds && report.Verdict == Healthy:
		state, message = v1alpha1.HealthHealthy, "the site has applied the folder, and is healthy"
	case holds && report.Verdict == Failed:
		state, message = v1alpha1.HealthUnhealthy, cmp.Or(report.Message, "the site reports a failure")
	case state != v1alpha1.HealthPending:
	case left <= 0:
		state, message = v1alpha1.HealthTimedOut, fmt.Sprintf("not healthy within %s: %s", timeout, silence(report, holds))
	case report.Stuck, report.Revision() == "" && report.Message != "":
		message = report.Message
	default:
		// One message for the whole wait, since each would cost a write.
		message = "waiting for the site to apply the folder and become healthy"
	}
	if state == v1alpha1.HealthHealthy && report.Stuck {
		message = "the site was healthy when it was last seen, but " + report.Message
	}
	if message != "" {
		status.Stuck = report.Stuck // It goes with the message, which names the cause.
	}
	if state != status.State {
		status.State, status.Since = state, metav1.NewTime(now)
	}
	if len(h.Status.History) > 0 {
		note(h.Status.History, status, report)
	}
	if state != v1alpha1.HealthPending {
		left = 0
	}
	return message, left
}

// awaitsTag reports whether a site cannot have its folder yet. It starts the timeout when the tag has moved.
func awaitsTag(h *v1alpha1.Hydration, status *v1alpha1.HealthStatus) bool {
	if h.Status.Artifact == nil || status.State != v1alpha1.HealthPending {
		return false
	}
	if moved := h.Status.Artifact.Time; moved != nil && status.Since.Before(moved) {
		status.Since = *moved
	}
	if h.Mirroring() && len(h.Status.History) > 0 {
		note(h.Status.History, status, Report{})
	}
	return h.Mirroring()
}

// note keeps the site's health with its present publication.
func note(history []v1alpha1.Publication, status *v1alpha1.HealthStatus, report Report) {
	present := &history[0]
	present.Health, present.Failed = status.State, present.Failed || status.State.Failed()
	// A site whose last word was a failure is not merely switched off, whichever commit that was about.
	failed := report.Verdict == Failed || len(history) > 1 && history[1].Health == v1alpha1.HealthUnhealthy
	present.Silent = status.State == v1alpha1.HealthTimedOut && !status.Applied && (!status.Stuck || report.Gone) && !failed
}

// Doubts reports whether a report ends the good health in h's status, or says that it can
// no longer be known. l may be nil. Mere progress is no doubt: in a large wave, some site is always reconciling.
func Doubts(h *v1alpha1.Hydration, report Report, l *ledger.Ledger) bool {
	folder := l.PublishedBy(h)
	report = report.about(folder, l)
	return report.Gone || report.Stuck || report.fails(folder, l)
}

// Fails reports whether a report is of a failure with h's folder. l may be nil.
func Fails(h *v1alpha1.Hydration, report Report, l *ledger.Ledger) bool {
	folder := l.PublishedBy(h)
	return report.about(folder, l).fails(folder, l)
}

// fails takes a report that is about folder.
func (r Report) fails(folder *ledger.Folder, l *ledger.Ledger) bool {
	return r.Verdict == Failed && folder != nil && l.Holds(r.Commit, folder)
}

// standing returns what is left of the last verdict. Good health is about one content
// and one check, and ends with either. A failure stands until the site reports again.
func standing(h *v1alpha1.Hydration, l *ledger.Ledger, gone bool, now time.Time) *v1alpha1.HealthStatus {
	status, folder := h.Status.Health, l.PublishedBy(h)
	fresh := &v1alpha1.HealthStatus{Digest: judged(h, l), State: v1alpha1.HealthPending, Since: metav1.NewTime(now)}
	if status == nil || status.Digest != fresh.Digest {
		status = fresh
	}
	subject := status.Subject
	if folder != nil {
		subject = blob.Short(blob.Sum([]byte(folder.Files+h.Spec.Health.Identity())), 16)
	}
	if changed := status.Subject != "" && status.Subject != subject; status.State == v1alpha1.HealthHealthy && (changed || gone) {
		status = fresh
	}
	status.Subject = subject
	return status
}

func silence(report Report, holds bool) string {
	switch {
	case holds, report.Stuck, report.Revision() == "":
		return cmp.Or(report.Message, "the site has given no verdict")
	case report.Commit == "":
		return "the site is at artifact " + blob.Short(report.Artifact, 12) + ", which is not known to hold the folder"
	}
	return "the site is at commit " + blob.Short(report.Commit, 12) + ", which is not known to hold the folder"
}
