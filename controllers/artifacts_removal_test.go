package controllers_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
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

	restartManager(t, func() {
		m.must(os.RemoveAll(storeDir()))
		for _, c := range removed {
			m.must(remote.Delete(m.registry.Tag(tagOf(c.site))))
		}
		m.inject(imageserver.Down)
	})
	m.awaitFailure("503")
	m.awaitPolls(m.fleet, 2)
	failing := await(m.world, m.repo("fleet"), v1alpha1.MirrorFailedReason, nil).Status
	if a := failing.Artifacts; a.Sites != 7 || a.Behind != 7 || strings.Contains(failing.Ready().Message, "notes") {
		t.Errorf("%d of %d sites are behind: %s", a.Behind, a.Sites, failing.Ready().Message)
	}

	m.inject(nil)
	await(m.world, m.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Artifacts.Behind == 0 && r.Status.Artifacts.Sites == 7
	})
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
  upstream: {repo: blueprints, package: kept, revision: v1}, downstream: {repo: fleet, package: clusters/%[1]s/app, site: %s}}}`, name, site)
		m.remove(await(m.world, m.hydration(name), v1alpha1.PublishedReason, nil), "")
		m.eventually("the artifact to have only the kept object", m.holdsGit(site))
	}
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
