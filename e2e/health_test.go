//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// These steps take three sites through a rollout in which the second fails, whoever applies
// their folders and however they report.

const workload = `apiVersion: v1
kind: Namespace
metadata: {name: example}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: example}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: "registry.example.com/app:%s"}]
`

// publishWorkload has the set upf give each site a Deployment, in a namespace that has the site's name.
func (w *world) publishWorkload(health string) {
	w.t.Helper()
	for _, version := range []string{"v1", "v2"} {
		w.must(w.AddBlueprint("app", version, map[string][]byte{
			"app/Kptfile":  []byte("apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: app}\n"),
			"app/app.yaml": fmt.Appendf(nil, workload, version),
		}))
	}
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: app, revision: v1}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.name + "/app"'}
        pipeline:
          mutators: [{image: set-namespace, configMapExprs: [{key: namespace, valueExpr: target.name}]}]
        health: ` + health)
	w.release("upf", w.Sites, w.Sites)
}

// createToken gives a site a token for the health webhook. It ends in a newline, as one from a file does.
func (w *world) createToken(site string) string {
	w.t.Helper()
	token := rand.Text() + "\n"
	w.applyToken(site, token)
	return token
}

func (w *world) applyToken(secret, token string) {
	w.t.Helper()
	w.apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {token: %q}", secret, token))
}

func (w *world) awaitWorkload(site int, version string) *appsv1.Deployment {
	w.t.Helper()
	d := &appsv1.Deployment{}
	w.must(testbed.Poll(w.ctx, siteName(site)+" to apply "+version, func() error {
		if err := w.Client.Get(w.ctx, client.ObjectKey{Namespace: siteName(site), Name: "app"}, d); err != nil {
			return err
		}
		if image := d.Spec.Template.Spec.Containers[0].Image; !strings.HasSuffix(image, ":"+version) {
			return fmt.Errorf("it has %s", image)
		}
		return nil
	}))
	return d
}

// runWorkload waits until a site has a version, and then writes the status that Kubernetes would give the Deployment.
func (w *world) runWorkload(site int, version string, starts bool) {
	w.t.Helper()
	d := w.awaitWorkload(site, version)
	before := d.DeepCopy()
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1}
	if starts {
		d.Status.ReadyReplicas, d.Status.AvailableReplicas = 1, 1
		d.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
		}
	} else {
		d.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"},
		}
	}
	w.must(w.Client.Status().Patch(w.ctx, d, client.MergeFrom(before)))
}

// awaitCommits waits until the deployment repository has that many commits.
func (w *world) awaitCommits(want int) {
	w.t.Helper()
	w.must(testbed.Poll(w.ctx, fmt.Sprintf("commit %d", want), func() error {
		if got := w.commits(); got != want {
			var set v1alpha1.PackageVariantSet
			w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf"}, &set))
			return fmt.Errorf("there are %d, and the set has %s", got, testbed.Readiness(set.Status.Conditions))
		}
		return nil
	}))
}

// startUpgrade runs v1 at every site, and approves v2, one site a wave. It returns once site 0
// has applied v2, which does not run yet. refresh has a site look at Git.
func (w *world) startUpgrade(refresh func(site string)) {
	w.t.Helper()
	for i := range w.Sites {
		w.runWorkload(i, "v1", true)
	}
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Applied: 3, Healthy: 3})

	w.kubectl("patch", "packagevariantset", "upf", "--type=merge", "-p",
		`{"spec":{"upstream":{"revision":"v2"},"rollout":{"waves":[{"count":1},{"count":1}],"autoRollback":true}}}`)
	w.must(w.AwaitPlan(w.ctx, "upf", 3))
	_, err := w.Approve(w.ctx, "set/upf")
	w.must(err)
	w.awaitCommits(2)
	refresh(siteName(0))
	w.awaitWorkload(0, "v2")
	if got := w.commits(); got != 2 {
		w.t.Fatalf("there are %d commits before the first wave is healthy", got)
	}
}

// failSecondWave waits for the second wave, and fails its site. That must be rolled back, and the third never touched.
func (w *world) failSecondWave(refresh func(site string)) {
	w.t.Helper()
	w.awaitCommits(3)
	refresh(siteName(1))
	w.runWorkload(1, "v2", false)
	w.awaitCommits(4)
	refresh(siteName(1))
	w.runWorkload(1, "v1", true)
	w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{
		Targets: 3, Published: 2, Scheduled: 1, Pinned: 1, Applied: 3, Healthy: 3,
	})

	want := "Publish app v1: restore 1 folder\nPublish app v2: update 1 folder\nPublish app v2: update 1 folder\n" +
		"Publish app v1: add 3 folders"
	if got := w.git("log", "--format=%s", "main"); got != want {
		w.t.Errorf("the log is\n%s", got)
	}
	var h v1alpha1.Hydration
	w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf-" + siteName(1)}, &h))
	if history := h.Status.History; len(history) != 3 || history[0].Failed || history[1].Health != v1alpha1.HealthUnhealthy {
		w.t.Errorf("only v2 has failed, but the history is %+v", history)
	}
}

// publishForFluxWebhook returns the address of the manager's health webhook.
func (w *world) publishForFluxWebhook() string {
	w.t.Helper()
	address, err := testbed.FreeAddress(w.ctx)
	w.must(err)
	w.manager("--health-address", address)
	w.must(w.StartFluxWithNotifications(w.ctx))
	w.publishWorkload("{source: Webhook}")
	return address
}

// The second site's Flux is pointed at the first one's folder.
func TestFluxThatSyncsAnotherSitesFolderIsNotHealthy(t *testing.T) {
	t.Parallel()
	run(t, 2, func(w *world) {
		address := w.publishForFluxWebhook()
		name := siteName(1)
		w.applyToken(name+"-health", w.createToken(name))
		got := w.nextHealth(name, func() {
			w.bootstrap("flux", "hydration/upf-"+name, "--name", name, "--health-url", "http://"+address, "--path", "clusters/"+siteName(0))
			w.runWorkload(0, "v1", true)
		})
		if got.Reason != string(v1alpha1.HealthPending) || !strings.Contains(got.Message, "does not contain") {
			w.t.Errorf("it is %s: %s", got.Reason, got.Message)
		}
	})
}

// nextHealth makes a change that leaves a site stuck, and returns the Healthy condition that says why.
func (w *world) nextHealth(site string, change func()) metav1.Condition {
	w.t.Helper()
	awaitStuck := func(stuck bool) (healthy metav1.Condition) {
		w.must(testbed.Poll(w.ctx, fmt.Sprintf("%s to have stuck: %v", site, stuck), func() error {
			var h v1alpha1.Hydration
			w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf-" + site}, &h))
			if h.Status.Health == nil || h.Status.Health.Stuck != stuck {
				return fmt.Errorf("its health is %+v", h.Status.Health)
			}
			healthy = *meta.FindStatusCondition(h.Status.Conditions, v1alpha1.HealthyCondition)
			return nil
		}))
		return healthy
	}
	awaitStuck(false)
	change()
	return awaitStuck(true)
}

func TestFluxNotificationsGateARollout(t *testing.T) {
	t.Parallel()
	run(t, 3, func(w *world) {
		address := w.publishForFluxWebhook()
		for i := range w.Sites {
			name := siteName(i)
			w.applyToken(name+"-health", w.createToken(name))
			w.bootstrap("flux", "hydration/upf-"+name, "--name", name, "--health-url", "http://"+address)
		}
		refresh := func(site string) {
			source := &unstructured.Unstructured{}
			source.SetAPIVersion("source.toolkit.fluxcd.io/v1")
			source.SetKind("GitRepository")
			source.SetNamespace(testbed.Namespace)
			source.SetName(site)
			w.annotate(source, "reconcile.fluxcd.io/requestedAt", time.Now().String())
		}
		w.startUpgrade(refresh)
		w.runWorkload(0, "v2", true)
		w.failSecondWave(refresh)
	})
}
