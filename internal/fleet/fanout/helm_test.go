package fanout

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestValuesExprKeepsIntegers(t *testing.T) {
	variants := expand(t, `
  - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {region: north}}
    template:
      downstream: {repo: fleet, packageExpr: target.name}
      helm:
        valuesExpr: >-
          {"a": [9007199254740993, -9007199254740993, 9007199254740993u, 18446744073709551615u, 1.5, null, []],
           "b": optional.of({"c": 9223372036854775807}), "d": target.status, "e": target.annotations, "f": b"a"}`)
	const want = `{"a":[9007199254740993,-9007199254740993,9007199254740993,"18446744073709551615",1.5,null,[]],` +
		`"b":{"c":9223372036854775807},"d":{"vlan":7},"e":{},"f":"YQ=="}`
	if got := string(variants[0].Spec.Helm.SiteValues.Raw); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestValuesThatDifferInTheLastDigitAreNotEqual(t *testing.T) {
	raw := func(text string) runtime.RawExtension { return runtime.RawExtension{Raw: []byte(text)} }
	if semantic.DeepEqual(raw(`{"a":9007199254740993}`), raw(`{"a":9007199254740992}`)) {
		t.Error("a set would not restore the value")
	}
}
