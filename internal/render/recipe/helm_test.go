package recipe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/usable"
)

func withHelm(spec v1alpha1.Helm, configMap map[string]any) (*Recipe, error) {
	return New(&v1alpha1.HydrationSpec{Helm: &spec}, nil, func(schema.GroupVersionKind, string) (*unstructured.Unstructured, error) {
		return &unstructured.Unstructured{Object: configMap}, nil
	})
}

// Locks hold the fingerprints of values that were read as those of a file are, with long integers as strings.
func TestIntegersKeepTheirFingerprints(t *testing.T) {
	fingerprint := func(spec v1alpha1.Helm) string {
		r, err := withHelm(spec, nil)
		if err != nil {
			t.Fatal(err)
		}
		return r.Fingerprint(lock.Blueprint{}) + r.Inputs(lock.Blueprint{}).Helm.Values
	}
	valuesWith := func(long string) *runtime.RawExtension {
		text := `{"a":10485760,"b":[{"c":-9007199254740991}],"d":1.5,"e":1e+21,"f":null,"g":[` + long + `]}`
		return &runtime.RawExtension{Raw: []byte(text)}
	}
	stored := fingerprint(v1alpha1.Helm{HelmSettings: v1alpha1.HelmSettings{Values: valuesWith(`"9007199254740993"`)}})
	if got := fingerprint(v1alpha1.Helm{SiteValues: valuesWith("9007199254740993")}); got != stored {
		t.Errorf("got %s, want %s", got, stored)
	}
	if fingerprint(v1alpha1.Helm{SiteValues: valuesWith("9007199254740992")}) == stored {
		t.Error("the last digit does not count")
	}
}

func layerAt(key string, optional bool) v1alpha1.ValuesReference {
	return v1alpha1.ValuesReference{Name: "site", ValuesKey: v1alpha1.ValuesKey{ValuesKey: key, Optional: optional}}
}

func TestOptionalLayerMayLackItsKey(t *testing.T) {
	configMap := map[string]any{"data": map[string]any{"other.yaml": "a: b"}, "binaryData": map[string]any{"utf16.yaml": "//5hAA=="}}
	with := func(layers ...v1alpha1.ValuesReference) (*Recipe, error) {
		return withHelm(v1alpha1.Helm{ValuesFrom: layers}, configMap)
	}
	r, err := with(layerAt("app.yaml", true))
	if err != nil {
		t.Fatal(err)
	}
	// As for a missing ConfigMap, a draft that loses the layer takes a person.
	if diff := cmp.Diff([]lock.Object{{Kind: "ConfigMap", Name: "site/app.yaml"}}, r.Missing); diff != "" {
		t.Error(diff)
	}
	if len(r.Variant.Helm.Values)+len(r.Inputs(lock.Blueprint{}).Injected)+len(r.Judged()) > 0 {
		t.Errorf("the recipe has %+v", r)
	}

	r, err = with(layerAt("app.yaml", true), layerAt("other.yaml", false))
	if err != nil || len(r.Judged()) != 2 || r.Judged()[0].Key != "app.yaml" || r.Judged()[0].State != usable.Empty {
		t.Errorf("beside another key of its ConfigMap: %+v, %v", r, err)
	}
	for want, layer := range map[string]v1alpha1.ValuesReference{
		`has no key "app.yaml"`: layerAt("app.yaml", false),
		"under binaryData":      layerAt("utf16.yaml", true),
	} {
		if _, err := with(layer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
