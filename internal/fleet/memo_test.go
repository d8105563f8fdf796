package fleet

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// restingFleet has waves, health checks and pinned images. Only its first site has a waiting draft.
func restingFleet(tb testing.TB, n int) Input {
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
		sites[i] = Site{Target: h.Name, Child: h, Last: h, Memo: &Memo{}}
	}
	sites[0].Child.Status.Phase = v1alpha1.PhaseDrafted
	return Input{
		Set: set, Policy: policy, Sites: sites, Now: published.Add(time.Hour), Pager: &blob.Pager[*gate.Entry]{},
		Repositories: map[string]*v1alpha1.Repository{"fleet": {}},
	}
}

func followed(tag string) *v1alpha1.ImagesStatus {
	return &v1alpha1.ImagesStatus{Pins: []v1alpha1.ImagePin{
		{Name: "registry.example.com/app", Range: "1.x", Tag: tag, Digest: blob.Sum([]byte(tag))},
	}}
}

// pass does with a fleet all that a set's pass does once it has the sites.
func pass(tb testing.TB, in Input) (v1alpha1.SetCounts, *v1alpha1.PlanStatus, rollout.Decision) {
	tb.Helper()
	for i := range in.Sites {
		in.Sites[i].pending = false
		if in.Sites[i].Proves(in.Set) {
			tb.Fatalf("site %d is proof for a rollout that it has no part in", i)
		}
	}
	summary := Summarize(in.Sites, nil)
	if err := CheckKeys(in.Set, in.Sites, in.Repositories); err != nil {
		tb.Fatal(err)
	}
	in.Summary = &summary
	out := Plan(in)
	return summary.Counts, out.Plan, out.Decision
}

func TestPassReadsNoHydrationAtRest(t *testing.T) {
	in := restingFleet(t, 50)
	counts, plan, decision := pass(t, in)
	if counts.AwaitingApproval != 1 || counts.Published != 49 || decision.Status == nil {
		t.Fatalf("got %+v and the rollout %v", counts, decision.Status)
	}
	// A read of any of these would change the outcome. The last site speaks for the pins of all.
	for i := 1; i < len(in.Sites)-1; i++ {
		*in.Sites[i].Child = v1alpha1.Hydration{Status: v1alpha1.HydrationStatus{Phase: v1alpha1.PhaseFailed}}
	}
	again, samePlan, sameDecision := pass(t, in)
	if diff := cmp.Diff([]any{counts, plan, decision}, []any{again, samePlan, sameDecision}); diff != "" {
		t.Error(diff)
	}
}

func TestOneSiteInWavesStoresAPageAndNoMore(t *testing.T) {
	const sites = 10_000
	in := restingFleet(t, sites)
	plan := func() (out Outcome, bytes int) {
		in.Progress = map[string]Progress{in.Sites[0].Child.Status.Draft.Digest: Scheduled}
		in.Summary = new(Summarize(in.Sites, in.Progress))
		out = Plan(in)
		for _, data := range out.Blobs {
			bytes += len(data)
		}
		return out, bytes
	}
	_, whole := plan()
	in.Sites[0].Child.Status.Draft.Digest, in.Sites[0].Memo = blob.Sum([]byte("another")), &Memo{}
	out, bytes := plan()
	if bytes > whole/10 {
		t.Errorf("one site's change stores %d bytes, and the whole plan has %d", bytes, whole)
	}
	if len(out.Schedule.Slots) != 1 || len(out.Schedule.Healthy)+len(out.Schedule.Unfailed) > 0 || len(out.Places.BySite()) != 1 {
		t.Errorf("the rollout names sites that have no part in it: %+v", out.Decision)
	}
}

func TestDoubtReachesASiteAtRest(t *testing.T) {
	in := restingFleet(t, 2)
	pass(t, in)
	site := &in.Sites[1]
	for _, want := range []v1alpha1.HealthState{v1alpha1.HealthPending, v1alpha1.HealthHealthy} {
		site.Doubted = want == v1alpha1.HealthPending
		if got := site.participant(nil).Health; got != want || !site.Memo.AtRest() {
			t.Errorf("it is %s, want %s and at rest", got, want)
		}
	}
}

func TestSitesAtRestFallBehindANewPin(t *testing.T) {
	in := restingFleet(t, 5)
	pass(t, in)
	for moved := range int32(len(in.Sites)) {
		site := &in.Sites[moved]
		site.Child.Status.Images, site.Memo = followed("1.1.0"), &Memo{}
		if counts, _, _ := pass(t, in); counts.Pending != 4-moved {
			t.Errorf("%d of 5 sites have the new pin, and %d are pending", moved+1, counts.Pending)
		}
	}
}

// BenchmarkOneSiteInWaves is to be read as a ratio of the pass with memos to that without.
func BenchmarkOneSiteInWaves(b *testing.B) {
	for _, memos := range []bool{false, true} {
		b.Run(fmt.Sprint("memos=", memos), func(b *testing.B) {
			in := restingFleet(b, 30_000)
			for i := 0; !memos && i < len(in.Sites); i++ {
				in.Sites[i].Memo = nil
			}
			pass(b, in)
			for b.Loop() {
				pass(b, in)
			}
		})
	}
}
