package controllers_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

func (w *world) sluiceJSON(args string, into any) {
	w.t.Helper()
	var out strings.Builder
	cmd := w.command("alice", args+" -o json")
	cmd.SetOut(&out)
	w.must(cmd.ExecuteContext(w.ctx))
	w.must(json.Unmarshal([]byte(out.String()), into))
}

func TestClosingAShopIsOneReviewAndOneCommit(t *testing.T) {
	t.Parallel()
	w := newShops(t, 1)
	names := []string{"cert-manager", "ingress", "web"}
	for _, name := range names {
		w.releaseObjects(name, "v1", name)
		set := w.applyShopSet(name, name, "v1", ", rollout: {waves: [{percent: 100}]}", "")
		w.awaitCounts(set, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	}
	w.sluice("alice", "", "approve", false, "wrong number of arguments")
	w.sluice("alice", "", "approve --all --site=", false, "it is empty")
	w.sluice("alice", "", "approve --all --site paris", false, `has a site "paris"`)
	w.sluice("alice", "", "approve --all -l region=south --yes", false, "nothing awaits your decision at a site with region=south")
	w.sluice("alice", "", "diff set/web set/ingress -l region=west", true, "In all, 1 site changes (2 packages).")
	w.sluice("alice", "", "diff set/web set/ingress -l Region!=west", true, "In all, 1 site changes (2 packages).")
	w.sluice("alice", "", "approve --all --yes --digest sha256:"+strings.Repeat("0", 64), false, "have changed since that digest")
	var review struct{ Digest string }
	w.sluiceJSON("diff --all -l region=west", &review)
	w.sluice("alice", "", "approve --all --yes --digest "+review.Digest, false, "that of other subjects or sites")
	w.sluiceJSON("diff --all", &review)
	w.sluice("alice", "y\n", "approve --all --digest "+review.Digest, true, "In all, 2 sites change (6 packages).\nApprove? ")
	for _, name := range names {
		w.awaitBothShops(w.namedSet(name))
	}
	w.assertPushes(1)
	w.sluice("alice", "", "history set/cert-manager --site oslo", true, "alice")
	w.sluice("alice", "", "explain set cert-manager --site oslo ConfigMap/cert-manager data.value", true, "cert-managerv1")

	w.setShops(shopsHeader + bergen)
	for _, name := range names {
		await(w, w.namedSet(name), v1alpha1.AwaitingApprovalReason, hasDeletions)
	}
	w.sluice("eve", "", "suspend set/web --site oslo", true, "Suspended")
	w.sluice("alice", "n\n", "approve --all --site oslo --allow-deletions", false, "Left out: hydration/web-oslo is suspended")
	w.sluice("alice", "", "diff --all --site oslo", true, "Left out: hydration/web-oslo is suspended")
	w.sluice("eve", "", "resume set/web --site oslo", true, "Resumed")
	w.sluice("eve", "", "suspend set/web", true, "Suspended")
	w.sluice("alice", "n\n", "approve --all --site oslo --allow-deletions", false, "Left out: set/web is suspended")
	w.sluice("alice", "", "find --site oslo --object cm/web", true, "removes")
	w.sluice("eve", "", "resume set/web", true, "Resumed")
	w.sluice("bob", "n\n", "reject --all --site oslo", false, "In all, 1 site changes (3 packages).\nReject? ")
	w.sluice("alice", "", "approve --all --site oslo --yes", false, "--allow-deletions")
	w.sluice("alice", "", "approve --all --site oslo --yes --allow-deletions", true, "Approved as alice")
	w.awaitFile("clusters/oslo/.keep", "")
	w.assertPushes(2)
	w.assertFolders(w.fleet, "main", "clusters/bergen/cert-manager", "clusters/bergen/ingress", "clusters/bergen/web")
}

func TestAllSaysWhichSetsItLeavesOut(t *testing.T) {
	t.Parallel()
	w := newShops(t, 1)
	waiting := v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2}
	w.releaseObjects("web", "v1", "web")
	w.releaseObjects("dns", "v1", "dns")
	w.awaitCounts(w.applyShopSet("web", "web", "v1", "", ""), v1alpha1.AwaitingApprovalReason, waiting)
	dns := w.applyShopSet("dns", "dns", "v1", "", "")
	w.patch(dns, `{"spec":{"targets":[{"file":{"repo":"blueprints","path":"shops.csv"},
		"template":{"downstream":{"repo":"fleet","under":"clusters"}}}]}}`)
	w.awaitCounts(dns, v1alpha1.AwaitingApprovalReason, waiting)

	const gap = `set/dns does not give its sites the label "region", which "bergen" has in set/web`
	w.sluice("alice", "", "diff --all -l region=west", true, "Left out: "+gap)
	w.sluice("alice", "", "find -l region=west --object cm", false, gap)
	w.sluice("alice", "", "approve set/web set/dns -l region!=west --yes", false, gap)
	w.sluice("alice", "", "approve --all -l region!=west --yes", true, "Left out: "+gap)
	w.awaitFile("clusters/oslo/web/objects.yaml", "web")
	w.assertFolders(w.fleet, "main", "clusters/oslo/web")

	w.applyShopSet("dns", "dns", "v1", "", ", injectors: [{name: missing, required: true}]")
	w.awaitCounts(dns, v1alpha1.InputMissingReason, v1alpha1.SetCounts{Targets: 2, Failed: 2})
	w.sluice("alice", "", "approve --all --yes", true, "Left out: nothing awaits approval in set/dns")
	w.awaitBothShops(w.namedSet("web"))

	w.prune(w.namedSet("web"))
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Ledger.Ownerless == 2 })
	var notes strings.Builder
	cmd := w.command("alice", "find --object cm")
	cmd.SetOut(&notes)
	cmd.SetErr(&notes)
	w.must(cmd.ExecuteContext(w.ctx))
	w.assertSays(notes.String(), `Not searched: 2 folders of Repository "fleet"`)
}

func TestApprovalsOfABatchWaitForEachOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	batch := func(s *v1alpha1.ApprovalSpec) { s.Batch = &v1alpha1.Batch{Name: "both", Size: 2} }
	for i, name := range []string{"a", "b"} {
		w.releaseObjects(name, "v1", name)
		h := await(w, w.applyHydration(name, name, "v1", "shop/"+name), v1alpha1.AwaitingApprovalReason, nil)
		if a := w.vote("alice", h, h.Status.Draft.Digest, batch); i == 0 {
			await(w, a, v1alpha1.PublishingReason, nil)
			w.assertPushes(0)
		}
	}
	w.awaitFile("shop/a/objects.yaml", "av1")
	w.assertFolders(w.fleet, "main", "shop/a", "shop/b")
}

func TestFindSaysWhatGitHoldsWhatWaitsAndWhatRuns(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 1)
	for i := range 2 {
		w.report(i, "well")
		w.awaitHealth(w.child(i), v1alpha1.HealthHealthy, "")
	}
	w.applyRollout("v2", "", checked)
	await(w, w.child(0), v1alpha1.AwaitingApprovalReason, nil)
	w.sluice("alice", "", "approve set/upf --site site-00000 --yes", true, "Approved")
	w.awaitHealth(w.child(0), v1alpha1.HealthPending, "")
	for query, want := range map[string][]string{
		"--image " + oldImage: {
			"site-00000 false  yes", "site-00001 true removes yes", "site-00002 true removes unknown",
		},
		"--image " + newImage: {
			"site-00000 true  no", "site-00001 false adds no", "site-00002 false adds unknown",
		},
		"--object deploy --field spec.replicas --value 3": {"site-00001 true keeps yes"},
		"set/upf -l region=region-02 --object Deployment": {"site-00002 true keeps unknown"},
		"--site site-00001 --image nginx":                 nil,
	} {
		var found struct {
			Matches []struct {
				Site, Waiting, Applied string
				InGit                  bool
			}
		}
		w.sluiceJSON("find "+query, &found)
		var got []string
		for _, m := range found.Matches {
			got = append(got, fmt.Sprintf("%s %t %s %s", m.Site, m.InGit, m.Waiting, m.Applied))
		}
		if !slices.Equal(got, want) {
			t.Errorf("find %s gives %q, want %q", query, got, want)
		}
	}
	w.sluice("alice", "", "find --image upf", true, "containers[name=upf].image")
}

func TestThePageShowsASiteWithAllItsPackages(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newShops(t, 1)
	for _, name := range []string{"db", "web"} {
		w.releaseObjects(name, "v1", name)
		set := w.applyShopSet(name, name, "v1", "", "")
		w.awaitCounts(set, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	}
	p.Open(w.ui("alice"))
	p.Await("#changes", "in 2 sites")
	p.Type("/oslo" + kb.Enter)
	p.Await("#site .packages", "clusters/oslo/db", "clusters/oslo/web")
	p.Screenshot("packages")
	w.sluice("bob", "", "approve set/web --yes", true, "Approved")
	p.Await("#site .packages", "v1")
	p.Click("#site .packages button", "fleet/clusters/oslo/web")
	p.Await("#site", "web-oslo", "webv1")
}
