package draft_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const (
	keep      = "  annotations:\n    helm.sh/resource-policy: keep\n"
	protected = keep + "    kustomize.toolkit.fluxcd.io/prune: disabled\n    argocd.argoproj.io/sync-options: Prune=false\n"
)

// newKeeping has published the claim bare, which an agent would prune, and the claim safe.
func newKeeping(t *testing.T) *world {
	claim := func(name string) string { return object("v1", "PersistentVolumeClaim", name) }
	w := newWorld(t, map[string]string{
		"a.yaml":    configMap("a", "one"),
		"kept.yaml": claim("bare") + keep + "---\n" + claim("safe") + protected,
	})
	w.publish()
	return w
}

// claims returns the folder of each claim in Git, with a "!" if it is in KeptDir.
func (w *world) claims() map[string]string {
	claims := map[string]string{}
	for _, f := range w.ledger().Folders {
		for _, o := range must(manifest.Objects(must(w.get().Files(f.Files)))) {
			if o.Kind() != "PersistentVolumeClaim" {
				continue
			}
			claims[o.Name()] += f.Path
			if strings.HasPrefix(o.File(), draft.KeptDir) && o.Annotation("kustomize.toolkit.fluxcd.io/prune") == "disabled" {
				claims[o.Name()] += "!"
			}
		}
	}
	return claims
}

func TestObjectThatAnAgentWouldPruneStaysInGit(t *testing.T) {
	drop := func(w *world) { delete(w.files, "kept.yaml") }
	for name, c := range map[string]struct {
		change func(*world)
		want   map[string]string
	}{
		"the object": {drop, map[string]string{"bare": "site/app!"}},
		"the folder": {func(w *world) { w.h.Spec.State = v1alpha1.Absent }, map[string]string{"bare": "site/app!"}},
		"a move to another site": {
			func(w *world) { drop(w); w.h.Spec.Downstream.Package = "other/app" }, map[string]string{"bare": "site/app!"},
		},
		"a move within the site": {
			func(w *world) { w.h.Spec.Downstream.Package = "site/new" }, map[string]string{"bare": "site/new", "safe": "site/new"},
		},
		"a move within the site that drops it": {
			func(w *world) { drop(w); w.h.Spec.Downstream.Package = "site/new" }, map[string]string{"bare": "site/new!"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newKeeping(t)
			c.change(w)
			first := w.drafts().Digest
			if w.drafts().Digest != first {
				t.Error("a second pass gives another draft")
			}
			w.publish()
			if diff := cmp.Diff(c.want, w.claims()); diff != "" {
				t.Error(diff)
			}
			w.forget()
			if err := w.decide(); err != nil || w.draft != nil || w.h.Status.Drift != nil {
				t.Errorf("without the store and the status: %v, %s, %+v", err, w.summary, w.h.Status.Drift)
			}
		})
	}
}

func TestKeptObjectLeavesGitWhenAPersonDeletesItsFile(t *testing.T) {
	for _, policy := range []v1alpha1.DriftPolicy{"", v1alpha1.DriftRevert} {
		w := newKeeping(t)
		w.h.Spec.DriftPolicy = policy
		delete(w.files, "kept.yaml")
		w.publish()
		w.remove("site/app/" + draft.KeptDir)
		if err := w.decide(); err != nil || w.draft != nil || w.h.Status.Drift != nil {
			t.Fatalf("with the policy %q: %v, %s, %+v", policy, err, w.summary, w.h.Status.Drift)
		}
		w.set("a.yaml", configMap("a", "two"))
		if w.publish(); len(w.claims()) > 0 {
			t.Errorf("with the policy %q, Git has %v", policy, w.claims())
		}
	}
}

func TestRollbackKeepsAnObjectThatTheEarlierVersionLacks(t *testing.T) {
	w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one")})
	w.publish()
	past := w.ledger()
	w.set("kept.yaml", object("v1", "PersistentVolumeClaim", "bare")+keep)
	w.publish()
	w.h.Status.Rollback = &v1alpha1.RollbackStatus{Commit: past.Folder("site/app").Commit}
	for _, drafts := range []bool{true, false} {
		now := w.ledger()
		want := must(draft.Restore(w.h, now, past, w.get()))
		decision := must(w.decideWith(draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": now}, Get: w.get(), Want: want}, nil))
		maps.Copy(w.blobs, decision.Blobs)
		if (decision.Draft != nil) != drafts || drafts && !w.push(decision.Draft) {
			t.Fatalf("got the draft %+v", decision.Draft)
		}
	}
	if diff := cmp.Diff(map[string]string{"bare": "site/app!"}, w.claims()); diff != "" {
		t.Error(diff)
	}
}

func TestKeptSecretIsEncryptedOnce(t *testing.T) {
	w := newWorld(t, map[string]string{
		"a.yaml":  configMap("a", "one"),
		"db.yaml": object("v1", "Secret", "db") + keep + "stringData: {password: hunter2}\n",
	})
	w.publish()
	delete(w.files, "db.yaml")
	e := encrypterFor(sopscli.NewKey(t), sopscli.NewKey(t))
	decide := func() *draft.Draft {
		want, rendered, err := w.want()
		must(0, err)
		in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": w.ledger()}, Get: w.get(), Want: want, Encrypter: e}
		if draft.Unpublished(&w.h.Status) {
			in.Previous = w.draft
		}
		decision := must(w.decideWith(in, rendered))
		maps.Copy(w.blobs, decision.Blobs)
		w.draft = decision.Draft
		return w.draft
	}
	if first, second := decide(), decide(); blob.SumJSON(first) != blob.SumJSON(second) {
		t.Error("a second pass gives another draft")
	}
	files := must(w.get().Files(w.draft.Write.Output))
	if strings.Contains(fmt.Sprintf("%s", files), "hunter2") || !strings.Contains(fmt.Sprintf("%s", must(e.Keys.Open(files))), "hunter2") {
		t.Errorf("the folder is %s", files)
	}
	if !w.push(w.draft) || decide() != nil {
		t.Error("it does not settle")
	}
}
