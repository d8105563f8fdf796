package draft_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

func TestObjectThatGainsItsNamespaceIsNoRemoval(t *testing.T) {
	for text, want := range map[string]v1alpha1.Need{
		object("apps/v1", "Deployment", "x"):       "",
		object("example.com/v1", "Database", "x"):  "",
		object("apps/v1", "StatefulSet", "x"):      v1alpha1.NeedsPerson,
		object("v1", "PersistentVolumeClaim", "x"): v1alpha1.NeedsPerson,
	} {
		for _, namespace := range []string{"apps", "default"} {
			w := newWorld(t, map[string]string{"x.yaml": text})
			w.publish()
			w.set("x.yaml", text+"  namespace: "+namespace+"\n")
			if got := w.drafts(); got.Prunes || got.Needs != want {
				t.Errorf("%s in %s: %s", text, namespace, w.summary)
			}
			w.publish()
			w.set("x.yaml", text+"  namespace: other\n")
			if got := w.drafts(); !got.Prunes {
				t.Errorf("%s leaves %s: %s", text, namespace, w.summary)
			}
		}
	}
}

// An install that is drafted while another is on its way to Git has another password.
func TestChartIsRenderedAgainOnceAnEarlierDraftLands(t *testing.T) {
	w := newWorld(t, nil)
	input := func(fingerprint string) draft.Input {
		want := &draft.Want{Fingerprint: fingerprint}
		return draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": w.ledger()}, Get: w.get(), Want: want, Previous: w.draft}
	}
	decide := func(fingerprint, password string, release int) *draft.Draft {
		files := tree.Files{"a.yaml": []byte(configMap("a", password))}
		decision := must(w.decideWith(input(fingerprint), &draft.Render{Files: files, Release: release, Drawn: []string{"data.value"}}))
		maps.Copy(w.blobs, decision.Blobs)
		w.draft, w.summary = decision.Draft, decision.Summary
		return w.draft
	}
	first := decide("one", "first", 1)
	if second := decide("two", "second", 1); second.Needs != "" || draft.NeedsRender(w.h, input("two")) {
		t.Fatalf("an install needs %q, or is not kept", second.Needs)
	}
	if !w.push(first) || !draft.NeedsRender(w.h, input("two")) {
		t.Fatal("the second install stands")
	}
	for range 2 { // The second pass does not render.
		if d := decide("two", "third", 2); d.Needs != v1alpha1.NeedsPerson || d.Write.Inputs.Release != 2 ||
			!strings.Contains(w.summary, "draws values anew: data.value") {
			t.Errorf("%+v: %s", d.Write, w.summary)
		}
	}
}
