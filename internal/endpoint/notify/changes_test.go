package notify

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// step is one status write. Each letter of plan is a draft.
type step struct {
	plan, reason string
	counts       v1alpha1.SetCounts
	wave         int32
	rolledBack   int32
	// automatic is set if no draft needs people.
	stopped, stalled, automatic bool
	want                        string
}

func (s step) status() *v1alpha1.PackageVariantSetStatus {
	c := &s.counts
	c.Targets = c.Pending + c.Failed + c.Suspended + c.AwaitingApproval + c.Scheduled + c.Released + c.Published
	status := &v1alpha1.PackageVariantSetStatus{Counts: c}
	status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Reason: s.reason, Message: "why"}}
	if s.stalled {
		status.Conditions = append(status.Conditions, metav1.Condition{Type: v1alpha1.StalledCondition, Status: metav1.ConditionTrue})
	}
	if s.plan != "" {
		status.Plan = &v1alpha1.PlanStatus{Digest: s.plan}
	}
	if s.wave > 0 {
		status.Rollout = &v1alpha1.RolloutStatus{Wave: s.wave, Waves: 3, Stopped: s.stopped, RolledBack: s.rolledBack}
	}
	return status
}

func (s step) tells(want string) step {
	s.want = want
	return s
}

func TestWhatIsNews(t *testing.T) {
	type counts = v1alpha1.SetCounts
	var (
		drafting  = step{counts: counts{Pending: 1, AwaitingApproval: 1}}
		awaiting  = step{plan: "ab", counts: counts{AwaitingApproval: 2}}
		pushing   = step{plan: "ab", counts: counts{Released: 2}}
		published = step{plan: "ab", reason: v1alpha1.PublishedReason, counts: counts{Published: 2}}
		broken    = step{reason: v1alpha1.InvalidTemplateReason, stalled: true}
		failed    = step{plan: "a", reason: v1alpha1.RenderFailedReason, stalled: true, counts: counts{Published: 1, Failed: 1}}
		stop      = step{plan: "ab", reason: v1alpha1.RolloutStoppedReason, stalled: true, wave: 2, stopped: true,
			counts: counts{Scheduled: 1}}
		wave = func(n int32) step { return step{plan: "ab", wave: n, counts: counts{Scheduled: 1}} }
	)
	// The first step of each is what the manager finds when it starts.
	for name, steps := range map[string][]step{
		"no rollout": {{}, drafting, awaiting.tells(AwaitingApproval), awaiting, pushing, published.tells(WaveDone),
			published},
		"automatic approval":      {{}, {plan: "ab", automatic: true, counts: awaiting.counts}, pushing, published.tells(WaveDone)},
		"automatic approval ends": {{}, {plan: "ab", automatic: true, counts: awaiting.counts}, awaiting.tells(AwaitingApproval)},
		"the same drafts again":   {{}, awaiting.tells(AwaitingApproval), drafting, awaiting},
		"some are approved": {{}, awaiting.tells(AwaitingApproval),
			{plan: "ab", counts: counts{AwaitingApproval: 1, Published: 1}}},
		"one drops out": {{}, awaiting.tells(AwaitingApproval), {plan: "a", counts: counts{AwaitingApproval: 1}}},
		"a new draft": {{}, awaiting.tells(AwaitingApproval),
			{plan: "ac", counts: awaiting.counts, want: AwaitingApproval}},
		"a cache that lags a push":      {{}, awaiting.tells(AwaitingApproval), pushing, awaiting, published.tells(WaveDone)},
		"an Approval expires":           {{}, awaiting.tells(AwaitingApproval), wave(1), awaiting.tells(AwaitingApproval), awaiting},
		"a restart while waiting":       {awaiting, awaiting, drafting, awaiting},
		"a restart that drafts":         {awaiting, drafting, awaiting},
		"a restart when published":      {published, drafting, published},
		"a new plan of the same drafts": {published, drafting, {plan: "ba", reason: published.reason, counts: published.counts}},
		"an automatic rollback": {stop, {plan: "ac", wave: 2, stopped: true, rolledBack: 1, want: RollingBack},
			{plan: "ac", wave: 2, stopped: true, rolledBack: 1}},
		"three waves": {awaiting, wave(1), wave(2).tells(WaveDone), wave(2), wave(3).tells(WaveDone),
			published.tells(WaveDone), published},
		"a last wave that soaks":      {wave(3), {plan: "ab", reason: published.reason, wave: 3}, published.tells(WaveDone)},
		"a rollout that is cut short": {wave(2), {plan: "a", counts: failed.counts, want: Failed}},
		"stopped and rolled back": {wave(2), stop.tells(Stopped), stop,
			{plan: "ac", reason: published.reason, counts: counts{Pinned: 1}}},
		"stopped, drafting, recovered": {stop, {wave: 2, stopped: true}, wave(3).tells(WaveDone)},
		"a failure and its repair":     {published, failed.tells(Failed), failed, published.tells(WaveDone)},
		"stalled as a whole":           {published, broken.tells(Failed), broken},
		"failed and awaiting": {{}, {plan: "a", counts: counts{Failed: 1, AwaitingApproval: 1},
			want: Failed + " " + AwaitingApproval}},
	} {
		told := Assume(steps[0].status())
		for i, s := range steps[1:] {
			var drafts, got []string
			if !s.automatic {
				drafts = strings.Split(s.plan, "")
			}
			news, next := Changes(steps[i].status(), s.status(), drafts, told)
			for _, e := range news {
				got = append(got, e.Reason)
			}
			if told = next; strings.Join(got, " ") != s.want {
				t.Errorf("%s, step %d: got %v, want %q", name, i+1, news, s.want)
			}
		}
	}
}
