package controllers_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// workshop is a world with the writable Repository "company". In it, carol has
// the rights that the manual asks for, and a folder.
type workshop struct {
	*world
	company *gitserver.Repo
	dir     string
}

func newWorkshop(t *testing.T, required int) workshop {
	t.Helper()
	w := workshop{world: newWorld(t, 0), dir: filepath.Join(t.TempDir(), "dns")}
	w.company = w.remote("company")
	w.deployment("company", w.company, required)
	w.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: author}
rules:
  - {apiGroups: [sluice.dev], resources: [repositories], verbs: [get]}
  - {apiGroups: [sluice.dev], resources: [hydrations], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: author}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: author}
subjects: [{kind: User, name: carol}]
`)
	return w
}

// run stops the test where sluice would let it go on.
func (w *world) run(user, args string, ok bool, words string) {
	w.t.Helper()
	if w.sluice(user, "", args, ok, words); w.t.Failed() {
		w.t.FailNow()
	}
}

func (w workshop) write(pairs ...string) {
	w.t.Helper()
	for name, content := range files(pairs...) {
		name = filepath.Join(w.dir, name)
		w.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o750), os.WriteFile(name, content, 0o600)))
	}
}

func (w workshop) push(flags string, ok bool, words string) {
	w.t.Helper()
	w.run("carol", "pkg push "+w.dir+" --repo company "+flags, ok, words)
}

func (w workshop) remove(what string, ok bool, words string) {
	w.t.Helper()
	w.run("carol", "pkg delete "+what+" --repo company", ok, words)
}

// approve lets alice approve the draft of dns, and waits for these tags.
func (w workshop) approve(flags, reason string, tags ...string) {
	w.t.Helper()
	w.run("alice", "approve hydration/company.dns --yes "+flags, true, "Approved as alice")
	w.awaitTags(tags...)
	await(w.world, w.hydration("company.dns"), reason, nil)
}

func (w workshop) awaitTags(tags ...string) {
	w.t.Helper()
	w.eventually(fmt.Sprint("the tags ", tags), func() error {
		got, err := w.company.Git("tag")
		if err == nil && got != strings.Join(tags, "\n") {
			err = fmt.Errorf("they are %q", got)
		}
		return err
	})
}

func (w workshop) filesAt(revision, dir string) map[string][]byte {
	w.t.Helper()
	found, err := w.company.Files(revision, dir)
	w.must(err)
	return found
}

func (w workshop) assertHeld(n int) {
	w.t.Helper()
	var held corev1.ConfigMapList
	if w.must(suite.cluster.Client.List(w.ctx, &held, client.InNamespace(w.ns))); len(held.Items) != n {
		w.t.Errorf("got %d ConfigMaps, want %d", len(held.Items), n)
	}
}

func (w workshop) use(revision string) {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: edge}
spec:
  upstream: {repo: company, package: dns, revision: %s}
  downstream: {repo: fleet, package: edge/dns}
`, revision)
	await(w.world, w.hydration("edge"), v1alpha1.PublishedReason, nil)
}

func TestPackageLifeCycle(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 1)
	w.run("carol", "pkg init "+w.dir+" --description Names --repo company", true, "sluice approve hydration/company.dns")
	w.write("zone.yaml", configMap("zone", "one"))
	w.push("", true, "the draft to add dns awaits approval")
	if w.awaitPolls(w.company, 2); w.company.Pushes() > 0 {
		t.Fatal("pushed without approval")
	}
	w.approve("", v1alpha1.PublishedReason, "dns/v1")
	first := w.filesAt("dns/v1", "dns")
	if !strings.Contains(string(first["Kptfile"]), "description: Names") || first["README.md"] == nil || first["zone.yaml"] == nil {
		t.Errorf("v1 is %s", first)
	}
	w.push("", true, "dns is still at v1")

	w.write("zone.yaml", configMap("zone", "two"))
	w.push("", true, "the draft to update dns")
	w.remove("dns@v1", false, "has to publish its change first")
	w.approve("", v1alpha1.PublishedReason, "dns/v1", "dns/v2")
	if diff := cmp.Diff(first, w.filesAt("dns/v1", "dns")); diff != "" {
		t.Errorf("v1 has moved: %s", diff)
	}
	w.assertHeld(1)

	w.use("v1")
	w.awaitFile("edge/dns/zone.yaml", "one")
	w.remove("dns@v1", false, "dns/v1 is not deleted: it is in use")
	w.remove("dns@v9", false, "dns has no version v9")
	w.remove("dns", false, "in use by Hydration edge")
	w.remove("dns@v2", true, "--allow-deletions")
	w.remove("dns@v9", false, "dns has no version v9")
	w.run("alice", "approve hydration/company.dns --yes", false, "--allow-deletions")
	w.approve("--allow-deletions", v1alpha1.PublishedReason, "dns/v1")
	var approvals v1alpha1.ApprovalList
	w.must(suite.cluster.Client.List(w.ctx, &approvals, client.InNamespace(w.ns)))
	deletion := slices.IndexFunc(approvals.Items, func(a v1alpha1.Approval) bool { return a.Spec.AllowDeletions })
	await(w.world, &approvals.Items[deletion], v1alpha1.PublishedReason, nil)

	// The number of a deleted version is not used again.
	w.write("zone.yaml", configMap("zone", "three"))
	w.push("", true, "awaits approval")
	w.approve("", v1alpha1.PublishedReason, "dns/v1", "dns/v3")

	w.delete(w.hydration("edge"))
	w.awaitPolls(w.company, 3)
	w.remove("dns", true, "delete dns/v1, dns/v3")
	ofVersions := await(w.world, w.hydration("company.dns"), v1alpha1.AwaitingApprovalReason, needsAllowDeletions).Status.Draft.Digest
	w.approve("--allow-deletions", v1alpha1.AwaitingApprovalReason)
	await(w.world, w.hydration("company.dns"), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Draft.Digest != ofVersions && needsAllowDeletions(h)
	}, "remove dns")
	w.remove("dns", true, "remove dns")
	w.approve("--allow-deletions", v1alpha1.RemovedReason)
	w.remove("dns", true, "Deleted hydration/company.dns")
	if w.assertHeld(0); len(w.filesAt("main", "dns")) > 0 {
		t.Error("the folder is left")
	}
	w.remove("dns", false, "no Hydration")
}

func TestPushAdoptsAPackageThatPeopleKept(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	w.must(w.company.Tag("dns/v7", w.commit(w.company, files("dns/zone.yaml", configMap("zone", "old")))))
	w.write("zone.yaml", configMap("zone", "new"))
	w.awaitPolls(w.company, 3)
	w.push("", false, "--adopt")
	w.remove("dns", true, "Deleted hydration/company.dns")
	w.push("--adopt", true, "by a person")
	w.approve("", v1alpha1.PublishedReason, "dns/v7", "dns/v8")
	for tag, want := range map[string]string{"dns/v7": "old", "dns/v8": "new"} {
		if got := string(w.filesAt(tag, "dns")["zone.yaml"]); got != configMap("zone", want) {
			t.Errorf("%s has %s", tag, got)
		}
	}
}

func TestPushIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	w.write("zone.yaml", configMap("zone", "one"))
	w.push("--repo nowhere", false, `no Repository "nowhere"`)
	w.push("--repo blueprints", false, "read-only")
	w.applyHydration("site", "upf", "v1", "edge/upf")
	w.push("--repo fleet --package edge/upf", false, "is no blueprint")
	w.run("alice", "pkg push "+w.dir+" --repo company", false, "forbidden")
	w.patch(w.repo("company"), `{"spec":{"refusePlainSecrets":true}}`)
	w.write("secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: b}}")
	w.push("", false, "refuses plain Secrets")
	w.assertHeld(0)

	w.write("secret.yaml", configMap("zone", "again"))
	w.push("--no-local-check", false, "also defined")
	if w.awaitPolls(w.company, 2); w.company.Pushes() > 0 {
		t.Error("an invalid package is published")
	}
}

func TestChartIsPublishedWholeAndKeepsItsEdits(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	w.patch(w.repo("company"), `{"spec":{"refusePlainSecrets":true}}`)
	template := "{{- if not .Values.existingSecret }}\n" + configMap("zone", "{{ .Values.zone }}") + "{{- end }}\n"
	w.write("Chart.yaml", "apiVersion: v2\nname: dns\nversion: 1.0.0\n", "values.yaml", "zone: one\n", "templates/zone.yaml", template)
	w.push("", true, "")
	w.awaitTags("dns/v1")
	w.use("v1")
	w.awaitFile("edge/dns/templates/zone.yaml", "value: one")

	w.commit(w.company, files("dns/templates/zone.yaml", strings.Replace(template, "name: zone", "name: ours", 1)))
	await(w.world, w.hydration("company.dns"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	w.write("values.yaml", "zone: two\n")
	w.push("--edits=merge", true, "")
	w.awaitTags("dns/v1", "dns/v2")
	w.use("v2")
	w.eventually("both changes", w.folderHas("edge/dns", "name: ours", "value: two"))
}

// deriveUPF publishes the vendor's upf, with the company's changes, as base/upf.
func (w workshop) deriveUPF() {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: company-upf}
spec:
  upstream: {repo: blueprints, package: upf, revision: ">=2"}
  downstream: {repo: company, package: base/upf}
  asBlueprint: {}
  pipeline:
    mutators: [{image: set-annotations, configMap: {owner: core-team}}]
  patches:
    - patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: target-namespace}, data: {namespace: core}}"
`)
	w.awaitTags("base/upf/v1")
}

func TestReleaseFlowsFromVendorThroughCompanyToSites(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	w.deriveUPF()
	w.createSet(2)
	w.patch(w.set(), `{"spec":{"upstream":{"repo":"company","package":"base/upf","revision":">=1"}}}`)
	w.eventually("the company's version", func() error {
		return errors.Join(w.folderHas(sitePath(0), "owner: core-team")(),
			w.folderHas(sitePath(1), "owner: core-team", "namespace: core", "site-00001")())
	})
	w.awaitPublished(2)

	deployment := string(w.filesAt("main", "base/upf")["deployment.yaml"])
	w.commit(w.company, files("base/upf/deployment.yaml", strings.Replace(deployment, "memory: 2Gi", "memory: 3Gi", 1)))
	w.editFile(sitePath(0)+"/deployment.yaml", "value: info", "value: debug")
	for i, tag := range []string{"3.0.0", "4.0.0"} {
		w.release("upf", fmt.Sprint("v", i+3), w.upf(tag))
		w.eventually("the edited site",
			w.folderHas(sitePath(0), "upf:"+tag, "memory: 3Gi", "value: debug", "owner: core-team", "site-00000"))
		w.eventually("the other site", w.folderHas(sitePath(1), "upf:"+tag, "memory: 3Gi", "value: info"))
	}
	w.awaitTags("base/upf/v1", "base/upf/v2", "base/upf/v3")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Drifted: 1})

	w.write("zone.yaml", configMap("zone", "one"))
	w.push("--package base/upf", false, "derives this package from upf")
	w.remove("base/upf@v3", false, "in use")
}

func TestKptReadsAPublishedPackage(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	home := t.TempDir()
	// kpt drops a URL's ".git". Git hosts answer without it, and the test server does not.
	alias := fmt.Appendf(nil, "[url %q]\ninsteadOf = %s\n", w.company.URL, strings.TrimSuffix(w.company.URL, ".git"))
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), alias, 0o600))
	kpt := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(w.ctx, need.Program(t, "kpt"), args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("kpt %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	w.deriveUPF()
	w.release("upf", "v3", w.upf("3.0.0"))
	w.awaitTags("base/upf/v1", "base/upf/v2")

	for version, image := range map[string]string{"v1": "upf:1.1.0", "v2": "upf:3.0.0"} {
		kpt("pkg", "get", w.company.URL+"/base/upf@"+version, version)
		got := kpt("pkg", "tree", version) + kpt("fn", "source", version)
		for _, want := range []string{
			"[Kptfile]", "StarlarkRun sizing", "Deployment example/upf", "ref: base/upf/" + version, "owner: core-team", image,
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", version, want, got)
			}
		}
		if strings.Contains(got, lock.FileName) {
			t.Errorf("kpt takes the lock for an object:\n%s", got)
		}
	}

	// What kpt has fetched, lock included, can be proposed as another package.
	w.run("carol", "pkg push "+filepath.Join(home, "v2")+" --repo company --package fork", true, "")
	w.awaitTags("base/upf/v1", "base/upf/v2", "fork/v1")
}

func TestPushSaysWhatBecomesOfEditsInGit(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, 0)
	w.write("zone.yaml", configMap("zone", "one"))
	w.push("", true, "")
	w.awaitTags("dns/v1")
	w.commit(w.company, files("dns/zone.yaml", configMap("zone", "hotfix")))
	await(w.world, w.hydration("company.dns"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })

	w.write("other.yaml", configMap("other", "one"))
	w.push("", false, "--edits=merge")
	w.push("--edits=merge", true, "")
	w.awaitTags("dns/v1", "dns/v2")
	await(w.world, w.hydration("company.dns"), v1alpha1.PublishedReason, nil)
	w.push("--edits=replace", true, "")
	w.awaitTags("dns/v1", "dns/v2", "dns/v3")
	for version, value := range map[string]string{"dns/v2": "hotfix", "dns/v3": "one"} {
		if got := string(w.filesAt(version, "dns")["zone.yaml"]); got != configMap("zone", value) {
			t.Errorf("%s has %s", version, got)
		}
	}
}
