package draft_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestWhatARemovalTakes(t *testing.T) {
	const keep = "  annotations: {helm.sh/resource-policy: keep}\n"
	for removed, want := range map[string]v1alpha1.DraftStatus{
		object("v1", "Service", "x"):                             {},
		object("networking.k8s.io/v1", "Ingress", "x"):           {},
		object("apps/v1", "Deployment", "x"):                     {Prunes: true},
		object("batch/v1", "CronJob", "x"):                       {Prunes: true},
		object("example.com/v1", "Database", "x"):                {Prunes: true},
		object("gateway.networking.k8s.io/v1", "HTTPRoute", "x"): {Prunes: true},
		object("v1", "PersistentVolume", "x"):                    {Prunes: true, Needs: v1alpha1.NeedsAllowDeletions},
		object("v1", "ConfigMap", "x") + keep:                    {Prunes: true, Needs: v1alpha1.NeedsAllowDeletions},
	} {
		w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "x.yaml": removed})
		w.publish()
		// Neither another file nor a lost annotation removes it.
		delete(w.files, "x.yaml")
		w.set("y.yaml", strings.TrimSuffix(removed, keep))
		if got := w.drafts(); got.Prunes || got.Needs != "" {
			t.Errorf("moving %s: %s", removed, w.summary)
		}
		delete(w.files, "y.yaml")
		got := w.drafts()
		if got.Prunes != want.Prunes || got.Needs != want.Needs || strings.Contains(w.summary, "because it removes") != want.Prunes {
			t.Errorf("removing %s: %+v: %s", removed, got, w.summary)
		}
		if w.publish(); w.h.Status.Draft.Prunes {
			t.Error("a published draft still prunes")
		}
	}
}

func TestRemovalNamesWhatIsPrunedAlthoughKept(t *testing.T) {
	const keep = "  annotations:\n    helm.sh/resource-policy: keep\n"
	const protected = keep + "    kustomize.toolkit.fluxcd.io/prune: disabled\n    argocd.argoproj.io/sync-options: Prune=false\n"
	claim := func(name string) string { return object("v1", "PersistentVolumeClaim", name) }
	for name, c := range map[string]struct {
		change func(*world)
		warns  bool
	}{
		"the object":             {func(w *world) { delete(w.files, "kept.yaml") }, true},
		"the folder":             {func(w *world) { w.h.Spec.State = v1alpha1.Absent }, true},
		"a move to another site": {func(w *world) { w.h.Spec.Downstream.Package = "other/app" }, true},
		"a move within the site": {func(w *world) { w.h.Spec.Downstream.Package = "site/new" }, false},
		"an orphan": {func(w *world) {
			w.h.Spec.State, w.h.Spec.DeletionPolicy = v1alpha1.Absent, v1alpha1.DeletionOrphan
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{
				"a.yaml":    configMap("a", "one"),
				"kept.yaml": claim("bare") + keep + "---\n" + claim("safe") + protected,
			})
			w.publish()
			c.change(w)
			const want = "will prune PersistentVolumeClaim bare, which Helm would keep"
			warnings := strings.Join(w.drafts().Warnings, "")
			if (warnings != "") != c.warns || strings.Contains(warnings, want) != c.warns || strings.Contains(w.summary, want) != c.warns {
				t.Errorf("the warnings are %q, and the summary is %q", warnings, w.summary)
			}
			w.publish()
		})
	}
}
