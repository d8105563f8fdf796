package draft_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestWhatARemovalTakes(t *testing.T) {
	for removed, want := range map[string]v1alpha1.DraftStatus{
		object("v1", "Service", "x"):                             {},
		object("networking.k8s.io/v1", "Ingress", "x"):           {},
		object("apps/v1", "Deployment", "x"):                     {Prunes: true},
		object("batch/v1", "CronJob", "x"):                       {Prunes: true},
		object("example.com/v1", "Database", "x"):                {Prunes: true},
		object("gateway.networking.k8s.io/v1", "HTTPRoute", "x"): {Prunes: true},
		object("v1", "PersistentVolume", "x"):                    {Prunes: true, Needs: v1alpha1.NeedsAllowDeletions},
		object("v1", "ConfigMap", "x") + protected:               {Prunes: true, Needs: v1alpha1.NeedsAllowDeletions},
	} {
		w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "x.yaml": removed})
		w.publish()
		// Neither another file nor a lost annotation removes it.
		delete(w.files, "x.yaml")
		w.set("y.yaml", strings.TrimSuffix(removed, protected))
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
