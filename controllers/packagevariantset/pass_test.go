package packagevariantset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/clock"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const inWaves = "rollout: {waves: [{selector: {matchLabels: {fleet: edge}}, count: 1}, {percent: 50}]}"

func TestOneSitesChangeReadsNoOtherSite(t *testing.T) {
	const sites = 3000
	for name, patch := range map[string]string{
		"plain":       "{}",
		"in waves":    inWaves,
		"paused":      "{paused: true, upstream: {revision: v2}}",
		"rolled back": "rollback: {to: Previous}",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t.Context(), sites, "")
			w.converge()
			w.editSet(patch)
			w.converge()
			expect := func(step string, mostReads int, want v1alpha1.SetCounts) {
				t.Helper()
				w.set = w.pass(w.warm).set
				got := *w.set.Status.Counts
				want.Targets, want.Pinned = sites, got.Pinned
				if got != want || w.reads > mostReads {
					t.Errorf("%s, a pass has read %d objects and counts %+v", step, w.reads, got)
				}
			}
			expect("at rest", 0, v1alpha1.SetCounts{Published: sites})
			w.putObject("s7", "edge", "changed")
			expect("after the change", 5, v1alpha1.SetCounts{Published: sites - 1, Pending: 1})
			w.answer("app-s7")
			expect("with the draft", 5, v1alpha1.SetCounts{Published: sites - 1, AwaitingApproval: 1})
			w.publish("app-s7")
			expect("after the push", 5, v1alpha1.SetCounts{Published: sites})
		})
	}
}

// Its version is that of most others, and their events do not name it.
func TestSiteThatJoinedUnderARollbackStaysInSight(t *testing.T) {
	w := newWorld(t.Context(), 3, "")
	for _, patch := range []string{"upstream: {revision: v2}", "rollback: {to: Previous}"} {
		w.editSet(patch)
		w.converge()
	}
	w.putObject("s3", "edge", "")
	w.converge()
	w.write()
	pinned := w.hydrations["app-s3"]
	pinned.Status.ObservedGeneration = pinned.Generation
	w.set = w.pass(w.warm).set
	if awake := w.roster().Awake(); !slices.Equal(awake, []int{3}) || w.set.Status.Counts.Published != 4 {
		t.Errorf("the sites %v are awake, and the set counts %+v", awake, w.set.Status.Counts)
	}
}

func TestRequestLiftsAnAutomaticPinAtRest(t *testing.T) {
	w := newWorld(t.Context(), 3, "")
	w.warm.cacheOf(client.ObjectKeyFromObject(w.set)).rollBack = map[string]string{"app-s1": "earlier"}
	w.converge()
	if pin := w.hydrations["app-s1"].Spec.FleetRollback; pin == nil || len(w.roster().Awake()) > 0 {
		t.Fatalf("the site has the pin %v, and %v are awake", pin, w.roster().Awake())
	}
	w.set.Annotations = map[string]string{v1alpha1.ReconcileRequestAnnotation: "again"}
	if h := w.pass(w.warm).applied["app-s1"]; h == nil || h.Spec.FleetRollback != nil {
		t.Errorf("the set has applied %+v", h)
	}
}

// What is remembered between passes must never show in the result.
func TestALaterPassGivesWhatAFirstOneWould(t *testing.T) {
	passes, spared := 0, 0
	seeded.Check(t, func(t *rapid.T) {
		pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
		w := newWorld(t.Context(), 4, pick("", inWaves))
		for range 40 {
			w.happen(pick)
			roster := w.roster()
			anyAtRest := len(roster.Awake()) < roster.Len()
			want, got := w.pass(w.newReconciler()), w.pass(w.warm)
			if diff := cmp.Diff(want, got, cmp.AllowUnexported(outcome{})); diff != "" {
				t.Fatal(diff)
			}
			if passes++; anyAtRest && w.roster() == roster {
				spared++
			}
			w.set = got.set
			w.write()
		}
	})
	if spared < passes/4 {
		t.Errorf("only %d of %d passes have begun with sites at rest, and kept the roster", spared, passes)
	}
}

func (w *world) roster() *fleet.Roster {
	return w.warm.cacheOf(client.ObjectKeyFromObject(w.set)).table.roster
}

// happen makes one change.
func (w *world) happen(pick func(...string) string) {
	site := pick("s0", "s1", "s2", "s3", "s4")
	name, all := "app-"+site, slices.Sorted(maps.Keys(w.hydrations))
	h, f := w.hydrations[name], w.folders[site+"/app"]
	switch event := pick("all", "all", "all", "value", "shared", "label", "set", "blueprint", "site", "site", "folder", "settings"); {
	case event == "all":
		w.publish(all...)
	case event == "value", event == "label":
		w.putObject(site, map[string]string{"value": "edge", "label": "core"}[event], pick("a", "b"))
	case event == "shared":
		w.putObject("shared", "", pick("a", "b"))
	case event == "set":
		w.editSet(pick("paused: true", "paused: false", "upstream: {revision: v2}", "rollback: {to: Previous}", "rollback: null"))
	case event == "blueprint":
		w.offer(pick("first", "second"))
	case event == "settings":
		w.changeRepository(w.repos["fleet"].DeepCopy(), pick("refuse", "refuse", "allow", "unread"))
	case event == "site" && h != nil:
		w.changeSite(h.DeepCopy(), pick("answer", "publish", "fail", "suspend", "delete"))
	case event == "folder" && f != nil:
		f = new(*f)
		w.folders[f.Path] = f
		switch pick("edit", "rename", "delete") {
		case "edit":
			f.Files = blob.SumJSON(f.Files)
		case "rename":
			f.Record.Set = pick("app", "former")
		default:
			delete(w.folders, f.Path)
		}
		w.scan()
	}
}

func (w *world) changeRepository(repo *v1alpha1.Repository, change string) {
	if change == "unread" {
		repo.Status.Ledger = nil
	} else {
		repo.Generation++
		repo.Spec.RefusePlainSecrets = new(change == "refuse")
	}
	w.repos[repo.Name] = repo
}

func (w *world) changeSite(h *v1alpha1.Hydration, change string) {
	switch change {
	case "answer":
		w.answer(h.Name)
	case "publish":
		w.publish(h.Name)
	case "fail":
		h.Status.Phase = v1alpha1.PhaseFailed
		w.putHydration(h)
	case "suspend":
		h.Spec.Suspend = !h.Spec.Suspend
		w.putHydration(h)
	default:
		w.deleteHydration(h.Name)
	}
}

func TestTooMuchNewsIsNewsOfAll(t *testing.T) {
	var j journal
	for i := range maxNews + 1 {
		j.noteHydration(fmt.Sprint(i))
	}
	if first, second := j.take(), j.take(); !first.all || len(first.hydrations) > maxNews || second.all {
		t.Errorf("the journal holds %d names, and all is %t, then %t", len(first.hydrations), first.all, second.all)
	}
}

func TestFleetOfAnySizeIsWrittenInTenPasses(t *testing.T) {
	accept := func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
		return nil
	}
	r := &reconciler{clock: clock.RealClock{}, client: interceptor.NewClient(nil, interceptor.Funcs{Patch: accept})}
	for sites, want := range map[int]int{1000: 1, 2500: 3, 20_001: 10} {
		s, cache := &survey{}, &expansionCache{writes: map[string]write{}, unwritten: true}
		cache.table.roster = fleet.NewRoster(sites, nil)
		all := make([]*v1alpha1.Hydration, sites)
		for i := range all {
			all[i] = &v1alpha1.Hydration{}
			all[i].Name = fmt.Sprint("site-", i)
		}
		passes := 0
		for ; cache.unwritten; passes++ {
			s.apply = all[len(cache.writes):]
			if err := r.act(t.Context(), cache, s); err != nil {
				t.Fatal(err)
			}
		}
		if passes != want || len(cache.writes) != sites {
			t.Errorf("%d passes wrote %d of %d sites, want all in %d", passes, len(cache.writes), sites, want)
		}
	}
}
