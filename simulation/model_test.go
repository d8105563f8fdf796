package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

// model knows what people were shown and what the clusters ran, and judges each plan and
// commit by that. It reads specs and Git, and calls none of Sluice's decisions.
type model struct {
	*world
	// plans holds the terms under which each plan was made.
	plans map[string]terms
	votes []*ballot
	sites map[string]*record
	// proven holds the versions and shared values that a site has run, and been well with.
	proven map[string]bool
	// tried holds the sites that stand for a value which is not proven yet.
	tried map[string][]string
	// drafts are those that Git has ever had.
	drafts map[string]bool
	// anyFailed is set once a site of the set has been seen to fail.
	anyFailed bool
	message   string
	// counts says how often each thing was put to the test.
	counts map[string]int
}

// terms are a set's and its Repository's.
type terms struct {
	required, repoRequired int32
	rollout                bool
	canaries, budget       int
	selector               bool
	soak                   time.Duration
	health, autoRollback   bool
	reverts                bool
	frozenTo, repoFrozenTo time.Time
	windowed               bool
}

// ballot is what one person decided on.
type ballot struct {
	*v1alpha1.Approval
	terms terms
	// shown holds, by site, the changes that have not been published since.
	shown map[string]change
}

type change struct{ before, after string }

// record is the truth about one site.
type record struct {
	// published is what Sluice last wrote there, and under are the terms of that.
	published string
	under     terms
	// undone is set while a person's revert or deletion stands.
	undone bool
	// down is set if the site had failed, and not recovered since, when it got published.
	down bool
	// wellSince is when the site began to run published and be well, or zero.
	wellSince time.Time
}

func newModel(w *world) *model {
	m := &model{
		world: w, plans: map[string]terms{}, sites: map[string]*record{},
		proven: map[string]bool{"none": true}, tried: map[string][]string{}, drafts: map[string]bool{}, counts: map[string]int{},
	}
	for _, site := range allSites {
		m.sites[site] = &record{}
	}
	return m
}

func endOf(freezes []v1alpha1.Freeze) time.Time {
	if len(freezes) == 0 {
		return time.Time{}
	}
	return freezes[0].End.Time
}

func termsOf(c api, site string) terms {
	t := terms{repoRequired: *c.repo.Spec.Approval.Required, repoFrozenTo: endOf(c.repo.Spec.Freezes)}
	if site == lab {
		spec := c.hydrations.byName[lab].Spec
		t.required, t.reverts = spec.Approval.Required, spec.DriftPolicy == v1alpha1.DriftRevert
		return t
	}
	spec := c.set.Spec
	template := spec.Targets[0].Template
	t.required, t.health, t.reverts = spec.Approval.Required, template.Health != nil, template.DriftPolicy == v1alpha1.DriftRevert
	if r := spec.Rollout; r != nil {
		t.rollout, t.soak, t.autoRollback = true, r.Soak.Duration, r.AutoRollback
		t.frozenTo, t.windowed = endOf(r.Freezes), len(r.Windows) > 0
		last := r.Waves[len(r.Waves)-1]
		t.canaries = int(last.Count) + int(last.Percent)*len(targets)/100
		t.selector, t.budget = r.Waves[0].Selector != nil, r.MaxFailures.IntValue()
	}
	return t
}

func (t terms) quorum() int { return int(max(t.required, t.repoRequired)) }

// allow reports whether someone who was shown t has agreed to when is lets a draft go.
func (t terms) allow(is terms, now time.Time) bool {
	keeps := func(was, is time.Time) bool { return !was.After(now) || !is.Before(was) }
	if !t.rollout {
		return keeps(t.repoFrozenTo, is.repoFrozenTo)
	}
	return is.rollout && is.canaries <= t.canaries && is.budget <= t.budget && is.soak >= t.soak &&
		(is.health || !t.health) && (is.windowed || !t.windowed) && keeps(t.frozenTo, is.frozenTo) && keeps(t.repoFrozenTo, is.repoFrozenTo)
}

// planned checks promise 9: a plan holds answers to the inputs of one moment.
func (m *model) planned(c api, digest, message string) {
	m.plans[digest] = termsOf(c, "a")
	if message != m.message {
		m.message = message
		m.say("  the set: %s", message)
	}
	var plan struct{ Entries []struct{ Hydration string } }
	must(0, json.Unmarshal(must(m.Store.Get(m.manager.ctx, digest)), &plan))
	versions, values := map[string]bool{}, map[string]bool{}
	for _, entry := range plan.Entries {
		if h := c.hydrations.byName[entry.Hydration]; h.Pin() == nil && h.Spec.State == v1alpha1.Present {
			versions[h.Status.Warnings[0]], values[h.Status.Warnings[1]] = true, true
		}
	}
	if delete(values, "none"); len(versions) > 1 || len(values) > 1 {
		m.fail("a plan is not whole: it mixes %v and %v", slices.Sorted(maps.Keys(versions)), slices.Sorted(maps.Keys(values)))
	}
}

// pushed judges a commit of Sluice's. seen are the Hydrations as its Repository had them.
func (m *model) pushed(before, after gittree.Snapshot, seen map[string]*v1alpha1.Hydration) {
	m.weigh()
	for _, site := range allSites {
		stamp := file(after, site, "sluice.lock")
		if stamp == file(before, site, "sluice.lock") {
			continue
		}
		var l struct {
			Draft  string
			Inputs struct{ RestoredFrom string }
		}
		if stamp != "" {
			must(0, json.Unmarshal([]byte(stamp), &l))
			if m.drafts[l.Draft] {
				m.fail("%s: a draft is published twice", site)
			}
			m.drafts[l.Draft] = true
		}
		c := change{file(before, site, "app.yaml"), file(after, site, "app.yaml")}
		m.say("  Git: %s gets %q", site, value(c.after, "version")+" "+value(c.after, "shared")+" "+value(c.after, "own"))
		view := m.api
		view.hydrations = &hydrations{seen}
		// A rollback follows no canary, and a site that is down has nothing to lose.
		restores, health := l.Inputs.RestoredFrom != "", seen[site].Status.Health
		r := m.sites[site]
		recovered := health != nil && health.State == v1alpha1.HealthHealthy && m.now.Sub(health.Since.Time) > soak+time.Second
		down := health != nil && (health.State.Failed() || r.down && !recovered)
		m.published(site, c, termsOf(view, site), restores, restores || down)
		r.down = down
	}
}

func (m *model) published(site string, c change, t terms, restores, mends bool) {
	people, emergency := m.checkQuorum(site, c, t, restores)
	m.checkRefusals(site, c, people)
	if !emergency {
		m.checkCalendar(site, t)
	}
	r := m.sites[site]
	for _, key := range []string{"version", "shared"} {
		was, is := value(r.published, key), value(c.after, key)
		if was == is {
			continue
		}
		m.release(site, was)
		// A new folder is one change as a whole, which its blueprint's canary stands for.
		if t.rollout && !emergency && !mends && is != "" && (c.before != "" || key == "version") {
			m.checkProof(site, is, t)
		}
	}
	m.record(site, c, t)
}

// record notes what a site has been given.
func (m *model) record(site string, c change, t terms) {
	for _, b := range m.votes {
		delete(b.shown, site)
	}
	r := m.sites[site]
	*r = record{published: c.after, under: t}
	if !t.health {
		r.wellSince = m.now
	}
}

// checkQuorum checks promise 1, and returns the votes that stand behind a change.
func (m *model) checkQuorum(site string, c change, t terms, restores bool) (people []*ballot, emergency bool) {
	for _, b := range m.votes {
		if shown, ok := b.shown[site]; ok && shown == c && m.stands(b) && b.Spec.Decision == v1alpha1.Approve &&
			(c.after != "" || b.Spec.AllowDeletions) && b.terms.quorum() <= max(t.quorum(), 1) {
			people, emergency = append(people, b), emergency || b.Spec.Emergency
		}
	}
	// An emergency skips all terms but the quorum, whatever the others were shown.
	people = slices.DeleteFunc(people, func(b *ballot) bool { return !emergency && !b.terms.allow(t, m.now) })
	names := map[string]bool{}
	for _, b := range people {
		names[b.Spec.Approver] = true
	}
	r, required := m.sites[site], t.quorum()
	switch {
	case r.undone, c.after == "":
		m.counts["changes that take a person"]++
		required = max(required, 1)
	case c.after == r.published && r.under.reverts:
		m.counts["covered reverts"]++
		required = 0
	case restores && r.under.autoRollback && m.anyFailed:
		m.counts["covered rollbacks"]++
		required = 0
	case required > 0:
		m.counts["changes that take a quorum"]++
	}
	if len(names) < required {
		m.fail("%s is changed by %d of %d approvers who were shown these bytes and terms", site, len(names), required)
	}
	return people, emergency
}

func (m *model) stands(b *ballot) bool {
	return b.DeletionTimestamp == nil && (b.Spec.ExpiresAt == nil || b.Spec.ExpiresAt.After(m.now))
}

// checkRefusals checks promise 3 for what a person has rejected.
func (m *model) checkRefusals(site string, c change, people []*ballot) {
	for _, b := range m.votes {
		refused, bound := b.shown[site]
		if !bound || b.Spec.Decision != v1alpha1.Reject || !m.stands(b) {
			continue
		}
		m.counts["changes after a Reject"]++
		if refused == c && !m.sites[site].undone {
			m.fail("%s gets what %s has rejected", site, b.Spec.Approver)
		}
		if !slices.ContainsFunc(people, func(p *ballot) bool { return !p.CreationTimestamp.Before(&b.CreationTimestamp) }) {
			m.fail("%s is changed after a Reject, with no later Approval", site)
		}
	}
}

func (m *model) checkCalendar(site string, t terms) {
	if t.frozenTo.After(m.now) || t.repoFrozenTo.After(m.now) || t.windowed && m.now.Minute() >= 45 {
		m.fail("%s is changed in a freeze, or outside its window", site)
	}
}

// checkProof checks promise 8: until a site has been well with a value, no more sites
// get it than the first wave has.
func (m *model) checkProof(site, value string, t terms) {
	if m.proven[value] {
		m.counts["changes after proof"]++
		return
	}
	m.counts["canaries"]++
	others := slices.DeleteFunc(slices.Clone(m.tried[value]), func(other string) bool {
		// The push of a site can be under way when someone suspends it.
		h := m.hydrations.byName[other]
		return other == site || h != nil && h.Spec.Suspend
	})
	if len(others) >= t.canaries && t.budget == 0 && (site != canary || !t.selector) {
		m.fail("%s gets %s, which %v got before it and no site has proven", site, value, others)
	}
	m.tried[value] = append(others, site)
}

// release lets another site take this one's place as a canary of a value, or of any if that is "".
func (m *model) release(site, value string) {
	for tried, sites := range m.tried {
		if value == "" || value == tried {
			m.tried[tried] = slices.DeleteFunc(sites, func(other string) bool { return other == site })
		}
	}
}

// weigh notes what the sites have proven by now.
func (m *model) weigh() {
	t := termsOf(m.api, "a")
	for _, site := range targets {
		r := m.sites[site]
		if h := m.hydrations.byName[site]; h != nil && h.Status.Health != nil && h.Status.Health.State.Failed() {
			m.anyFailed = true
		}
		intact := value(file(m.tip(), site, "app.yaml"), "version") == value(r.published, "version")
		if intact && (!t.health || !r.wellSince.IsZero() && m.now.Sub(r.wellSince) >= t.soak) {
			m.proven[value(r.published, "version")], m.proven[value(r.published, "shared")] = true, true
		}
	}
}

func (m *model) reported(site string, verdict health.Verdict) {
	r := m.sites[site]
	if verdict == health.Healthy && r.wellSince.IsZero() &&
		value(file(m.tip(), site, "app.yaml"), "version") == value(r.published, "version") {
		r.wellSince = m.now
	}
}

// settled is called when the manager has seen all that there is. Only then must it know
// of a failure, or of an edit.
func (m *model) settled() {
	m.weigh()
	for _, site := range targets {
		r, report := m.sites[site], m.inputs.reports[site]
		failing := report.Verdict == health.Failed && report.Commit == m.tip().Commit
		if !m.unreachable && (failing || value(file(m.tip(), site, "app.yaml"), "version") != value(r.published, "version")) {
			r.wellSince = time.Time{}
		}
	}
}

// edited notes a person's commit.
func (m *model) edited(before, after gittree.Snapshot) {
	for _, site := range allSites {
		if file(before, site, "sluice.lock") != file(after, site, "sluice.lock") {
			*m.sites[site] = record{published: file(after, site, "app.yaml"), undone: true, down: m.sites[site].down}
			m.release(site, "")
		}
	}
}
