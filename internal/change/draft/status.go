package draft

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of the status's lists.
const (
	maxSuperseded  = 8
	maxFormerRepos = 16
	maxBrings      = 16
)

// EarlierRepos returns the Repositories, other than its downstream, that may
// hold a folder of h.
func EarlierRepos(h *v1alpha1.Hydration) []string {
	repos := slices.Clone(h.Status.FormerRepos)
	if h.Status.Published != nil {
		repos = append(repos, h.Status.Published.Repo)
	}
	if h.Status.Draft != nil {
		repos = append(repos, h.Status.Draft.Repo)
	}
	slices.Sort(repos)
	return slices.DeleteFunc(slices.Compact(repos), func(repo string) bool { return repo == h.Spec.Downstream.Repo })
}

// InGit reports whether h has a folder in Git. One that is younger than its folder has
// nothing published for as long as it wants other files, but it has the folder's history.
func InGit(h *v1alpha1.Hydration) bool {
	if p := h.Status.Published; p != nil {
		return p.Output != ""
	}
	return len(h.Status.History) > 0 && h.Status.Inputs.Folder != ""
}

// Upgrades reports whether h's draft has another blueprint than its last publication.
func Upgrades(h *v1alpha1.Hydration) bool {
	d, history := h.Status.Draft, h.Status.History
	return d != nil && d.Blueprint != "" && len(history) > 0 && d.Blueprint != history[0].Blueprint
}

// Unpublished reports whether status names a draft that is not in Git.
func Unpublished(status *v1alpha1.HydrationStatus) bool {
	return status.Draft != nil && (status.Published == nil || status.Published.Digest != status.Draft.Digest)
}

// Withdraw takes the draft out of a status, for good.
func Withdraw(status *v1alpha1.HydrationStatus) {
	if Unpublished(status) {
		status.Superseded = append(status.Superseded, status.Draft.Digest)
		status.Superseded = status.Superseded[max(0, len(status.Superseded)-maxSuperseded):]
	}
	status.Draft = nil
}

// Fail records that err hides what the folder should hold. The draft outlasts a
// passing error, and so do its Approvals.
func Fail(status *v1alpha1.HydrationStatus, err error) {
	status.Phase = v1alpha1.PhaseFailed
	switch class, _ := problem.Of(err); {
	// A site that counted as failed during an outage of the store would be left out of the first plan after it.
	case class == problem.Pending, errors.Is(err, blob.ErrUnavailable):
		status.Phase = v1alpha1.PhaseDrafting
	case class == problem.Stalled:
		Withdraw(status)
	}
}

// observe notes which of the Hydration's own drafts have reached Git, and
// which other repositories still hold its folders.
func (d *decider) observe() {
	status := &d.h.Status
	// A Repository that is gone is remembered, in case it comes back.
	status.FormerRepos = slices.DeleteFunc(EarlierRepos(d.h), func(repo string) bool {
		wasUsed := status.Published != nil && (status.Published.Repo == repo || slices.Contains(status.FormerRepos, repo))
		return d.Ledgers[repo] != nil || !wasUsed
	})
	status.FormerRepos = status.FormerRepos[:min(maxFormerRepos, len(status.FormerRepos))]
	for _, repo := range slices.Sorted(maps.Keys(d.Ledgers)) {
		if repo != d.h.Spec.Downstream.Repo && len(d.unwanted(repo)) > 0 && len(status.FormerRepos) < maxFormerRepos {
			status.FormerRepos = append(status.FormerRepos, repo)
		}
		for _, f := range d.Ledgers[repo].OwnedBy(d.owner) {
			if Unreported(status, f) {
				d.record(repo, f, content{f.Lock.Pure(), f.Lock.Output}, f.Lock.Fingerprint)
			}
		}
	}
}

// record notes that the Hydration answers for f, whose files the inputs with
// that fingerprint give.
func (d *decider) record(repo string, f *ledger.Folder, c content, fingerprint string) {
	status := &d.h.Status
	commit, sequence, matched := f.Commit, f.Lock.Sequence, ""
	if base, _ := d.base(f); c.render != f.Lock.Pure() && c.render == base {
		matched = status.Published.Matched
	} else if c.render != f.Lock.Pure() {
		matched = c.output
	}
	if was := status.Published; was != nil && was.Digest == f.Lock.Draft {
		commit, sequence = was.Commit, was.Sequence // A rebuilt ledger knows only the tip.
		if h := status.History; len(h) > 0 && h[0].Commit == commit && h[0].Comments == nil {
			// An earlier release left them out of the history, but not out of the lock.
			h[0].Comments = slices.Clone(f.Record.Comments)
		}
	} else {
		d.addToHistory(repo, f)
	}
	status.Published = &v1alpha1.PublishedStatus{
		Digest: f.Lock.Draft, Sequence: sequence, Commit: commit, Repo: repo,
		Output: c.output, Render: c.pure(), Matched: matched, Version: f.Lock.PublishedAs, Fingerprint: fingerprint,
	}
	status.Sequence = max(status.Sequence, f.Lock.Sequence)
}

// addToHistory notes a publication that the status does not call published yet.
func (d *decider) addToHistory(repo string, f *ledger.Folder) {
	status := &d.h.Status
	drafted := remembers(status, f)
	p := f.Record.Publication(f.Commit, d.Now, f.Lock)
	// Nothing says any more how the site fared before an edit that is only found now.
	p.Undone = f.Edited() && !drafted
	p.OutOfTurn = d.Ledgers[repo].OutOfTurn(f, drafted)
	if status.Draft != nil && status.Draft.Digest == f.Lock.Draft {
		// A rebuilt draft names a later blueprint than the rollout knows it by.
		p.Blueprint = cmp.Or(status.Draft.Blueprint, p.Blueprint)
	}
	if status.Published == nil && !drafted && len(status.History) > 0 && slices.Equal(status.History[0].Plans, p.Plans) {
		// Recall has put it there, with the commit that made it.
		p.Commit, p.Time = status.History[0].Commit, status.History[0].Time
		status.History = status.History[1:]
	}
	// Earlier drafts replaced what is now gone, so they no longer fit.
	status.Superseded = nil
	status.History = slices.Insert(status.History[:min(ledger.MaxHistory-1, len(status.History))], 0, p)
}

// settle makes the status say that Git needs no change.
func (d *decider) settle() {
	status, to := &d.h.Status, d.h.Spec.Downstream
	status.Phase = v1alpha1.PhasePublished
	status.ConflictedRender = ""
	if d.Want == nil {
		status.Phase = v1alpha1.PhaseRemoved
		if d.Previous != nil && d.Previous.Write == nil {
			removal := status.Draft
			status.Published = &v1alpha1.PublishedStatus{Digest: removal.Digest, Sequence: removal.Sequence, Repo: removal.Repo}
		} else if status.Published == nil || status.Published.Output != "" {
			Withdraw(status)
			status.Published = nil
		}
		return
	}
	if was := d.Previous; was != nil && was.Write == nil && (was.Repo != to.Repo || len(was.DeleteTags) > 0) {
		status.Published.Sequence = was.Sequence // It left no lock to show that it is done.
	}
	stamp := d.Ledgers[to.Repo].Folder(to.Package).Lock
	if status.Draft == nil || status.Draft.Digest != stamp.Draft {
		Withdraw(status)
		status.Draft = &v1alpha1.DraftStatus{Digest: stamp.Draft, Sequence: stamp.Sequence}
	}
	status.Draft.Repo, status.Draft.Needs, status.Draft.Covered = to.Repo, "", false
}

// keepDigest leaves the lists of what is filled and unfilled, and the chart's revision, out of a draft that
// waited without them before an upgrade. So it keeps its Approvals, even if the store is lost.
func (d *decider) keepDigest(next *Draft) {
	status := &d.h.Status
	if next.Write == nil || d.Previous != nil || !Unpublished(status) {
		return
	}
	write, same := *next.Write, *next
	write.Inputs.Filled, write.Inputs.Unfilled, write.Inputs.Release, write.Inputs.Charts = nil, nil, 0, nil
	same.Write, same.Sequence = &write, status.Draft.Sequence
	for _, fingerprint := range append([]string{write.Fingerprint}, d.Want.Formerly...) {
		write.Fingerprint = fingerprint
		if blob.SumJSON(same) == status.Draft.Digest {
			next.Write = &write
			return
		}
	}
}

// number gives next its sequence number and names it in the status. The same
// change keeps its number and digest, and with them its Approvals.
func (d *decider) number(next *Draft) {
	status := &d.h.Status
	if Unpublished(status) {
		same := *next
		same.Sequence = status.Draft.Sequence
		// Other inputs, such as a later commit, may have given the same files.
		if was := d.Previous; was != nil && was.Write != nil && next.Write != nil {
			write := *next.Write
			write.Fingerprint, write.Inputs = was.Write.Fingerprint, was.Write.Inputs
			same.Write = &write
		}
		if digest := blob.SumJSON(same); digest == status.Draft.Digest || same.Effect() == status.Draft.Effect {
			*next = same
			d.keep(next, digest)
			return
		}
	}

	for _, path := range next.Paths() {
		if f := d.Ledgers[next.Repo].Folder(path); f != nil && f.Lock != nil {
			status.Sequence = max(status.Sequence, f.Lock.Sequence)
		}
	}
	status.Sequence++
	next.Sequence = status.Sequence
	Withdraw(status)
	status.Draft = &v1alpha1.DraftStatus{
		Digest: d.blobs.AddJSON(next), Sequence: next.Sequence, Change: next.Change(), Repo: next.Repo,
		Needs: next.Needs, Covered: next.Covered, Effect: next.Effect(), Time: new(metav1.NewMicroTime(d.Now)),
	}
	if next.Write != nil {
		status.Draft.Blueprint = blob.Short(next.Write.Inputs.Blueprint.Digest, v1alpha1.ShortDigest)
		status.Draft.Revision = text.Line(next.Write.Inputs.Blueprint.Revision, 255)
		status.Draft.Brings, status.Draft.From = changedInputs(next.Write, d.Ledgers[next.Repo].Folder(next.Write.Path))
	}
}

// changedInputs returns the inputs that w has and the folder, which may be nil, lacks, and
// a digest of what they replace. A first publication is one change as a whole, and has neither.
func changedInputs(w *Write, f *ledger.Folder) (brings []string, from string) {
	if f == nil || f.Lock == nil {
		return nil, ""
	}
	before, after := sets.New(f.Record.Parts...), sets.New(w.Inputs.Parts()...)
	if added := sets.List(after.Difference(before)); len(added) > 0 {
		brings = added[:min(maxBrings, len(added))]
	}
	replaced := append(sets.List(before.Difference(after)), f.Record.Blueprint)
	return brings, blob.Short(blob.SumJSON(replaced), 8)
}

// keep leaves the waiting draft its number. Its digest changes only if the store has
// lost it, and the inputs that it recorded have moved on since.
func (d *decider) keep(same *Draft, digest string) {
	status := &d.h.Status
	kept := *status.Draft
	if d.Previous == nil || digest != kept.Digest {
		d.blobs.AddJSON(same)
	}
	if digest != kept.Digest {
		Withdraw(status) // It may be on its way to Git.
	}
	kept.Digest, kept.Effect = digest, same.Effect()
	kept.Time = cmp.Or(kept.Time, new(metav1.NewMicroTime(d.Now)))
	status.Draft = &kept
}
