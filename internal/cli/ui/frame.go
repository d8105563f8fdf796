package ui

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// noSet stands for the Hydrations without a set. No set can have this name.
const noSet = "-"

// frame is one message to the page. page/types.js has the same shapes.
type frame struct {
	Session Session `json:"session"`
	Sets    []tab   `json:"sets"`
	// Name is the set that the rest is about, and Set is nil if there is none.
	Name    string   `json:"name"`
	Set     *setView `json:"set,omitempty"`
	Stances []stance `json:"stances,omitempty"`
	// Findings are those of the sites as they are now, since a site can have some and no draft to review.
	Findings []diff.Findings `json:"findings,omitempty"`
	// Warnings are those of the sites that no review covers.
	Warnings []string `json:"warnings,omitempty"`
	// Unit is the word for one row.
	Unit string `json:"unit"`
	// Sites and Gone are the difference to the frames before.
	Sites []row    `json:"sites,omitempty"`
	Gone  []string `json:"gone,omitempty"`
	// Trouble says why all this may be old.
	Trouble string `json:"trouble,omitempty"`
}

type tab struct {
	Name     string `json:"name"`
	Awaiting int    `json:"awaiting"`
}

type setView struct {
	Upstream v1alpha1.Upstream       `json:"upstream"`
	Label    string                  `json:"label"`
	Message  string                  `json:"message"`
	Digest   string                  `json:"digest"`
	Counts   v1alpha1.SetCounts      `json:"counts"`
	Failures []v1alpha1.Failure      `json:"failures,omitempty"`
	Rollout  *v1alpha1.RolloutStatus `json:"rollout,omitempty"`
	// AutoRollback says that approving also allows undoing.
	AutoRollback bool `json:"autoRollback"`
}

// feed makes the frames of one page.
type feed struct {
	// name is the set that the page shows. If it is empty, the feed chooses: that of site, if the page names one.
	name, site string
	sent       map[string]row
}

func (f *feed) next(s snapshot, now time.Time) frame {
	out := frame{Session: s.session, Sets: s.tabs(), Trouble: cmp.Or(s.trouble, s.heard.trouble)}
	if f.name == "" {
		f.name = s.choose(out.Sets, f.site)
	}
	out.Name = f.name
	members := s.membersOf(f.name)
	out.Findings = findingsOf(members)
	out.Warnings, out.Unit = summarize(members, f.name == noSet)
	if set := s.sets[f.name]; set != nil {
		out.Set = viewOf(set, s.heard.sets[f.name], out.Findings)
	}
	rows := s.rows(f.name, members, f.sent, now)
	for name, r := range rows {
		if f.sent[name] != r {
			out.Sites = append(out.Sites, r)
		}
	}
	for name := range f.sent {
		if _, ok := rows[name]; !ok {
			out.Gone = append(out.Gone, name)
		}
	}
	f.sent = rows
	out.Stances = s.stances(f.name, rows)
	return out
}

// choose returns the tab of a site, or else the first that awaits approval, or else the first.
func (s snapshot) choose(tabs []tab, site string) string {
	if i := slices.IndexFunc(s.members, func(m *member) bool { return m.Name == site }); i >= 0 {
		return s.home(s.members[i])
	} else if len(tabs) == 0 {
		return ""
	}
	return tabs[max(0, slices.IndexFunc(tabs, func(t tab) bool { return t.Awaiting > 0 }))].Name
}

// summarize returns the warnings of the sites that fail, or that wait and have no set, and the word for one site.
func summarize(members []*member, lone bool) ([]string, string) {
	warnings, places := diff.Warnings{}, diff.Places{}
	all := make([]*v1alpha1.Hydration, len(members))
	for i, m := range members {
		all[i] = m.Hydration
		if m.Phase() == v1alpha1.PhaseFailed || lone && m.Waiting() {
			warnings.Add(m.Hydration)
			places.Add(m.Hydration)
		}
	}
	return warnings.Notes(places), fleet.Unit(all)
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
	awaiting, lone := map[string]int{}, false
	for _, m := range s.members {
		home := s.home(m)
		lone = lone || home == noSet
		if s.heard.verdictOf(m).DraftState() == verdict.Awaiting {
			awaiting[home]++
		}
	}
	tabs := []tab{}
	for _, name := range slices.Sorted(maps.Keys(s.sets)) {
		tabs = append(tabs, tab{name, awaiting[name]})
	}
	if lone {
		tabs = append(tabs, tab{noSet, awaiting[noSet]})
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

func viewOf(set *v1alpha1.PackageVariantSet, verdicts verdict.Verdicts, findings []diff.Findings) *setView {
	ready, observed := set.Status.Ready(), set.Status.ObservedGeneration == set.Generation
	if !observed {
		ready = metav1.Condition{Reason: v1alpha1.ProgressingReason, Message: "the manager has not seen its spec"}
	}
	v := &setView{
		Upstream: set.Spec.Upstream, Message: ready.Message, Counts: *cmp.Or(set.Status.Counts, &v1alpha1.SetCounts{}),
		Failures: set.Status.Failures, Rollout: set.Status.Rollout, AutoRollback: set.Spec.Rollout != nil && set.Spec.Rollout.AutoRollback,
	}
	v.Label = verdicts.Label(ready.Reason, v.Counts)
	if observed && set.Status.Plan != nil {
		v.Digest = set.Status.Plan.Digest
	}
	if diff.HeldSites(findings) > 0 {
		isHeld := func(f v1alpha1.Failure) bool { return f.Reason == v1alpha1.InvalidOutputReason }
		v.Message = diff.WithoutFindings(v.Message, v.Failures)
		v.Failures = slices.DeleteFunc(slices.Clone(v.Failures), isHeld)
	}
	return v
}
