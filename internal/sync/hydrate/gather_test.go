package hydrate

import (
	"context"
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/testbed/fakecache"
)

// withSite has the ConfigMap "site" beside the fixture's blueprint.
type withSite struct {
	*fixture
	zone string
}

func (s *withSite) Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	if name == "site" {
		return &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"zone": s.zone}}}, nil
	}
	return s.fixture.Get(ctx, kind, namespace, name)
}

// onRead calls a function whenever a pass reads its blueprint.
type onRead struct {
	*fixture
	do func() error
}

func (o onRead) Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	if err := o.do(); err != nil {
		return nil, err
	}
	return o.fixture.Get(ctx, kind, namespace, name)
}

// Its set would wait for good for a Hydration that has settled without an echo of the ledger.
func TestPassThatBeginsWithoutItsLedgerIsRepeated(t *testing.T) {
	for name, then := range map[string]error{
		"the store gets it back during the pass": nil,
		"the pass has a failure of its own":      problem.Stall(v1alpha1.KindNotAllowedReason, "no"),
	} {
		t.Run(name, func(t *testing.T) {
			f, blobs := newFixture(t, nil), blob.Set{}
			repo := must(f.Repository(t.Context(), "ns", "fleet")).DeepCopy()
			repo.Status.Ledger.Digest = blobs.AddJSON(&ledger.Ledger{Foreign: []string{"README.md"}})
			f.Cache = fakecache.New(repo)
			f.inputs = onRead{f, func() error { return errors.Join(f.Store.Put(t.Context(), blobs), then) }}
			if err := f.Sync(t.Context(), hydration("a")); !errors.Is(err, blob.ErrMissing) {
				t.Errorf("the pass has ended with %v", err)
			}
		})
	}
}

// In v0.1.0, merge gave the same fingerprint and output as no merge.
func TestMergedInjectionWaitsForTheNextChangeOfAnOldFolder(t *testing.T) {
	t.Run("with tags", func(t *testing.T) { testMergedInjection(t, nil) })
	t.Run("with pinned images", func(t *testing.T) { testMergedInjection(t, &v1alpha1.Images{}) })
}

func testMergedInjection(t *testing.T, pinning *v1alpha1.Images) {
	h := hydration("a")
	h.Spec.Images = pinning
	pin := images.Ref{Name: "example.com/app", Tag: "1", Digest: blob.Sum([]byte("image"))}
	f := newFixture(t, map[images.Scope]images.Page{images.ScopeOf(h): {{Ref: pin}}})
	site := &withSite{f, "north"}
	f.inputs = site
	f.blueprint["point.yaml"] = []byte("apiVersion: v1\nkind: ConfigMap\n" +
		"metadata: {name: point, annotations: {kpt.dev/config-injection: required}}\ndata: {zone: none, mtu: '1400'}\n")
	h.Spec.Injectors = []v1alpha1.Injector{{Name: "site"}}
	f.expectDraft(h)
	written := func() *draft.Write {
		return must(store.Read[draft.Draft](t.Context(), f.Store, h.Status.Draft.Digest)).Write
	}
	w := written()

	old := lock.Lock{Inputs: w.Inputs}
	old.Stamp = lock.Stamp{
		Owner: draft.OwnerOf(h), Package: w.Path, Draft: h.Status.Draft.Digest, Output: w.Output, Fingerprint: w.Fingerprint,
	}
	old.Inputs.Filled = nil
	blobs := blob.Set{}
	folder := &ledger.Folder{Path: w.Path, Files: w.Output, Lock: &old.Stamp, LockFile: blobs.Add(must(lock.Encode(old)))}
	repo := must(f.Repository(t.Context(), "ns", "fleet")).DeepCopy()
	repo.Status.Ledger.Digest = blobs.AddJSON(&ledger.Ledger{Folders: []*ledger.Folder{folder}})
	must(0, f.Store.Put(t.Context(), blobs))
	f.Cache = fakecache.New(repo)

	h.Spec.Injectors[0].Merge = true
	if err := f.Sync(t.Context(), h); err != nil || h.Status.Phase != v1alpha1.PhasePublished {
		t.Fatalf("%s: %v", h.Status.Phase, err)
	}
	site.zone = "south"
	f.expectDraft(h)
	if got := string(must(f.Store.Getter(t.Context()).Files(written().Output))["point.yaml"]); !strings.Contains(got, "1400") {
		t.Error(got)
	}
}
