package controllers_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
)

// remove takes a Hydration's package out of Git, with further fields of its spec, each after a comma.
func (w *world) remove(h *v1alpha1.Hydration, more string) {
	w.t.Helper()
	w.patch(h.DeepCopy(), `{"spec":{"state":"Absent"%s}}`, more)
	w.vote("alice", h, await(w, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest, allowDeletions)
	await(w, h, v1alpha1.RemovedReason, nil)
}

func TestRemovedSiteOutlastsTheLossOfStoreAndRegistry(t *testing.T) {
	m := newMirrored(t, 0, "")
	m.releaseObjects("app", "v1", "app")
	m.release("kept", "v1", files("kept/kept.yaml", keptObject, "kept/other.yaml", configMap("other", "x")))
	// People have made room for one site, and for something that is none. Another site has a file of theirs.
	m.commit(m.fleet, map[string][]byte{
		"clusters/prepared/.keep": {}, "notes/.keep": {}, "clusters/shared/own.yaml": []byte(configMap("own", "a")),
	})
	const orphan = `,"deletionPolicy":"orphan"`
	removed := []struct {
		site, folder, blueprint, more string
		empty                         bool
	}{
		{"clusters/plain", "/app", "app", "", true},
		{"clusters/prepared", "/app", "app", "", true},
		{"clusters/shared", "/app", "app", "", false},
		{"clusters/orphan", "/app", "app", orphan, false},
		{"clusters/own-orphan", "", "app", orphan, false},
		{"clusters/kept", "/app", "kept", "", false},
		{"clusters/own-kept", "", "kept", "", false},
	}
	for _, c := range removed {
		m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: %s, revision: v1}, downstream: {repo: fleet, package: %s, site: %s}}}`,
			path.Base(c.site), c.blueprint, c.site+c.folder, c.site)
	}
	for _, c := range removed {
		h := await(m.world, m.hydration(path.Base(c.site)), v1alpha1.PublishedReason, nil)
		m.remove(h, c.more)
		m.delete(h)
	}
	await(m.world, m.applyHydration("live", "app", "v1", "clusters/live/app"), v1alpha1.PublishedReason, nil)

	restartManager(t, func() {
		m.must(os.RemoveAll(storeDir()))
		m.must(remote.Delete(m.registry.Tag(tagOf("clusters/live"))))
		for _, c := range removed {
			m.must(remote.Delete(m.registry.Tag(tagOf(c.site))))
		}
		m.inject(imageserver.Down)
	})
	m.awaitFailure("503")
	m.awaitPolls(m.fleet, 2)
	failing := await(m.world, m.repo("fleet"), v1alpha1.MirrorFailedReason, nil).Status
	if a := failing.Artifacts; a.Sites != 8 || a.Behind != 8 || strings.Contains(failing.Ready().Message, "notes") {
		t.Errorf("%d of %d sites are behind: %s", a.Behind, a.Sites, failing.Ready().Message)
	}

	m.inject(nil)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Artifacts.Behind == 0 && r.Status.Artifacts.Sites == 8
	})
	m.must(m.holdsGit("clusters/live")())
	for _, c := range removed {
		if !c.empty {
			m.must(m.holdsGit(c.site)())
		} else if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(c.site))); err != nil || len(got) > 0 {
			t.Errorf("%s has %q: %v", c.site, got, err)
		}
	}
	for _, folder := range []string{"notes", "clusters", "clusters/kept/app"} {
		if _, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf(folder))); err == nil {
			t.Errorf("%s has become an artifact", folder)
		}
	}
}

func TestApprovedOnlyMirrorsARemovalThatLeavesKeptObjects(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, `,"approvedOnly":true`)
	m.release("kept", "v1", files("kept/kept.yaml", keptObject, "kept/other.yaml", configMap("other", "x")))
	for name, site := range map[string]string{"a": "clusters/a", "b": "clusters/b/app"} {
		m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: %[1]s}, spec: {
  upstream: {repo: blueprints, package: kept, revision: v1}, downstream: {repo: fleet, package: clusters/%[1]s/app, site: %s}}}`,
			name, site)
		m.remove(await(m.world, m.hydration(name), v1alpha1.PublishedReason, nil), "")
		m.eventually("the artifact to have only the kept object", m.holdsGit(site))
	}
}

func TestApprovedOnlyLetsPeopleDeleteWhatIsKept(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, `,"approvedOnly":true`)
	m.release("db", "v1", files("db/kept.yaml", keptObject, "db/other.yaml", configMap("other", "x")))
	m.release("db", "v2", files("db/kept.yaml", "", "db/other.yaml", configMap("other", "two")))
	m.release("db", "v3", files("db/other.yaml", configMap("other", "three")))
	m.releaseObjects("app", "v1", "app")
	await(m.world, m.applyHydration("app", "app", "v1", "clusters/a/app"), v1alpha1.PublishedReason, nil)
	m.remove(await(m.world, m.applyHydration("removed", "db", "v1", "clusters/a/db"), v1alpha1.PublishedReason, nil), "")
	// A slip that is undone leaves the folder as the tag has it.
	const stamp = "clusters/a/db/" + lock.FileName
	was := m.folder("")[stamp]
	m.commit(m.fleet, files(stamp, ""))
	m.awaitFailure("in no package")
	m.commit(m.fleet, map[string][]byte{stamp: was})
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, nil)

	m.commit(m.fleet, files("clusters/a/db", ""))
	m.eventually("the artifact to lose the removed package's folder", m.holdsGit("clusters/a"))

	for _, version := range []string{"v1", "v2"} {
		await(m.world, m.applyHydration("live", "db", version, "clusters/b/db"), v1alpha1.PublishedReason, nil)
	}
	m.commit(m.fleet, files("clusters/b/db/"+keptFile, ""))
	m.eventually("the artifact to lose the kept file", m.holdsGit("clusters/b"))
	await(m.world, m.applyHydration("live", "db", "v3", "clusters/b/db"), v1alpha1.PublishedReason, nil)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, nil)

	// Any other file is part of what was approved.
	m.commit(m.fleet, files("clusters/b/db/other.yaml", ""))
	m.awaitFailure("people's edits")
}

func TestApprovedOnlyPrunesAnAdoptedSiteAndRefusesAnOrphan(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, `,"approvedOnly":true`)
	m.releaseObjects("app", "v1", "app")
	m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: a}, spec: {adoptionPolicy: adoptExisting,
  upstream: {repo: blueprints, package: app, revision: v1}, downstream: {repo: fleet, package: clusters/a, site: clusters/a}}}`)
	h := await(m.world, m.hydration("a"), v1alpha1.PublishedReason, nil)

	m.patch(h.DeepCopy(), `{"spec":{"state":"Absent","deletionPolicy":"orphan"}}`)
	await(m.world, h, v1alpha1.CannotOrphanReason, func(h *v1alpha1.Hydration) bool { return !h.Waiting() }, "approvedOnly")

	m.remove(h, `,"deletionPolicy":"delete"`)
	if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("clusters/a"))); err != nil || len(got) > 0 {
		t.Errorf("the removed site has %q: %v", got, err)
	}
}

func TestLastOfSeveralSitesKeepsItsTagWhenItsSetIsCreatedAgain(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.releaseObjects("app", "v1", "app")
	apply := func(set, targets string) {
		m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: PackageVariantSet, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: app, revision: v1},
  targets: [{list: [%s], template: {downstream: {repo: fleet, packageExpr: '"shops/shop-" + target.name'}}}]}}`, set, targets)
	}
	apply("old", "{name: oslo}, {name: rome}")
	m.awaitCounts(m.namedSet("old"), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2})
	m.deleteWithChildren(m.namedSet("old"))

	apply("new", "{name: oslo}")
	m.awaitCounts(m.namedSet("new"), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1})
	if got := m.children()[0].Status.Artifact.Reference; !strings.HasSuffix(got, tagOf("shops/shop-oslo")) {
		t.Errorf("its artifact is %s", got)
	}
	if _, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("shops"))); err == nil {
		t.Error("both shops have become one artifact")
	}
}

func TestFormerTagOfASiteOutlastsALostStore(t *testing.T) {
	m := newMirrored(t, 0, "")
	for _, version := range []string{"v1", "v2", "v3"} {
		m.releaseObjects("app", version, "app")
	}
	m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: a}, spec: {
  upstream: {repo: blueprints, package: app, revision: v1}, downstream: {repo: fleet, package: labs/x/app, site: labs/x/app}}}`)
	h := await(m.world, m.hydration("a"), v1alpha1.PublishedReason, nil)
	// With the new version, the lock no longer names the former site.
	m.patch(h, `{"spec":{"downstream":{"site":"labs/x"},"upstream":{"revision":"v2"}}}`)
	await(m.world, h, v1alpha1.PublishedReason, nil)

	restartManager(t, func() { m.must(os.RemoveAll(storeDir())) })
	m.patch(h, `{"spec":{"upstream":{"revision":"v3"}}}`)
	await(m.world, h, v1alpha1.PublishedReason, nil)
	m.awaitFile("labs/x/app/objects.yaml", "appv3")
	m.eventually("the former tag to follow its folder", m.holdsGit("labs/x/app"))
}

func TestMarkOfAnOrphanedSiteIsNoEdit(t *testing.T) {
	t.Parallel()
	m := newMirrored(t, 0, "")
	m.releaseObjects("app", "v1", "app")
	m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: a}, spec: {
  upstream: {repo: blueprints, package: app, revision: v1}, downstream: {repo: fleet, package: clusters/a, site: clusters/a}}}`)
	h := await(m.world, m.hydration("a"), v1alpha1.PublishedReason, nil)
	m.remove(h, `,"deletionPolicy":"orphan"`)
	if m.folder("clusters/a")[ledger.KeepFile] == nil {
		t.Fatal("the site has no mark")
	}

	m.patch(h, `{"spec":{"state":"Present","adoptionPolicy":"adoptExisting"}}`)
	await(m.world, h, v1alpha1.PublishedReason, nil)
	if m.folder("clusters/a")[ledger.KeepFile] != nil || m.lock("clusters/a").Render != "" {
		t.Error("the mark has become part of the package")
	}
}

func TestApprovedOnlyMirrorsWhatPullRequestsPublishAndRemove(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 0)
	m := mirror(w.world, `,"approvedOnly":true`)
	m.release("db", "v1", files("db/kept.yaml", keptObject, "db/other.yaml", configMap("other", "x")))
	m.releaseObjects("app", "v1", "app")
	pulls := 0
	merge := func() {
		pulls++
		w.merge(pulls, v1alpha1.MergeBySquash)
	}
	for _, c := range []struct{ name, blueprint, folder, site string }{
		{"emptied", "app", "clusters/a/app", "clusters/a"},
		{"kept", "db", "clusters/b", "clusters/b"},
	} {
		m.apply(`{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: %s}, spec: {
  upstream: {repo: blueprints, package: %s, revision: v1}, downstream: {repo: fleet, package: %s, site: %s}}}`,
			c.name, c.blueprint, c.folder, c.site)
		merge()
		h := await(m.world, m.hydration(c.name), v1alpha1.PublishedReason, nil)
		m.must(m.holdsGit(c.site)())

		m.patch(h.DeepCopy(), `{"spec":{"state":"Absent"}}`)
		m.vote("alice", h, await(m.world, h, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest, allowDeletions)
		merge()
		await(m.world, h, v1alpha1.RemovedReason, nil)
	}
	if got, _, err := imageserver.Pull(m.ctx, m.registry.Tag(tagOf("clusters/a"))); err != nil || len(got) > 0 {
		t.Errorf("the emptied site has %q: %v", got, err)
	}
	m.must(m.holdsGit("clusters/b")())
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, nil)
}
