package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/cli/plan"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// planned is what a run of plan printed, and the code that main would exit with.
type planned struct {
	t           *testing.T
	out, stderr string
	code        int
}

func runPlan(t *testing.T, stdin string, args ...string) planned {
	t.Helper()
	var out, stderr bytes.Buffer
	cmd := NewCommand()
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&stderr)
	cmd.SetArgs(append([]string{"plan"}, args...))
	err := cmd.ExecuteContext(t.Context())
	code, isOutcome := errors.AsType[ExitCode](err)
	if err != nil && !isOutcome {
		code = 1
		fmt.Fprintln(&stderr, err)
	}
	return planned{t, out.String(), stderr.String(), int(code)}
}

// is checks the exit code, and that the output has each word, or lacks it after a "!".
func (p planned) is(code int, words ...string) planned {
	p.t.Helper()
	all := p.out + p.stderr
	if p.code != code {
		p.t.Fatalf("got exit code %d, want %d:\n%s", p.code, code, all)
	}
	for _, word := range words {
		if word, absent := strings.CutPrefix(word, "!"); strings.Contains(all, word) == absent {
			p.t.Fatalf("%q is in the output: %t, want %t:\n%s", word, absent, !absent, all)
		}
	}
	return p
}

// counts checks JSON output.
func (p planned) counts(changed, failed, unchanged int) (plan plan.Result) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.out), &plan); err != nil || plan.Changed != changed || plan.Failed != failed ||
		plan.Unchanged != unchanged {
		p.t.Fatalf("want %d changed, %d failed and %d unchanged (%v):\n%s%s", changed, failed, unchanged, err, p.out, p.stderr)
	}
	return plan
}

func planFiles(t *testing.T, dir string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(dir, pairs[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(pairs[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func planCommit(t *testing.T, dir string, tags ...string) {
	t.Helper()
	commands := [][]string{{"init", "-qb", "main"}, {"add", "-A"}, {"commit", "-qm", "A change"}}
	for _, tag := range tags {
		commands = append(commands, []string{"tag", tag})
	}
	for _, args := range commands {
		cmd := exec.CommandContext(t.Context(), "git",
			append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
}

const planRepos = `
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: blueprints}
spec: {git: {url: "https://git.example.com/blueprints.git"}}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec: {git: {url: "https://git.example.com/fleet.git"}, deployment: true}
---
`

// planSet publishes the package app to sites/TARGET/NAME. more are lines of its template.
func planSet(name, revision, targets string, more ...string) string {
	return fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: %s}
spec:
  upstream: {repo: blueprints, package: app, revision: %q}
  targets:
    - list: [%s]
      template:
        downstream: {repo: fleet, packageExpr: '"sites/" + target.name + "/%[1]s"'}
        %[4]s
---
`, name, revision, targets, strings.Join(more, "\n        "))
}

func planApp(a, b string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n  a: %s\n  b: %s\n", a, b)
}

func TestPlanOfTheExamplesNeedsNoNetwork(t *testing.T) {
	t.Chdir("../..")
	out := t.TempDir()
	example := func(args ...string) planned {
		return runPlan(t, "", append([]string{"-f", "examples/upf", "--repo", "blueprints=examples/blueprints"}, args...)...)
	}
	example("--empty", "fleet", "--write", out).is(0, "12 sites", "Deployment", "wrote")
	example("--empty", "fleet", "--write", out).is(1, "is not empty")
	fleet := "--repo=fleet=" + filepath.Join(out, "fleet")
	example(fleet, "--exit-code", "-o", "json").is(0).counts(0, 0, 12)

	const upgrade = "-f=examples/upgrade.yaml"
	example(fleet, upgrade).is(0, "11 sites", "2.0.0", "oslo", "replicas")
	example(fleet, upgrade, "-o", "markdown", "--exit-code").is(3, "2.0.0", "oslo")
	example(fleet, upgrade, "-o", "yaml").is(0, "changed: 12")
	example(fleet, upgrade, "--site", "oslo").is(0, "-  replicas: 2\n+  replicas: 6", "!paris")
	example(fleet, upgrade, "--site", "atlantis").is(1, `no Hydration, target or folder "atlantis"`)
}

func TestPlanReadsACheckoutsTagsAndEdits(t *testing.T) {
	t.Parallel()
	dir := planFiles(t, t.TempDir(), "app/app.yaml", planApp("tagged", "x"), "app/old.yaml",
		strings.Replace(planApp("doomed", "x"), "app", "old", 1), ".gitignore", "*.tmp.yaml")
	planCommit(t, dir, "app/v1.0.0")
	planFiles(t, dir, "app/app.yaml", planApp("edited", "x"), "app/broken.tmp.yaml", "{", "app/new.yaml",
		strings.Replace(planApp("untracked", "x"), "app", "new", 1))
	if err := os.Remove(filepath.Join(dir, "app/old.yaml")); err != nil {
		t.Fatal(err)
	}
	plan := func(revision, flag string) planned {
		return runPlan(t, planRepos+planSet("app", revision, "{name: a}"), "-f-", "--empty=fleet", "--site=a", flag)
	}
	plan("^1", "--repo=blueprints="+dir).is(0, "tagged", "doomed", "!edited", "--worktree blueprints="+dir)
	plan("main", "--repo=blueprints="+dir).is(0, "edited", "untracked", "!doomed", "!note")
	plan("main", "--repo=blueprints=file://"+dir).is(0, "tagged", "!edited")
	plan("v2", "--repo=blueprints="+dir).is(4, "RevisionNotFound", "v1.0.0")
	for _, revision := range []string{"v2", "^1"} {
		plan(revision, "--worktree=blueprints="+dir).is(0, "edited", "!doomed")
	}
}

func TestPlanMergesEditsAndRemovesOnlyLostTargets(t *testing.T) {
	t.Parallel()
	blueprints, out := planFiles(t, t.TempDir(), "app/app.yaml", planApp("one", "one")), t.TempDir()
	plan := func(objects string, args ...string) planned {
		return runPlan(t, planRepos+objects, append(args, "-f-", "--repo=blueprints="+blueprints)...)
	}
	const lone = `{apiVersion: sluice.dev/v1alpha1, kind: Hydration, metadata: {name: my-app-lab},
  spec: {upstream: {repo: blueprints, package: app}, downstream: {repo: fleet, package: lab/app}}}`
	plan(planSet("my-app", "v1", "{name: merged}, {name: held}, {name: lost}, {name: broken}")+lone, "--empty=fleet", "--write", out).is(0,
		"hydration/my-app-lab")
	fleet := filepath.Join(out, "fleet")
	planCommit(t, fleet)
	planCommit(t, planFiles(t, fleet, "sites/held/my-app/app.yaml", planApp("mine", "one")))
	planFiles(t, fleet, "sites/merged/my-app/app.yaml", planApp("one", "mine"))
	planFiles(t, blueprints, "app/app.yaml", planApp("two", "one"))

	set := planSet("my-app", "v2", "{name: merged, values: {v: x}}, {name: held, values: {v: x}}, {name: broken}",
		"labelExprs: [{key: v, valueExpr: target.values.v}]")
	copied := t.TempDir()
	if err := errors.Join(os.CopyFS(copied, os.DirFS(fleet)), os.RemoveAll(filepath.Join(copied, ".git")),
		os.RemoveAll(filepath.Join(copied, "lab")),
		os.RemoveAll(filepath.Join(copied, "sites/lost")), os.RemoveAll(filepath.Join(copied, "sites/broken"))); err != nil {
		t.Fatal(err)
	}
	plan(set, "--repo=fleet="+copied).is(4, "BaseUnknown", "whole clone")

	next := t.TempDir()
	plan(set, "--repo=fleet="+fleet, "--write", next, "-o=json").is(4, "MergeConflict", "TemplateFailed", `"remove"`,
		"owns: lab/app").counts(2, 2, 0)
	for name, want := range map[string]string{
		"sites/merged/my-app/app.yaml": planApp("two", "mine"), "sites/held/my-app/app.yaml": planApp("mine", "one"),
		"sites/broken/my-app/app.yaml": planApp("one", "one"), "lab/app/app.yaml": planApp("one", "one"), "sites/lost/.keep": "",
	} {
		if got, err := os.ReadFile(filepath.Join(next, "fleet", name)); err != nil || string(got) != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestPlanWarnsOfWhatPeopleHaveUndone(t *testing.T) {
	t.Parallel()
	const warning = "Warning for app-b: someone undid"
	blueprints, out := planFiles(t, t.TempDir(), "app/app.yaml", planApp("one", "one")), t.TempDir()
	plan := func(args ...string) planned {
		return runPlan(t, planRepos+planSet("app", "v1", "{name: a}, {name: b}"), append(args, "-f-", "--repo=blueprints="+blueprints)...)
	}
	plan("--empty=fleet", "--write", out).is(0, "!Warning")
	fleet := filepath.Join(out, "fleet")
	planCommit(t, fleet)
	if err := os.RemoveAll(filepath.Join(fleet, "sites/b")); err != nil {
		t.Fatal(err)
	}
	plan("--repo=fleet="+fleet).is(0, warning, "!whole clone")

	planCommit(t, fleet)
	for i := range 3 {
		planCommit(t, planFiles(t, fleet, "README.md", fmt.Sprint(i)))
	}
	plan("--repo=fleet="+fleet).is(0, warning, "!whole clone")
	plan("--repo=fleet=file://"+fleet).is(0, warning, "!whole clone")

	shallow := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "git", "clone", "--depth=1", "file://"+fleet, shallow).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plan("--repo=fleet="+shallow).is(0, "whether someone deleted that folder", "whole clone")
}

func TestPlanAsksForAWholeCloneIfItLacksTheCommitOfARollback(t *testing.T) {
	t.Parallel()
	blueprints, out := "--repo=blueprints="+planFiles(t, t.TempDir(), "app/app.yaml", planApp("one", "one")), t.TempDir()
	objects := planRepos + planSet("app", "v1", "{name: a}")
	runPlan(t, objects, "-f-", blueprints, "--empty=fleet", "--write", out).is(0)
	fleet := filepath.Join(out, "fleet")
	planCommit(t, fleet)
	pinned := strings.Replace(objects, "  targets:", "  rollback: {to: "+strings.Repeat("f", 40)+"}\n  targets:", 1)
	runPlan(t, pinned, "-f-", blueprints, "--repo=fleet="+fleet).is(4, "NothingToRestore", "whole clone")
}

func TestPlanMarksARemovedSiteThatHasAnArtifact(t *testing.T) {
	t.Parallel()
	blueprints, out, next := planFiles(t, t.TempDir(), "app/app.yaml", planApp("one", "one")), t.TempDir(), t.TempDir()
	repos := strings.Replace(planRepos, "deployment: true", `deployment: true, artifacts: {url: "oci://registry.example.com/fleet"}`, 1)
	plan := func(targets string, args ...string) {
		runPlan(t, repos+planSet("app", "v1", targets), append(args, "-f-", "--repo=blueprints="+blueprints)...).is(0)
	}
	plan("{name: a}, {name: b}", "--empty=fleet", "--write", out)
	fleet := filepath.Join(out, "fleet")
	planCommit(t, fleet)

	plan("{name: a}", "--repo=fleet="+fleet, "--write", next)
	if got, err := os.ReadFile(filepath.Join(next, "fleet/sites/b/.keep")); err != nil || string(got) != ledger.KeepText {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestPlanHoldsTheSecondOfTwoPackagesWithOneObject(t *testing.T) {
	t.Parallel()
	blueprints := planFiles(t, t.TempDir(), "app/app.yaml", planApp("x", "x"))
	objects := planRepos + planSet("second", "", "{name: a}") + planSet("first", "", "{name: a}")
	plan := runPlan(t, objects, "-f-", "--repo=blueprints="+blueprints, "--empty=fleet", "-o=json").is(4, "DuplicateObject").counts(1, 1, 0)
	if r := plan.Reviews[1]; r.Subject != "set/second" || r.Failed != 1 {
		t.Errorf("got %+v, want set/second to fail", r)
	}
}

func TestPlanTakesCredentialsFromASecretAndNeverPushes(t *testing.T) {
	t.Parallel()
	server, err := gitserver.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	remote, err := server.Create("private")
	if err == nil {
		_, err = remote.Commit("main", "Add app", map[string][]byte{
			"app/secret.yaml": []byte("apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {key: hunter2}\n"),
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	remote.RequireAuth("reader", "letmein")
	objects := strings.ReplaceAll(planRepos, `.git"}`, `.git"}, secretRef: {name: auth}`) + planSet("app", "", "{name: a}")
	plan := func(password string, args ...string) planned {
		secret := ""
		if password != "" {
			secret = "{apiVersion: v1, kind: Secret, metadata: {name: auth}, data: {username: cmVhZGVy}, " +
				"stringData: {password: " + password + "}}"
		}
		return runPlan(t, objects+secret, append(args, "-f-", "--repo=blueprints="+remote.URL, "--repo=fleet="+remote.URL)...)
	}
	plan("").is(1, `secretRef`, `"auth" of namespace default is not among the files`)
	plan("wrongword").is(1, "!wrongword")
	plan("letmein").is(4, "refuses plain Secrets", "!hunter2")
	objects = strings.Replace(objects, "deployment: true", "deployment: true, refusePlainSecrets: false", 1)
	plan("letmein", "--write", t.TempDir()).is(0, "Secret", "!hunter2", "!letmein")
	plan("letmein", "--site=app-a").is(0, "Secret", "!hunter2")
	if n := remote.Pushes(); n != 0 {
		t.Errorf("got %d pushes", n)
	}
}

func TestPlanNamesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	blueprints := "--repo=blueprints=" + planFiles(t, t.TempDir(), "app/app.yaml", planApp("x", "x"))
	set := planSet("app", "", "{name: a}")
	good := planRepos + set
	flux := strings.Replace(good, `git: {url: "https://git.example.com/blueprints.git"}`, "sourceRef: {kind: GitRepository, name: b}", 1)
	for _, c := range []struct {
		objects, flag string
		code          int
		words         []string
	}{
		{strings.Replace(good, "targets:", "target:", 1), blueprints, 1, []string{"document 3", `"app"`, "unknown field spec.target"}},
		{strings.Replace(good, "https://", "https://me:hunter2@", 1), blueprints, 1, []string{"must hold no credentials", "!hunter2"}},
		{strings.Replace(good, "https://git.example.com", "file:///tmp", 1), blueprints, 1, []string{"must start with https://"}},
		{good + planApp("08.5", "x"), blueprints, 1, []string{"data.a must be a string"}},
		{good + strings.Replace(planApp("x", "x"), "kind", "knid", 1), blueprints, 1, []string{"needs an apiVersion and a kind"}},
		{good + strings.Replace(planApp("x", "x"), "ConfigMap", "Configmap", 1), blueprints, 0,
			[]string{"Configmap is not among --input-kinds"}},
		{strings.ReplaceAll(good, "\n", "\r"), blueprints, 1, []string{":1: the line has a CR with no LF after it"}},
		{strings.ReplaceAll(good, "\n", "\r\n"), blueprints, 0, []string{"1 site"}},
		{planApp("x", "x") + "...\n# The end.\n---\n" + good, blueprints, 0, []string{"1 site"}},
		{good + "...\n" + planApp("x", "x"), blueprints, 1, []string{`kubectl would ignore what follows "..."`}},
		{"", blueprints, 1, []string{"holds no Kubernetes object"}},
		{good + "a: [", blueprints, 1, []string{"document 4"}},
		{good + set, blueprints, 1, []string{"is also in"}},
		{planRepos, blueprints, 1, []string{"nothing to plan"}},
		{strings.Replace(good, "target.name", "target.(", 1), blueprints, 1, []string{"set/app", "packageExpr"}},
		{planRepos + planSet("app", "", "{name: a}", `labelExprs: [{key: a, valueExpr: '"no label"'}]`), blueprints, 4,
			[]string{"TemplateFailed"}},
		{strings.Replace(good, "  targets:", "  rollback: {to: Previous}\n  targets:", 1), blueprints, 4,
			[]string{"no previous version"}},
		{strings.Replace(good, "  targets:", "  rollback: {to: LastHealthy}\n  targets:", 1), blueprints, 4,
			[]string{"only the cluster knows"}},
		{flux, "--exit-code", 1, []string{`Flux GitRepository "b"`, "--repo blueprints=DIR"}},
		{flux, blueprints, 0, []string{"ConfigMap"}},
		{good, "--repo=blueprints=missing", 1, []string{`"missing" does not exist`}},
		{good, "--repo=blueprint=.", 1, []string{`no Repository "blueprint"`}},
		{good, "--repo=blueprints", 1, []string{"NAME=DIR"}},
	} {
		runPlan(t, c.objects, "-f-", "--empty=fleet", c.flag).is(c.code, c.words...)
	}
}

func TestPlanRollsBackToACommit(t *testing.T) {
	t.Parallel()
	blueprints, out := "--repo=blueprints="+planFiles(t, t.TempDir(), "app/app.yaml", planApp("first", "x")), t.TempDir()
	objects, fleet := planRepos+planSet("app", "", "{name: a}"), filepath.Join(out, "fleet")
	runPlan(t, objects, "-f-", blueprints, "--empty=fleet", "--write", out).is(0)
	planCommit(t, fleet, "first")
	planCommit(t, planFiles(t, fleet, "sites/a/app/app.yaml", planApp("second", "x")))
	commit, err := os.ReadFile(filepath.Join(fleet, ".git", "refs", "tags", "first"))
	if err != nil {
		t.Fatal(err)
	}
	objects = strings.Replace(objects, "  targets:", fmt.Sprintf("  rollback: {to: %q}\n  targets:", commit[:40]), 1)
	runPlan(t, objects, "-f-", blueprints, "--repo=fleet="+fleet).is(0, "restore", "second to first")
}

func TestPlanNotesEachWarningOfARenderOnce(t *testing.T) {
	t.Parallel()
	kptfile := "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: app}, " +
		"pipeline: {mutators: [{image: 'set-labels:v9', configMap: {a: b}}]}}"
	blueprints := planFiles(t, t.TempDir(), "app/app.yaml", planApp("x", "x"), "app/Kptfile", kptfile)
	objects := planRepos + planSet("app", "", "{name: a}, {name: b}")
	runPlan(t, objects, "-f-", "--empty=fleet", "--repo=blueprints="+blueprints).is(0, "Warning for app-a, app-b:", "v9", "!note:")
}
