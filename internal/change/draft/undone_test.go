package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// branch is a site whose ledger follows the history, and only when it is polled.
type branch struct {
	*site
	history []gittree.Revision
	known   *ledger.Ledger
	// unread counts the oldest commits, which lie beyond the bounds of a search.
	unread int
}

func (b *branch) poll() {
	l := b.ledger()
	l.Follow(b.known, b.history[b.unread:], ledger.Known{})
	b.known = l
}

func (b *branch) moveTo(tip gittree.Snapshot) gittree.Snapshot {
	b.tip, b.history = tip, append(b.history, gittree.Revision{Snapshot: tip})
	return tip
}

// commit is a person's commit of the files of another, on the tip or on parents.
func (b *branch) commit(files gittree.Snapshot, parents ...gittree.Snapshot) gittree.Snapshot {
	c := gittree.Snapshot{Commit: fmt.Sprintf("%040d", len(b.history)), Root: files.Root, Message: "Revert\n"}
	if len(parents) == 0 {
		parents = []gittree.Snapshot{b.tip}
	}
	for _, parent := range parents {
		c.Parents = append(c.Parents, parent.Commit)
	}
	return b.moveTo(c)
}

// answer polls, and returns the Hydration's draft and its summary.
func (b *branch) answer() (*draft.Draft, string) {
	b.poll()
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": b.known}, Get: b.get()}
	if draft.Unpublished(&b.h.Status) {
		in.Previous = b.draft
	}
	if b.h.Spec.State != v1alpha1.Absent {
		in.Want = &draft.Want{Fingerprint: b.input}
	}
	decision := must(b.decideWith(in, renderOf(b.input)))
	for _, data := range decision.Blobs {
		b.blobs.Add(data)
	}
	b.draft = decision.Draft
	return b.draft, decision.Summary
}

// send polls, and pushes d if it fits. Nobody reads the push back.
func (b *branch) send(d *draft.Draft) bool {
	b.poll()
	changes := []publish.Change{{Draft: d, Digest: blob.SumJSON(d)}}
	batch := must(publish.Build(b.tip, publish.Remote{}, b.known, changes, b.get(), gittree.Author{}))
	if batch.Commit != nil {
		b.moveTo(batch.Commit.Snapshot)
	}
	return batch.Commit != nil
}

func (b *branch) recreate() {
	b.h.Status, b.h.UID, b.draft = v1alpha1.HydrationStatus{}, b.h.UID+types.UID("'"), nil
}

// newBranch has a first commit of a person's, and then these inputs published.
func newBranch(t *testing.T, inputs ...string) *branch {
	b := &branch{site: newSite()}
	b.edit("README.md", "Sites.")
	b.moveTo(b.tip)
	for _, b.input = range inputs {
		if d, _ := b.answer(); d.Undone != nil || !b.send(d) {
			t.Fatalf("an ordinary draft is %+v", d)
		}
		b.answer()
	}
	return b
}

func TestUndoneDraftIsNotPublishedAgain(t *testing.T) {
	changes := map[string]func(*testing.T) *branch{
		"add":     func(t *testing.T) *branch { return newBranch(t) },
		"update":  func(t *testing.T) *branch { b := newBranch(t, "a"); b.input = "b"; return b },
		"removal": func(t *testing.T) *branch { b := newBranch(t, "a"); b.h.Spec.State = v1alpha1.Absent; return b },
		"move":    func(t *testing.T) *branch { b := newBranch(t, "a"); b.h.Spec.Downstream.Package = "new/app"; return b },
		"orphan": func(t *testing.T) *branch {
			b := newBranch(t, "a")
			b.h.Spec.State, b.h.Spec.DeletionPolicy = v1alpha1.Absent, v1alpha1.DeletionOrphan
			return b
		},
	}
	undos := map[string]func(b *branch, before gittree.Snapshot){
		"revert":           func(b *branch, before gittree.Snapshot) { b.commit(before) },
		"revert, and more": func(b *branch, before gittree.Snapshot) { b.commit(b.commit(before)) },
		"merged revert":    func(b *branch, before gittree.Snapshot) { pushed := b.tip; b.commit(before, pushed, b.commit(before)) },
		"pulled revert":    func(b *branch, before gittree.Snapshot) { revert := b.commit(before); b.commit(before, before, revert) },
		"revert with Sluice's message": func(b *branch, before gittree.Snapshot) {
			message := b.tip.Message
			b.commit(before)
			b.tip.Message, b.history[len(b.history)-1].Message = message, message
		},
		"merge that drops it": func(b *branch, before gittree.Snapshot) {
			pushed := b.tip
			b.commit(before, b.commit(before, before), pushed)
		},
		"revert, then delete and restore": func(b *branch, before gittree.Snapshot) {
			b.commit(before)
			b.commit(gittree.Snapshot{})
			b.commit(before)
		},
	}
	losses := map[string]func(*branch){
		"nothing":    func(*branch) {},
		"ledger":     func(b *branch) { b.known = nil },
		"everything": func(b *branch) { b.known = nil; b.recreate() },
		"an upgrade": func(b *branch) { b.known.Undone = nil },
	}
	for change, start := range changes {
		for how, undo := range undos {
			for lost, lose := range losses {
				t.Run(change+"/"+how+"/"+lost, func(t *testing.T) {
					b := start(t)
					before := b.tip
					first, _ := b.answer()
					b.send(first)
					undo(b, before)
					lose(b)
					if b.send(first) {
						t.Fatal("the draft was published twice")
					}
					second, summary := b.answer()
					if second.Needs == "" || !strings.Contains(summary, "someone undid") {
						t.Fatalf("it can go by itself: %s", summary)
					}
					status := b.h.Status.DeepCopy()
					b.known = nil
					if _, again := b.answer(); again != summary || !equality.Semantic.DeepEqual(status, &b.h.Status) {
						t.Errorf("a lost ledger changed %q to %q: %s", summary, again, cmp.Diff(status, &b.h.Status))
					}
					if !b.send(second) {
						t.Fatal("the new draft does not fit")
					}
					if d, _ := b.answer(); d != nil || len(b.known.Undone) > 0 {
						t.Errorf("%+v and %+v are left", d, b.known.Undone)
					}
				})
			}
		}
	}
}

func TestRewindToARevertIsAnotherUndo(t *testing.T) {
	b := newBranch(t, "a")
	old := b.tip
	b.input = "b"
	first, _ := b.answer()
	b.send(first)
	revert := b.commit(old)
	second, _ := b.answer()
	b.send(second)
	b.poll()
	b.tip = revert
	if b.send(second) {
		t.Fatal("the draft was published twice")
	}
	third, _ := b.answer()
	// Git no longer shows the rewind, so only the status remembers it.
	b.known = nil
	if kept, _ := b.answer(); !cmp.Equal(third, kept) || !b.send(kept) {
		t.Errorf("the waiting draft did not survive: %s", cmp.Diff(third, kept))
	}
}

// publishAt has another Hydration publish a folder, and returns what its draft needed.
func (b *branch) publishAt(path string) v1alpha1.Need {
	b.recreate()
	b.h.Name, b.h.Spec.Downstream.Package = path, path
	d, _ := b.answer()
	b.send(d)
	return d.Needs
}

func TestCommitsCarryADeletionPastTheBoundsOfASearch(t *testing.T) {
	b := newBranch(t, "a")
	deleted := b.h.Spec.Downstream.Package
	b.commit(b.history[0].Snapshot)
	for _, path := range []string{"second", "third", "fourth", deleted} {
		if needs := b.publishAt(path); (needs != "") != (path == deleted) {
			t.Errorf("%s needs %q", path, needs)
		}
		b.known, b.unread = nil, len(b.history)-1
	}
	if b.poll(); len(b.known.Undone) > 0 {
		t.Errorf("%+v is left", b.known.Undone)
	}
}

func TestNewFolderTakesAPersonWhereTheHistoryIsTooLongToSearch(t *testing.T) {
	b := newBranch(t, "a")
	b.commit(b.history[0].Snapshot)
	b.commit(b.commit(b.tip))
	b.known, b.unread = nil, len(b.history)-2
	b.recreate()
	for range 2 {
		if d, summary := b.answer(); d.Needs != v1alpha1.NeedsPerson || !strings.Contains(summary, "too little of the branch") {
			t.Fatalf("it can go by itself: %s", summary)
		}
		b.commit(b.tip)
	}
	if d, _ := b.answer(); !b.send(d) {
		t.Fatal("the draft does not fit")
	}
	if needs := b.publishAt("second"); needs != "" {
		t.Errorf("the next folder needs %q", needs)
	}
}

func TestOthersCommitsUndoNothing(t *testing.T) {
	b := newBranch(t, "a")
	fork := b.tip
	b.edit("README.md", "On a side branch.")
	side := b.moveTo(b.tip)
	b.tip = fork
	b.h.Spec.State = v1alpha1.Absent
	removal, _ := b.answer()
	b.send(removal)
	b.answer()
	b.commit(b.tip, b.tip, side)

	b.h.Spec.State = v1alpha1.Present
	for _, b.known = range []*ledger.Ledger{b.known, nil} {
		if d, summary := b.answer(); d.Needs != "" || len(b.known.Undone) > 0 {
			t.Errorf("%s: %+v", summary, b.known.Undone)
		}
	}
}

func TestUndoWakesAHydrationWhoseFolderLooksTheSame(t *testing.T) {
	b := newBranch(t, "a")
	old, before := b.tip, b.known
	b.input = "b"
	d, _ := b.answer()
	b.send(d)
	b.commit(old)
	b.poll()
	if paths, owners := ledger.Changes(before, b.known); !slices.Equal(paths, d.Paths()) || !slices.Contains(owners, d.Owner) {
		t.Errorf("got %v and %v", paths, owners)
	}
}

// People put back any earlier files, Sluice forgets what it can, and every draft
// that wrote over a version stays released for ever.
func TestNoOrderOfUndosPublishesADraftTwice(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		b := newBranch(t, "a")
		var drafts []*draft.Draft
		published := map[string]bool{}
		rt.Repeat(map[string]func(*rapid.T){
			"input": func(t *rapid.T) { b.input = rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "input") },
			"revert": func(t *rapid.T) {
				b.commit(b.history[rapid.IntRange(0, len(b.history)-1).Draw(t, "to")].Snapshot)
			},
			"lose the ledger": func(*rapid.T) { b.known = nil },
			"recreate":        func(*rapid.T) { b.recreate() },
			"draft": func(*rapid.T) {
				if d, _ := b.answer(); d != nil {
					drafts = append(drafts, d)
				}
			},
			"push": func(t *rapid.T) {
				for _, d := range slices.Backward(drafts) {
					digest := blob.SumJSON(d)
					if !b.send(d) {
						continue
					} else if published[digest] {
						t.Fatalf("%+v was published twice", d)
					}
					published[digest] = true
					return
				}
			},
		})
	})
}
