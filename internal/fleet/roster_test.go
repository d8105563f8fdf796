package fleet

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// testFleet is what a set's reconciler keeps between passes.
type testFleet struct {
	Input
	roster *Roster
	sites  []Site
	// described are the sites that the last pass has asked for.
	described []int
}

// restingFleet has waves, health checks and pinned images. Only its first site has a waiting draft.
func restingFleet(tb testing.TB, n int) *testFleet {
	tb.Helper()
	published := metav1.NewMicroTime(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	set := &v1alpha1.PackageVariantSet{}
	set.Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Percent: 1}, {Percent: 10}}}
	set.Status.LastRollout = &published
	policy, err := rollout.Compile(*set.Spec.Rollout)
	if err != nil {
		tb.Fatal(err)
	}
	sites := make([]Site, n)
	for i := range sites {
		h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("s%05d", i)}}
		h.Spec.Downstream = v1alpha1.Downstream{Repo: "fleet", Package: h.Name + "/app"}
		h.Spec.Health, h.Spec.Images = &v1alpha1.HealthCheck{}, &v1alpha1.Images{}
		h.Status.Phase, h.Status.Published = v1alpha1.PhasePublished, &v1alpha1.PublishedStatus{}
		h.Status.Draft = &v1alpha1.DraftStatus{Digest: blob.Sum([]byte(h.Name)), Repo: "fleet"}
		h.Status.Health = &v1alpha1.HealthStatus{State: v1alpha1.HealthHealthy, Applied: true}
		h.Status.History = []v1alpha1.Publication{{Time: published}}
		h.Status.Images = followed("1.0.0")
		sites[i] = Site{Target: h.Name, Child: h, Last: h}
	}
	sites[0].Child.Status.Phase = v1alpha1.PhaseDrafted
	return &testFleet{roster: NewRoster(n, policy), sites: sites, Input: Input{
		Set: set, Now: published.Add(time.Hour), Writer: &gate.PlanWriter{}, Repositories: map[string]*v1alpha1.Repository{"fleet": {}},
		Doubts: func(*v1alpha1.Hydration) bool { return false },
	}}
}

func followed(tag string) *v1alpha1.ImagesStatus {
	return &v1alpha1.ImagesStatus{Pins: []v1alpha1.ImagePin{
		{Name: "registry.example.com/app", Range: "1.x", Tag: tag, Digest: blob.Sum([]byte(tag))},
	}}
}

// pass does with a fleet all that a set's pass does once it has the sites.
func (f *testFleet) pass(tb testing.TB) (v1alpha1.SetCounts, Outcome) {
	tb.Helper()
	f.described = nil
	err := f.roster.Describe(func(i int) (Site, error) {
		f.described = append(f.described, i)
		return f.sites[i], nil
	})
	summary := f.roster.Summarize(f.Progress)
	defer f.roster.Settle()
	if err := errors.Join(err, f.roster.CheckKeys(f.Set, f.Repositories)); err != nil {
		tb.Fatal(err)
	}
	return summary.Counts, f.roster.Plan(f.Input)
}

// change gives a site a newer version of its Hydration.
func (f *testFleet) change(i int, change func(*v1alpha1.HydrationStatus)) {
	h := f.sites[i].Child.DeepCopy()
	change(&h.Status)
	f.sites[i].Child, f.sites[i].Last = h, h
	f.roster.Wake(i)
}

func TestPassReadsNoHydrationAtRest(t *testing.T) {
	f := restingFleet(t, 50)
	counts, out := f.pass(t)
	if counts.AwaitingApproval != 1 || counts.Published != 49 || out.Status == nil {
		t.Fatalf("got %+v and the rollout %v", counts, out.Status)
	}
	// A read of any of these would change the outcome. One of them speaks for the pins of all.
	for _, site := range f.sites[1:] {
		*site.Child = v1alpha1.Hydration{Spec: site.Child.Spec, Status: v1alpha1.HydrationStatus{Images: site.Child.Status.Images}}
	}
	again, same := f.pass(t)
	if diff := cmp.Diff([]any{counts, out.Plan, out.Decision}, []any{again, same.Plan, same.Decision}); diff != "" {
		t.Error(diff)
	}
	if concerned := f.roster.concerned(out.Status, f.Now); len(f.described) != 1 || len(concerned) != 1 {
		t.Errorf("the pass has described the sites %v, and the rollout has weighed %d", f.described, len(concerned))
	}
}

func TestOneSiteInWavesStoresAPageAndNoMore(t *testing.T) {
	f := restingFleet(t, 10_000)
	plan := func() (out Outcome, bytes int) {
		f.Progress = map[string]Progress{f.sites[0].Child.Status.Draft.Digest: Scheduled}
		_, out = f.pass(t)
		for _, data := range out.Blobs {
			bytes += len(data)
		}
		return out, bytes
	}
	_, whole := plan()
	f.change(0, func(s *v1alpha1.HydrationStatus) { s.Draft.Digest = blob.Sum([]byte("another")) })
	out, bytes := plan()
	if bytes > whole/10 {
		t.Errorf("one site's change stores %d bytes, and the whole plan has %d", bytes, whole)
	}
	if len(out.Schedule.Slots) != 1 || len(out.Schedule.Healthy)+len(out.Schedule.Unfailed) > 0 || len(out.Places.BySite()) != 1 {
		t.Errorf("the rollout names sites that have no part in it: %+v", out.Decision)
	}
}

func TestAPlanInPagesIsTheSameAsAFirstOne(t *testing.T) {
	const sites = 700
	f := restingFleet(t, sites)
	stored := blob.Set{}
	phases := []v1alpha1.Phase{v1alpha1.PhaseDrafted, v1alpha1.PhasePublished, v1alpha1.PhasePublished, v1alpha1.PhaseFailed}
	random := rand.New(rand.NewPCG(1, 1))
	for step := range 60 {
		for range random.IntN(3) {
			f.change(random.IntN(sites), func(s *v1alpha1.HydrationStatus) {
				s.Phase, s.Draft.Digest = phases[random.IntN(len(phases))], blob.SumJSON(step)
			})
		}
		if step%20 == 10 {
			stored, f.Writer.Pager = blob.Set{}, blob.Pager[*gate.Entry]{} // The store is lost.
		}
		first := &testFleet{Input: f.Input, roster: NewRoster(sites, f.roster.policy), sites: f.sites}
		first.Writer = &gate.PlanWriter{}
		counts, got := f.pass(t)
		wantCounts, want := first.pass(t)
		if counts != wantCounts || got.Plan.Digest != want.Plan.Digest {
			t.Fatalf("step %d has %+v and the plan %s, want %+v and %s", step, counts, got.Plan.Digest, wantCounts, want.Plan.Digest)
		}
		maps.Copy(stored, got.Blobs)
		for digest := range want.Blobs {
			if stored[digest] == nil {
				t.Fatalf("step %d has not stored %s", step, digest)
			}
		}
	}
}

func TestDoubtReachesASiteAtRest(t *testing.T) {
	f := restingFleet(t, 2)
	f.Set.Status.Rollout = &v1alpha1.RolloutStatus{Since: f.sites[1].Child.Status.History[0].Time}
	f.sites[0].Child.Status.History = nil
	f.pass(t)
	for _, doubted := range []bool{true, false} {
		f.Doubts = func(*v1alpha1.Hydration) bool { return doubted }
		_, out := f.pass(t)
		if strings.Contains(out.Message, "s00001 must report good health again") != doubted || len(f.described) != 1 {
			t.Errorf("with doubt %t, the pass has described %v, and says %q", doubted, f.described, out.Message)
		}
	}
}

func TestSitesAtRestFallBehindANewPin(t *testing.T) {
	f := restingFleet(t, 5)
	f.pass(t)
	for moved := range int32(len(f.sites)) {
		f.change(int(moved), func(s *v1alpha1.HydrationStatus) { s.Images = followed("1.1.0") })
		if counts, _ := f.pass(t); counts.Pending != 4-moved {
			t.Errorf("%d of 5 sites have the new pin, and %d are pending", moved+1, counts.Pending)
		}
	}
}

// BenchmarkOneSiteInWaves is to be read as a ratio of the larger fleet to the smaller.
func BenchmarkOneSiteInWaves(b *testing.B) {
	for _, sites := range []int{1000, 30_000} {
		b.Run(fmt.Sprint("sites=", sites), func(b *testing.B) {
			f := restingFleet(b, sites)
			f.pass(b)
			f.pass(b)
			for b.Loop() {
				f.change(0, func(s *v1alpha1.HydrationStatus) { s.Draft.Sequence++ })
				f.pass(b)
			}
		})
	}
}
