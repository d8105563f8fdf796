package status

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func summary(ready metav1.ConditionStatus, reason, message string) v1alpha1.Summary {
	return v1alpha1.Summary{Conditions: []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: ready, Reason: reason,
		Message: message}}}
}

var (
	published = summary(metav1.ConditionTrue, v1alpha1.PublishedReason, "in Git")
	awaiting  = summary(metav1.ConditionFalse, v1alpha1.AwaitingApprovalReason, "waits")
	upf       = v1alpha1.Upstream{Repo: "blueprints", Package: "upf", Revision: "v3"}
)

// child is a site of the set upf that wants v3, and whose last commit had inGit.
func child(namespace string, state v1alpha1.Summary, inGit string) v1alpha1.Hydration {
	h := v1alpha1.Hydration{Spec: v1alpha1.HydrationSpec{Upstream: upf}, Status: v1alpha1.HydrationStatus{Summary: state}}
	h.Namespace, h.Name = namespace, "site"
	h.Labels, h.Annotations = map[string]string{v1alpha1.SetLabel: "upf"}, map[string]string{v1alpha1.TargetAnnotation: "site"}
	if inGit != "" {
		h.Status.Published, h.Status.History = &v1alpha1.PublishedStatus{Output: "files"}, []v1alpha1.Publication{{Revision: inGit}}
	}
	return h
}

func newSet(state v1alpha1.Summary, counts v1alpha1.SetCounts) v1alpha1.PackageVariantSet {
	set := v1alpha1.PackageVariantSet{Spec: v1alpha1.PackageVariantSetSpec{Upstream: upf}}
	set.Namespace, set.Name = "core", "upf"
	set.Status = v1alpha1.PackageVariantSetStatus{Summary: state, Counts: &counts,
		Upstreams: []v1alpha1.ResolvedUpstream{{Package: "upf", Revision: "v3"}}}
	return set
}

func TestVersionsAreThoseInGit(t *testing.T) {
	pinned, removed := child("core", published, "v1"), child("core", published, "v2")
	pinned.Spec.Rollback, removed.Status.Published.Output = &v1alpha1.Rollback{}, ""
	o := New([]v1alpha1.PackageVariantSet{newSet(awaiting, v1alpha1.SetCounts{})}, []v1alpha1.Hydration{
		child("core", awaiting, "v2"), child("core", awaiting, "v2"), child("core", awaiting, ""), pinned, removed,
		// v3 gave this site the bytes of v2.
		child("core", published, "v2"),
		child("ran", awaiting, "v2"),
	}, nil)
	if diff := cmp.Diff([]Version{{"upf", "v2", 2}, {"upf", "v1", 1}, {"upf", "v3", 1}}, o.Sets[0].Versions); diff != "" {
		t.Error(diff)
	}
	if len(o.Hydrations) != 1 || o.Hydrations[0].Namespace != "ran" {
		t.Errorf("got %+v, want the Hydration whose set is missing", o.Hydrations)
	}
}

func TestOnlyASetAtRestIsUniform(t *testing.T) {
	rest := newSet(published, v1alpha1.SetCounts{Targets: 10000, Published: 10000})
	if diff := cmp.Diff([]Version{{"upf", "v3", 10000}}, New([]v1alpha1.PackageVariantSet{rest}, nil, nil).Sets[0].Versions); diff != "" {
		t.Error(diff)
	}
	for name, change := range map[string]func(*v1alpha1.PackageVariantSet){
		"changed": func(s *v1alpha1.PackageVariantSet) { s.Generation++ },
		"pinned":  func(s *v1alpha1.PackageVariantSet) { s.Status.Counts.Pinned = 1 },
		"wildcard": func(s *v1alpha1.PackageVariantSet) {
			s.Status.Upstreams = append(s.Status.Upstreams, s.Status.Upstreams...)
		},
	} {
		set := rest.DeepCopy()
		if change(set); Uniform(set) {
			t.Errorf("a %s set is uniform", name)
		}
	}
}

func TestStoppedRolloutShowsItsWaveAndCauses(t *testing.T) {
	set := newSet(summary(metav1.ConditionFalse, v1alpha1.RolloutStoppedReason, "wave 2 is stopped"),
		v1alpha1.SetCounts{Targets: 10000, Published: 100, Scheduled: 9887, Failed: 13})
	set.Status.Rollout = &v1alpha1.RolloutStatus{Wave: 2, Waves: 4, Failures: 3, Stopped: true, RolledBack: 90}
	set.Status.Failures = []v1alpha1.Failure{{Reason: "RenderFailed", Message: "no\nfield \x1b[2J", Count: 11,
		Targets: []string{"a", "b", "c", "d"}}}
	o := New([]v1alpha1.PackageVariantSet{set}, nil, nil)
	var out strings.Builder
	if err := (Style{}).Tables(&out, o); err != nil {
		t.Fatal(err)
	}
	if err := (Style{}).Details(&out, o); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(`SET   BLUEPRINT   IN GIT   PUBLISHED   UNAPPROVED   FAILED   HEALTHY   WAVE   STATUS
upf   upf@v3      -        100/10000   0            13       -         2/4    RolloutStopped

Failures:
  set/upf: RolloutStopped: wave 2 is stopped
  set/upf: RenderFailed at 11 sites (a, b, c and 8 more): no field \x1b[2J
  set/upf: other causes at 2 sites
Name:       set/upf
Namespace:  core
Status:     RolloutStopped: wave 2 is stopped
Blueprint:  upf@v3 from repository/blueprints
Sites:      [█▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒x] 100 of 10,000 published, 9,887 scheduled, 13 failed
Waves:      wave 2 of 4, whose turn came at 0001-01-01T00:00:00Z
            stopped by 3 failures
            90 sites rolled back
Failures:   RenderFailed at 11 sites (a, b, c and 8 more): no field \x1b[2J
            other causes at 2 sites
`, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestRevertedVersionIsNotCalledInGit(t *testing.T) {
	h := &v1alpha1.Hydration{Status: v1alpha1.HydrationStatus{
		Published: &v1alpha1.PublishedStatus{Digest: "second", Sequence: 2, Output: "files"},
		Draft:     &v1alpha1.DraftStatus{Digest: "third", Sequence: 3},
		History:   []v1alpha1.Publication{{Revision: "v2"}},
	}}
	before := RevisionInGit(h)
	h.Status.Draft.Undone = []string{"0123"}
	if after := RevisionInGit(h); before != "v2" || after != "undone" {
		t.Errorf("Git is said to hold %q before the revert, and %q after it", before, after)
	}
}

func TestBarKeepsItsWidthAndHidesNoState(t *testing.T) {
	sizes := []int32{0, 1, 7, 10000}
	for i := range 256 {
		c := v1alpha1.SetCounts{Published: sizes[i%4], Scheduled: sizes[i/4%4], Pending: sizes[i/16%4], Failed: sizes[i/64]}
		bar := Style{}.bar(c)
		for mark, sites := range map[string]int32{"█": c.Published, "▒": c.Scheduled, "·": c.Pending, "x": c.Failed} {
			if utf8.RuneCountInString(bar) != barWidth+2 || i > 0 && strings.Contains(bar, mark) != (sites > 0) {
				t.Fatalf("got %s for %+v", bar, c)
			}
		}
	}
}

func TestFailingHydrationsOutlastTheCut(t *testing.T) {
	hydrations := make([]v1alpha1.Hydration, 30)
	for i := range hydrations {
		hydrations[i] = child("core", published, "v3")
	}
	hydrations[29].Status.Summary = summary(metav1.ConditionFalse, v1alpha1.RetryingReason, "the store is away")
	hydrations[29].Status.Phase = v1alpha1.PhaseFailed
	var out strings.Builder
	err := Style{Namespaces: true}.Tables(&out, New(nil, hydrations, nil))
	if want := "and 10 more, which -o yaml lists\n\nFailures:\n  hydration/site -n core: Retrying: the store is away\n"; err != nil ||
		!strings.HasSuffix(out.String(), want) {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
