package draft_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// site is one Hydration, a store and a branch, with no server between them.
type site struct {
	h     *v1alpha1.Hydration
	blobs blob.Set
	tip   gittree.Snapshot
	// input is what the Hydration renders from, and renderer is added to its output.
	input, renderer string
	draft           *draft.Draft
}

func newSite() *site {
	return &site{blobs: blob.Set{}, input: "a", h: &v1alpha1.Hydration{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "one", UID: "uid"},
		Spec:       v1alpha1.HydrationSpec{Downstream: v1alpha1.Downstream{Repo: "fleet", Package: "site/app"}},
	}}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s *site) get() blob.Getter {
	return s.blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing })
}

func (s *site) ledger() *ledger.Ledger {
	return new(ledger.Scanner).Scan(v1alpha1.GitRemote{}, s.tip, nil, nil, s.blobs)
}

func renderOf(value string) *draft.Render {
	const app = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {v: %s}}\n"
	return &draft.Render{Files: tree.Files{"app.yaml": fmt.Appendf(nil, app, value)}}
}

// decideWith gives the render only if it is needed, and checks that deciding changes nothing.
func (s *site) decideWith(in draft.Input, render *draft.Render) (draft.Decision, error) {
	before := s.h.DeepCopy()
	if draft.NeedsRender(s.h, in) {
		in.Render = render
	}
	decision, err := draft.Decide(s.h, in)
	if !reflect.DeepEqual(before, s.h) {
		panic("the decision has changed its Hydration")
	}
	s.h.Status = decision.Status
	return decision, err
}

func (s *site) decide() error {
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": s.ledger()}, Get: s.get()}
	if draft.Unpublished(&s.h.Status) {
		in.Previous = s.draft
	}
	if s.h.Spec.State != v1alpha1.Absent {
		in.Want = &draft.Want{Fingerprint: s.input}
	}
	decision, err := s.decideWith(in, renderOf(s.input[:1]+s.renderer))
	if err != nil {
		draft.Withdraw(&s.h.Status)
	}
	for _, data := range decision.Blobs {
		s.blobs.Add(data)
	}
	s.draft = decision.Draft
	return err
}

// push reports whether d still fitted.
func (s *site) push(d *draft.Draft) bool {
	changes := []publish.Change{{Draft: d, Digest: blob.SumJSON(d)}}
	batch := must(publish.Build(s.tip, publish.Remote{}, s.ledger(), changes, s.get(), gittree.Author{}))
	if batch.Commit != nil {
		s.tip = batch.Commit.Snapshot
	}
	return batch.Commit != nil
}

func (s *site) publish(t *testing.T) {
	t.Helper()
	if err := s.decide(); err != nil || s.draft == nil || !s.push(s.draft) || s.decide() != nil || s.draft != nil {
		t.Fatalf("not published: %v, %+v", err, s.h.Status)
	}
}

func (s *site) edit(name, content string) {
	edit := s.tip.Edit()
	must(0, edit.Write(name, []byte(content)))
	s.tip = must(edit.Commit("", gittree.Author{})).Snapshot
}

func TestNewRendererChangesNothing(t *testing.T) {
	s := newSite()
	s.publish(t)
	// The lock keeps the first fingerprint, and the status learns the second.
	s.input = "a, with the same output"
	if err := s.decide(); err != nil || s.draft != nil {
		t.Fatal(s.draft, err)
	}
	s.renderer = " in another style"
	if err := s.decide(); err != nil || s.draft != nil {
		t.Fatal(s.draft, err)
	}
	s.input, s.h.Status = "a", v1alpha1.HydrationStatus{}
	if err := s.decide(); err != nil || s.draft != nil {
		t.Fatal(s.draft, err)
	}
}

func TestSameOutputKeepsItsDraft(t *testing.T) {
	s := newSite()
	must(0, s.decide())
	digest := s.h.Status.Draft.Digest
	s.input = "a, with the same output"
	must(0, s.decide())
	if s.h.Status.Draft.Digest != digest {
		t.Error("the draft, and so its Approvals, did not survive")
	}
}

func TestReplacedDraftThatWasAlreadyOnItsWayIsOurs(t *testing.T) {
	s := newSite()
	must(0, s.decide())
	first := s.draft
	s.input = "b"
	must(0, s.decide())
	s.push(first)
	must(0, s.decide())
	if s.draft.Needs != "" || s.draft.Verb() != "update" {
		t.Errorf("the draft is %+v", s.draft)
	}
}

func TestCopiedFolderIsNotOurs(t *testing.T) {
	s := newSite()
	s.publish(t)
	for _, e := range s.tip.Root.Dir("site/app").Entries() {
		s.edit("other/app/"+e.Name, string(e.Node.Data()))
	}
	if err := s.decide(); err != nil || s.draft != nil {
		t.Errorf("got %+v, %v", s.draft, err)
	}
}

func TestMoveIntoItsOwnSubfolder(t *testing.T) {
	s := newSite()
	s.publish(t)
	s.h.Spec.Downstream.Package = "site/app/inner"
	s.publish(t)
	if got := s.tip.Root.Dir("site/app").Entries(); len(got) != 1 || got[0].Name != "inner" {
		t.Errorf("site/app holds %v", got)
	}
}

// Whatever the order of events, and even if every draft ever made is released
// late: no digest comes back, nothing takes an edit away, and only a
// draft that says so removes a folder.
func TestNoOrderOfEventsLosesAnEdit(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := newSite()
		var drafts []*draft.Draft
		seen := map[string]bool{}
		edits := func() (n int) {
			for _, dir := range []string{"site/app", "moved/app"} {
				if _, ok := s.tip.Root.Find(dir + "/edit.yaml"); ok {
					n++
				}
			}
			return n
		}
		t.Repeat(map[string]func(*rapid.T){
			"input": func(t *rapid.T) { s.input = rapid.SampledFrom([]string{"a", "b", "b2"}).Draw(t, "input") },
			"path": func(t *rapid.T) {
				s.h.Spec.Downstream.Package = rapid.SampledFrom([]string{"site/app", "moved/app"}).Draw(t, "path")
			},
			"state": func(t *rapid.T) {
				s.h.Spec.State = rapid.SampledFrom([]v1alpha1.State{v1alpha1.Present, v1alpha1.Absent}).Draw(t, "state")
			},
			"edit": func(*rapid.T) { s.edit(s.h.Spec.Downstream.Package+"/edit.yaml", "by: hand") },
			"decide": func(t *rapid.T) {
				before := s.draft
				if s.decide() != nil || s.draft == nil || before != nil && blob.SumJSON(before) == blob.SumJSON(s.draft) {
					return
				}
				if digest := s.h.Status.Draft.Digest; seen[digest] {
					t.Fatalf("draft %+v came back", s.draft)
				} else {
					seen[digest], drafts = true, append(drafts, s.draft)
				}
			},
			"push": func(t *rapid.T) {
				if len(drafts) == 0 {
					t.Skip("nothing is drafted")
				}
				d := drafts[rapid.IntRange(max(0, len(drafts)-3), len(drafts)-1).Draw(t, "draft")]
				before, folders := edits(), len(s.ledger().Folders)
				s.push(d)
				var err error
				if edits() < before {
					err = errors.New("lost an edit")
				}
				if len(s.ledger().Folders) < folders && d.Needs != v1alpha1.NeedsAllowDeletions {
					err = fmt.Errorf("removed a folder, and needs %q", d.Needs)
				}
				if err != nil {
					t.Fatalf("the draft to %s %v", d.Action(), err)
				}
			},
		})
	})
}
