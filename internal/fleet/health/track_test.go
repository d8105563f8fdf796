package health_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// published returns a Hydration whose folder is wet/clusters/a/app at newCommit.
func published(source v1alpha1.HealthSource) (*v1alpha1.Hydration, *ledger.Ledger) {
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "a"}}
	h.Spec.Health, h.Spec.Downstream.Package = check(source, nil), "clusters/a/app"
	h.Status.Published = &v1alpha1.PublishedStatus{Digest: "draft"}
	stamp := &lock.Stamp{Owner: lock.Owner{Namespace: "fleet", Name: "a"}, Package: "clusters/a/app", Draft: "draft"}
	return h, &ledger.Ledger{
		Remote: v1alpha1.GitRemote{Directory: "wet"}, Tips: []string{newCommit},
		Folders: []*ledger.Folder{{Path: stamp.Package, Commit: newCommit, Lock: stamp}},
		Foreign: []string{"clusters/old/app.yaml", "overlays/a/kustomization.yaml"},
	}
}

func TestSiteThatSyncsAnotherFolderProvesNothing(t *testing.T) {
	flux := func(spec string) reading {
		return reading{name: "Flux", object: `{spec: {` + spec + `}, status: {lastAppliedRevision: NEW,
			conditions: [{type: Ready, status: "True"}]}}`}
	}
	git := func(path string) reading { return flux(`sourceRef: {kind: GitRepository}, path: "` + path + `"`) }
	argo := func(compared string) reading {
		return reading{name: "ArgoCD", object: `{status: {health: {status: Healthy},
			sync: {status: Synced, revision: NEW, comparedTo: {` + compared + `}}}}`}
	}
	const well, elsewhere, flat = "is healthy", `which does not contain "wet/clusters/a/app"`, "set directory.recurse"
	for _, c := range []struct {
		reading
		want string
	}{
		{git("./wet/clusters/a/"), well},
		{git("wet/clusters/a/app"), well},
		{git(""), well},
		{git("./wet/clusters/b"), elsewhere},
		{git("wet/clusters/old"), elsewhere},
		{git("wet/clusters/a/ap"), elsewhere},
		{git("wet/clusters/a/app/crds"), elsewhere},
		{git("wet/overlays/a"), well},
		{git("outside"), well},
		{flux(`sourceRef: {kind: OCIRepository}, path: wet/other`), well},
		{argo(`source: {path: wet/clusters/a, directory: {recurse: true}}`), well},
		{argo(`source: {path: wet/clusters/a/app}`), well},
		{argo(`source: {path: wet/clusters/a}`), flat},
		{argo(`source: {path: wet/clusters/b, directory: {recurse: true}}`), elsewhere},
		{argo(`source: {repoURL: ""}, sources: [{chart: web}, {path: wet/clusters/b}]`), elsewhere},
		{argo(`source: {path: wet/overlays/a}`), well},
		{argo(`source: {path: wet/clusters/b, plugin: {}}`), well},
	} {
		h, l := published(v1alpha1.HealthSource(c.name))
		report, err := health.Read(h.Spec.Health, c.decode(t))
		message, _ := health.Track(h, report, l, noon)
		healthy := h.Status.Health.State == v1alpha1.HealthHealthy
		if err != nil || !strings.Contains(message, c.want) || healthy != (c.want == well) || health.Doubts(h, report, l) == healthy {
			t.Errorf("%s: it is %s, with %q, %v", c.object, h.Status.Health.State, message, err)
		}
		if h.Status.Health.Stuck == healthy {
			t.Errorf("%s: the status is %+v", c.object, h.Status.Health)
		}
	}
}

func TestSiteThatCanNoLongerBeSeenIsDoubted(t *testing.T) {
	for _, c := range []struct {
		reading
		doubted bool
	}{
		{reading{name: "ArgoCD", object: `{status: {conditions: [{type: ComparisonError}]}}`, message: "ComparisonError"}, true},
		{reading{name: "ArgoCD", object: `{status: {operationState: {phase: Running}}}`}, false},
		{reading{name: "Flux", object: `{status: {conditions: [{type: Ready, status: Unknown}]}}`}, false},
		{reading{name: "Flux", message: "ArtifactFailed",
			object: `{status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed}]}}`}, true},
		{reading{name: "Flux", message: "suspended",
			object: `{spec: {suspend: true}, status: {lastAppliedRevision: NEW, conditions: [{type: Ready, status: "True"}]}}`}, true},
	} {
		h, l := published(v1alpha1.HealthSource(c.name))
		health.Track(h, health.Report{Commit: newCommit, Verdict: health.Healthy}, l, noon)
		report, err := health.Read(h.Spec.Health, c.decode(t))
		message, _ := health.Track(h, report, l, noon)
		if err != nil || health.Doubts(h, report, l) != c.doubted || !strings.Contains(message, c.message) {
			t.Errorf("%s: got %q, %v", c.object, message, err)
		}
		// A manager that has just started has no report of a webhook.
		if health.Track(h, health.Report{}, l, noon); h.Status.Health.Stuck != c.doubted {
			t.Errorf("%s: the status is %+v", c.object, h.Status.Health)
		}
		if health.Track(h, health.Report{Commit: newCommit, Verdict: health.Healthy}, l, noon); h.Status.Health.Stuck {
			t.Errorf("%s: it is still stuck after a good report", c.object)
		}
	}
}

func TestSoakEndsOnlyOnARecentReport(t *testing.T) {
	const soak = time.Hour
	h, l := published(v1alpha1.HealthFromWebhook)
	started, well := noon, health.Report{Commit: newCommit, Verdict: health.Healthy}
	at := func(minute int) time.Time { return noon.Add(time.Duration(minute) * time.Minute) }
	hear := func(minute int, report health.Report) {
		health.Track(h, report, l, at(minute))
		health.Hear(h, report, l, health.Listening{Since: started, Received: at(minute), Counts: true, Soak: soak})
	}
	expect := func(what string, minute int, unheard bool) {
		t.Helper()
		if health.Unheard(h.Status.Health, soak, started, at(minute)) != unheard {
			t.Errorf("%s: want unheard to be %v, with %+v", what, unheard, h.Status.Health)
		}
	}
	hear(0, well)
	expect("during the soak", 59, false)
	expect("silent at its end", 60, true)
	if hear(3, well); !h.Status.Health.ReportedAt.Time.Equal(noon) {
		t.Error("every report costs a write")
	}
	hear(59, well)
	expect("heard just before its end", 60, true)
	expect("silent ever since", 600, true)
	hear(61, well)
	expect("heard after its end, and soon after the last write", 61, false)
	expect("much later", 600, false)
	if hear(62, well); !h.Status.Health.ReportedAt.Time.Equal(at(61)) {
		t.Error("every report after the soak costs a write")
	}

	started = at(63)
	expect("after a restart", 63, true)
	hear(64, well)
	expect("heard since", 64, false)
	hear(65, health.Report{Stuck: true})
	expect("stuck", 65, true)
}

func TestWhichReportProvesASoak(t *testing.T) {
	for name, c := range map[string]struct {
		soak, reported time.Duration
		unheard        bool
	}{
		"without a soak, the one that made the site healthy": {0, -time.Minute, false},
		"none from the second in which the soak may end":     {time.Hour, time.Hour, true},
		"one from the second in which a rollout ends it":     {time.Hour, time.Hour + time.Second, false},
	} {
		status := &v1alpha1.HealthStatus{Since: metav1.NewTime(noon), ReportedAt: new(metav1.NewTime(noon.Add(c.reported)))}
		if got := health.Unheard(status, c.soak, noon.Add(-time.Hour), noon.Add(2*time.Hour)); got != c.unheard {
			t.Errorf("%s: unheard is %v", name, got)
		}
	}
}

func TestTimeWithoutAListenerIsNotHeldAgainstASite(t *testing.T) {
	h, l := published(v1alpha1.HealthFromWebhook)
	health.Track(h, health.Report{}, l, noon)
	restart := noon.Add(time.Hour)
	for after, want := range []v1alpha1.HealthState{v1alpha1.HealthPending, v1alpha1.HealthTimedOut} {
		health.RestartTimeout(h.Status.Health, restart)
		health.Track(h, health.Report{}, l, restart.Add(time.Duration(after)*15*time.Minute))
		if got := h.Status.Health.State; got != want {
			t.Errorf("%d timeouts after the restart, it is %s", after, got)
		}
	}
}

func TestSiteWhoseLastWordWasAFailureIsNotSilent(t *testing.T) {
	const earlierCommit = "1111111111111111111111111111111111111111"
	for name, c := range map[string]struct {
		report health.Report
		before v1alpha1.HealthState
		silent bool
	}{
		"well at an earlier commit":    {health.Report{Commit: earlierCommit, Verdict: health.Healthy}, v1alpha1.HealthHealthy, true},
		"failing at an earlier commit": {health.Report{Commit: earlierCommit, Verdict: health.Failed}, v1alpha1.HealthHealthy, false},
		"no report since it failed":    {health.Report{}, v1alpha1.HealthUnhealthy, false},
	} {
		h, l := published("Flux")
		h.Status.Published.Output, h.Status.History = "files", []v1alpha1.Publication{{}, {Health: c.before}}
		health.Track(h, c.report, l, noon)
		health.Track(h, c.report, l, noon.Add(24*time.Hour))
		if got := h.Status.History[0]; got.Health != v1alpha1.HealthTimedOut || got.Silent != c.silent {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
