package draft_test

import (
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// world is a site that renders a real blueprint, with the ConfigMap "site" as its input.
type world struct {
	*site
	t     *testing.T
	files tree.Files
	data  map[string]any
	// released leaves out of locks what the first release did not write.
	released bool
	summary  string
}

func newWorld(t *testing.T, files map[string]string) *world {
	w := &world{site: newSite(), t: t, files: tree.Files{}}
	for name, content := range files {
		w.files[name] = []byte(content)
	}
	return w
}

func object(apiVersion, kind, name string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata:\n  name: " + name + "\n"
}

func configMap(name, value string) string {
	return object("v1", "ConfigMap", name) + "data:\n  value: " + value + "\n"
}

func (w *world) set(name, content string) { w.files[name] = []byte(content) }

func (w *world) want() (*draft.Want, *draft.Render, error) {
	blueprint, err := render.NewEngine().Load(render.Source{Files: maps.Clone(w.files), Dir: "."})
	if err != nil {
		return nil, nil, err
	}
	r, err := recipe.New(&w.h.Spec, blueprint.Points(), func(schema.GroupVersionKind, string) (*unstructured.Unstructured, error) {
		return &unstructured.Unstructured{Object: map[string]any{"data": w.data}}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	pin := lock.Blueprint{Package: "app", Digest: blob.Set{}.AddFiles(w.files)}
	want := &draft.Want{Fingerprint: r.Fingerprint(pin), Inputs: r.Inputs(pin)}
	if !w.released {
		want.Files, want.Judged = blueprint.Files(), r.Judged()
		want.Inputs.Filled = draft.Filled(want.Files, want.Judged)
	}
	output, err := blueprint.Render(w.t.Context(), r.Variant)
	return want, &draft.Render{Files: output.Files, Err: err}, nil
}

func (w *world) decide() error {
	want, rendered, err := w.want()
	if err != nil {
		return err
	}
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": w.ledger()}, Get: w.get(), Want: want}
	if w.h.Spec.State == v1alpha1.Absent {
		in.Want = nil
	}
	if draft.Unpublished(&w.h.Status) {
		in.Previous = w.draft
	}
	decision, err := w.decideWith(in, rendered)
	maps.Copy(w.blobs, decision.Blobs)
	w.draft, w.summary = decision.Draft, decision.Summary
	return err
}

// drafts expects a draft, and returns its status.
func (w *world) drafts() v1alpha1.DraftStatus {
	w.t.Helper()
	if err := w.decide(); err != nil || w.draft == nil {
		w.t.Fatalf("there is no draft: %v", err)
	}
	return *w.h.Status.Draft
}

func (w *world) publish() {
	w.t.Helper()
	w.drafts()
	if !w.push(w.draft) {
		w.t.Fatal("the draft does not fit")
	}
	if err := w.decide(); err != nil || w.draft != nil {
		w.t.Fatalf("it is not published: %v", err)
	}
}

func (w *world) holds(words ...string) {
	w.t.Helper()
	err := w.decide()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			w.t.Fatalf("got %v and %q, want an error with %q", err, w.summary, word)
		}
	}
}

// forget loses the store and the status.
func (w *world) forget() {
	w.blobs, w.draft, w.h.Status = blob.Set{}, nil, v1alpha1.HydrationStatus{}
}

func (w *world) remove(name string) {
	edit := w.tip.Edit()
	must(0, edit.Remove(name))
	w.tip = must(edit.Commit("", gittree.Author{})).Snapshot
}

// inGit joins all files of the site's folder, its lock too.
func (w *world) inGit() string {
	var all strings.Builder
	for _, e := range w.tip.Root.Dir("site/app").Entries() {
		all.Write(e.Node.Data())
	}
	return all.String()
}
