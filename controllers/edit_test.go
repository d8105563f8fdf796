package controllers_test

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// typist is the standard input and output of an editor that prints its path, and
// saves what it is then given.
type typist struct {
	path   string
	change func(string) string
	shown  chan struct{}
	typed  io.Reader
	out    strings.Builder
}

func (t *typist) Write(p []byte) (int, error) {
	if t.path == "" && filepath.IsAbs(string(p)) {
		t.path = strings.TrimSpace(string(p))
		close(t.shown)
		return len(p), nil
	}
	return t.out.Write(p)
}

func (t *typist) Read(p []byte) (int, error) {
	if <-t.shown; t.typed == nil {
		data, err := os.ReadFile(t.path)
		if err != nil {
			return 0, err
		}
		t.typed = strings.NewReader(t.change(string(data)))
	}
	return t.typed.Read(p)
}

// edit runs `sluice edit` as eve. A failure must keep the text, and success must
// leave no file. Its tests set the environment, so they are not parallel.
func (w *world) edit(args string, change func(string) string, ok bool, words string) {
	w.t.Helper()
	w.t.Setenv("TMPDIR", w.t.TempDir())
	w.t.Setenv("EDITOR", "false")
	w.t.Setenv("KUBE_EDITOR", `sh -c 'echo "$0"; cat > "$0.new" && mv "$0.new" "$0"'`)

	typed := ""
	user := &typist{shown: make(chan struct{}), change: func(shown string) string { typed = change(shown); return typed }}
	cmd := w.command("eve", "edit "+args)
	cmd.SetIn(user)
	cmd.SetOut(user)
	err := cmd.ExecuteContext(w.ctx)
	if err != nil {
		user.out.WriteString(err.Error())
	}
	out := user.out.String()
	if (err == nil) != ok || !strings.Contains(out, words) {
		w.t.Fatalf("sluice edit %s: got %q, want %q", args, out, words)
	}
	if kept, err := os.ReadFile(user.path); ok && err == nil || !ok && (string(kept) != typed || !strings.Contains(out, user.path)) {
		w.t.Errorf("sluice edit %s: %s holds %q, after %q", args, user.path, kept, out)
	}
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func appending(text string) func(string) string {
	return func(shown string) string { return shown + "---\n" + text }
}

func (w *world) sitePatches(h *v1alpha1.Hydration, want int) {
	w.t.Helper()
	await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Spec.SitePatches) == want })
}

func TestEditIsApprovedAndOutlastsAnUpgrade(t *testing.T) {
	w := newWorld(t, 1)
	w.createSet(2)
	w.vote("alice", w.set(), w.awaitPlan(2, 2))
	w.awaitPublished(2)
	const site = "hydration/upf-site-00001"

	w.edit(site, replacing("value: info", "value: debug"), true, "change Deployment.apps")
	first := w.awaitPlan(1, 2)
	// The second edit starts from the waiting draft.
	w.edit(site, func(shown string) string {
		shown = strings.Replace(shown, "value: debug", "value: trace", 1)
		var kept []string
		for document := range strings.SplitSeq(shown, "---\n") {
			if !strings.Contains(document, "PodDisruptionBudget") {
				kept = append(kept, document)
			}
		}
		return strings.Join(append(kept, configMap("extra", "added")), "---\n")
	}, true, "awaits approval")
	// The counts stay as they are, so only the digest shows that the set has caught up.
	plan := await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Plan.Digest != first
	}).Status.Plan.Digest
	w.assertPushes(1)
	w.vote("alice", w.set(), plan)
	w.awaitPublished(2)
	w.sitePatches(w.child(1), 3)

	upgrade := w.upf("2.0.0")
	upgrade["upf/deployment.yaml"] = []byte(strings.Replace(string(upgrade["upf/deployment.yaml"]),
		"env:\n", "env:\n            - {name: NEW, value: new}\n", 1))
	w.release("upf", "v3", upgrade)
	w.applySet("v3", "edge")
	w.vote("alice", w.set(), w.awaitPlan(2, 2))
	w.awaitPublished(2)
	w.must(w.folderHas(sitePath(1), "upf:2.0.0", "value: new", "LOG_LEVEL\n              value: trace", "value: added")())
	w.must(w.folderHas(sitePath(0), "value: info", "PodDisruptionBudget")())
	for name, data := range w.folder(sitePath(1)) {
		// The lock has the patch that removes it.
		if path.Base(name) != "sluice.lock" && strings.Contains(string(data), "PodDisruptionBudget") {
			t.Error("the removed object is back in", name)
		}
	}
}

func TestEditThatFailsWritesNothing(t *testing.T) {
	w := newWorld(t, 0)
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	w.release("app", "v1", files("app/a.yaml", configMap("a", "one"), "app/b.yaml", configMap("b", "two")))
	h := w.applyHydration("site", "app", "v1", "app", `pipeline: {validators: [{image: starlark, configMap: {source: `+
		`"[fail('no forbidden value') for o in ctx.resource_list['items'] if o.get('data', {}).get('value') == 'forbidden']"}}]}`)
	before := await(w, h, v1alpha1.PublishedReason, nil)
	const site, secret = "hydration/site", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}\n"

	w.edit(site, replacing(), true, "Nothing was changed")
	w.edit(site, func(string) string { return "" }, true, "Nothing was changed")
	w.edit(site, appending("# A comment.\n"), true, "neither comments")
	w.edit(site, replacing("one", "[one"), false, "site.yaml:")
	w.edit(site, appending(secret), false, "--allow-secret-values")
	t.Setenv("KUBE_EDITOR", "")
	w.sluice("eve", "", "edit "+site, false, "the editor failed")
	w.sluice("eve", "", "edit set/upf", false, "one site")
	t.Setenv("EDITOR", "sed -i.bak s/one/mine/")
	w.sluice("alice", "", "edit "+site, false, "forbidden")
	if now := await(w, h, v1alpha1.PublishedReason, nil); now.Generation != before.Generation {
		t.Fatalf("the spec was written: %+v", now.Spec)
	}

	w.edit(site, replacing("one", "forbidden"), false, "no forbidden value")
	w.sitePatches(h, 0)
	w.assertPushes(1)

	// Someone else is quicker, in the spec and then in Git.
	w.edit(site, func(shown string) string {
		w.patch(h, `{"spec":{"sitePatches":[{"target":{"name":"b"},"patch":"metadata: {labels: {by: them}}"}]}}`)
		w.awaitFile("app/b.yaml", "them")
		return strings.Replace(shown, "one", "mine", 1)
	}, false, "changed in the meantime")
	w.sitePatches(h, 1)
	w.edit(site, func(shown string) string {
		w.commit(w.fleet, files("app/a.yaml", configMap("a", "git")))
		await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
		return strings.Replace(shown, "one", "mine", 1)
	}, false, "changed in the meantime")

	// An edit in Git stays, and is not overruled.
	w.edit(site, replacing("value: git", "value: mine"), false, "made in Git")
	w.edit(site+" --allow-secret-values", appending(secret), true, "add Secret db")
	w.awaitFile("app/added.yaml", "hunter2")
	w.must(w.folderHas("app", "value: git", "by: them")())
}
