package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

// NeedsVerdicts reports whether the manager knows more about a set's sites than their own statuses say.
func NeedsVerdicts(set *v1alpha1.PackageVariantSet) bool {
	status := &set.Status
	c := cmp.Or(status.Counts, &v1alpha1.SetCounts{})
	return c.AwaitingApproval+c.Scheduled+c.Released > 0 || status.Plan == nil || status.Rollout != nil || status.FailedTargets != ""
}

// AddVerdicts says why the drafts of a set or a Hydration of o wait.
func (o Report) AddVerdicts(subject Object, all verdict.Verdicts, now time.Time) {
	_, isSet := subject.(*v1alpha1.PackageVariantSet)
	is := func(s State) bool { return s.Namespace == subject.GetNamespace() && s.Name == subject.GetName() }
	for i := range o.Sets {
		if s := &o.Sets[i]; isSet && is(s.State) {
			s.Waiting, s.label = all.Waiting(now, nil), all.Label(s.Reason, s.Counts)
		}
	}
	for i := range o.Hydrations {
		if h := &o.Hydrations[i]; !isSet && is(h.State) {
			h.addVerdict(all.Waiting(now, nil))
			for _, f := range all.Failed {
				h.Phase, h.label, h.Message = Failing, "Failed", f.Explain()
			}
		}
	}
}

// addVerdict takes the one group of h, if its draft waits.
func (h *Hydration) addVerdict(waiting []verdict.Waiting) {
	for _, w := range waiting {
		h.Waiting = &w
		// A Hydration never learns that its draft has been approved or rejected.
		h.label = map[verdict.State]string{verdict.Approved: "Approved", verdict.Rejected: verdict.RejectedLabel}[w.DraftState()]
	}
}

// waiting returns a line for each group of drafts that wait for the same.
func (st Style) waiting(o Report) string {
	var b strings.Builder
	for _, s := range o.Sets {
		for _, line := range verdict.Lines(s.Waiting) {
			fmt.Fprintf(&b, "  %s: %s\n", st.name("set", s.State), line)
		}
	}
	for _, h := range o.Hydrations {
		if h.Waiting != nil {
			fmt.Fprintf(&b, "  %s: %s\n", st.name("hydration", h.State), h.Waiting.Message)
		}
	}
	return b.String()
}

// notices returns the lines that come before all else.
func (st Style) notices(o Report) string {
	var b strings.Builder
	for _, notice := range o.Notices {
		fmt.Fprintln(&b, st.Painter.Paint(text.Red, text.Line(notice, maxMessage)))
	}
	return b.String()
}

// AwaitsApproval reports whether a draft of o is neither approved nor rejected.
func (o Report) AwaitsApproval() bool {
	awaits := func(w verdict.Waiting) bool { return w.DraftState() == verdict.Awaiting }
	return slices.ContainsFunc(o.Sets, func(s Set) bool { return slices.ContainsFunc(s.Waiting, awaits) }) ||
		slices.ContainsFunc(o.Hydrations, func(h Hydration) bool { return h.Waiting != nil && awaits(*h.Waiting) })
}
