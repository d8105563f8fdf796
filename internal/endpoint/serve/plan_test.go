package serve

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/testbed/fakecache"
)

func TestAReviewOfFewSitesReadsFewPagesAndCountsAll(t *testing.T) {
	const sites = 2000
	waiting := []string{"site-0004", "site-1501"}
	f, blobs := newFleet(t, 0, "team"), blob.Set{}
	objects, entries := []client.Object{f.set}, make([]*gate.Entry, sites)
	for i := range entries {
		h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: fmt.Sprintf("site-%04d", i),
			Labels: map[string]string{v1alpha1.SetLabel: "upf"}, Annotations: map[string]string{v1alpha1.TargetAnnotation: "site"},
		}}
		h.Spec.Downstream.Package = h.Name + "/upf"
		e := &gate.Entry{Hydration: h.Name, Draft: blob.Sum([]byte(h.Name)), Labels: map[string]string{"half": fmt.Sprint(i % 2)}}
		e.Terms.RevertsEdits, e.Terms.Quorum.Required = i%4 == 0, int32(i/1000+1)
		h.Status.Published = &v1alpha1.PublishedStatus{Digest: e.Draft}
		if slices.Contains(waiting, h.Name) {
			output := blobs.AddFiles(tree.Files{"notes.txt": []byte(h.Name)})
			e.Draft = blobs.AddJSON(draft.Draft{
				Owner: lock.Owner{Namespace: "team", Name: h.Name}, Write: &draft.Write{Path: h.Spec.Downstream.Package, Output: output},
			})
		}
		objects, entries[i] = append(objects, h), e
	}
	var writer gate.PlanWriter
	writer.Set(entries, blobs)
	f.set.Status.Plan.Digest = writer.Add(gate.Plan{UID: f.set.UID, Terms: gate.NewTerms(nil)}, blobs)
	reader := lookup.Reader{Cache: fakecache.New(objects...), Store: f.store}
	if err := f.store.Put(t.Context(), blobs); err != nil {
		t.Fatal(err)
	}
	c := f.direct(t, NewServer(f.port, reader, clock.RealClock{}, nil).Handler, 0)

	for only, want := range map[*v1alpha1.LabelSelector][2]int{nil: {2, 1998}, {MatchLabels: map[string]string{"half": "1"}}: {1, 999}} {
		changes, err := c.ChangesAmong(t.Context(), f.set.DeepCopy(), only)
		if err != nil {
			t.Fatal(err)
		}
		var r diff.Report
		if err := r.AddSet(f.set, changes, only); err != nil {
			t.Fatal(err)
		}
		if got := [2]int{r.Changed, r.Unchanged}; got != want {
			t.Errorf("%v: %d sites change and %d do not, want %v", only, r.Changed, r.Unchanged, want)
		}
		if terms := strings.Join(r.Notes, " "); terms != "Terms: a quorum of its own for 1,000 sites; "+
			"edits in Git reverted with no further approval at 500 sites." {
			t.Errorf("the terms are %q", terms)
		}
		if len(changes.Plan.Entries) > sites/2 || len(changes.Places) != len(waiting) {
			t.Errorf("it was sent %d entries and %d places", len(changes.Plan.Entries), len(changes.Places))
		}
	}
}
