package helm_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// The server runs as itself, and as the version two before. Emulation cannot go further:
// as 1.31, the server of 1.34 lacks flowcontrol.apiserver.k8s.io/v1beta3, which a real 1.31 serves.
func TestCapabilitiesAndScopesAreThoseOfARealServer(t *testing.T) {
	config := testbed.BareServer(t, "")
	info, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
	if err != nil {
		t.Fatal(err)
	}
	compareWithDiscovery(t, config, info.GitVersion)
	older := fmt.Sprintf("1.%d", version.MustParseGeneric(info.GitVersion).Minor()-2)
	compareWithDiscovery(t, testbed.BareServer(t, older), older)
}

func compareWithDiscovery(t *testing.T, config *rest.Config, kubeVersion string) {
	t.Helper()
	text := crd("Gadget", "Cluster")
	var gadgets apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(text), &gadgets); err != nil {
		t.Fatal(err)
	}
	options := envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{&gadgets}, MaxTime: time.Minute}
	if _, err := envtest.InstallCRDs(config, options); err != nil {
		t.Fatal(err)
	}
	var lists []*metav1.APIResourceList
	err := testbed.Poll(t.Context(), "discovery to list the CRD", func() (err error) {
		_, lists, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerGroupsAndResources()
		if err == nil && !slices.ContainsFunc(lists, func(l *metav1.APIResourceList) bool { return l.GroupVersion == "example.com/v1" }) {
			return errors.New("it does not")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	crds := crdsIn(t, text)
	var want []string
	for _, list := range lists {
		want = append(want, list.GroupVersion)
		for _, resource := range list.APIResources {
			want = append(want, list.GroupVersion+"/"+resource.Kind)
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			namespaced, known := crds.Scope(kind.Group, kind.Kind)
			if isSubresource := strings.Contains(resource.Name, "/"); !isSubresource && (!known || namespaced != resource.Namespaced) {
				t.Errorf("%s: %s: got namespaced %t, known %t", kubeVersion, kind, namespaced, known)
			}
		}
	}
	slices.Sort(want)
	got := apiVersionsOf(t, "", helm.Release{KubeVersion: kubeVersion, Cluster: helm.Cluster{CRDs: crds}})
	if diff := cmp.Diff(slices.Compact(want), got); diff != "" {
		t.Errorf("%s: -server +chart:\n%s", kubeVersion, diff)
	}
}
