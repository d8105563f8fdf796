package controllers_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render"
)

// keepsPassword is a chart that looks up what it drew, unless the value redraw is set.
const keepsPassword = `{{ $old := lookup "v1" "ConfigMap" .Release.Namespace "app" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  password: {{ if and $old (not .Values.redraw) }}{{ $old.data.password }}{{ else }}x{{ randAlphaNum 16 }}{{ end }}
  release: "{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Values.level }}"
`

func TestUpgradeKeepsThePasswordThatAChartLooksUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("chart", "v1", files("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
		"chart/templates/a.yaml", keepsPassword))
	apply := func(values string) *v1alpha1.Hydration {
		return w.applyHydration("one", "chart", "v1", "site/app", "helm: {allowRandom: true, values: {"+values+"}}")
	}
	password := func() string {
		return regexp.MustCompile(`password: \w+`).FindString(string(w.folder("site/app")["templates/a.yaml"]))
	}
	await(w, apply("level: a"), v1alpha1.PublishedReason, nil)
	w.awaitFile("site/app/templates/a.yaml", "1 false a")
	first := password()

	// An input that changes nothing is no upgrade.
	await(w, apply("level: a, unused: x"), v1alpha1.PublishedReason, nil)
	w.assertPushes(1)

	w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
	h := await(w, apply("level: b"), v1alpha1.AwaitingApprovalReason, nil)
	planned := w.planOffline(true)
	w.approveDraft(h)
	await(w, h, v1alpha1.PublishedReason, nil)
	w.awaitFile("site/app/templates/a.yaml", "2 true b")
	w.assertPublished(planned)
	if password() != first || first == "" {
		t.Errorf("the password went from %q to %q", first, password())
	}
	await(w, apply("level: b, redraw: true"), v1alpha1.AwaitingApprovalReason, needsPerson, "draws values anew: data.password")
}

func TestPackagesOfASiteShareANamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("chart", "v1", files("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
		"chart/templates/a.yaml", configMap("{{ .Release.Name }}", "x")))
	apply := func(name string, more ...string) *v1alpha1.Hydration {
		return w.applyHydration(name, "chart", "v1", "site/"+name, append(more, "helm: {namespace: apps, createNamespace: true}")...)
	}
	assertHolder := func(want string) {
		t.Helper()
		var holders []string
		for name, data := range w.folder("site") {
			if path.Base(name) == render.NamespaceFile && strings.Contains(string(data), "kind: Namespace") {
				holders = append(holders, path.Dir(name))
			}
		}
		slices.Sort(holders)
		if diff := cmp.Diff([]string{want}, holders); diff != "" {
			t.Fatal(diff)
		}
	}
	a := await(w, apply("a"), v1alpha1.AwaitingApprovalReason, nil)
	b := await(w, apply("b"), v1alpha1.AwaitingApprovalReason, nil)
	planned := w.planOffline(true)
	w.approveDraft(b)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, "needs Namespace apps", "Hydration a")
	w.assertPushes(0)
	w.approveDraft(a)
	await(w, a, v1alpha1.PublishedReason, nil)
	await(w, b, v1alpha1.PublishedReason, nil)
	w.assertPublished(planned)
	assertHolder("a")

	// When its package goes, another takes the Namespace in the same commit.
	a = await(w, apply("a", "state: Absent"), v1alpha1.AwaitingApprovalReason, nil)
	w.approveDraft(await(w, w.hydration("b"), v1alpha1.AwaitingApprovalReason, overlaps("site/a", v1alpha1.OverlapGivesUp)))
	w.vote("alice", a, a.Status.Draft.Digest, allowDeletions)
	await(w, w.hydration("b"), v1alpha1.PublishedReason, nil)
	assertHolder("b")
	if got := w.lock("site/b").Inputs; got.Release != 1 || got.BorrowedNamespace != "" {
		t.Errorf("taking the Namespace was an upgrade: %+v", got)
	}
}

func TestPackagesThatAreCreatedAtOnceShareANamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("chart", "v1", files("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
		"chart/templates/a.yaml", configMap("{{ .Release.Name }}", "x")))
	var all []*v1alpha1.Hydration
	for i := range 6 {
		name := fmt.Sprint("p", i)
		all = append(all, w.applyHydration(name, "chart", "v1", "site/"+name, "helm: {namespace: apps, createNamespace: true}"))
	}
	for _, h := range all {
		await(w, h, v1alpha1.PublishedReason, nil)
	}
	namespaces := 0
	for _, data := range w.folder("site") {
		namespaces += strings.Count(string(data), "kind: Namespace")
	}
	if namespaces != 1 {
		t.Errorf("the site has the Namespace %d times", namespaces)
	}
}

// The install and the upgrade have other images, so their renders ask the registry other questions.
func TestEachChangePublishesOnlyTheHooksThatItCallsFor(t *testing.T) {
	t.Parallel()
	w := newPinning(t, 0)
	job := func(event string) string {
		w.registry.Push(event + ":1")
		return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %[1]s, annotations: {helm.sh/hook: %[1]s}}\n"+
			"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: '%[2]s/%[1]s:1'}]}}}\n", event, w.registry.Host)
	}
	w.release("chart", "v1", files("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
		"chart/templates/a.yaml", configMap("app", "{{ .Values.level }}")+"---\n"+job("pre-install"),
		"chart/templates/upgrade.yaml", job("pre-upgrade")))
	publish := func(helm, want string, more ...string) {
		t.Helper()
		h := w.applyHydration("one", "chart", "v1", "site/app", append(more, "images: {}", "helm: {"+helm+"}")...)
		await(w.world, h, v1alpha1.PublishedReason, nil)
		var jobs string
		for _, data := range w.folder("site/app") {
			jobs += strings.Join(regexp.MustCompile(`pre-\w+:1@`).FindAllString(string(data), -1), "")
		}
		if jobs != want {
			t.Fatalf("with %s %s, the pinned Jobs are %q, want %q", helm, more, jobs, want)
		}
	}
	publish("values: {level: a}", "pre-install:1@")
	publish("values: {level: a, unused: x}", "pre-install:1@")
	publish("values: {level: b}, releaseName: app, namespace: default", "pre-upgrade:1@")
	publish("values: {level: b}", "", "rollback: {to: Previous}")
	w.awaitFile("site/app/templates/a.yaml", "value: a")
	publish("values: {level: a}", "")
	w.assertPushes(3)
	publish("values: {level: c}", "pre-upgrade:1@")
	publish("values: {level: c}, namespace: other", "pre-install:1@")
}
