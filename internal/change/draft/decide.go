package draft

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Input is all that a decision depends on.
type Input struct {
	// Ledgers holds, by Repository name, the downstream's ledger and those of
	// EarlierRepos.
	Ledgers map[string]*ledger.Ledger
	// Want is the folder's wanted content, or nil if the Hydration is Absent.
	Want *Want
	// Render is nil unless NeedsRender has asked for it.
	Render *Render
	// Previous is the unpublished draft that the status names, if it is stored.
	Previous *Draft
	// Active reports whether another Hydration exists and is not Absent.
	Active func(lock.Owner) bool
	// Replaced names the objects that a cluster would delete and create again, to change their immutable fields.
	Replaced []string
	// Wanted returns the listings that the site's other packages have drafted, or were refused for a duplicate.
	// It may be nil.
	Wanted func() ([]string, error)
	// Encrypter is nil unless the downstream Repository encrypts the folder's Secrets.
	Encrypter *sops.Encrypter
	// Get reads the store.
	Get blob.Getter
	// Now dates a new publication.
	Now time.Time
}

// Want describes the folder that a Hydration's inputs ask for.
type Want struct {
	Fingerprint string
	// Formerly are the other fingerprints that v0.1.0 may have given the same inputs.
	Formerly []string
	Inputs   lock.Inputs
	// Missing are the objects that the spec names and that do not exist.
	Missing []lock.Object
	// Files and Judged say what the blueprint's files and the other inputs hold.
	Files  []usable.File
	Judged []recipe.Input
	// CRDs is for the draft's status. It is no part of the fingerprint: as with Helm, a new CRD upgrades no release.
	CRDs string
	// Exact names the files that a rollback restores, with the edits that they had.
	Exact string
	// SitePatches are those that the lock of those files records.
	SitePatches []v1alpha1.Patch
	// restored is the folder that those files come from.
	restored *ledger.Folder
	// restoredInputs are those of its lock, as they were before any keying.
	restoredInputs lock.Inputs
	// blobs hold Exact, if that is not just what restored holds.
	blobs blob.Set
	// reencrypted is set if Exact has other recipients than restored.
	reencrypted bool
}

// Render is the outcome of rendering a Want.
type Render struct {
	Files tree.Files
	// Release and Charts are for the lock, if the blueprint has charts.
	Release int
	Charts  *lock.Charts
	// Drawn names the fields that got a random value or the time.
	Drawn []string
	// Digests are the starts of those that a chart has made from the values of Secrets.
	Digests []string
	Err     error
}

// Decision is the change that a Hydration asks for.
type Decision struct {
	// Status is the Hydration's next one. It is set even if Decide fails, since it also
	// says what Git holds, and which conflicts there are.
	Status v1alpha1.HydrationStatus
	// Draft is nil if Git needs no change.
	Draft *Draft
	// Summary says what the draft does, and why it takes more than the quorum.
	Summary string
	// Blobs must be stored before the status is written.
	Blobs blob.Set
}

// NeedsRender reports whether Decide takes in.Render. It does not for inputs that have been
// rendered before, or for a folder that h may not write.
func NeedsRender(h *v1alpha1.Hydration, in Input) bool {
	if in.Want == nil || in.Want.restored != nil {
		return false
	}
	d := newDecider(h, in)
	to := h.Spec.Downstream
	here := d.Ledgers[to.Repo].Folder(to.Package)
	return d.checkOwnership(here, d.propose(to.Repo).freed()) == nil && d.knownRender(d.local(here)) == ""
}

// Decide compares what h wants with what Git holds. It changes nothing that it is given,
// and fails where a change would overwrite something that is not h's.
func Decide(h *v1alpha1.Hydration, in Input) (Decision, error) {
	d := newDecider(h, in)
	status := &d.h.Status
	p, err := d.next()
	if err == nil && p != nil {
		err = d.keepLeftovers(p)
	}
	if err == nil && p != nil {
		err = d.noteExposures(p)
	}
	if err != nil {
		return Decision{Status: *status}, err
	}
	if p == nil {
		d.settle()
		if status.Draft != nil {
			status.Draft.Prunes = false
		}
		return Decision{Status: *status, Blobs: d.blobs}, nil
	}
	d.noteUndos(p)
	d.keepDigest(&p.Draft)
	d.number(&p.Draft)
	status.Phase = v1alpha1.PhaseDrafted
	status.Draft.CRDs = cmp.Or(d.Want, &Want{}).CRDs
	status.Draft.Undone = slices.Clone(p.Undone[:min(maxUndone, len(p.Undone))])
	status.Draft.Prunes = len(p.prunes) > 0
	status.Draft.Warnings = slices.Concat(p.readable, p.drawnWarnings())
	return Decision{Status: *status, Draft: &p.Draft, Summary: p.summary(), Blobs: d.blobs}, nil
}

// newDecider works on its own copy of h's status, which it brings up to date with Git.
func newDecider(h *v1alpha1.Hydration, in Input) *decider {
	own := *h
	own.Status = *h.Status.DeepCopy()
	d := &decider{Input: in, h: &own, owner: OwnerOf(h), blobs: blob.Set{}}
	if in.Want != nil {
		maps.Copy(d.blobs, in.Want.blobs)
	}
	d.get = d.blobs.Over(in.Get)
	d.observe()
	return d
}

// next returns the first change that Git needs, or nil if there is none.
func (d *decider) next() (*proposal, error) {
	if p, err := d.publish(); p != nil || err != nil {
		return p, err
	}
	if p, err := d.deleteVersions(); p != nil || err != nil {
		return p, err
	}
	return d.leave()
}

type decider struct {
	Input
	h     *v1alpha1.Hydration
	owner lock.Owner
	// blobs are new, and get reads them as well as the store.
	blobs blob.Set
	get   blob.Getter
	// renderLost is set once restoredRender has found no render.
	renderLost bool
}

// proposal is a draft that has no number yet.
type proposal struct {
	Draft
	// because explains Needs.
	because string
	// prunes names the workloads, volumes and custom resources that it removes.
	// They follow from the draft's files, so its digest need not cover them.
	prunes []string
	// readable says what gives away the values of Secrets in spite of encryption.
	readable []string
	// undoesRollout is set for an automatic rollback that the Approvals cover.
	undoesRollout bool
}

func (d *decider) propose(repo string) *proposal {
	p := &proposal{Draft: Draft{Owner: d.owner, UID: d.h.UID, Repo: repo, Remote: d.Ledgers[repo].Remote}}
	for _, f := range d.unwanted(repo) {
		p.Leave = append(p.Leave, Leave{Path: f.Path, Base: f.Version()})
		// A move within a repository leaves no copy, which its site might read too.
		moves := d.Want != nil && repo == d.h.Spec.Downstream.Repo
		p.Orphan = d.h.Spec.DeletionPolicy == v1alpha1.DeletionOrphan && !moves
		if p.Orphan {
			p.need(v1alpha1.NeedsPerson, "it gives up a folder")
		} else {
			p.need(v1alpha1.NeedsAllowDeletions, "it removes a folder")
		}
	}
	return p
}

// need keeps the strictest need, and the first reason for it.
func (p *proposal) need(need v1alpha1.Need, because string) {
	if p.Needs != need && p.Needs != v1alpha1.NeedsAllowDeletions {
		p.Needs, p.because = need, because
	}
}

func (p *proposal) summary() string {
	s := p.Action() + " awaits approval"
	switch p.Needs {
	case v1alpha1.NeedsPerson:
		s += " by a person, because " + p.because
	case v1alpha1.NeedsAllowDeletions:
		s += " with allowDeletions, because " + p.because
	default:
		if len(p.prunes) > 0 && !p.undoesRollout {
			s += " by a person, because it removes " + text.Names(p.prunes, len(p.prunes)) +
				", unless the Repository's approval.automatic.when matches it"
		}
	}
	return "the draft to " + s
}

// unwanted returns the Hydration's folders in repo, but for its destination.
func (d *decider) unwanted(repo string) []*ledger.Folder {
	l, to := d.Ledgers[repo], d.h.Spec.Downstream
	var folders []*ledger.Folder
	for _, f := range l.OwnedBy(d.owner) {
		// Two Repositories can lead to one folder.
		if d.Want == nil || !ledger.SameFolder(l.Remote, f.Path, d.Ledgers[to.Repo].Remote, to.Package) {
			folders = append(folders, f)
		}
	}
	// A folder that a person moved here by hand still has its old path in the lock.
	f := l.Folder(to.Package)
	if d.Want == nil && repo == to.Repo && f.OwnedBy(d.owner) && !f.IsLeftover() && !slices.Contains(folders, f) {
		folders = append(folders, f)
	}
	return folders
}

// leave proposes to give up the unwanted folders of one repository. It comes
// after publish, so a folder that moves is never missing from both.
func (d *decider) leave() (*proposal, error) {
	for _, repo := range slices.Sorted(maps.Keys(d.Ledgers)) {
		if p := d.propose(repo); len(p.Leave) > 0 {
			return p, d.checkLeave(p, nil)
		}
	}
	return nil, nil
}

// checkLeave keeps a removal from taking a person's edits with it. Those of
// carried, which may be nil, move with the folder.
func (d *decider) checkLeave(p *proposal, carried *ledger.Folder) error {
	for _, path := range p.freed() {
		f := d.Ledgers[p.Repo].Folder(path)
		losesEdits := f != carried && d.drifted(f) && d.h.Spec.DriftPolicy != v1alpha1.DriftRevert
		if losesEdits || f.Problem != "" {
			return problem.Stall(v1alpha1.FolderEditedReason,
				"%q was edited in Git and is not removed: delete the folder yourself, or set deletionPolicy to orphan", path)
		}
	}
	return nil
}

// publish proposes the destination's content, unless Git holds it already.
func (d *decider) publish() (*proposal, error) {
	to := d.h.Spec.Downstream
	if d.Want == nil {
		d.noteDrift(d.local(nil))
		return nil, nil
	}
	p := d.propose(to.Repo)
	here := d.Ledgers[to.Repo].Folder(to.Package)
	if err := d.checkOwnership(here, p.freed()); err != nil {
		return nil, err
	}
	local := d.local(here)
	defer d.noteDrift(local)
	if err := d.reencryptRestored(); err != nil {
		return nil, err
	}
	c, err := d.destination(p, here, local)
	if err != nil {
		return nil, err
	}
	lost := d.lostRender()
	if here.OwnedBy(d.owner) && !here.IsLeftover() && here.Files == c.output {
		c.render = cmp.Or(lost, c.render)
		d.record(to.Repo, here, c, d.Want.Fingerprint)
		return nil, nil
	}
	if err := d.checkLeave(p, local); err != nil {
		return nil, err
	}
	// Edits that move or are taken over may have a plain Secret, or other recipients.
	if c.output != c.render {
		if c.output, err = d.reencrypt(c.output); err != nil {
			return nil, err
		}
	}
	p.Write = &Write{
		Path: to.Package, Base: here.Version(), Output: c.output, Render: c.pure(),
		Tagged: d.h.Spec.AsBlueprint != nil, Fingerprint: d.Want.Fingerprint, Inputs: d.Want.Inputs,
	}
	if lost != "" {
		p.Write.Render, p.Write.LostRender = "", lost
	}
	d.noteRelease(p, cmp.Or(local, here))
	p.Covered = d.covered(here, c.output) && !d.Want.reencrypted
	switch {
	case d.Want.Exact == "" || !d.drifted(local) || c.output == local.Files:
	case local.Edited():
		p.need(v1alpha1.NeedsPerson, "it discards the edits that people have made since")
	case !d.restoresPrevious(local, c.output):
		p.need(v1alpha1.NeedsPerson, "it discards any edits that were merged after that version")
	}
	return p, d.addNeeds(p, here)
}

// destination returns what here should hold. local is the folder whose edits are kept. Either may be nil.
func (d *decider) destination(p *proposal, here, local *ledger.Folder) (content, error) {
	c, err := d.content(p, local)
	if err == nil && here != nil && local == nil {
		c, err = d.adopt(p, here, c)
	}
	if err != nil {
		return c, err
	}
	if c, err = d.keepInFolder(p, here, c); err != nil {
		return c, err
	}
	return d.markTaken(here, c)
}
