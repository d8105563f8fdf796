package draft_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// restore publishes a rollback to a commit whose history is gone.
func (w *world) restore(to gittree.Snapshot) {
	w.t.Helper()
	w.h.Status.Rollback = &v1alpha1.RollbackStatus{Commit: to.Commit}
	decide := func() {
		now, past := w.ledger(), new(ledger.Scanner).Scan(v1alpha1.GitRemote{}, to, nil, nil, w.blobs)
		want := must(draft.Restore(w.h, now, past, w.get()))
		in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": now}, Get: w.get(), Want: want, Previous: w.draft}
		decision := must(w.decideWith(in, nil))
		maps.Copy(w.blobs, decision.Blobs)
		w.draft = decision.Draft
	}
	decide()
	decide() // A waiting draft is weighed again.
	if w.draft != nil && !w.push(w.draft) {
		w.t.Fatal("the rollback does not fit")
	}
	if decide(); w.draft != nil {
		w.t.Fatal("the rollback is not published")
	}
}

func TestEditsWhoseRenderIsLostHoldTheChangeAfterARollback(t *testing.T) {
	for name, rollBack := range map[string]func(w *world, edited gittree.Snapshot){
		"once": func(w *world, edited gittree.Snapshot) { w.restore(edited) },
		"to an earlier rollback": func(w *world, edited gittree.Snapshot) {
			newer := w.tip
			w.restore(edited)
			restored := w.tip
			w.restore(newer)
			w.restore(restored)
		},
		"to what Git has": func(w *world, edited gittree.Snapshot) {
			w.tip = edited
			w.restore(edited)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one")})
			w.publish()
			w.edit("site/app/a.yaml", configMap("a", "one")+"  extra: mine\n")
			edited := w.tip
			w.set("a.yaml", configMap("a", "two"))
			w.publish()
			w.blobs = blob.Set{}
			rollBack(w, edited)
			if err := w.decide(); !errors.Is(err, draft.ErrBaseUnknown) {
				t.Fatalf("got %v and %q", err, w.summary)
			}
			// The message says to undo the edit.
			w.edit("site/app/a.yaml", configMap("a", "one"))
			w.publish()
		})
	}
}
