package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// forgedApproval names an approver other than the administrator who sends it.
var forgedApproval = `
apiVersion: sluice.dev/v1alpha1
kind: Approval
metadata: {name: forged}
spec:
  subject: {kind: PackageVariantSet, name: forged}
  digest: sha256:` + strings.Repeat("0", 64) + `
  decision: Approve
  approver: someone-else
`

func (c *Cluster) install(ctx context.Context) error {
	for _, dir := range []string{"config/crd", "config/admission"} {
		if err := c.ApplyKustomization(ctx, dir); err != nil {
			return err
		}
	}
	forged, err := Decode([]byte(forgedApproval))
	if err != nil {
		return err
	}
	// The API server loads a policy about a second after it is created.
	return Poll(ctx, "admission to refuse an Approval in another's name", func() error {
		err := c.Client.Create(ctx, inNamespace(forged[0], metav1.NamespaceDefault), client.DryRunAll)
		switch {
		case err == nil:
			return errors.New("it is accepted")
		case strings.Contains(err.Error(), "denied request"):
			return nil
		}
		return err
	})
}

// ApplyKustomization applies a kustomize folder of the checkout.
func (c *Cluster) ApplyKustomization(ctx context.Context, dir string) error {
	path := filepath.Join(c.checkout, dir)
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), path)
	if err != nil {
		return fmt.Errorf("build %s: %w", dir, err)
	}
	manifests, err := resources.AsYaml()
	if err != nil {
		return fmt.Errorf("build %s: %w", dir, err)
	}
	return c.Apply(ctx, metav1.NamespaceDefault, manifests)
}

// ApplyFile applies a file of the checkout in the default namespace.
func (c *Cluster) ApplyFile(ctx context.Context, file string) error {
	manifests, err := os.ReadFile(filepath.Join(c.checkout, file))
	if err != nil {
		return err
	}
	return c.Apply(ctx, metav1.NamespaceDefault, manifests)
}

// Apply does what `kubectl apply --server-side --namespace` does with these
// manifests, and waits until the CRDs among them are served.
func (c *Cluster) Apply(ctx context.Context, namespace string, manifests []byte) error {
	objects, err := Decode(manifests)
	if err != nil {
		return err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, o := range objects {
		err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(inNamespace(o, namespace)),
			client.FieldOwner("testbed"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", o.GetKind(), o.GetName(), err)
		}
		if o.GetKind() == "CustomResourceDefinition" {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, crd); err != nil {
				return fmt.Errorf("read CRD %s: %w", o.GetName(), err)
			}
			crds = append(crds, crd)
		}
	}
	if len(crds) == 0 {
		return nil
	}
	return envtest.WaitForCRDs(c.Config, crds, envtest.CRDInstallOptions{MaxTime: startTimeout, PollInterval: pollInterval})
}

// inNamespace returns a copy of o that has a namespace. The client leaves that
// out of the request for a cluster-scoped kind.
func inNamespace(o *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	o = o.DeepCopy()
	if o.GetNamespace() == "" {
		o.SetNamespace(namespace)
	}
	return o
}

// Decode returns the objects of a YAML stream.
func Decode(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var o *unstructured.Unstructured
		switch err := decoder.Decode(&o); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("decode manifests: %w", err)
		case o != nil:
			objects = append(objects, o)
		}
	}
}
