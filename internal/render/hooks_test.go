package render_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/hook"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const (
	pruneAnnotation = "kustomize.toolkit.fluxcd.io/prune"
	keepPolicy      = "helm.sh/resource-policy: keep"
	drawnPassword   = "stringData: {password: '{{ randAlphaNum 20 }}'}"
)

// chartObject returns one document of a template. annotations are the entries of a flow mapping.
func chartObject(kind, name, annotations, rest string) string {
	apiVersion := cmp.Or(map[string]string{
		"Job": "batch/v1", "Deployment": "apps/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	}[kind], "v1")
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: web\n  annotations: {%s}\n%s\n",
		apiVersion, kind, name, annotations, rest)
}

func on(events string, weight int) string {
	return fmt.Sprintf("helm.sh/hook: %q, helm.sh/hook-weight: '%d'", events, weight)
}

// release renders one chart again and again, each time over the folder of the last.
type release struct {
	t         *testing.T
	blueprint *render.Blueprint
	variant   render.Variant
	render.Output
}

// newRelease has a chart with these documents in one template, and a ConfigMap in another.
func newRelease(t *testing.T, documents ...string) *release {
	t.Helper()
	chart := chartWith("{{ .Values.v }}") + "-- p/templates/hooks.yml --\n" + strings.Join(documents, "")
	return &release{
		t: t, blueprint: must(loadFrom(parseFiles(chart), "p"))(t),
		variant: render.Variant{Helm: &render.Helm{Namespace: "web", AllowRandom: true}},
	}
}

// at publishes a revision, and checks that a second render of it changes nothing.
func (r *release) at(revision int) *release {
	r.t.Helper()
	r.variant.Cluster = render.Cluster{Revision: revision, Published: r.Files}
	r.Output = must(r.blueprint.Render(r.t.Context(), r.variant))(r.t)
	r.variant.Cluster.Published = r.Files
	again := must(r.blueprint.Render(r.t.Context(), r.variant))(r.t)
	for _, name := range slices.Concat(r.Files.Paths(), again.Files.Paths()) {
		if diff := gocmp.Diff(string(r.Files[name]), string(again.Files[name])); diff != "" {
			r.t.Fatalf("a second render of revision %d changes %s:\n%s", revision, name, diff)
		}
	}
	return r
}

// objects leaves out the ConfigMap that every chart here has.
func (r *release) objects() []*manifest.Object {
	return slices.DeleteFunc(must(manifest.Objects(r.Files))(r.t), func(o *manifest.Object) bool { return o.Name() == "a" })
}

func (r *release) get(name string) *manifest.Object {
	r.t.Helper()
	for _, o := range r.objects() {
		if hook.ChartName(o) == name {
			return o
		}
	}
	r.t.Fatalf("%s is not in:\n%s", name, r.Files)
	return nil
}

func (r *release) wantNames(want ...string) {
	r.t.Helper()
	var got []string
	for _, o := range r.objects() {
		got = append(got, hook.ChartName(o))
	}
	if !slices.Equal(want, got) {
		r.t.Errorf("revision %d has %q, want %q", r.variant.Cluster.Revision, got, want)
	}
}

// wantWaves takes the names of each wave, with * for that of the ordinary objects.
func (r *release) wantWaves(want string) {
	r.t.Helper()
	names := map[int][]string{0: {"*"}}
	waves := []int{0}
	for _, o := range r.objects() {
		wave, _ := strconv.Atoi(o.Annotation("argocd.argoproj.io/sync-wave"))
		names[wave] = append(names[wave], hook.ChartName(o))
		waves = append(waves, wave)
	}
	slices.Sort(waves)
	var steps []string
	for _, wave := range slices.Compact(waves) {
		steps = append(steps, strings.Join(names[wave], " "))
	}
	if got := strings.Join(steps, ", "); got != want {
		r.t.Errorf("the waves are\n%s, want\n%s", got, want)
	}
}

func (r *release) wantWarning(part string, want bool) {
	r.t.Helper()
	if strings.Contains(strings.Join(r.Warnings, "\n"), part) != want {
		r.t.Errorf("want a warning with %q: %t, got %q", part, want, r.Warnings)
	}
}

func TestHookJobHasANewNameForEachChange(t *testing.T) {
	long := strings.Repeat("x", 53) + "-" + strings.Repeat("y", 9)
	r := newRelease(t,
		chartObject("Job", "migrate", on("pre-install, pre-upgrade", 0)+", "+keepPolicy,
			"spec: {ttlSecondsAfterFinished: 1, v: '{{ .Values.v }}'}"),
		chartObject("Pod", long, on("post-install", 0), ""))
	first := r.at(1).get("migrate")
	want := map[string]string{
		"sluice.dev/hook": "pre-install,pre-upgrade", "kustomize.toolkit.fluxcd.io/force": "enabled",
		"argocd.argoproj.io/sync-wave": "-999999", "helm.sh/resource-policy": "keep",
	}
	if diff := gocmp.Diff(want, first.Annotations()); diff != "" || manifest.Get(first.Node, "spec", "ttlSecondsAfterFinished") != nil {
		t.Error(diff, r.Files)
	}
	if pod := r.objects()[1]; !regexp.MustCompile(`^x{53}-[0-9a-f]{8}$`).MatchString(pod.Name()) || !hook.RunsOnce(pod) {
		t.Errorf("the Pod is called %s", pod.Name())
	}
	r.wantWarning("templates/hooks.yml: Flux starts a hook together with all other objects", true)

	if r.at(0).get("migrate").Name() != first.Name() {
		t.Error("revisions 0 and 1 differ")
	}
	second := r.at(2).get("migrate")
	r.variant.Helm.Values = []values{{"v": "other"}}
	changed := r.at(2).get("migrate")
	if first.Name() == second.Name() || second.Name() == changed.Name() {
		t.Errorf("the names are %s, %s and %s", first.Name(), second.Name(), changed.Name())
	}
}

func TestHooksComeAtTheirTimeAndAPatchAlwaysFindsThem(t *testing.T) {
	r := newRelease(t,
		chartObject("Job", "seed", on("post-install", 0), ""),
		chartObject("Job", "convert", on("pre-upgrade", 0), ""),
		chartObject("ConfigMap", "scratch", on("pre-install", 0)+", helm.sh/hook-delete-policy: hook-succeeded", ""),
		chartObject("ConfigMap", "notes", on("post-upgrade", 0), ""))
	r.variant.Patches = []render.Patch{
		{Patch: "{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, spec: {backoffLimit: 1}}"},
		{Patch: "{apiVersion: batch/v1, kind: Job, metadata: {name: convert}, spec: {backoffLimit: 2}}"},
	}
	r.at(1).wantNames("seed", "scratch")
	r.at(2).wantNames("convert", "notes")
	if manifest.Text(r.get("convert").Node, "spec", "backoffLimit") != "2" {
		t.Errorf("not patched: %s", r.Files)
	}
	r.variant.Patches = []render.Patch{{Patch: "$patch: delete", Target: &render.PatchTarget{AnnotationSelector: "helm.sh/hook"}}}
	r.at(3).wantNames()
	r.wantWarning("Flux", false)
}

func TestChartWhoseOnlyHookIsNotDueEmptiesNoFolder(t *testing.T) {
	chart := chartHead + "-- p/templates/a.yaml --\n" + chartObject("Job", "convert", on("pre-upgrade", 0), "")
	blueprint := must(loadFrom(parseFiles(chart), "p"))(t)
	if output := must(blueprint.Render(t.Context(), render.Variant{}))(t); len(output.Files) > 0 {
		t.Errorf("the install has %s", output.Files)
	}
	published := tree.Files{"a.yaml": []byte(chartObject("ConfigMap", "b", "", ""))}
	_, err := blueprint.Render(t.Context(), render.Variant{Cluster: render.Cluster{Revision: 1, Published: published}})
	if err == nil || !strings.Contains(err.Error(), "no deployable object") {
		t.Errorf("over a folder with objects: %v", err)
	}
}

func TestHooksMayShareANameOrHaveNone(t *testing.T) {
	generated := func(kind string) string {
		return strings.Replace(chartObject(kind, "step-", on("post-install,post-upgrade", 0), ""), "name:", "generateName:", 1)
	}
	t.Run("of two events", func(t *testing.T) {
		r := newRelease(t,
			chartObject("ConfigMap", "setup", on("pre-install", 0), "data: {v: install}"),
			chartObject("ConfigMap", "setup", on("pre-upgrade", 0), "data: {v: upgrade}"))
		for i, want := range []string{"install", "upgrade"} {
			r.at(i + 1).wantNames("setup")
			if got := manifest.Text(r.get("setup").Node, "data", "v"); got != want {
				t.Errorf("the %s has that of the %s", want, got)
			}
		}
	})
	t.Run("of one event", func(t *testing.T) {
		r := newRelease(t,
			chartObject("ConfigMap", "setup", on("post-install", 0), "data: {v: last}"),
			chartObject("ConfigMap", "setup", on("pre-install", 0), "data: {v: first}"),
			chartObject("Job", "check", on("post-install", 0), ""),
			chartObject("Job", "check", on("pre-install", 0), "")).at(1)
		r.wantWaves("setup, check, *, check-2")
		r.wantWarning("left out: a hook with other content", true)
		if got := manifest.Text(r.get("setup").Node, "data", "v"); got != "last" {
			t.Errorf("the %s one stays", got)
		}
	})
	t.Run("of an ordinary object", func(t *testing.T) {
		r := newRelease(t,
			chartObject("ServiceAccount", "app", on("pre-install", 0), ""),
			chartObject("Job", "check", on("pre-install", 0), ""),
			chartObject("ServiceAccount", "app", "", "")).at(1)
		r.wantWaves("app, check, *")
		if got := r.get("app").Annotations(); len(got) != 1 {
			t.Errorf("want nothing but a wave, got %v", got)
		}
		r.at(2).wantWaves("* app")
	})
	t.Run("generateName", func(t *testing.T) {
		r := newRelease(t, generated("Job"), generated("Job"), generated("ConfigMap"), generated("ConfigMap")).at(1)
		first, second := r.objects()[2].Name(), r.objects()[3].Name()
		r.at(2).wantNames("step", "step-2", first, second)
		if strings.Contains(fmt.Sprintf("%s", r.Files), "generateName") || !strings.HasPrefix(first, "step-") {
			t.Errorf("%s", r.Files)
		}
	})
	t.Run("no hooks", func(t *testing.T) {
		r := newRelease(t, chartObject("ConfigMap", "b", "", ""), chartObject("ConfigMap", "b", "", ""))
		if _, err := r.blueprint.Render(t.Context(), r.variant); err == nil || !strings.Contains(err.Error(), "is also defined") {
			t.Error(err)
		}
	})
}

func TestWavesKeepHelmsOrderAndNeverWaitForALaterOne(t *testing.T) {
	job := func(name, annotations string) string { return chartObject("Job", name, annotations, "") }
	workload := func(kind, name, annotations, pod string) string {
		return chartObject(kind, name, annotations, "spec: {template: {spec: "+pod+"}}")
	}
	const claims = "{volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}"
	post := job("one", on("post-install", 1)) + job("two", on("post-install", 2))
	for name, c := range map[string]struct{ documents, want, warning string }{
		"phase, weight and name": {documents: post + job("z", on("pre-install", -5)) + job("y", on("pre-install", 7)) +
			job("x", on("pre-install,post-install", 7)) + chartObject("Secret", "zz", on("pre-install", 7), "") +
			job("far", on("pre-install", 1<<30)) + workload("Deployment", "app", "argocd.argoproj.io/sync-wave: '-9'", "{}"),
			want: "z, zz, x, y, far, app, *, one, two"},
		"definitions": {documents: job("x", on("pre-install", 0)) + chartObject("Namespace", "ns", "", "") +
			chartObject("CustomResourceDefinition", "late", "", "") + "-- p/crds/b.yaml --\n" +
			chartObject("CustomResourceDefinition", "crd", "", ""),
			want: "crd ns, x, * late"},
		"a claim joins its Job": {documents: chartObject("PersistentVolumeClaim", "data", on("pre-install", 0), "") +
			job("x", on("pre-install", 1)) + workload("Job", "y", on("pre-install", 2), claims), want: "x, data y, *"},
		"a claim of the workload": {documents: chartObject("PersistentVolumeClaim", "data", on("pre-install", 0), "") +
			job("x", on("pre-install", 1)) + workload("Deployment", "app", "", claims), want: "x, * data app"},
		"a hook that only starts": {documents: workload("Deployment", "db", on("pre-install", 0), "{}") + job("x", on("pre-install", 1)),
			want: "db x, *"},
		"an init container": {documents: post + workload("Deployment", "app", "", "{initContainers: [{name: wait}]}"),
			want: "* one two app", warning: "may not become healthy"},
		"a wait by name": {documents: post + workload("Deployment", "app", "", "{initContainers: [{args: [wait, job/one]}]}"),
			want: "* one two app", warning: "select the hook by a label"},
		"a Secret that comes later": {documents: chartObject("Secret", "key", on("post-install", 0), "") +
			workload("Deployment", "app", "", "{containers: [{envFrom: [{secretRef: {name: key}}]}]}"), want: "* key app"},
		"a claim for a post hook": {documents: chartObject("PersistentVolumeClaim", "data", "", "") +
			workload("Job", "x", on("post-install", 0), claims), want: "* data x", warning: "may not become healthy"},
		"Argo CD's own hooks": {documents: job("x", "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/sync-wave: '3'") +
			job("y", "argocd.argoproj.io/hook: PostSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded") +
			job("z", on("pre-install", 0)+", argocd.argoproj.io/hook: Sync"), want: "x, * z, y"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, c.documents).at(1)
			r.wantWaves(c.want)
			r.wantWarning(c.warning, true)
			if text := fmt.Sprintf("%s", r.Files); strings.Contains(text, "helm.sh/hook") || strings.Contains(text, "argoproj.io/hook") {
				t.Errorf("Argo CD would find a hook in %s", text)
			}
		})
	}
}

func TestWhatHelmWouldLeaveIsNotPruned(t *testing.T) {
	const succeeded = ", helm.sh/hook-delete-policy: 'before-hook-creation, hook-succeeded'"
	r := newRelease(t,
		chartObject("ConfigMap", "kept",
			"helm.sh/resource-policy: Keep, argocd.argoproj.io/sync-options: 'Prune=confirm, Replace=true'", ""),
		chartObject("ConfigMap", "left", on("pre-install", 0), ""),
		chartObject("CustomResourceDefinition", "crd", on("pre-install", 0)+succeeded, ""),
		chartObject("ConfigMap", "deleted", on("pre-install", 0)+succeeded, ""),
		chartObject("ConfigMap", "argo", "argocd.argoproj.io/hook: PreSync", ""),
		chartObject("ConfigMap", "ordinary", "", "")).at(1)
	got := map[string]string{}
	for _, o := range r.objects() {
		if o.Annotation(pruneAnnotation) == "disabled" {
			got[o.Name()] = o.Annotation("argocd.argoproj.io/sync-options") + " " + o.Annotation("argocd.argoproj.io/compare-options")
		}
	}
	const options = "Prune=false IgnoreExtraneous"
	if diff := gocmp.Diff(map[string]string{"kept": "Replace=true," + options, "left": options, "crd": options}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUpgradeLeavesAnInstallHookAsItIs(t *testing.T) {
	secret := chartObject("Secret", "key", on("pre-install", 0), drawnPassword)
	for name, template := range map[string]string{
		"always rendered":          secret,
		"rendered for the install": "{{ if .Release.IsInstall }}\n" + secret + "{{ end }}\n",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, chartObject("ConfigMap", "before", "", ""), template, chartObject("ConfigMap", "after", "", ""))
			want := r.at(1).Files["templates/hooks.yaml"]
			for revision := 2; revision < 4; revision++ {
				if diff := gocmp.Diff(string(want), string(r.at(revision).Files["templates/hooks.yaml"])); diff != "" {
					t.Error(diff)
				}
			}
			if len(r.PlainSecrets) != 1 {
				t.Errorf("the plain Secrets are %q", r.PlainSecrets)
			}
		})
	}
	t.Run("a patch deletes it", func(t *testing.T) {
		r := newRelease(t, secret).at(1)
		r.variant.Patches = []render.Patch{{Patch: "$patch: delete", Target: &render.PatchTarget{Name: "key"}}}
		r.at(2).wantNames()
	})
	t.Run("the install did not have it", func(t *testing.T) {
		r := newRelease(t, secret).at(2)
		r.wantNames()
		r.wantWarning("a Secret that only an install creates", true)
	})
}

func TestFolderOfAnOlderSluiceKeepsItsInstallHook(t *testing.T) {
	r := newRelease(t, chartObject("Secret", "key", on("pre-install", 0), drawnPassword))
	old := chartObject("Secret", "key", on("pre-install", 0), "stringData: {password: first}") +
		chartObject("ConfigMap", "kept", keepPolicy, "") + chartObject("ConfigMap", "left", on("pre-upgrade", 0), "") +
		chartObject("Job", "migrate", on("pre-install", 0), "") + chartObject("ConfigMap", "ordinary", "", "")
	r.Files = tree.Files{"templates/hooks.yaml": []byte(strings.ReplaceAll(old, "  namespace: web\n", ""))}

	// The draft keeps those that the chart no longer renders.
	r.at(2).wantNames("key")
	for _, o := range r.objects() {
		if o.Annotation(pruneAnnotation) != "disabled" || o.Annotation("sluice.dev/stays-in-git") == "" ||
			o.Annotation("helm.sh/hook") != "" {
			t.Errorf("%s has %v", o.Name(), o.Annotations())
		}
	}
	r.at(3).wantNames("key")
	if key := r.get("key"); key.Namespace() != "web" || manifest.Text(key.Node, "stringData", "password") != "first" {
		t.Errorf("%s", r.Files)
	}
}

func TestOverlayPatchesAndPublishesTheHooksOfItsChart(t *testing.T) {
	template := chartObject("ConfigMap", "a", "", "") + chartObject("Job", "step", on("pre-install", 0), "") +
		chartObject("Job", "step", on("post-upgrade", 0), "") + chartObject("Job", "seed", on("post-install", 0), "")
	patch := "patches: [{patch: '{apiVersion: batch/v1, kind: Job, metadata: {name: seed, namespace: web}, spec: {backoffLimit: 1}}'}]"
	r := &release{t: t, blueprint: must(loadFrom(parseFiles(chartOverlay(inflatesApp+patch, template)), "p"))(t)}
	r.at(1).wantWaves("step, *, seed")
	r.at(2).wantWaves("*, step")
}

func TestValueOfAHookThatIsLeftOutIsNotDrawn(t *testing.T) {
	r := newRelease(t, chartObject("Secret", "key", on("pre-install", 0), drawnPassword))
	r.variant.Mutators = []render.Function{{Image: "set-labels", ConfigMap: map[string]string{"a": "b"}}}
	if r.at(1); len(r.Drawn) != 1 {
		t.Errorf("the install draws %q", r.Drawn)
	}
	if r.at(2); len(r.Drawn) != 0 {
		t.Errorf("the upgrade draws %q", r.Drawn)
	}
}

func TestEncryptedFolderKeepsItsFilesWhenASecretIsCarriedOver(t *testing.T) {
	keys := must(sops.ParseKeys(map[string][]byte{"a.agekey": []byte(sopscli.NewKey(t).Identity)}))(t)
	encrypter := sops.Encrypter{Keys: keys, Readers: []string{sopscli.NewKey(t).Recipient}}
	r := newRelease(t, chartObject("Secret", "key", on("pre-install", 0), drawnPassword),
		chartObject("Secret", "fixed", "", "stringData: {password: example}"))
	var folders [2]tree.Files
	r.variant.Cluster = render.Cluster{Revision: 1, Salt: keys.Salt()}
	for i := range folders {
		output := must(r.blueprint.Render(t.Context(), r.variant))(t)
		folders[i] = must(encrypter.Encrypt(output.Files, folders[0]))(t)
		r.variant.Cluster.Published = must(keys.Decrypt(folders[i]))(t)
	}
	if diff := gocmp.Diff(folders[0].Paths(), folders[1].Paths()); diff != "" || !gocmp.Equal(folders[0], folders[1]) {
		t.Errorf("a second render changes the folder:\n%s", diff)
	}
}
