package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/store"
)

// event is what can happen, with how often it does.
type event struct {
	weight int
	happen func(*world)
}

var events = []event{
	{5, (*world).upgrade}, {3, (*world).editShared}, {3, (*world).editOwn}, {1, (*world).toggleTarget},
	{10, (*world).approveAll}, {4, (*world).voteAtRandom}, {1, (*world).withdraw},
	{5, (*world).changeTerms}, {2, (*world).suspend}, {1, (*world).pin}, {2, (*world).forgePin}, {1, (*world).resolve},
	{8, (*world).reportAll}, {2, (*world).reportOne}, {8, (*world).wait},
	{3, (*world).editByHand}, {2, (*world).hotfix}, {2, (*world).revert}, {1, (*world).deleteFolder},
	{3, (*world).toggleFault}, {2, (*world).toggleOutage},
	{1, (*world).crash}, {1, (*world).replacePod}, {3, (*world).forget},
}

func (w *world) happen() {
	total := 0
	for _, e := range w.events {
		total += e.weight
	}
	n := w.rand.IntN(total)
	for _, e := range w.events {
		if n -= e.weight; n < 0 {
			w.now = w.now.Add(time.Second)
			e.happen(w)
			w.model.weigh()
			return
		}
	}
}

// novelty returns a new value. No site is well with one that starts with "bad".
func (w *world) novelty(prefix string) string {
	return w.fresh(pick(w, "bad-", "", "") + prefix)
}

func (w *world) upgrade() { w.upgradeTo(w.novelty("v")) }

func (w *world) upgradeTo(version string) {
	w.say("upgrade to %s", version)
	// A new blueprint starts from the first wave, with all that it comes with.
	clear(w.model.tried)
	w.editSet(func(spec *v1alpha1.PackageVariantSetSpec, _ *v1alpha1.Template) { spec.Upstream.Revision = version })
	w.editHydration(lab, func(spec *v1alpha1.HydrationSpec) { spec.Upstream.Revision = version })
}

func (w *world) editShared() {
	w.editInputs(func(in *inputs) { in.shared = w.novelty("s") })
	w.say("the shared ConfigMap becomes %s", w.inputs.shared)
}

func (w *world) editOwn() {
	site := pick(w, allSites...)
	w.say("edit the ConfigMap of %s", site)
	w.editInputs(func(in *inputs) { in.own[site] = w.fresh("o") })
}

func (w *world) toggleTarget() {
	site := pick(w, targets...)
	w.editInputs(func(in *inputs) { in.unselected[site] = !in.unselected[site] })
	w.say("%s is unselected: %t", site, w.inputs.unselected[site])
}

// vote decides on what a review would show now. site is "" for the set.
func (w *world) vote(site string, spec v1alpha1.ApprovalSpec) {
	b := &ballot{shown: map[string]change{}}
	var drafts []string
	if h := w.hydrations.byName[site]; site == "" && w.set.Status.Plan != nil {
		spec.Subject, spec.Digest = v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: setName}, w.set.Status.Plan.Digest
		plan, err := store.Shared[gate.Plan](w.manager.ctx, w.Store, spec.Digest)
		if err != nil {
			return
		}
		for _, entry := range plan.Entries {
			drafts = append(drafts, entry.Draft)
		}
		b.terms = w.model.plans[spec.Digest]
	} else if h != nil && h.Waiting() && w.manager.scanned != nil {
		spec.Subject, spec.Digest = v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: site}, h.Status.Draft.Digest
		drafts, b.terms = []string{spec.Digest}, termsOf(w.api, site)
		b.terms.health = h.Spec.Health != nil
	} else {
		return
	}
	for _, digest := range drafts {
		if !w.model.drafts[digest] && !w.show(b, digest, spec.Decision) {
			return
		}
	}
	b.Approval = &v1alpha1.Approval{ObjectMeta: w.meta(w.fresh(spec.Approver)), Spec: spec}
	w.say("%s: %s %s, emergency: %t", b.Name, spec.Decision, spec.Subject.Name, spec.Emergency)
	w.model.votes = append(w.model.votes, b)
	w.putApproval(nil, b.DeepCopy())
	if site != "" || spec.Decision == v1alpha1.Reject {
		// These are bound to what the manager finds when it first sees them.
		w.manager.syncApprovals(w.manager.cache("approval", false))
	}
}

// show reports whether the store has the draft.
func (w *world) show(b *ballot, digest string, decision v1alpha1.Decision) bool {
	d, err := store.Shared[draft.Draft](w.manager.ctx, w.Store, digest)
	if err != nil {
		return false
	}
	read := func(listing string) string {
		files, _ := w.Store.Getter(w.manager.ctx).Files(listing) // "" is no folder.
		return string(files["app.yaml"])
	}
	var c change
	if d.Write != nil {
		c = change{read(d.Write.Base.Files), read(d.Write.Output)}
	} else {
		c.before = read(d.Leave[0].Base.Files)
	}
	// It is too late to reject a change of what Git no longer holds.
	if decision == v1alpha1.Approve || c.before == file(w.tip(), d.Owner.Name, "app.yaml") {
		b.shown[d.Owner.Name] = c
	}
	return true
}

func (w *world) approveAll() {
	for _, approver := range []string{"alice", "bob"} {
		for _, site := range []string{"", lab} {
			h, c := w.hydrations.byName[lab], w.set.Status.Counts
			if site == "" && c != nil && c.AwaitingApproval > 0 || site == lab && h.Waiting() {
				w.vote(site, v1alpha1.ApprovalSpec{Approver: approver, Decision: v1alpha1.Approve, AllowDeletions: true})
			}
		}
	}
}

func (w *world) voteAtRandom() {
	spec := v1alpha1.ApprovalSpec{Approver: pick(w, "alice", "bob", "carol"), Decision: v1alpha1.Approve}
	switch w.rand.IntN(8) {
	case 0, 1, 2:
		spec.Decision = v1alpha1.Reject
	case 3:
		spec.Emergency = true
	case 4:
		spec.ExpiresAt = new(metav1.NewTime(w.now.Add(10 * time.Minute)))
	}
	w.vote(pick(w, "", "", "", pick(w, allSites...)), spec)
}

func (w *world) withdraw() {
	if len(w.model.votes) > 0 {
		w.withdrawVote(pick(w, w.model.votes...))
	}
}

func (w *world) withdrawVote(b *ballot) {
	w.say("withdraw %s", b.Name)
	b.DeletionTimestamp = &metav1.Time{}
	if i := slices.IndexFunc(w.approvals.all, func(a *v1alpha1.Approval) bool { return a.Name == b.Name }); i >= 0 {
		w.putApproval(w.approvals.all[i], nil)
	}
}

func (w *world) newRollout() *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{
		Waves: []v1alpha1.Wave{{Count: pick[int32](w, 1, 1, 2)}}, Soak: metav1.Duration{Duration: soak},
		MaxFailures: new(intstr.FromInt32(0)), AutoRollback: w.oneIn(3),
	}
	if w.oneIn(4) {
		r.Waves[0] = v1alpha1.Wave{Percent: 20 * r.Waves[0].Count}
	} else if w.oneIn(3) {
		r.Waves = []v1alpha1.Wave{{Selector: &v1alpha1.LabelSelector{MatchLabels: map[string]string{"ring": "canary"}}}, {Count: 1}}
	}
	if w.oneIn(5) {
		r.Windows = []v1alpha1.Window{{Schedule: "0 * * * *", Duration: metav1.Duration{Duration: 45 * time.Minute}}}
	}
	return r
}

func (w *world) toggleFreeze(freezes *[]v1alpha1.Freeze) {
	if start := w.now.Truncate(time.Second); *freezes == nil {
		*freezes = []v1alpha1.Freeze{{Start: metav1.NewTime(start), End: metav1.NewTime(start.Add(20 * time.Minute))}}
	} else {
		*freezes = nil
	}
}

func toggleReverts(policy *v1alpha1.DriftPolicy) {
	if *policy == v1alpha1.DriftRevert {
		*policy = v1alpha1.DriftKeep
	} else {
		*policy = v1alpha1.DriftRevert
	}
}

func (w *world) changeTerms() {
	switch w.rand.IntN(8) {
	case 0:
		w.editRepository(func(spec *v1alpha1.RepositorySpec) { spec.Approval.Required = new(w.rand.Int32N(3)) })
	case 1:
		w.editRepository(func(spec *v1alpha1.RepositorySpec) { w.toggleFreeze(&spec.Freezes) })
	case 2:
		w.editHydration(lab, func(spec *v1alpha1.HydrationSpec) {
			spec.Approval.Required = 2 - spec.Approval.Required
			toggleReverts(&spec.DriftPolicy)
		})
	default:
		w.editSet(w.changeSetTerms)
	}
	w.say("the terms become %+v", termsOf(w.api, "a"))
}

func (w *world) changeSetTerms(spec *v1alpha1.PackageVariantSetSpec, template *v1alpha1.Template) {
	r := spec.Rollout
	switch n := w.rand.IntN(9); {
	case n == 0:
		spec.Approval.Required = 2 - spec.Approval.Required
	case n == 1:
		toggleReverts(&template.DriftPolicy)
	case r == nil, n == 2:
		spec.Rollout = w.newRollout()
		clear(w.model.tried)
	case n == 3:
		spec.Rollout = nil
	case n == 4:
		w.toggleFreeze(&r.Freezes)
	case n == 5:
		r.Soak.Duration = soak - r.Soak.Duration
	case n == 6:
		r.MaxFailures = new(intstr.FromInt(1 - r.MaxFailures.IntValue()))
	case template.Health == nil:
		template.Health = &v1alpha1.HealthTemplate{}
	case n == 7:
		template.Health = nil
	}
}

func (w *world) suspend() {
	site := pick(w, "a", pick(w, targets...))
	w.editHydration(site, func(spec *v1alpha1.HydrationSpec) {
		spec.Suspend = !spec.Suspend
		w.say("%s is suspended: %t", site, spec.Suspend)
	})
	w.model.release(site, "")
}

func (w *world) pin() {
	site := pick(w, allSites...)
	w.editHydration(site, func(spec *v1alpha1.HydrationSpec) {
		if spec.Rollback == nil {
			spec.Rollback = &v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}
		} else {
			spec.Rollback = nil
		}
		w.say("%s is pinned: %t", site, spec.Rollback != nil)
	})
}

// forgePin writes the very pin that the set would after a failure.
func (w *world) forgePin() {
	site := pick(w, allSites...)
	pin := &v1alpha1.FleetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Rollout: "x"}
	members := w.manager.members(w.api)
	for _, member := range members {
		if h := member.Child; member.Name == site && h != nil && len(h.Status.History) > 1 {
			pinner := w.manager.pinner(w.set, members, map[string]string{site: h.Status.History[1].Commit})
			pin = pinner.Pin(member, blueprintOf(w.set.Spec.Upstream.Revision))
		}
	}
	w.say("an editor writes fleetRollback on %s", site)
	w.editHydration(site, func(spec *v1alpha1.HydrationSpec) { spec.FleetRollback = pin })
}

func (w *world) resolve() {
	take := pick(w, v1alpha1.TakeUpstream, v1alpha1.TakeLocal)
	for _, site := range allSites {
		if h := w.hydrations.byName[site]; h != nil && len(h.Status.Conflicts) > 0 {
			w.say("resolve %s: %s", site, take)
			w.editHydration(site, func(spec *v1alpha1.HydrationSpec) {
				spec.Resolutions = []v1alpha1.Resolution{{ConflictReference: h.Status.Conflicts[0].ConflictReference, Take: take}}
			})
		}
	}
}

func (w *world) report(sites []string, ill bool) {
	w.editInputs(func(in *inputs) {
		for _, site := range sites {
			report := health.Report{Commit: w.tip().Commit, Verdict: health.Healthy}
			if ill || strings.Contains(file(w.tip(), site, "app.yaml"), "bad-") {
				report.Verdict = health.Failed
			}
			in.reports[site] = report
			w.model.reported(site, report.Verdict)
		}
	})
}

func (w *world) reportAll() {
	w.say("all sites report")
	w.report(targets, false)
}

func (w *world) reportOne() {
	site, ill := pick(w, targets...), w.oneIn(2)
	w.say("%s reports, ill by itself: %t", site, ill)
	w.report([]string{site}, ill)
}

func (w *world) wait() {
	w.now = w.now.Add(time.Duration(pick(w, 2, 6, 6, 6, 16)) * time.Minute)
	w.epoch++
	w.say("time has passed")
}

// editByHand puts an old version back, or changes something that no render does.
func (w *world) editByHand() {
	site, key, to := pick(w, "a", canary, pick(w, allSites...)), "note", w.fresh("n")
	// People mostly mend what is broken.
	for _, other := range targets {
		if strings.Contains(file(w.tip(), other, "app.yaml"), "version: bad-") && !w.oneIn(4) {
			site = other
		}
	}
	text := file(w.tip(), site, "app.yaml")
	if text == "" {
		return
	}
	for i := len(w.commits) - 1; i >= 0 && !w.oneIn(20); i-- {
		if old := value(file(w.commits[i], site, "app.yaml"), "version"); old != "" && old != value(text, "version") && w.oneIn(2) {
			key, to = "version", old
			break
		}
	}
	w.say("someone sets %s to %s for %s in Git", key, to, site)
	w.commit("Hotfix", func(e *gittree.Edit) error {
		return e.Write(folderOf(site)+"/app.yaml", []byte(withValue(text, key, to)))
	})
}

// hotfix is an edit by hand that the clusters then run for a while.
func (w *world) hotfix() {
	for _, step := range []func(){w.editByHand, w.reportAll, w.wait} {
		step()
		w.manager.settle()
	}
}

// revert undoes the tip, if that is Sluice's.
func (w *world) revert() {
	if !strings.Contains(w.tip().Message, " in Approval ") && !strings.HasPrefix(w.tip().Message, "Publish (") {
		return
	}
	w.say("someone reverts the last commit")
	parent := w.commits[len(w.commits)-2]
	subject, _, _ := strings.Cut(w.tip().Message, "\n")
	w.commit("Revert "+subject, func(e *gittree.Edit) error {
		must(0, e.Remove("clusters"))
		for _, site := range allSites {
			for _, name := range []string{"app.yaml", "sluice.lock"} {
				if text := file(parent, site, name); text != "" {
					must(0, e.Write(folderOf(site)+"/"+name, []byte(text)))
				}
			}
		}
		return nil
	})
}

func (w *world) deleteFolder() {
	site := pick(w, allSites...)
	w.say("someone deletes the folder of %s", site)
	w.commit("Delete", func(e *gittree.Edit) error { return e.Remove(folderOf(site)) })
}

func (w *world) toggleFault() {
	site := pick(w, "a", canary, pick(w, targets...))
	if w.faults[site] == nil {
		w.faults[site] = pick(w, errLasting, errPassing)
	} else {
		delete(w.faults, site)
	}
	w.say("%s fails with: %v", site, w.faults[site])
}

func (w *world) toggleOutage() {
	if w.unreachable && w.oneIn(2) {
		w.revert()
	}
	w.outage, w.unreachable = !w.outage, false
	w.say("Git goes away after the next push: %t", w.outage)
}

func (w *world) crash() {
	w.say("the manager restarts")
	w.manager = newManager(w, w.manager.scanned)
}

// replacePod checks promise 5, and that no decision is lost with the store.
func (w *world) replacePod() {
	w.say("the pod is replaced")
	if w.oneIn(2) || w.outage {
		w.loseStore()
		return
	}
	w.epoch++
	w.manager.settle()
	if w.host != nil {
		w.openPull(anyPull) // A replacement waits a few seconds, which a restart would cut short.
	}
	before, commits := *w.set.Status.Counts, len(w.commits)
	w.loseStore()
	w.manager.settle()
	w.model.counts["quiet restarts"]++
	if after := *w.set.Status.Counts; after.Failed == before.Failed && (after.Scheduled != before.Scheduled || len(w.commits) != commits) {
		w.fail("a lost store made %d commits, and turned %+v into %+v", len(w.commits)-commits, before, after)
	}
}

// forget loses some of what the API server holds.
func (w *world) forget() {
	site := pick(w, "a", canary, pick(w, targets...))
	switch h := w.hydrations.byName[site].DeepCopy(); w.rand.IntN(4) {
	case 0:
		w.say("delete Hydration %s", site)
		w.putHydration(site, nil)
	case 1:
		if h != nil {
			w.say("%s loses its status", site)
			h.Status = v1alpha1.HydrationStatus{}
			w.putHydration(site, h)
		}
	case 2:
		w.say("the set loses its status")
		w.set = &v1alpha1.PackageVariantSet{ObjectMeta: w.set.ObjectMeta, Spec: w.set.Spec}
	default:
		w.say("the set and its Hydrations are created again")
		w.set = &v1alpha1.PackageVariantSet{ObjectMeta: w.meta(setName), Spec: w.set.Spec}
		for _, site := range targets {
			w.putHydration(site, nil)
		}
	}
}
