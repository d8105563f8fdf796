package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

func frameOf(objects ...any) frame {
	m := NewModel()
	for _, o := range objects {
		m.Put(o)
	}
	f := new(feed).next(m.snapshot(), time.Time{})
	slices.SortFunc(f.Sites, func(a, b row) int { return strings.Compare(a.Name, b.Name) })
	return f
}

func column[T any](f frame, of func(row) T) string {
	var all []T
	for _, r := range f.Sites {
		all = append(all, of(r))
	}
	return strings.Trim(fmt.Sprint(all), "[]")
}

func stateColumn(f frame) string { return column(f, func(r row) verdict.State { return r.State }) }

func TestStateOfASiteUntilTheManagerIsHeard(t *testing.T) {
	behind, paused := site(6, v1alpha1.PublishedReason, ""), waiting(7)
	behind.Generation, paused.Spec.Suspend = 2, true
	got := stateColumn(frameOf(newSet(v1alpha1.SetCounts{AwaitingApproval: 2}),
		waiting(0), site(1, v1alpha1.PublishedReason, ""), site(2, v1alpha1.PublishedReason, v1alpha1.HealthPending),
		site(3, v1alpha1.PublishedReason, v1alpha1.HealthHealthy), site(4, v1alpha1.AwaitingApprovalReason, v1alpha1.HealthTimedOut),
		site(5, v1alpha1.RenderFailedReason, v1alpha1.HealthHealthy), behind, paused))
	if want := "unknown published applying healthy unhealthy failed drafting suspended"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLaterFramesHoldOnlyWhatChanged(t *testing.T) {
	m, f := NewModel(), feed{}
	for i := range 3 {
		m.Put(waiting(i))
	}
	if first := f.next(m.snapshot(), time.Time{}); first.Name != noSet || len(first.Sites) != 3 {
		t.Fatalf("the Hydrations of a deleted set give %+v", first)
	}
	m.Put(site(1, v1alpha1.PublishedReason, ""))
	m.Delete(waiting(2))
	if next := f.next(m.snapshot(), time.Time{}); stateColumn(next) != "published" || !slices.Equal(next.Gone, []string{siteName(2)}) {
		t.Errorf("got %+v", next)
	}
}

func TestLongFileIsMaskedBeforeItIsCut(t *testing.T) {
	blobs := blob.Set{}
	listing := blobs.AddFiles(tree.Files{"all.yaml": []byte("apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" +
		"stringData: {key: hunter2}\n---\n" +
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {key: " + strings.Repeat("é", maxFile) + "}\n")})
	files, err := masked(blobs.Over(nil), listing)
	if err != nil {
		t.Fatal(err)
	}
	if f := files[0]; !f.Cut || len(f.Text) > maxFile || strings.Contains(f.Text, "hunter2") {
		t.Errorf("got %d bytes, cut %t: %.200s", len(f.Text), f.Cut, f.Text)
	}
}
