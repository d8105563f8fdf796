package controllers_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
)

// reportArtifact has a site's cluster say that it runs an artifact, in Flux's words.
func (m *mirrored) reportArtifact(site int, digest, state string) {
	m.t.Helper()
	m.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: report-%s}, data: {commit: main@%s, state: %s}}",
		m.site(site).Name, digest, state)
}

// pass lets time go by for the manager, and tells it.
func (m *mirrored) pass(d time.Duration) {
	m.t.Helper()
	suite.clock.ahead.Add(int64(d))
	m.reconcile(m.repo("fleet"), m.child(0), m.set())
}

func TestSoakAndTimeoutBeginWhenTheTagHasMoved(t *testing.T) {
	for name, health := range map[string]string{"unchecked": "", "checked": checked} {
		t.Run(name, func(t *testing.T) {
			defer suite.clock.ahead.Store(0)
			m := newMirrored(t, 0, "")
			m.createSites(3)
			m.applyRollout("v1", "", health)
			m.awaitMirrored(0, 1, 2)
			await(m.world, m.set(), v1alpha1.PublishedReason, nil)

			m.inject(imageserver.Down)
			m.applyRollout("v2", "{waves: [{count: 1}], soak: 30m}", health)
			m.awaitTag(m.child(0), "503")
			m.report(0, "well") // Not even a cluster that reads Git proves anything yet.
			m.pass(2 * time.Hour)
			await(m.world, m.set(), v1alpha1.ScheduledReason, nil, "waiting for 1 site to be mirrored", "503")
			m.assertUpgraded("0")

			m.inject(nil)
			await(m.world, m.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
				return health == "" || h.Status.Health.State == v1alpha1.HealthHealthy && !h.Status.History[0].Failed
			})
			m.pass(25 * time.Minute)
			m.assertUpgraded("0")
			m.pass(10 * time.Minute)
			m.assertUpgraded("0 1 2")
		})
	}
}

func TestOnlyTheSitesOwnArtifactWithTheChangeIsProof(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.createSites(3)
	m.applyRollout("v1", "", checked)
	m.awaitPublished(3)
	canary := testbed.SiteFolder(0)
	old := m.digest(canary)
	m.applyRollout("v2", "{waves: [{count: 1}, {count: 1}], autoRollback: true}", checked)
	await(m.world, m.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
	upgraded := m.digest(canary)
	for _, digest := range []string{old, m.digest(testbed.SiteFolder(1))} {
		m.reportArtifact(0, digest, "well")
		m.assertUpgraded("0")
	}

	// The tag has moved on for the sake of another file, and the cluster is one artifact behind.
	m.commit(m.fleet, files(canary+"/own.yaml", configMap("own", "a")))
	m.awaitMirrored(0)
	m.reportArtifact(0, upgraded, "well")
	m.assertUpgraded("0 1")

	m.awaitMirrored(1)
	m.reportArtifact(1, m.digest(testbed.SiteFolder(1)), "ill")
	m.assertUpgraded("0")
	m.awaitMirrored(1)
}

func TestTagThatMissedItsWindowWaitsForTheNext(t *testing.T) {
	defer suite.clock.ahead.Store(0)
	m := newMirrored(t, 1, "")
	m.createSites(2)
	// It is open from the last hour to the next but one.
	window := fmt.Sprintf(`{windows: [{schedule: "0 %d * * *", duration: 3h}]}`, (time.Now().UTC().Hour()+23)%24)
	m.applyRollout("v1", window, "")
	m.vote("alice", m.set(), m.awaitPlan(2, 2))
	m.awaitPublished(2)
	site := testbed.SiteFolder(0)
	before := m.digest(site)

	m.inject(imageserver.Down)
	m.applyRollout("v2", window, "")
	m.vote("alice", m.set(), m.awaitPlan(2, 2))
	m.awaitTag(m.child(0), "503")
	m.pass(4 * time.Hour)
	m.awaitTag(m.child(0), "a maintenance window until")
	m.inject(nil)
	m.assertStays(site, before)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, nil, "2 wait for a window")

	// An emergency at the other site takes all that Git has for it along.
	m.patch(m.site(1), `{"data":{"size":"large"}}`)
	m.vote("bob", m.child(1), await(m.world, m.child(1), v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest, emergency)
	m.awaitFile(sitePath(1)+"/deployment.yaml", "replicas: 6")
	m.awaitMirrored(1)
	m.assertStays(site, before)

	m.pass(20 * time.Hour)
	m.awaitPublished(2)
	m.awaitMirrored(0)

	// What people commit keeps to no window.
	m.pass(4 * time.Hour)
	m.commit(m.fleet, files(site+"/own.yaml", configMap("own", "a")))
	m.awaitMirrored(0)
}

// freeze gives the Repository "fleet" one that has begun.
func (w *world) freeze() {
	w.t.Helper()
	w.patch(w.repo("fleet"), `{"spec":{"freezes":[{"start":%q,"end":%q,"reason":"Christmas"}]}}`,
		time.Now().Add(-time.Hour).Format(time.RFC3339), time.Now().Add(time.Hour).Format(time.RFC3339))
}

func TestFreezeHoldsATagThatIsBehindButNotTheFirstMirroring(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)
	w.freeze()
	m := mirror(w, "")
	m.awaitMirrored(0, 1)
	w.patch(w.repo("fleet"), `{"spec":{"freezes":null}}`)

	before := m.digest(testbed.SiteFolder(0))
	m.inject(imageserver.Down)
	w.applySet("v2", "edge")
	m.awaitTag(w.child(0), "503")
	w.freeze()
	m.awaitTag(w.child(0), "Christmas")
	m.inject(nil)
	m.assertStays(testbed.SiteFolder(0), before)

	// To begin anew lifts no freeze from a tag that exists.
	artifacts := `{"spec":{"artifacts":{"url":"oci://%s/%s"}}}`
	for _, path := range []string{"mistyped", "fleet"} {
		w.patch(w.repo("fleet"), artifacts, m.registry.Host, path)
		awaitStatus(w, w.child(0), "name "+path, func(h *v1alpha1.Hydration) bool {
			return strings.Contains(h.Status.Artifact.Reference, "/"+path+"/")
		})
	}
	m.awaitTag(w.child(0), "Christmas")
	m.assertStays(testbed.SiteFolder(0), before)

	// A removal leaves no lock that says that it was an emergency.
	w.delete(w.site(1))
	w.vote("bob", w.set(), await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions).Status.Plan.Digest, emergency, allowDeletions)
	w.awaitSet(v1alpha1.MirroringReason, v1alpha1.SetCounts{Targets: 1, Mirroring: 1})
	if got, _, err := imageserver.Pull(w.ctx, m.registry.Tag(tagOf(testbed.SiteFolder(1)))); err != nil || len(got) > 0 {
		t.Errorf("the removed site has %q: %v", got, err)
	}

	w.patch(w.repo("fleet"), `{"spec":{"freezes":null}}`)
	w.awaitPublished(1)
}

func TestFreezeHoldsTheTagOfASiteThatAPackageHasLeft(t *testing.T) {
	t.Run("whole", func(t *testing.T) {
		freezeSiteThatAPackageHasLeft(t, files("app/other.yaml", configMap("other", "x")), 0)
	})
	t.Run("but for a kept object", func(t *testing.T) {
		const lockKeptAndMark = 3
		freezeSiteThatAPackageHasLeft(t, files("app/other.yaml", configMap("other", "x"), "app/kept.yaml", keptObject), lockKeptAndMark)
	})
}

func freezeSiteThatAPackageHasLeft(t *testing.T, blueprint map[string][]byte, filesLeft int) {
	t.Helper()
	m := newMirrored(t, 0, "")
	m.release("app", "v1", blueprint)
	h := m.applyHydration("app", "app", "v1", "clusters/a/app")
	await(m.world, h, v1alpha1.PublishedReason, nil)
	before := m.digest("clusters/a")

	m.inject(imageserver.Down)
	m.applyHydration("app", "app", "v1", "clusters/b/app")
	m.vote("alice", h, await(m.world, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest, allowDeletions)
	m.awaitTag(h, "503")
	m.freeze()
	m.awaitTag(h, "Christmas")
	m.inject(nil)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, nil, "2 wait for a window")
	m.assertStays("clusters/a", before)

	restartManager(t, func() { m.must(os.RemoveAll(storeDir())) })
	m.awaitPolls(m.fleet, 4)
	m.assertStays("clusters/a", before)

	m.patch(m.repo("fleet"), `{"spec":{"freezes":null}}`)
	m.eventually("the old site to lose the package", func() error {
		got, digest, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("clusters/a")))
		if digest == before || len(got) != filesLeft {
			return fmt.Errorf("it has %d files", len(got))
		}
		return err
	})
}

func TestEarlierEmergencyLetsNoLaterChangeThroughAFreeze(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 1, "")
	m.releaseObjects("dns", "v1", "dns")
	m.releaseObjects("app", "v1", "app")
	dns := await(m.world, m.applyHydration("dns", "dns", "v1", "clusters/a/dns"), v1alpha1.AwaitingApprovalReason, nil)
	m.vote("bob", dns, dns.Status.Draft.Digest, emergency)
	await(m.world, dns, v1alpha1.PublishedReason, nil)
	before := m.digest("clusters/a")

	m.patch(m.repo("fleet"), `{"spec":{"artifacts":null}}`)
	app := await(m.world, m.applyHydration("app", "app", "v1", "clusters/a/app"), v1alpha1.AwaitingApprovalReason, nil)
	m.vote("alice", app, app.Status.Draft.Digest)
	await(m.world, app, v1alpha1.PublishedReason, nil)
	await(m.world, dns, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Artifact == nil })
	m.freeze()
	m.patch(m.repo("fleet"), `{"spec":{"artifacts":{"url":"oci://%s/fleet","insecure":true}}}`, m.registry.Host)
	m.awaitTag(app, "Christmas")
	m.assertStays("clusters/a", before)
}

func TestDependantWaitsForItsDependencysTag(t *testing.T) {
	t.Parallel()
	m := mirror(newShops(t, 0), "")
	m.inject(refuse("clusters/oslo", 500))
	m.releaseObjects("base", "v1", "base")
	m.releaseObjects("app", "v1", "app")
	m.applyShopSet("base", "base", "v1", "", "")
	app := m.applyShopSet("app", "app", "v1", afterBase, "")
	m.awaitCounts(app, v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1},
		"waits for set/base to be in the site's artifact")
	m.inject(nil)
	m.awaitBothShops(app)
}
