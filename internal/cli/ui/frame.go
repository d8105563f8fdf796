package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

const (
	// noSet stands for the Hydrations without a set. No set can have this name.
	noSet        = "-"
	maxDecisions = 8
)

// frame is one message to the page. page/types.js has the same shapes.
type frame struct {
	Sets []tab `json:"sets"`
	// Name is the set that the rest is about, and Set is nil if there is none.
	Name      string     `json:"name"`
	Set       *setView   `json:"set,omitempty"`
	Decisions []decision `json:"decisions,omitempty"`
	// Findings are those of the sites as they are now, since a site can have some and no draft to review.
	Findings []diff.Findings `json:"findings,omitempty"`
	// Sites and Gone are the difference to the frames before.
	Sites   []row    `json:"sites,omitempty"`
	Gone    []string `json:"gone,omitempty"`
	Trouble string   `json:"trouble,omitempty"`
}

type tab struct {
	Name     string `json:"name"`
	Awaiting int32  `json:"awaiting"`
}

type setView struct {
	Upstream v1alpha1.Upstream       `json:"upstream"`
	Reason   string                  `json:"reason"`
	Message  string                  `json:"message"`
	Digest   string                  `json:"digest"`
	Counts   v1alpha1.SetCounts      `json:"counts"`
	Failures []v1alpha1.Failure      `json:"failures,omitempty"`
	Rollout  *v1alpha1.RolloutStatus `json:"rollout,omitempty"`
	Waves    int                     `json:"waves"`
	// AutoRollback says that approving also allows undoing.
	AutoRollback bool `json:"autoRollback"`
}

type decision struct {
	Name     string            `json:"name"`
	Decision v1alpha1.Decision `json:"decision"`
	Approver string            `json:"approver"`
	Site     string            `json:"site,omitempty"`
	Selector string            `json:"selector,omitempty"`
	Comment  string            `json:"comment,omitempty"`
	Time     time.Time         `json:"time"`
	Message  string            `json:"message"`
	Open     bool              `json:"open"`
}

// row is one site. It is sent to the page again only when it differs from the last one sent.
type row struct {
	Name    string      `json:"name"`
	Target  string      `json:"target,omitempty"`
	Version string      `json:"version"`
	State   state       `json:"state"`
	Waiting bool        `json:"waiting,omitempty"`
	Wave    int         `json:"wave,omitempty"`
	Labels  *labels.Set `json:"labels"`
}

// feed makes the frames of one page.
type feed struct {
	// name is the set that the page shows. If it is empty, the feed chooses.
	name string
	sent map[string]row
}

func (f *feed) next(s snapshot) frame {
	out := frame{Sets: s.tabs(), Trouble: s.trouble}
	if f.name == "" && len(out.Sets) > 0 {
		f.name = out.Sets[max(0, slices.IndexFunc(out.Sets, func(t tab) bool { return t.Awaiting > 0 }))].Name
	}
	out.Name = f.name
	set := s.sets[f.name]
	members := s.membersOf(f.name)
	waveOf, waves := wavesOf(set, members)
	out.Findings = findingsOf(members)
	if set != nil {
		out.Set = viewOf(set, waves)
		if diff.HeldSites(out.Findings) > 0 {
			isHeld := func(f v1alpha1.Failure) bool { return f.Reason == v1alpha1.InvalidOutputReason }
			out.Set.Message = diff.WithoutFindings(out.Set.Message, out.Set.Failures)
			out.Set.Failures = slices.DeleteFunc(slices.Clone(out.Set.Failures), isHeld)
		}
	}
	rows := make(map[string]row, len(members))
	for i, state := range states(set, members, s.approvals) {
		m := members[i]
		r := row{
			Name: m.Name, Target: m.target, Version: m.ResourceVersion,
			State: state, Waiting: m.Waiting(), Wave: waveOf[i], Labels: &m.labels,
		}
		rows[r.Name] = r
		if f.sent[r.Name] != r {
			out.Sites = append(out.Sites, r)
		}
	}
	for name := range f.sent {
		if _, ok := rows[name]; !ok {
			out.Gone = append(out.Gone, name)
		}
	}
	f.sent = rows
	out.Decisions = s.decisions(f.name, rows)
	return out
}

func findingsOf(members []*member) []diff.Findings {
	sites := make([]diff.SiteFindings, len(members))
	for i, m := range members {
		sites[i] = m.findings
	}
	return diff.GroupFindings(sites...)
}

// home returns the tab of a site. A deleted set can leave its Hydrations behind.
func (s snapshot) home(m *member) string {
	if s.sets[m.set] == nil {
		return noSet
	}
	return m.set
}

func (s snapshot) tabs() []tab {
	tabs := []tab{}
	for _, name := range slices.Sorted(maps.Keys(s.sets)) {
		t := tab{Name: name}
		if c := s.sets[name].Status.Counts; c != nil {
			t.Awaiting = c.AwaitingApproval
		}
		tabs = append(tabs, t)
	}
	if single := s.membersOf(noSet); len(single) > 0 {
		t := tab{Name: noSet}
		for _, state := range states(nil, single, s.approvals) {
			if state == awaiting {
				t.Awaiting++
			}
		}
		tabs = append(tabs, t)
	}
	return tabs
}

func (s snapshot) membersOf(name string) (members []*member) {
	for _, m := range s.members {
		if s.home(m) == name {
			members = append(members, m)
		}
	}
	return members
}

// wavesOf puts members in the order that their set has them in, and returns the
// wave of each, or 0 for one that is in none.
func wavesOf(set *v1alpha1.PackageVariantSet, members []*member) (of []int, waves int) {
	if set == nil || set.Spec.Rollout == nil {
		return make([]int, len(members)), 0
	}
	policy, err := rollout.Compile(*set.Spec.Rollout)
	if err != nil { // The set's status says why.
		return make([]int, len(members)), 0
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(strings.Compare(a.target, b.target), strings.Compare(a.Name, b.Name))
	})
	sites := make([]rollout.Participant, len(members))
	for i, m := range members {
		sites[i] = fleet.ParticipantOf(fleet.Site{Last: m.Hydration, Labels: m.labels, Lost: m.Spec.State == v1alpha1.Absent}, nil)
	}
	return policy.WaveOf(sites, set.Status.Rollout)
}

func viewOf(set *v1alpha1.PackageVariantSet, waves int) *setView {
	ready := set.Status.Ready()
	if set.Status.ObservedGeneration != set.Generation {
		ready = metav1.Condition{Reason: v1alpha1.ProgressingReason, Message: "the manager has not seen its spec"}
	}
	v := &setView{
		Upstream: set.Spec.Upstream, Reason: ready.Reason, Message: ready.Message, Digest: planOf(set),
		Failures: set.Status.Failures, Rollout: set.Status.Rollout, Waves: waves,
		AutoRollback: set.Spec.Rollout != nil && set.Spec.Rollout.AutoRollback,
	}
	if set.Status.Counts != nil {
		v.Counts = *set.Status.Counts
	}
	return v
}

// decisions returns people's Approvals of a set and its sites: those in force
// first, and then the newest.
func (s snapshot) decisions(set string, sites map[string]row) []decision {
	var all []decision
	for _, a := range s.approvals {
		d := decision{
			Name: a.Name, Decision: a.Spec.Decision, Approver: a.Spec.Approver, Comment: a.Spec.Comment,
			Time: a.CreationTimestamp.Time, Message: a.Status.Ready().Message, Open: gate.Open(a),
		}
		ours := a.Spec.Subject.Name == set
		if a.Spec.Subject.Kind == v1alpha1.HydrationKind {
			d.Site = a.Spec.Subject.Name
			_, ours = sites[d.Site]
		}
		if !ours || a.Spec.Automatic {
			continue
		}
		if selector, err := a.Spec.Selector.AsSelector(); err == nil {
			d.Selector = selector.String()
		}
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b decision) int {
		switch {
		case a.Open == b.Open:
			return cmp.Or(b.Time.Compare(a.Time), strings.Compare(a.Name, b.Name))
		case a.Open:
			return -1
		}
		return 1
	})
	return all[:min(maxDecisions, len(all))]
}
