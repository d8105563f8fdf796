package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestASetThatIsSplitKeepsEachFolder(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	w.awaitBothShops(w.applyShopSet("old", "app", "v1", "", ""))
	w.prune(w.namedSet("old"))
	for _, shop := range []string{"oslo", "bergen"} {
		w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: app, revision: v1},
  targets: [{list: [{name: %[1]s}], template: {downstream: {repo: fleet, under: clusters}}}]}}`, shop)
		w.awaitCounts(w.namedSet(shop), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1})
	}
	out, err := w.runPlan(false, "--exit-code")
	if err != nil {
		t.Errorf("the plan gives %v:\n%s", err, out)
	}
	w.assertPushes(1)

	// A plan cannot tell this from a site that the other set has dropped, and says so.
	w.delete(w.namedSet("bergen"))
	out, err = w.runPlan(false)
	w.must(err)
	w.assertSays(out, "set/oslo removes folders that were published by set/old, unless")
}

// applyPart applies a set with one canary for some sites, such as "0 2". template has further fields of that, each after a comma.
func (w *world) applyPart(name, sites, revision, template string) *v1alpha1.PackageVariantSet {
	w.t.Helper()
	w.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: upf, revision: %s}, rollout: %s,
  targets: [{objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}},
    filter: 'target.name.substring(9) in "%s".split(" ")',
    template: {downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'},
      injectors: [{nameExpr: target.name}], %s %s}}]}}`, name, revision, oneCanary, sites, checked, template)
	return w.namedSet(name)
}

// finishRollout reports some sites as well, until their set has nothing left to do.
func (w *world) finishRollout(set *v1alpha1.PackageVariantSet, sites string) {
	w.t.Helper()
	w.eventually("the rollout to end", func() error {
		for site := range strings.FieldsSeq(sites) {
			w.report(int(site[0]-'0'), "well")
		}
		w.must(suite.cluster.Client.Get(w.ctx, client.ObjectKeyFromObject(set), set))
		if !set.HasPlan() || set.Status.Rollout != nil || set.Status.Ready().Reason != v1alpha1.PublishedReason {
			return fmt.Errorf("it says %s", set.Status.Ready().Message)
		}
		return nil
	})
}

func TestMergingSetsDoesNotEndAStop(t *testing.T) {
	t.Parallel()
	for _, into := range []string{"merged", "well"} {
		t.Run(into, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			w.deleteWithChildren(w.set())
			stopped, well := w.applyPart("stopped", "0 1", "v1", ""), w.applyPart("well", "2", "v1", "")
			w.awaitCounts(stopped, v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2})
			w.awaitCounts(well, v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1})
			w.applyPart("stopped", "0 1", "v2", "")
			w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
			w.report(0, "ill")
			await(w, stopped, v1alpha1.RolloutStoppedReason, nil)
			// The other set's rollout is the later one.
			w.applyPart("well", "2", "v1", ","+urgentFix)
			w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")
			w.finishRollout(well, "2")

			w.deleteWithChildren(stopped)
			if into != well.Name {
				w.deleteWithChildren(well)
			}
			await(w, w.applyPart(into, "0 1 2", "v2", ""), v1alpha1.RolloutStoppedReason, nil, "upf-site-00000 failed")
			w.assertUpgraded("0")
		})
	}
}

func TestAPauseResumesNoRolloutOfAFormerNameThatWentWell(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v1", oneCanary, checked+urgentFix)
	w.finishRollout(w.set(), "0 1 2")
	w.deleteWithChildren(w.set())
	set := w.applyPart("renamed", "0 1 2", "v1", ","+urgentFix)
	w.finishRollout(set, "0 1 2")
	w.applyPart("renamed", "0 1 2", "v2", ","+urgentFix)
	w.assertUpgraded("0")
	since := await(w, set, v1alpha1.ScheduledReason, nil).Status.Rollout.Since

	// An earlier start would make more sites its members, and so widen each percentage.
	w.patch(set, `{"spec":{"paused":true}}`)
	w.finishRollout(set, "0")
	w.patch(set, `{"spec":{"paused":false}}`)
	w.finishRollout(set, "0 1 2")
	w.assertUpgraded("0 1 2")
	if got := w.lock(sitePath(2)).Rollout.Since; !got.Equal(since.Time) {
		t.Errorf("the rollout began at %s, and now at %s", since, got)
	}
}

// newSplit stops a rollout of v2, and then gives its canary a set of its own.
func newSplit(t *testing.T) (w *world, first, rest *v1alpha1.PackageVariantSet) {
	t.Helper()
	w = newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.failCanary()
	w.deleteWithChildren(w.set())
	first = await(w, w.applyPart("first", "0", "v2", ""), v1alpha1.RolloutStoppedReason, nil)
	return w, first, w.applyPart("rest", "1 2", "v2", "")
}

func TestASplitOffCanaryStopsTheRestOnlyIfItFails(t *testing.T) {
	t.Parallel()
	w, first, rest := newSplit(t)
	message := await(w, rest, v1alpha1.RolloutStoppedReason, nil, "upf-site-00000 failed").Status.Ready().Message
	if strings.Contains(message, "no Hydration") {
		t.Errorf("it says %s", message)
	}
	w.assertUpgraded("0")

	// The rest needs a canary of its own.
	w.finishRollout(first, "0")
	w.vote("alice", rest, await(w, rest, v1alpha1.AwaitingApprovalReason, nil).Status.Plan.Digest)
	w.assertUpgraded("0 1")
}

func TestASplitOffCanaryThatIsRolledBackStillStopsTheRest(t *testing.T) {
	t.Parallel()
	w, first, rest := newSplit(t)
	w.vote("alice", rest, await(w, rest, v1alpha1.RolloutStoppedReason, (*v1alpha1.PackageVariantSet).HasPlan).Status.Plan.Digest)

	w.sluice("eve", "", "rollback set/first", true, "Back from v2 to v1")
	w.sluice("alice", "", "approve set/first --yes", true, "")
	w.awaitFile(sitePath(0)+"/deployment.yaml", oldImage)
	w.finishRollout(first, "0")
	w.assertUpgraded("")

	// Nor does giving up there release it here.
	w.applyPart("first", "0", "v1", "")
	w.sluice("eve", "", "unpin set/first", true, "Unpinned")
	await(w, rest, v1alpha1.RolloutStoppedReason, nil, "upf-site-00000")
	w.assertUpgraded("")
}
