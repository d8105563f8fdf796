//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const secretsOverlay = `
secretGenerator:
  - {name: generated, literals: [password=hunter-generated]}
resources: [app.yaml, own.yaml]
namespace: overlay
labels: [{pairs: {team: db}}]
`

const secretsApp = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
imagePullSecrets: [{name: generated}]
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  labels: {data: label}
data: {binary: AP8A, empty: ""}
stringData: {password: hunter-db, port: "5432", lines: "a\n b\n"}
`

func TestFluxDecryptsOnlyItsOwnSite(t *testing.T) {
	t.Parallel()
	own, keys := sopscli.NewKey(t), []sopscli.Key{sopscli.NewKey(t), sopscli.NewKey(t)}
	const plain = "apiVersion: v1\nkind: Secret\nmetadata: {name: own, namespace: base}\nstringData: {password: hunter-own}\n"
	encrypted := own.MustRun(t, []byte(plain),
		"encrypt", "--age", keys[0].Recipient+","+keys[1].Recipient, "--encrypted-regex", "^(data|stringData)$")
	run(t, 2, func(w *world) {
		w.manager()
		w.startFlux()
		w.must(w.AddBlueprint("db", "v1", map[string][]byte{
			"db/kustomization.yaml": []byte(secretsOverlay), "db/app.yaml": []byte(secretsApp), "db/own.yaml": encrypted,
		}))
		w.apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: sluice-age}
stringData: {sluice.agekey: %s}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec:
  git: {url: %q}
  deployment: true
  encryption:
    secretRef: {name: sluice-age}
    sites: {%s: [%s], %s: [%s]}
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: db}
spec:
  upstream: {repo: blueprints, package: db, revision: v1}
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/db"'}
`, own.Identity, w.Deployments.URL, testbed.SiteFolder(0), keys[0].Recipient, testbed.SiteFolder(1), keys[1].Recipient))
		w.release("db", 2, 2)
		if strings.Contains(w.git("cat-file", "--batch-all-objects", "--batch"), "hunter") {
			t.Error("Git holds a password")
		}

		w.syncEncrypted("first", 0, keys[0])
		w.syncEncrypted("second", 1, keys[1])
		w.syncEncrypted("stranger", 1, keys[0])
		for _, name := range []string{"first", "second"} {
			w.awaitApplied(name)
			var account corev1.ServiceAccount
			w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: name, Name: "app"}, &account))
			w.wantSecret(name, account.ImagePullSecrets[0].Name, "map[password:hunter-generated]")
			w.wantSecret(name, "own", "map[password:hunter-own]")
			w.wantSecret(name, "db", "map[binary:\x00\xff\x00 empty: lines:a\n b\n password:hunter-db port:5432]")
		}

		k := &unstructured.Unstructured{}
		k.SetAPIVersion("kustomize.toolkit.fluxcd.io/v1")
		k.SetKind("Kustomization")
		w.must(testbed.Poll(w.ctx, "Flux to fail with another site's key", func() error {
			err := w.Client.Get(w.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "stranger"}, k)
			if status := fmt.Sprint(k.Object["status"]); err == nil && !strings.Contains(status, "cannot get sops data key") {
				err = fmt.Errorf("its status is %s", status)
			}
			return err
		}))
		if err := w.Client.Get(w.ctx, client.ObjectKey{Namespace: "stranger", Name: "db"}, &corev1.Secret{}); !apierrors.IsNotFound(err) {
			t.Errorf("the stranger has the Secret: %v", err)
		}
	})
}

// syncEncrypted has Flux apply a site's folder to a namespace, with one key.
func (w *world) syncEncrypted(name string, site int, key sopscli.Key) {
	w.t.Helper()
	namespace := &corev1.Namespace{}
	namespace.Name = name
	w.must(w.Client.Create(w.ctx, namespace))
	w.apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %s}
stringData: {site.agekey: %s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s}
spec:
  sourceRef: {kind: GitRepository, name: fleet}
  path: %[3]s
  targetNamespace: %[1]s
  decryption: {provider: sops, secretRef: {name: %[1]s}}
  prune: true
  interval: 1h
  retryInterval: 2s
`, name, key.Identity, testbed.SiteFolder(site)))
}

func (w *world) wantSecret(namespace, name, want string) {
	w.t.Helper()
	var secret corev1.Secret
	w.must(w.Client.Get(w.ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret))
	if got := fmt.Sprintf("%s", secret.Data); got != want {
		w.t.Errorf("the Secret %s/%s holds %q, want %q", namespace, name, got, want)
	}
}
