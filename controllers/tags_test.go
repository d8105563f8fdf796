package controllers_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// newWorkshopWithoutAtomic returns a workshop whose "company" is like Azure DevOps or CodeCommit.
func newWorkshopWithoutAtomic(t *testing.T, required int) workshop {
	t.Helper()
	w := newWorkshop(t, required)
	w.companyGit("config", "receive.advertiseAtomic", "false")
	return w
}

func (w workshop) companyGit(args ...string) string {
	w.t.Helper()
	out, err := w.company.Git(args...)
	w.must(err)
	return out
}

// protect makes the server refuse every push that has a ref with some text in its name.
func (w workshop) protect(text string) {
	w.t.Helper()
	hooks := w.t.TempDir()
	script := "#!/bin/sh\nif grep -q " + text + "; then echo it is protected; exit 1; fi\n"
	w.must(os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(script), 0o700))
	w.companyGit("config", "core.hooksPath", hooks)
}

func (w workshop) unprotect() { w.companyGit("config", "--unset", "core.hooksPath") }

// publish waits until dns is at a version on the branch, and returns that commit.
func (w workshop) publish(version string) string {
	w.t.Helper()
	w.write("zone.yaml", configMap("zone", version))
	w.push("", true, "")
	return await(w.world, w.hydration("company.dns"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Published.Version == version
	}).Status.Published.Commit
}

func (w workshop) awaitAllTagged() {
	w.t.Helper()
	await(w.world, w.repo("company"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.TaggedCommit != "" })
}

func TestVersionsComeAndGoWithoutAtomic(t *testing.T) {
	t.Parallel()
	w := newWorkshopWithoutAtomic(t, 0)
	for _, version := range []string{"v1", "v2"} {
		w.publish(version)
	}
	w.awaitTags("dns/v1", "dns/v2")

	// A deletion that the server refuses makes no commit.
	tip := w.companyGit("rev-parse", "main")
	w.protect("refs/tags/")
	w.remove("dns@v2", true, "--allow-deletions")
	w.run("alice", "approve hydration/company.dns --yes --allow-deletions", true, "Approved as alice")
	await(w.world, w.repo("company"), v1alpha1.PushFailedReason, nil, "it is protected")
	if w.companyGit("rev-parse", "main") != tip {
		t.Error("a commit records a deletion that was refused")
	}
	w.unprotect()
	w.awaitTags("dns/v1")
	await(w.world, w.repo("company"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Commit != tip })
	w.awaitPolls(w.company, 3)
	w.awaitTags("dns/v1")
}

// This test is not parallel, since it restarts the manager.
func TestRefusedTagArrivesLateAndHoldsNothing(t *testing.T) {
	w := newWorkshopWithoutAtomic(t, 0)
	w.protect("refs/tags/dns/")
	commits := map[string]string{}
	for _, version := range []string{"v1", "v2", "v3"} {
		commits["dns/"+version] = w.publish(version)
	}
	w.push("--package web", true, "")
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: site}
spec: {upstream: {repo: company, package: web, revision: v1}, downstream: {repo: company, package: edge/web}}
`)
	await(w.world, w.hydration("site"), v1alpha1.PublishedReason, nil)
	w.awaitTags("web/v1")
	w.reconcile(w.repo("company")) // The pass that pushed that tag met no refusal.
	await(w.world, w.repo("company"), v1alpha1.PushFailedReason, nil, "it is protected", "not tagged yet: dns/v1, dns/v2, dns/v3")

	// Git says which tags are missing, and a person's tag stays where it is.
	restartManager(t, func() {
		w.must(os.RemoveAll(storeDir()))
		commits["dns/v2"] = w.commit(w.company, files("README.md", "Later."))
		w.must(w.company.Tag("dns/v2", "main"))
		w.unprotect()
	})
	w.awaitTags("dns/v1", "dns/v2", "dns/v3", "web/v1")
	for tag, want := range commits {
		if got := w.companyGit("rev-parse", tag); got != want {
			t.Errorf("%s is at %s, want %s", tag, got, want)
		}
	}
	w.awaitAllTagged()

	// A tag that a person deletes stays deleted, whatever Sluice forgets.
	restartManager(t, func() {
		w.must(os.RemoveAll(storeDir()))
		w.companyGit("tag", "--delete", "dns/v3")
	})
	w.awaitPolls(w.company, 4)
	w.delete(w.repo("company"))
	w.deployment("company", w.company, 0)
	await(w.world, w.repo("company"), v1alpha1.SyncedReason, nil)
	w.awaitPolls(w.company, 4)
	w.awaitTags("dns/v1", "dns/v2", "web/v1")
	if got := w.companyGit("rev-parse", "main"); got != commits["dns/v2"] {
		t.Errorf("the restarts have made a commit: %s", strings.TrimSpace(w.companyGit("show", got)))
	}
}

func TestVersionThatAPersonUndidOrAmendedGetsNoTag(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(w workshop, git func(...string), dir string){
		"revert": func(_ workshop, git func(...string), _ string) { git("revert", "--no-edit", "HEAD") },
		"amend": func(w workshop, git func(...string), dir string) {
			w.must(os.WriteFile(filepath.Join(dir, "dns", "zone.yaml"), []byte(configMap("zone", "unseen")), 0o600))
			git("commit", "--all", "--amend", "--no-edit")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshopWithoutAtomic(t, 0)
			w.publish("v1")
			w.awaitTags("dns/v1")
			w.protect("refs/tags/")
			w.publish("v2")
			await(w.world, w.repo("company"), v1alpha1.PushFailedReason, nil, "not tagged yet: dns/v2")

			dir := t.TempDir()
			inClone := []string{"-C", dir, "--git-dir=.git", "-c", "user.name=Person", "-c", "user.email=person@example.com"}
			git := func(args ...string) { w.companyGit(slices.Concat(inClone, args)...) }
			w.companyGit("clone", w.company.URL, dir)
			change(w, git, dir)
			git("push", "--force", "origin", "main")
			await(w.world, w.repo("company"), v1alpha1.SyncedReason, nil)
			w.unprotect()
			w.awaitPolls(w.company, 3)
			w.awaitTags("dns/v1")
		})
	}
}
