package testbed

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

const handWritten = `
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: one}
spec:
  upstream: {repo: blueprints, package: upf, revision: v1}
  downstream: {repo: fleet, package: one/upf}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCluster(t *testing.T) {
	need.Server(t)
	cluster, err := StartCluster()
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })

	t.Run("counts writes", func(t *testing.T) {
		before, err := cluster.Writes(t.Context())
		must(t, err)
		must(t, cluster.Apply(t.Context(), Namespace, []byte(handWritten)))
		must(t, cluster.ApplyFile(t.Context(), "examples/upf/set.yaml"))
		must(t, cluster.ApplyFile(t.Context(), "examples/upf/site.yaml"))
		var h v1alpha1.Hydration
		must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: Namespace, Name: "one"}, &h))
		must(t, cluster.Client.Status().Update(t.Context(), &h))
		after, err := cluster.Writes(t.Context())
		must(t, err)
		if got, want := after.Since(before), (Writes{Hydrations: 2, Other: 1}); got != want {
			t.Errorf("counted %+v, want %+v", got, want)
		}
	})

	t.Run("gives a new user no permission", func(t *testing.T) {
		cfg, err := cluster.User("stranger")
		must(t, err)
		kubeconfig, err := cluster.Kubeconfig(cfg)
		must(t, err)
		cfg, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		must(t, err)
		stranger, err := client.New(cfg, client.Options{Scheme: cluster.Client.Scheme()})
		must(t, err)
		if err := stranger.List(t.Context(), &v1alpha1.HydrationList{}); !apierrors.IsForbidden(err) {
			t.Errorf("listing gave %v, want Forbidden", err)
		}
	})
}
