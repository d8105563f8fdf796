package helm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func named(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n", apiVersion, kind, metadata)
}

func TestOnlyNamespacedObjectsGetTheNamespaceThatTheyLack(t *testing.T) {
	repository := parseFiles(chartHead +
		"-- p/crds/a.yaml --\n" + crd("OwnWide", "Cluster") + "---\n" + crd("Own", "Namespaced") +
		"-- p/templates/z.yaml --\n" + crd("Templated", "Cluster") +
		"-- p/templates/a.yaml --\n" +
		named("v1", "ServiceAccount", "name: a") +
		named("rbac.authorization.k8s.io/v1", "RoleBinding", "name: a, namespace: kube-system") +
		named("rbac.authorization.k8s.io/v1", "ClusterRole", "name: a") +
		named("example.com/v1", "Own", "name: a") +
		named("example.com/v1", "OwnWide", "name: a") +
		named("example.com/v1", "Templated", "name: a") +
		named("example.com/v1", "Site", "name: a") +
		named("example.com/v1", "SiteWide", "name: a") +
		named("example.com/v1", "Stranger", "name: a") +
		named("example.com/v1", "Stranger", "name: b") +
		named("example.org/v1", "OwnWide", "name: c") +
		named("example.com/v1", "Placed", "name: a, namespace: other"))
	// The package's own CRD is the newer one.
	site := crdsIn(t, crd("Site", "Namespaced")+"---\n"+crd("SiteWide", "Cluster")+"---\n"+crd("Own", "Cluster"))
	output := mustRender(t, repository, helm.Release{Namespace: "apps", Cluster: helm.Cluster{CRDs: site}})
	var got []string
	for _, o := range output.Files["templates/a.yaml"].Objects {
		got = append(got, o.Kind()+" "+o.Namespace()+"/"+o.Name())
	}
	want := []string{
		"ServiceAccount apps/a", "RoleBinding kube-system/a", "ClusterRole /a", "Own apps/a", "OwnWide /a", "Templated /a",
		"Site apps/a", "SiteWide /a", "Stranger apps/a", "Stranger apps/b", "OwnWide apps/c", "Placed other/a",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(output.Warnings) != 1 || !strings.Contains(output.Warnings[0], "defines OwnWide.example.org, Stranger.example.com: ") {
		t.Errorf("warnings: %q", output.Warnings)
	}
}

func TestSitesShareAPlacedObjectOnlyInOneNamespace(t *testing.T) {
	chart := mustLoad(t, parseFiles(chartWith("")))
	var outputs []helm.Output
	for _, namespace := range []string{"one", "two", "one"} {
		output, err := chart.Render(t.Context(), helm.Release{Name: "site", Namespace: namespace})
		if err != nil {
			t.Fatal(err)
		}
		if text := textOf(t, output); !strings.Contains(text, "metadata: {name: a, namespace: "+namespace+"}") {
			t.Errorf("%s: got %s", namespace, text)
		}
		outputs = append(outputs, output)
	}
	if outputs[0].Files["templates/a.yaml"].Objects[0] != outputs[2].Files["templates/a.yaml"].Objects[0] {
		t.Error("two sites of one namespace each have an object of their own")
	}
}

func TestSealedFileKeepsItsBytesAndIsNamed(t *testing.T) {
	const sealed = "apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\ndata:\n    a: ENC[AES256_GCM,data:x]\n" +
		"sops:\n    mac: ENC[AES256_GCM,data:y]\n"
	output := mustRender(t, parseFiles(chartHead+"-- p/templates/a.yaml --\n"+sealed), helm.Release{Namespace: "apps"})
	if file := output.Files["templates/a.yaml"]; string(file.Text) != sealed || file.Objects[0].Namespace() != "" {
		t.Errorf("got %s", textOf(t, output))
	}
	if len(output.Warnings) != 1 || !strings.HasPrefix(output.Warnings[0], "templates/a.yaml:1: Secret db gets no namespace") {
		t.Errorf("warnings: %q", output.Warnings)
	}
}
