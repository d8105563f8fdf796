// Package publish turns released drafts into one commit.
package publish

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Change is a draft with the Approvals that release it.
type Change struct {
	*draft.Draft
	Digest string
	// Set is the name of the Hydration's set, or "".
	Set       string
	Approvals []*v1alpha1.Approval
	// Restorable is set if they also allow a failed rollout to undo it.
	Restorable bool
	// RevertsEdits is set if they allow putting these bytes back over people's edits.
	RevertsEdits bool
	// SitePatches are the Hydration's.
	SitePatches []v1alpha1.Patch
	// Rollout is nil outside of one.
	Rollout *lock.Rollout

	// To is the Hydration's downstream, and Neighbours are the paths of the other
	// packages that are synced with it.
	To         v1alpha1.Downstream
	Neighbours []string
	// Handovers are what those packages want of the objects that it gives up.
	// Unchecked is set if the store lacks a blob that it takes to know them.
	Handovers []site.Handover
	Unchecked bool
}

// Subject returns the change's set, or its Hydration if that has none.
func (c Change) Subject() v1alpha1.Subject { return v1alpha1.SubjectOf(c.Set, c.Owner.Name) }

// Remote is what a commit has to know of its Repository, beside the branch.
type Remote struct {
	// Tags are all that the remote has. MissingTags are those that earlier commits have promised in vain.
	Tags, MissingTags map[string]string
	// TagsLater is set if the remote cannot take a commit and its tags atomically.
	// The commit then only promises them.
	TagsLater bool
	// Mirrored is set if the Repository has artifacts.
	Mirrored bool
}

// Batch is the commit that holds some changes.
type Batch struct {
	// Commit is nil if no change fits.
	Commit *gittree.Commit
	// Changes are those that the commit holds.
	Changes []Change
	// Incomplete is set if a change was left out because the store lacks a blob.
	Incomplete bool
	// Held says, for each change that waits for another package to take its objects,
	// what it waits for.
	Held []string
}

// Paths returns those that the commit changes, and the sites that it has to keep from vanishing.
func (b Batch) Paths() (paths []string) {
	for _, c := range b.Changes {
		paths = append(paths, c.Paths()...)
		for _, leave := range c.Leave {
			paths = append(paths, site.Of(c.To, leave.Path))
		}
	}
	return paths
}

// Build commits, on top of tip, each change that fits tip's ledger. Of changes
// with overlapping paths it takes the first, and none that would give a site an
// object twice, or give one up without the change that takes it.
func Build(tip gittree.Snapshot, remote Remote, l *ledger.Ledger, changes []Change, get blob.Getter, author gittree.Author) (Batch, error) {
	return newBuilder(tip, remote, l, get).build(changes, author)
}

// BuildOffer is Build for a pull request. The host merges that commit onto a later tip, and may rewrite
// it. So it has no header and no tags, and its message and locks hold its mark.
func BuildOffer(
	tip gittree.Snapshot, remote Remote, l *ledger.Ledger, changes []Change, get blob.Getter, author gittree.Author,
) (Batch, error) {
	b := newBuilder(tip, remote, l, get)
	b.offered = true
	return b.build(changes, author)
}

// Mark returns that of a pull request with some changes.
func Mark(changes []Change) string {
	var steps []ledger.Step
	for _, c := range changes {
		steps = append(steps, c.Steps()...)
	}
	return ledger.Mark(steps)
}

func newBuilder(tip gittree.Snapshot, remote Remote, l *ledger.Ledger, get blob.Getter) *builder {
	return &builder{
		edit: tip.Edit(), tip: tip, remote: remote, ledger: l, root: ledger.Directory(l.Remote),
		get: blob.Set{}.Remember(get), sites: map[string]bool{}, left: map[string]bool{}, written: claims{},
		deleteTags: map[string]string{},
	}
}

func (b *builder) build(changes []Change, author gittree.Author) (Batch, error) {
	// Read all that the changes need first, so that none drops out after the others were checked against it.
	changes = slices.Clone(changes)
	for i := range changes {
		c := &changes[i]
		if err := b.load(*c); errors.Is(err, blob.ErrMissing) {
			c.Unchecked = true
		} else if err != nil {
			return Batch{}, fmt.Errorf("read the draft of %s: %w", c.Owner, err)
		}
	}
	batch, err := Choose(b.ledger, changes, b.get)
	if err != nil {
		return Batch{}, err
	}
	if b.offered {
		b.mark = Mark(batch.Changes)
	}
	var changed []string
	for _, c := range batch.Changes {
		if err := b.apply(c); err != nil {
			return Batch{}, fmt.Errorf("apply the draft of %s: %w", c.Owner, err)
		}
		changed = append(changed, c.Paths()...)
	}
	if len(batch.Changes) == 0 {
		return batch, nil
	}
	if err := b.keepSites(); err != nil {
		return Batch{}, err
	}
	if b.offered {
		batch.Commit, err = b.edit.Commit(message(batch.Changes, b.mark), author)
		return batch, err
	}
	b.edit.Header = b.ledger.Checkpoint(changed, b.promised())
	commit, err := b.edit.Commit(message(batch.Changes, ""), author)
	if err != nil {
		return Batch{}, err
	}
	commit.DeleteTags = b.deleteTags
	if !b.remote.TagsLater {
		commit.NewTags = b.newTags
	}
	batch.Commit = commit
	return batch, nil
}

// Choose returns the changes that Build would put into one commit, and builds none.
func Choose(l *ledger.Ledger, changes []Change, get blob.Getter) (Batch, error) {
	incomplete := false
	var fitting []Change
	taken := claims{}
	for _, c := range changes {
		switch {
		case !c.Fits(l), taken.overlap(c.Paths()):
		case c.Unchecked:
			incomplete = true
		default:
			taken.add(c.Paths())
			fitting = append(fitting, c)
		}
	}
	batch, err := keepSitesWhole(fitting, l, get)
	batch.Incomplete = batch.Incomplete || incomplete
	return batch, err
}

// load has get remember the files of c.
func (b *builder) load(c Change) error {
	for _, leave := range c.Leave {
		if _, err := b.leftover(c, leave); err != nil {
			return err
		}
	}
	if c.Write == nil {
		return nil
	}
	_, err := b.get.Files(c.Write.Output)
	if err == nil && c.Write.Render != "" {
		_, err = b.get.Files(c.Write.Render)
	}
	return err
}

// claims maps a path to true if it is taken, and to false if one below it is.
type claims map[string]bool

func (c claims) overlap(paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool {
		_, found := c[p]
		return found || slices.ContainsFunc(tree.Parents(p), func(parent string) bool { return c[parent] })
	})
}

func (c claims) add(paths []string) {
	for _, p := range paths {
		c[p] = true
		for _, parent := range tree.Parents(p) {
			if _, found := c[parent]; !found {
				c[parent] = false
			}
		}
	}
}

type builder struct {
	edit *gittree.Edit
	tip  gittree.Snapshot
	root string
	get  blob.Getter
	// left holds the folders that packages have left, and sites those of their sites that may need a KeepFile.
	left, sites map[string]bool
	written     claims
	// offered is set for the commit of a pull request, which has a mark.
	offered bool
	mark    string

	ledger     *ledger.Ledger
	remote     Remote
	deleteTags map[string]string
	newTags    []string
}

func (b *builder) apply(c Change) error {
	files, err := b.files(c)
	if err != nil {
		return err
	}
	maps.Copy(b.deleteTags, c.DeleteTags)
	for _, leave := range c.Leave {
		name := path.Join(b.root, leave.Path)
		if c.Orphan {
			name = path.Join(name, lock.FileName)
		}
		b.left[leave.Path] = true
		if !c.Orphan || b.remote.Mirrored {
			b.sites[site.Of(c.To, leave.Path)] = true
		}
		left, err := b.leftover(c, leave)
		if err != nil {
			return err
		}
		if err := b.replace(name, left); err != nil {
			return err
		}
	}
	if c.Write == nil {
		return nil
	}
	b.written.add([]string{c.Write.Path})
	return b.replace(path.Join(b.root, c.Write.Path), files)
}

// replace puts files, which may be none, in place of all that is at dir.
func (b *builder) replace(dir string, files tree.Files) error {
	if err := b.edit.Remove(dir); err != nil {
		return err
	}
	for name, data := range files {
		if err := b.edit.Write(dir+"/"+name, data); err != nil {
			return err
		}
	}
	return nil
}

// leftover returns what stays of a folder that c removes, which is mostly nothing. Its lock names no package.
func (b *builder) leftover(c Change, leave draft.Leave) (tree.Files, error) {
	if leave.Kept == "" {
		return nil, nil
	}
	files, err := b.get.Files(leave.Kept)
	if err != nil {
		return nil, err
	}
	for name := range files {
		if err := tree.CheckPath(name); err != nil {
			return nil, err
		}
	}
	stamp := lock.Stamp{Owner: c.Owner, Sequence: c.Sequence, Draft: c.Digest, Output: leave.Kept}
	files[lock.FileName], err = lock.Encode(lock.Lock{Stamp: stamp, Approvals: c.approvals(), Offer: b.mark})
	return files, err
}

// approvals returns c's Approvals as a lock records them.
func (c Change) approvals() (records []lock.Approval) {
	for _, a := range c.Approvals {
		records = append(records, lock.Approval{
			Name: a.Name, Digest: a.Spec.Digest, Approver: a.Spec.Approver,
			Automatic: a.Spec.Automatic, Emergency: a.Spec.Emergency, Comment: a.Spec.Comment,
		})
	}
	return records
}

// files returns the folder that c writes, with its lock.
func (b *builder) files(c Change) (tree.Files, error) {
	w := c.Write
	if w == nil {
		return nil, nil
	}
	files, err := b.get.Files(w.Output)
	if err != nil {
		return nil, err
	}
	for name := range files {
		if err := errors.Join(tree.CheckPath(w.Path), tree.CheckPath(name)); err != nil {
			return nil, err
		}
	}
	l := lock.Lock{Set: c.Set, Site: c.To.Site, Inputs: w.Inputs, Rollout: c.Rollout, Offer: b.mark, Stamp: lock.Stamp{
		Owner: c.Owner, Package: w.Path, Sequence: c.Sequence, RevertsEdits: c.RevertsEdits,
		Draft: c.Digest, Output: w.Output, Render: cmp.Or(w.Render, w.LostRender), Fingerprint: w.Fingerprint, Previous: b.previous(c),
	}}
	// A rollback has its inputs from an old lock.
	l.Inputs.Blueprint.URL = text.WithoutLogin(l.Inputs.Blueprint.URL)
	l.Approvals = c.approvals()
	if !slices.ContainsFunc(c.SitePatches, mayPatchSecret) {
		l.SitePatches = c.SitePatches
	}
	if w.Render != "" {
		rendered, err := b.get.Files(w.Render)
		if err != nil {
			return nil, err
		}
		// No approver sees the lock, so it shows no Secret that the files do not.
		base, secrets := manifest.Withhold(rendered, files)
		l.Unedit = lock.Diff(files, base)
		l.Inputs.Context = withoutSecrets(l.Inputs.Context, secrets)
	}
	if w.Tagged {
		l.PublishedAs = b.nextVersion(w.Path)
		b.newTags = append(b.newTags, ledger.Tag(b.ledger.Remote, w.Path, l.PublishedAs))
	}
	encoded, err := lock.Encode(l)
	// The tip keeps every lock, so the encoder's spare room would be kept too.
	files[lock.FileName] = bytes.Clone(encoded)
	return files, err
}

func (b *builder) previous(c Change) lock.Previous {
	replaced := c.Write.Base.Files
	if replaced == "" && len(c.Leave) > 0 {
		replaced = c.Leave[0].Base.Files
	}
	if replaced == "" {
		return lock.Previous{}
	}
	// Undoing a rollback is never automatic.
	return lock.Previous{Commit: b.tip.Commit, Files: replaced, Restorable: c.Restorable && c.Write.Inputs.RestoredFrom == ""}
}
