package rollout_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

type labels = map[string]string

// sim is a set's sites and Approvals, with the scheduler and the gate between
// them and no server.
type sim struct {
	set      v1alpha1.PackageVariantSet
	policy   *rollout.Policy
	required int32
	now      time.Time
	// blueprint is what new drafts are made of.
	blueprint string
	sites     []*site
	votes     []*gate.Vote
	decision  rollout.Decision
	log       strings.Builder
}

// site is a Hydration with the truth about its target.
type site struct {
	*v1alpha1.Hydration
	labels labels
	zone   *time.Location
	lost   bool
	// place is what its lock says.
	place *lock.Rollout
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newSim makes the sites a, b and so on from their labels, healthy at v1. The
// label zone is a site's time zone.
func newSim(spec string, required int32, start string, all ...labels) *sim {
	s := &sim{required: required, now: must(time.Parse(time.RFC3339, start)), blueprint: "v1"}
	must(0, yaml.UnmarshalStrict([]byte(spec), &s.set.Spec.Rollout))
	s.policy = must(rollout.Compile(*s.set.Spec.Rollout))
	for i, l := range all {
		h := s.add(string(rune('a'+i)), l)
		h.Status.History = []v1alpha1.Publication{
			{Commit: "first", Time: metav1.NewMicroTime(s.now.Add(-time.Hour)), Blueprint: "v1", Health: v1alpha1.HealthHealthy},
		}
		h.Status.Health = &v1alpha1.HealthStatus{State: v1alpha1.HealthHealthy}
		h.Status.Published = &v1alpha1.PublishedStatus{}
	}
	return s
}

func (s *sim) add(name string, l labels) *site {
	zone := l["zone"]
	if s.set.Spec.Rollout.TimeZoneExpr == "" {
		zone = s.set.Spec.Rollout.TimeZone
	}
	h := &site{labels: l, zone: must(window.Zone(zone))}
	h.Hydration = fanout.Desired(&s.set, fanout.Member{Name: name, Variant: h.variant(name)}, nil)
	h.Spec.Health, h.Spec.Downstream.Package = &v1alpha1.HealthCheck{}, name
	h.Status.Phase, h.Status.Draft = v1alpha1.PhasePublished, &v1alpha1.DraftStatus{}
	s.sites = append(s.sites, h)
	s.sort()
	return h
}

func (h *site) variant(name string) *fanout.Variant {
	if h.lost {
		return nil
	}
	return &fanout.Variant{Target: name, SiteLabels: h.labels, Zone: h.zone}
}

// sort gives the order of fanout.Pair.
func (s *sim) sort() {
	key := func(h *site) string { return fmt.Sprint(h.lost, h.Name) }
	slices.SortFunc(s.sites, func(a, b *site) int { return strings.Compare(key(a), key(b)) })
}

func (s *sim) site(name string) *site {
	return s.sites[slices.IndexFunc(s.sites, func(h *site) bool { return h.Name == name })]
}

func (s *sim) lose(h *site) {
	h.lost = true
	h.ObjectMeta = fanout.Desired(&s.set, fanout.Member{Name: h.Name, Child: h.Hydration}, nil).ObjectMeta
	s.draft(h)
	s.sort()
}

func (s *sim) draft(h *site) {
	status := &h.Status
	status.Sequence++
	status.Draft = &v1alpha1.DraftStatus{
		Digest: fmt.Sprint(h.Name, status.Sequence), Sequence: status.Sequence, Time: new(metav1.NewMicroTime(s.now)),
	}
	if !h.lost && h.Pin() == nil {
		status.Draft.Blueprint = s.blueprint
	}
	status.Phase = v1alpha1.PhaseDrafted
}

// release drafts a new blueprint for each site that follows it.
func (s *sim) release(blueprint string) {
	s.blueprint = blueprint
	for _, h := range s.sites {
		if !h.lost && h.Pin() == nil {
			s.draft(h)
		}
	}
}

// vote covers the drafts as they are now, of the sites named or else of all.
func (s *sim) vote(spec v1alpha1.ApprovalSpec, names ...string) {
	plan := &gate.Plan{Terms: &gate.Terms{}}
	for _, h := range s.sites {
		if h.Waiting() && (names == nil || slices.Contains(names, h.Name)) {
			plan.Entries = append(plan.Entries, gate.EntryOf(h.Hydration))
		}
	}
	slices.SortFunc(plan.Entries, func(a, b gate.Entry) int { return strings.Compare(a.Hydration, b.Hydration) })
	s.votes = append(s.votes, gate.NewVote(&v1alpha1.Approval{Spec: spec}, plan))
}

func (s *sim) report(h *site, state v1alpha1.HealthState) {
	if h.Status.Health != nil && h.Status.Health.State != state {
		h.Status.Health = &v1alpha1.HealthStatus{State: state, Since: metav1.NewTime(s.now)}
		h.Status.History[0].Health = state
	}
}

// schedule is a pass of the set.
func (s *sim) schedule() {
	var sites []fleet.Site
	progress := map[string]fleet.Progress{}
	l := s.ledger()
	for _, h := range s.sites {
		site := fleet.Site{Target: h.Name, Child: h.Hydration, Last: h.Hydration, Lost: h.lost, Ledger: l}
		site.Labels, site.Zone = fanout.Member{Variant: h.variant(h.Name), Child: h.Hydration}.Site(s.set.Spec.Rollout)
		h.Status.Inputs.Folder = l.Echo(h.Name)
		sites = append(sites, site)
	}
	for _, h := range s.released(false) {
		progress[h.Status.Draft.Digest] = fleet.Scheduled
	}
	out := s.plan(sites, progress)
	s.decision, s.set.Status.Rollout = out.Decision, out.Status
	must(0, s.checkPlaces(progress))
	restored := slices.Sorted(maps.Keys(out.Pins))
	for _, name := range restored {
		h := s.site(name)
		h.Spec.FleetRollback = &v1alpha1.FleetRollback{
			Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Publication: out.Pins[name], Rollout: "failed",
		}
		s.draft(h)
		h.Status.Draft.Covered = true
	}
	if len(restored) > 0 {
		s.vote(v1alpha1.ApprovalSpec{Automatic: true})
		s.schedule()
	}
}

// plan decides twice: with all sites in sight, and with those at rest that may be. Both must give the same.
func (s *sim) plan(sites []fleet.Site, progress map[string]fleet.Progress) fleet.Outcome {
	roster := fleet.RosterOf(sites, s.policy)
	in := fleet.Input{
		Set: &s.set, Progress: progress, Now: s.now, Writer: &gate.PlanWriter{}, Doubts: func(*v1alpha1.Hydration) bool { return false },
	}
	roster.Summarize(progress)
	out := roster.Plan(in)
	roster.Settle()
	if again := roster.Plan(in); !reflect.DeepEqual(out, again) {
		panic(fmt.Sprintf("without its bystanders, the rollout decides %+v in place of %+v", again.Decision, out.Decision))
	}
	return out
}

// checkPlaces fails unless each approved draft either has its turn, or says what it waits for.
func (s *sim) checkPlaces(progress map[string]fleet.Progress) error {
	places := s.decision.Places.BySite()
	for _, h := range s.sites {
		if !h.Waiting() || h.Spec.Suspend || progress[h.Status.Draft.Digest] == fleet.Unapproved || s.decision.Status == nil {
			continue
		}
		place := places[h.Name]
		inTurn := s.decision.Schedule.Admits(h.Name, h.Status.Draft.Digest, s.now)
		if place.Wave == 0 || inTurn != (place.Wait.For == "") {
			return fmt.Errorf("%s has the place %+v, and in turn is %t: %s", h.Name, place, inTurn, s.decision.Message)
		}
	}
	return nil
}

func (s *sim) ledger() *ledger.Ledger {
	l := &ledger.Ledger{}
	for _, h := range s.sites {
		if h.place != nil {
			stamp := &lock.Stamp{Owner: lock.Owner{Name: h.Name}, Package: h.Name}
			l.Folders = append(l.Folders, &ledger.Folder{Path: h.Name, Lock: stamp, Record: ledger.Record{Rollout: h.place}})
		}
	}
	slices.SortFunc(l.Folders, func(a, b *ledger.Folder) int { return strings.Compare(a.Path, b.Path) })
	return l
}

// released is what a Repository would push now, under the last schedule or none.
func (s *sim) released(scheduled bool) []*site {
	sites := map[string]gate.Candidate{}
	for _, h := range s.sites {
		if h.Waiting() {
			repo := &v1alpha1.Repository{Spec: v1alpha1.RepositorySpec{Approval: v1alpha1.ApprovalPolicy{Required: &s.required}}}
			g := gate.NewCandidate(h.Hydration, gate.Setting{Repo: repo, Restores: s.decision.Schedule.Calls(h.Hydration)}, s.now)
			g.Held = scheduled && !s.decision.Schedule.Admits(h.Name, h.Status.Draft.Digest, s.now)
			sites[h.Name] = g
		}
	}
	tallies := gate.Count(sites, s.votes, s.now)
	return slices.DeleteFunc(slices.Clone(s.sites), func(h *site) bool {
		return tallies[h.Name] == nil || tallies[h.Name].Releasing() == nil
	})
}

func (s *sim) publish(h *site) {
	s.now = s.now.Add(time.Microsecond)
	if h.lost {
		s.sites = slices.DeleteFunc(s.sites, func(other *site) bool { return other == h })
		return
	}
	status := &h.Status
	status.Phase, status.Published = v1alpha1.PhasePublished, &v1alpha1.PublishedStatus{}
	if h.place = nil; s.decision.Status != nil {
		h.place = &lock.Rollout{Since: s.decision.Status.Since.Time, Drafted: status.Draft.Time.Time, Planned: s.decision.Schedule.Planned}
	}
	status.History = slices.Insert(status.History, 0, v1alpha1.Publication{
		Commit: status.Draft.Digest, Time: metav1.NewMicroTime(s.now), Blueprint: status.Draft.Blueprint, Rollback: h.Pin() != nil,
		Health: v1alpha1.HealthPending,
	})
	status.Health = &v1alpha1.HealthStatus{State: v1alpha1.HealthPending, Since: metav1.NewTime(s.now)}
	s.now = s.now.Add(time.Microsecond)
}
