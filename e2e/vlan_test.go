//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

func TestAnotherControllerGivesEachSiteAVLAN(t *testing.T) {
	t.Parallel()
	run(t, 3, func(w *world) {
		program := filepath.Join(w.Dir, "vlan")
		_, err := testbed.Run(w.ctx, "", "go", "build", "-o", program, "../examples/vlan")
		w.must(err)
		blueprint, err := testbed.ReadPackage("../examples/vlan/blueprint", "vlan")
		w.must(err)
		w.must(w.AddBlueprint("vlan", "v1", blueprint))
		w.must(w.ApplyFile(w.ctx, "examples/vlan/crd.yaml"))
		w.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vlanclaim-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vlanclaim-reader}
subjects: [{kind: User, name: manager}]
`)
		w.manager("--input-kinds=ConfigMap,VLANClaim.vlan.example.com")
		w.must(w.ApplyFile(w.ctx, "examples/vlan/set.yaml"))
		w.must(testbed.Poll(w.ctx, "the sites to wait for their claims", func() error {
			var set v1alpha1.PackageVariantSet
			err := w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "vlan"}, &set)
			if ready := set.Status.Ready(); err == nil && ready.Reason != v1alpha1.InputMissingReason {
				err = fmt.Errorf("it is %s: %s", ready.Reason, ready.Message)
			}
			return err
		}))

		controller, err := w.Start(w.AdminKubeconfig, program)
		w.must(err)
		w.release("vlan", 3, 3)

		// A new site and a restart change nobody else's VLAN: one draft waits.
		controller.Stop()
		w.must(w.Client.Create(w.ctx, testbed.Site(testbed.Namespace, 3)))
		_, err = w.Start(w.AdminKubeconfig, program)
		w.must(err)
		w.release("vlan", 1, 4)
		seen := map[string]bool{}
		for i := range 4 {
			network := w.decode(w.git("show", "main:"+testbed.SiteFolder(i)+"/vlan/network.yaml"))[0]
			seen[network.Object["data"].(map[string]any)["vlan"].(string)] = true
		}
		if !seen["100"] || !seen["101"] || !seen["102"] || !seen["103"] {
			t.Errorf("the VLANs are %v", seen)
		}
	})
}
