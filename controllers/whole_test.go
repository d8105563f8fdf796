package controllers_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// createReaders publishes n sites that all read the ConfigMap "common" over their own.
func (w *world) createReaders(n int) {
	w.t.Helper()
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {mnc: '01'}}")
	w.createSites(n)
	w.applyTargets("upf", "v1", `
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'}
        injectors: [{nameExpr: target.name}, {name: common, merge: true}]`)
	w.awaitPublished(int32(n))
	w.deployment("fleet", w.fleet, 1)
}

func TestNoPlanUntilEverySiteHasAnswered(t *testing.T) {
	const sites = 6
	w := newWorld(t, 0)
	w.createReaders(sites)
	defer restartManager(t, func() {})
	for name, change := range map[string]func(){
		"a ConfigMap": func() { w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {mnc: '02'}}") },
		"a commit":    func() { w.commit(w.fleet, files("clusters", "", "README.md", "Empty.")) },
	} {
		// With no Hydration reconciler, no site can answer.
		restartManager(t, change, "repository", "packagevariantset")
		set := await(w, w.set(), v1alpha1.ProgressingReason, func(s *v1alpha1.PackageVariantSet) bool {
			return s.Status.Counts.Pending == sites
		})
		if set.Status.Plan != nil {
			t.Errorf("after %s, the set has a plan that no site has answered", name)
		}
		restartManager(t, func() {})
		w.awaitPlan(sites, sites)
	}
}

// A set takes over the sites that were at rest in its last pass, so each of their inputs has to wake them.
func TestSitesAtRestAreNoPlanAfterAnyChange(t *testing.T) {
	const sites = 3
	w := newWorld(t, 0)
	w.createReaders(sites)
	defer restartManager(t, func() {})
	// With no Hydration reconciler, no site can answer.
	restartManager(t, func() {}, "repository", "packagevariantset")
	patch := func(o client.Object, patch string) func() { return func() { w.patch(o, "%s", patch) } }
	common, fleet := &corev1.ConfigMap{ObjectMeta: w.meta("common")}, w.repo("fleet")
	tip, tag := w.git("rev-parse", "main"), "refs/tags/upf/v1"
	v1, err := w.blueprints.Git("rev-parse", tag)
	w.must(err)
	moveTag := func(to string) func() {
		return func() {
			_, err := w.blueprints.Git("update-ref", tag, to)
			w.must(err)
		}
	}
	for _, c := range []struct {
		name         string
		change, undo func()
		pending      int32
	}{
		// This one must be first. After seconds of other changes it would be part of a trickle, which a plan may leave out.
		{"a site's object", patch(w.site(1), `{"data":{"note":"new"}}`), patch(w.site(1), `{"data":{"note":null}}`), 1},
		{"a shared object", patch(common, `{"data":{"mnc":"02"}}`), patch(common, `{"data":{"mnc":"01"}}`), sites},
		{"the blueprint", moveTag("main"), moveTag(v1), sites},
		{
			"a folder",
			func() { w.commit(w.fleet, files(sitePath(2)+"/notes.yaml", configMap("notes", "x"))) },
			func() { w.git("update-ref", "refs/heads/main", tip) }, 1,
		},
		{
			"plain Secrets",
			patch(fleet, `{"spec":{"refusePlainSecrets":false}}`), patch(fleet, `{"spec":{"refusePlainSecrets":true}}`), sites,
		},
		{
			"an address that cannot be read",
			patch(fleet, fmt.Sprintf(`{"spec":{"git":{"url":%q}}}`, w.fleet.URL+"-typo")),
			patch(fleet, fmt.Sprintf(`{"spec":{"git":{"url":%q}}}`, w.fleet.URL)), sites,
		},
	} {
		w.awaitPublished(sites)
		w.reconcile(w.set())
		c.change()
		set := awaitStatus(w, w.set(), "notice "+c.name, func(s *v1alpha1.PackageVariantSet) bool {
			return s.Status.Counts.Pending == c.pending
		})
		if set.Status.Plan != nil {
			t.Errorf("after a change of %s, the set has a plan that its sites have not answered", c.name)
		}
		c.undo()
	}
}

func TestTrickleOfChangesLeavesAPlanToApprove(t *testing.T) {
	const sites = 20
	w := newWorld(t, 0)
	w.createReaders(sites + 1)
	ctx, stop := context.WithCancel(w.ctx)
	var trickle sync.WaitGroup
	defer trickle.Wait()
	defer stop()
	trickle.Go(func() {
		// A new label takes a write of the set's, so each of its passes finds a site pending.
		for i, tick := 0, time.Tick(40*time.Millisecond); ctx.Err() == nil; i++ {
			<-tick
			patch := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"metadata":{"labels":{"beat":"%d"}}}`, i))
			_ = suite.cluster.Client.Patch(ctx, w.site(1+i%sites), patch) // It fails only once the test has ended.
		}
	})
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {mnc: '02'}}")
	set := await(w, w.set(), v1alpha1.ProgressingReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.AwaitingApproval > 0
	})
	if c := set.Status.Counts; c.AwaitingApproval+c.Pending != sites+1 {
		t.Errorf("a plan was cut in the middle of a change: %+v", c)
	}
	w.sluice("alice", "", "approve set/upf --yes", true, "Approved")
	w.awaitFile(sitePath(0)+"/config.yaml", `mnc: "02"`)
}
