package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

var (
	plan     = blob.Sum([]byte("plan"))
	versions atomic.Int64
)

func siteName(i int) string { return fmt.Sprintf("upf-site-%05d", i) }

// site returns a Hydration of the set upf, whose Ready condition has that reason.
func site(i int, reason string, health v1alpha1.HealthState) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{
		Name: siteName(i), ResourceVersion: strconv.FormatInt(versions.Add(1), 10),
		Labels: map[string]string{v1alpha1.SetLabel: "upf"},
		Annotations: map[string]string{
			v1alpha1.TargetAnnotation: fmt.Sprintf("site-%05d", i),
			"sluice.dev/site":         fmt.Sprintf(`{"labels":{"region":"region-%02d","id":"%d"}}`, i%20, i),
		},
	}}
	h.Spec.Downstream.Package = fmt.Sprintf("clusters/%d/upf", i)
	ready := metav1.Condition{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionFalse, Reason: reason}
	switch reason {
	case v1alpha1.PublishedReason:
		ready.Status, h.Status.Phase = metav1.ConditionTrue, v1alpha1.PhasePublished
	case v1alpha1.AwaitingApprovalReason:
		h.Status.Phase = v1alpha1.PhaseDrafted
	default:
		h.Status.Phase = v1alpha1.PhaseFailed
	}
	h.Status.Conditions, h.Status.Draft = []metav1.Condition{ready}, &v1alpha1.DraftStatus{Digest: blob.SumJSON(i)}
	if health != "" {
		h.Status.Health = &v1alpha1.HealthStatus{State: health}
	}
	return h
}

func waiting(i int) *v1alpha1.Hydration { return site(i, v1alpha1.AwaitingApprovalReason, "") }

func newSet(counts v1alpha1.SetCounts) *v1alpha1.PackageVariantSet {
	set := &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Name: "upf"}}
	set.Spec.Upstream = v1alpha1.Upstream{Repo: "blueprints", Package: "upf", Revision: "v2"}
	set.Status.Counts, set.Status.Plan = &counts, &v1alpha1.PlanStatus{Digest: plan}
	set.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Reason: v1alpha1.AwaitingApprovalReason,
		Message: "approval is awaited"}}
	return set
}

// synthetic stands in for a cluster of any size, in which every site has one change.
type synthetic struct {
	// review replaces the one that is made up.
	review *diff.Report

	sites int
	after string
	// warnings are those of the review.
	warnings []string
	// findings are those of any Hydration that is read.
	findings []v1alpha1.Finding
	// waves are the sizes of a rollout's waves, and failed are targets without a Hydration.
	waves  []int
	failed []fleet.FailedTarget
	// model stands in for the manager's cache.
	model *Model

	mu        sync.Mutex
	decisions []Decision
}

func (*synthetic) Session(context.Context) (Session, error) {
	return Session{User: "alice", Namespace: "edge", MayDecide: true}, nil
}

// Verdicts says that no draft has an approver yet.
func (s *synthetic) Verdicts(_ context.Context, subjects []client.Object) ([]verdict.Verdicts, error) {
	in := verdict.Input{Tallies: map[string]*gate.Tally{}, Failed: s.failed}
	now := s.model.snapshot()
	for _, m := range now.members {
		in.Sites = append(in.Sites, m.Hydration)
		if m.Waiting() {
			in.Tallies[m.Name] = &gate.Tally{Site: gate.Candidate{Hydration: m.Hydration, Required: 1}}
			in.Tallies[m.Name].Site.Set = now.sets["upf"]
		}
	}
	first := 0
	for n, size := range s.waves {
		wave := rollout.SharedPlace{Place: rollout.Place{Wave: int32(n + 1)}}
		for i := range size {
			wave.Sites = append(wave.Sites, siteName(first+i))
		}
		in.Places, first = append(in.Places, wave), first+size
	}
	return slices.Repeat([]verdict.Verdicts{verdict.Of(in)}, len(subjects)), nil
}

func (s *synthetic) Review(context.Context, string) (*diff.Report, error) {
	if s.review != nil {
		return s.review, nil
	}
	one := func(text string) *diff.Value {
		return &diff.Value{Distinct: 1, Samples: []diff.Sample{{Text: text, Sites: s.sites, Site: siteName(0)}}}
	}
	group := diff.Group{Action: "update", Changes: []diff.Change{
		{Op: compare.Modify, Kind: "Deployment", Name: *one("upf"), Field: "image", Before: one("upf:1.0.0"), After: one(s.after)},
	}}
	for i := range s.sites {
		group.Sites = append(group.Sites, siteName(i))
	}
	return &diff.Report{Digest: plan, Changed: s.sites, Warnings: s.warnings, Groups: []diff.Group{group}}, nil
}

func (s *synthetic) Hydration(_ context.Context, name string) (*v1alpha1.Hydration, error) {
	h := waiting(0)
	h.Name, h.Status.Findings = name, s.findings
	h.Status.History = []v1alpha1.Publication{{
		Commit: plan, Time: metav1.NowMicro(), Revision: "v1", Approvers: []string{"alice"}, Comments: []string{"CHG-1: the new image"},
	}}
	return h, nil
}

var errNoManager = errors.New("cannot reach the manager")

func (*synthetic) Draft(context.Context, *v1alpha1.Hydration) (*draft.Draft, blob.Getter, error) {
	return nil, nil, errNoManager
}

func (*synthetic) Published(context.Context, *v1alpha1.Hydration) (blob.Getter, error) {
	return nil, errNoManager
}

func (s *synthetic) Decide(_ context.Context, d Decision) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decisions = append(s.decisions, d)
	return "the-approval", nil
}

func (*synthetic) Outcome(context.Context, string, string) (string, error) { return "Noted", nil }

func (*synthetic) Find(context.Context, string, Decision) (string, error) { return "", errNoManager }

func (*synthetic) Withdraw(context.Context, string, []string) (string, error) {
	return "", errNoManager
}

func (s *synthetic) decided() []Decision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.decisions
}

// serve shows a set whose sites all await approval. stop ends it early.
func serve(t *testing.T, cluster *synthetic) (_ *Server, _ *Model, stop func()) {
	t.Helper()
	model := NewModel()
	set := newSet(v1alpha1.SetCounts{AwaitingApproval: int32(cluster.sites)})
	if cluster.waves != nil {
		set.Status.Rollout = &v1alpha1.RolloutStatus{Wave: 1, Waves: int32(len(cluster.waves))}
	}
	model.Put(set)
	for i := range cluster.sites {
		model.Put(waiting(i))
	}
	if cluster.model == nil {
		cluster.model = model
	}
	ctx, stop := context.WithCancel(t.Context())
	server, err := Listen(ctx, 0)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := server.Serve(ctx, model, cluster); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return server, model, stop
}
