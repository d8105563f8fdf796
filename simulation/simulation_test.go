package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

var (
	seed      = flag.Uint64("seed", 0, "run this one history, and print it")
	histories = flag.Uint64("histories", 2000, "how many histories to run")
)

const eventsInHistory = 24

func TestPromisesHoldInRandomHistories(t *testing.T) {
	playAll(t, *histories, play, "canaries", "changes after proof", "changes after a Reject", "changes that take a person",
		"changes that take a quorum", "covered reverts", "covered rollbacks", "quiet restarts")
}

// playAll plays some histories, in which each of the things named must come up.
func playAll(t *testing.T, histories uint64, play func(uint64) (*world, violation), things ...string) {
	if *seed != 0 {
		w, broken := play(*seed)
		if t.Log("\n" + strings.Join(w.log, "\n")); broken != "" {
			t.Fatal(broken)
		}
		return
	}
	// Histories make much garbage and keep nothing.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var (
		next     atomic.Uint64
		workers  sync.WaitGroup
		mu       sync.Mutex
		counts   = map[string]int{}
		failures []string
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next.Add(1); seed <= histories; seed = next.Add(1) {
				w, broken := play(seed)
				mu.Lock()
				for what, n := range w.model.counts {
					counts[what] += n
				}
				if broken != "" {
					failures = append(failures, fmt.Sprintf("-seed %5d: %s", seed, broken))
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	if slices.Sort(failures); len(failures) > 0 {
		t.Errorf("%d of %d histories break a promise:\n%s",
			len(failures), histories, strings.Join(failures[:min(20, len(failures))], "\n"))
	}
	t.Log(counts)
	for _, what := range things {
		if counts[what] < int(histories/100) {
			t.Errorf("only %d %s came up, which shows little", counts[what], what)
		}
	}
}

// These histories are past the usual ones, and each has shown a fault. A change to the
// events makes them others.
func TestRareHistories(t *testing.T) {
	for _, seed := range []uint64{3114, 3140, 4975, 7655, 9450, 10939} {
		if _, broken := play(seed); broken != "" {
			t.Errorf("-seed %d: %s", seed, broken)
		}
	}
}

func TestSeedReplays(t *testing.T) {
	for seed := range uint64(10) {
		first, _ := play(seed)
		second, _ := play(seed)
		if !slices.Equal(first.log, second.log) || first.tip().Commit != second.tip().Commit {
			t.Errorf("the seed %d gives two histories", seed)
		}
	}
}

// play runs one history, and returns the promise that it breaks, if any.
func play(seed uint64) (*world, violation) {
	w := newWorld(seed)
	return w, w.play()
}

func (w *world) play() (broken violation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			broken = cause
		default:
			broken = violation(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	w.begin()
	for range eventsInHistory {
		if w.happen(); w.oneIn(3) {
			for range w.rand.IntN(12) {
				w.manager.step()
			}
		} else {
			w.manager.settle()
		}
	}
	w.converge()
	return ""
}

func newWorld(seed uint64) *world {
	w := &world{
		rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC),
		faults: map[string]error{}, copies: blob.Set{}, events: events,
	}
	w.model, w.readers = newModel(w), pick(w, allSites, allSites[2:])
	w.commits = []gittree.Snapshot{{}}
	w.commit("Begin", func(e *gittree.Edit) error { return e.Write("README.md", []byte("Sites.\n")) })
	w.commits = w.commits[1:]

	w.repo = &repository{Repository: &v1alpha1.Repository{ObjectMeta: w.meta("fleet")}}
	w.repo.Spec.Approval.Required, w.repo.Status.ObservedGeneration = new(int32(0)), w.repo.Generation
	w.set = &v1alpha1.PackageVariantSet{ObjectMeta: w.meta(setName)}
	w.set.Spec.Upstream.Revision, w.set.Spec.Targets = "v0", []v1alpha1.Target{{}}
	w.hydrations = &hydrations{
		map[string]*v1alpha1.Hydration{lab: {ObjectMeta: w.meta(lab), Spec: w.specOf(lab, "v0", v1alpha1.Template{})}},
	}
	w.approvals = &approvals{}
	w.inputs = &inputs{shared: "s0", own: map[string]string{}, unselected: map[string]bool{}, reports: map[string]health.Report{}}
	for _, site := range allSites {
		w.inputs.own[site] = "o0"
	}
	w.loseStore()
	return w
}

// begin publishes the fleet, gives it its terms, and proposes a change.
func (w *world) begin() {
	w.manager.settle()
	w.manager = newManager(w, w.manager.scanned)
	w.editRepository(func(spec *v1alpha1.RepositorySpec) { spec.Approval.Required = new(w.rand.Int32N(3)) })
	if w.host != nil {
		w.toggleAutoMerge()
	}
	w.editSet(func(spec *v1alpha1.PackageVariantSetSpec, template *v1alpha1.Template) {
		spec.Rollout, spec.Approval.Required, template.Health = w.newRollout(), pick[int32](w, 0, 0, 2), &v1alpha1.HealthTemplate{}
		if w.oneIn(5) {
			template.DriftPolicy = v1alpha1.DriftRevert
		}
	})
	w.say("the terms are %+v, and %v read the shared ConfigMap", termsOf(w.api, "a"), w.readers)
	pick(w, w.upgrade, w.upgrade, w.editShared)()
	if w.oneIn(4) {
		w.toggleFault()
	}
}

// converge mends all that is broken, and does what the statuses ask for. Every site must
// then get a last version.
func (w *world) converge() {
	w.say("everything is mended")
	clear(w.faults)
	w.outage, w.unreachable = false, false
	for _, b := range w.model.votes {
		if b.Spec.Decision == v1alpha1.Reject {
			w.withdrawVote(b)
		}
	}
	w.editInputs(func(in *inputs) {
		in.shared = w.fresh("s")
		clear(in.unselected)
	})
	for _, site := range allSites {
		w.editHydration(site, func(spec *v1alpha1.HydrationSpec) {
			spec.Suspend, spec.Rollback, spec.FleetRollback, spec.DriftPolicy = false, nil, nil, v1alpha1.DriftRevert
		})
	}
	w.editSet(func(_ *v1alpha1.PackageVariantSetSpec, template *v1alpha1.Template) {
		template.DriftPolicy = v1alpha1.DriftRevert
	})
	w.upgradeTo("last")
	for range 30 {
		w.manager.settle()
		behind := func(site string) bool { return value(file(w.tip(), site, "app.yaml"), "version") != "last" }
		if !slices.ContainsFunc(allSites, behind) {
			if w.host != nil {
				w.wantNoBranches()
			}
			return
		}
		w.now = w.now.Add(time.Second)
		if r := w.set.Status.Rollout; r != nil && r.RolledBack > 0 {
			w.say("unpin the set")
			w.set = w.set.DeepCopy()
			w.set.Annotations = map[string]string{v1alpha1.ReconcileRequestAnnotation: w.fresh("")}
			w.manager.settle()
		}
		w.approveAll()
		w.manager.settle()
		if w.host != nil {
			w.mergeAll()
		}
		w.reportAll()
		w.manager.settle()
		w.now = w.now.Add(6 * time.Minute)
		w.epoch++
	}
	w.fail("the fleet does not converge: %s", w.model.message)
}
