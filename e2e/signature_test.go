//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

func TestFluxVerifiesSignedCommits(t *testing.T) {
	t.Parallel()
	pgp, ssh := keys.PGP(t), keys.SSH(t)
	run(t, 1, func(w *world) {
		meta := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: testbed.Namespace, Name: name}
		}
		w.manager()
		w.must(w.StartFlux(w.ctx))
		for name, key := range map[string]keys.Pair{"pgp": pgp, "ssh": ssh} {
			w.must(w.Client.Create(w.ctx, &corev1.Secret{ObjectMeta: meta(name), Data: key.Private}))
			w.must(w.Client.Create(w.ctx, &corev1.Secret{ObjectMeta: meta(name + "-public"), Data: key.Public}))
			w.apply(fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %s}
spec: {url: %q, ref: {branch: main}, interval: 1s, verify: {secretRef: {name: %[1]s-public}}}
`, name, w.Deployments.URL))
		}
		publish := func(key string, change func() error) {
			patch := fmt.Appendf(nil, `{"spec":{"commit":{"signingSecretRef":{"name":%q}}}}`, key)
			w.must(w.Client.Patch(w.ctx, &v1alpha1.Repository{ObjectMeta: meta("fleet")}, client.RawPatch(types.MergePatchType, patch)))
			w.must(change())
			w.release("upf", 1, 1)
			w.must(testbed.Poll(w.ctx, "Flux to verify the commit signed by "+key, func() error {
				if got, want := w.artifact(key), "main@sha1:"+w.git("rev-parse", "main"); got != want {
					return fmt.Errorf("it has %q", got)
				}
				return nil
			}))
		}
		publish("pgp", func() error { return w.CreateSet(w.ctx) })
		if got := w.artifact("ssh"); got != "" {
			t.Errorf("Flux took %s without its key", got)
		}
		publish("ssh", func() error { return w.Upgrade(w.ctx) })
	})
}

// artifact returns the revision that a GitRepository has accepted.
func (w *world) artifact(name string) string {
	w.t.Helper()
	source := &unstructured.Unstructured{}
	source.SetAPIVersion("source.toolkit.fluxcd.io/v1")
	source.SetKind("GitRepository")
	w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: name}, source))
	revision, _, _ := unstructured.NestedString(source.Object, "status", "artifact", "revision")
	return revision
}
