//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// runWithArgoCD is run in a network namespace, with Argo CD started.
func runWithArgoCD(t *testing.T, sites int, test func(*world)) {
	t.Helper()
	argocd, redis := need.Program(t, "argocd"), need.Program(t, "redis-server")
	testbed.Isolate(t, func() {
		run(t, sites, func(w *world) {
			w.must(w.StartArgoCD(w.ctx, argocd, redis))
			test(w)
		})
	})
}

func application(name string) *unstructured.Unstructured {
	app := &unstructured.Unstructured{}
	app.SetAPIVersion("argoproj.io/v1alpha1")
	app.SetKind("Application")
	app.SetNamespace(testbed.ArgoCDNamespace)
	app.SetName(name)
	return app
}

func (w *world) annotate(o client.Object, key, value string) {
	w.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	w.must(w.Client.Patch(w.ctx, o, client.RawPatch(types.MergePatchType, patch)))
}

// refreshApplication has Argo CD look at Git now, as it does every few minutes.
func (w *world) refreshApplication(name string) {
	w.t.Helper()
	w.annotate(application(name), "argocd.argoproj.io/refresh", "normal")
}

// wantSynced waits until the Application is synced with the tip of main, and checks that it has these
// objects and no others. Meanwhile it lets those go that Argo CD deletes.
func (w *world) wantSynced(objects []*unstructured.Unstructured) {
	w.t.Helper()
	const name = "sluice"
	tip := w.git("rev-parse", "main")
	w.refreshApplication(name)
	var resources []*unstructured.Unstructured
	w.must(testbed.Poll(w.ctx, "Argo CD to sync "+name, func() error {
		app := application(name)
		if err := w.Client.Get(w.ctx, client.ObjectKeyFromObject(app), app); err != nil {
			return err
		}
		resources = resourcesOf(app)
		for _, o := range resources {
			if err := w.finishDeletion(o); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		status := func(keys ...string) string {
			value, _, _ := unstructured.NestedString(app.Object, append([]string{"status"}, keys...)...)
			return value
		}
		if status("sync", "revision") != tip || status("sync", "status") != "Synced" || status("operationState", "phase") != "Succeeded" {
			return fmt.Errorf("want %s, and its status is %v", tip, app.Object["status"])
		}
		return nil
	}))
	if diff := cmp.Diff(inventory(objects), inventory(resources)); diff != "" {
		w.t.Fatalf("the resources of %s (-want +got):\n%s", name, diff)
	}
	w.wantFields(name, objects)
}

func resourcesOf(app *unstructured.Unstructured) []*unstructured.Unstructured {
	entries, _, _ := unstructured.NestedSlice(app.Object, "status", "resources")
	var resources []*unstructured.Unstructured
	for _, entry := range entries {
		field := func(key string) string {
			value, _ := entry.(map[string]any)[key].(string)
			return value
		}
		o := &unstructured.Unstructured{}
		o.SetAPIVersion(strings.TrimPrefix(field("group")+"/"+field("version"), "/"))
		o.SetKind(field("kind"))
		o.SetNamespace(field("namespace"))
		o.SetName(field("name"))
		resources = append(resources, o)
	}
	return resources
}

// finishDeletion does for an object that is being deleted what the garbage collector and the
// namespace controller would. The test's cluster runs neither.
func (w *world) finishDeletion(o *unstructured.Unstructured) error {
	o = o.DeepCopy()
	if err := w.Client.Get(w.ctx, client.ObjectKeyFromObject(o), o); err != nil || o.GetDeletionTimestamp() == nil {
		return err
	}
	if controllerutil.RemoveFinalizer(o, metav1.FinalizerDeleteDependents) {
		return w.Client.Update(w.ctx, o)
	}
	if o.GetKind() != "Namespace" {
		return nil
	}
	unstructured.RemoveNestedField(o.Object, "spec", "finalizers")
	return w.Client.SubResource("finalize").Update(w.ctx, o)
}

// ownToTheCopy skips what differs between two clusters with the same objects: what the API server
// gives out, and the marks by which Flux and Argo CD know their objects.
var ownToTheCopy = cmpopts.IgnoreMapEntries(func(key string, value any) bool {
	entries, isMap := value.(map[string]any)
	if isMap && (key == "labels" || key == "annotations") {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return !isMark(key) })
	}
	return isMark(key) || slices.Contains([]string{"uid", "resourceVersion", "creationTimestamp", "clusterIP", "clusterIPs"}, key)
})

func isMark(key string) bool {
	return strings.HasPrefix(key, "kustomize.toolkit.fluxcd.io/") || key == "argocd.argoproj.io/tracking-id"
}

func TestArgoCDGetsTheSameObjectsAsFluxAndPrunesApprovedRemovals(t *testing.T) {
	t.Parallel()
	runWithArgoCD(t, 2, func(w *world) {
		w.manager()
		site, read := w.publishThreePackages()
		w.must(w.StartFlux(w.ctx))
		w.bootstrap("flux", "hydration/upf-"+siteName(0))
		w.wantApplied("sluice", read)
		byFlux := w.items(w.kubectl("get", "-R", "-f", site, "-o", "json"))

		// Argo CD starts from an empty cluster too.
		w.kubectl("delete", "kustomization", "sluice")
		for _, o := range read {
			w.must(w.Client.Delete(w.ctx, o.DeepCopy()))
			w.must(client.IgnoreNotFound(w.finishDeletion(o)))
		}
		// The key adds a project, which must allow all that the site holds.
		w.bootstrap("argocd", "hydration/upf-"+siteName(0), "--verify-key", "0123456789ABCDEF")
		w.wantSynced(read)
		if diff := cmp.Diff(byFlux, w.items(w.kubectl("get", "-R", "-f", site, "-o", "json")), ownToTheCopy); diff != "" {
			t.Errorf("(-Flux +Argo CD):\n%s", diff)
		}

		w.must(w.Client.Delete(w.ctx, testbed.Site(testbed.Namespace, 0)))
		w.release("upf", 1, 1, "--allow-deletions")
		rest := slices.DeleteFunc(slices.Clone(read), func(o *unstructured.Unstructured) bool {
			return o.GetNamespace() == "user-plane" || o.GetName() == "user-plane"
		})
		w.wantSynced(rest)

		for set := range threeKinds {
			w.release(set, 1, 1, "--allow-deletions")
		}
		w.wantSynced(nil)
		for _, o := range read {
			if err := w.Client.Get(w.ctx, client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
				t.Errorf("%s %s is not pruned: %v", o.GetKind(), o.GetName(), err)
			}
		}
	})
}

func TestArgoCDApplicationsGateARollout(t *testing.T) {
	t.Parallel()
	runWithArgoCD(t, 3, func(w *world) {
		w.manager("--health-namespaces", testbed.ArgoCDNamespace)
		w.publishWorkload("{source: ArgoCD, namespace: argocd}")
		for i := range w.Sites {
			w.bootstrap("argocd", "hydration/upf-"+siteName(i), "--name", siteName(i))
		}
		w.startUpgrade(w.refreshApplication)
		w.runWorkload(0, "v2", true)
		w.failSecondWave(w.refreshApplication)
		w.assertRecurseIsMissed(siteName(2))
	})
}

func TestArgoCDNotificationsGateARollout(t *testing.T) {
	t.Parallel()
	runWithArgoCD(t, 3, func(w *world) {
		address, err := testbed.FreeAddress(w.ctx)
		w.must(err)
		manager := w.manager("--health-address", address)
		w.publishWorkload("{source: Webhook}")

		const settings, theirs = "argocd-notifications-cm", "service.webhook.theirs"
		w.kubectl("-n", "argocd", "patch", "configmap", settings, "-p", `{"data":{"`+theirs+`":"url: http://`+address+`"}}`)
		for i := range w.Sites {
			name := siteName(i)
			token := w.createToken(name)
			w.kubectl("-n", "argocd", "patch", "secret", "argocd-notifications-secret",
				"-p", fmt.Sprintf(`{"stringData":{"sluice-%s-token":%q}}`, name, token))
			args := []string{"hydration/upf-" + name, "--name", name, "--health-url", "http://" + address}
			patch := w.printBootstrap(append([]string{"argocd", "--notifications-patch"}, args...)...)
			w.kubectl("-n", "argocd", "patch", "configmap", settings, "--patch-file", patch)
			w.bootstrap("argocd", args...)
		}
		var patched corev1.ConfigMap
		w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.ArgoCDNamespace, Name: settings}, &patched))
		if patched.Data[theirs] == "" {
			t.Errorf("the patches have deleted %s", theirs)
		}
		w.startUpgrade(w.refreshApplication)

		// Argo CD gives up on the good news while the manager is down, and does not send it a second time.
		manager.Stop()
		w.runWorkload(0, "v2", true)
		sent := w.git("rev-parse", "main") + " Synced Healthy"
		w.must(testbed.Poll(w.ctx, "Argo CD to give up", func() error {
			app := application(siteName(0))
			err := w.Client.Get(w.ctx, client.ObjectKeyFromObject(app), app)
			if notified := app.GetAnnotations()["notified.notifications.argoproj.io"]; !strings.Contains(notified, sent) {
				return errors.Join(err, fmt.Errorf("it has tried %s", notified))
			}
			return nil
		}))
		w.manager("--health-address", address)
		w.must(testbed.AwaitListener(w.ctx, "the manager", address))
		// Its next look at Git makes up for that.
		w.refreshApplication(siteName(0))
		w.failSecondWave(w.refreshApplication)
		w.assertRecurseIsMissed(siteName(2))
	})
}

// assertRecurseIsMissed has a site's Application deploy nothing, which Argo CD calls Synced and Healthy.
func (w *world) assertRecurseIsMissed(site string) {
	w.t.Helper()
	got := w.nextHealth(site, func() {
		w.admin("patch", "application", site, "-n", testbed.ArgoCDNamespace, "--type=merge", "-p", `{"spec":{"source":{"directory":null}}}`)
	})
	if !strings.Contains(got.Message, "set directory.recurse") {
		w.t.Errorf("it is %s: %s", got.Reason, got.Message)
	}
}
