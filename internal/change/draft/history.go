package draft

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// LacksHistory reports whether h is younger than f, its folder, and has yet to learn of the publications before that.
func LacksHistory(h *v1alpha1.Hydration, f *ledger.Folder) bool {
	status := &h.Status
	if len(status.History) == 0 {
		return !remembers(status, f)
	}
	hasEarlier := f.Lock.Previous.Commit != "" && f.Lock.Sequence > 1
	return MayLackHistory(h) && hasEarlier && status.Published.Digest == f.Lock.Draft
}

// MayLackHistory reports whether there can be a folder for which h LacksHistory.
func MayLackHistory(h *v1alpha1.Hydration) bool {
	status := &h.Status
	return len(status.History) == 0 || len(status.History) == 1 && status.Published != nil && status.Published.Sequence > 1
}

// Unreported reports whether f has a draft of a status that does not call it published yet.
func Unreported(status *v1alpha1.HydrationStatus, f *ledger.Folder) bool {
	return remembers(status, f) && (status.Published == nil || status.Published.Digest != f.Lock.Draft)
}

// remembers reports whether a status has the draft that f was published from.
func remembers(status *v1alpha1.HydrationStatus, f *ledger.Folder) bool {
	return status.Draft != nil && status.Draft.Digest == f.Lock.Draft || slices.Contains(status.Superseded, f.Lock.Draft)
}

// Recall gives a status that LacksHistory the publications that Git has of f.
func Recall(status *v1alpha1.HydrationStatus, f *ledger.Folder, recalled []v1alpha1.Publication) {
	if len(recalled) == 0 {
		return
	}
	history := make([]v1alpha1.Publication, len(recalled))
	for i := range recalled {
		recalled[i].DeepCopyInto(&history[i])
	}
	// Nothing says any more how the site fared before an edit that is only found now.
	history[0].Undone = f.Edited()
	if len(status.History) > 0 {
		history[0] = status.History[0]
		history[0].Commit, history[0].Time = recalled[0].Commit, recalled[0].Time
	}
	status.History = history
}
