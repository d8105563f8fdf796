package check

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/config"
)

func TestServerVersions(t *testing.T) {
	for version, want := range map[string]Verdict{
		"v1.29.14": Broken, "v1.30.0-eks-036c24b": Warning, "v1.33.9": Warning, "v1.34.0-eks-036c24b": OK,
		"v1.37.2+k3s1": OK, "v2.0.0": OK, "v0.0.0-master+$Format:%H$": Unknown, "": Unknown,
	} {
		if got := Server(version); got.Verdict != want {
			t.Errorf("%q: got %+v, want %s", version, got, want)
		}
	}
}

func TestPartsAreComparedByWhatTheyDo(t *testing.T) {
	parts, err := Parts(config.Manifests)
	if err != nil {
		t.Fatal(err)
	}
	const (
		crd, policy, binding = "CRD hydrations.sluice.dev", "Admission policy sluice-approvals", "Policy binding sluice-approvals"
		spec                 = "spec.versions.0.schema.openAPIV3Schema.properties.spec.properties."
	)
	everything := []any{"*"}
	for _, c := range []struct {
		part, field string
		value       any
		verdict     Verdict
		words       string
	}{
		{crd, spec + "suspend.description", "Other words.", OK, ""},
		{crd, spec + "upstream", nil, Broken, "refuses .spec.upstream"},
		{crd, spec + "state.enum", []any{"Present"}, Broken, ".spec.state=Absent"},
		{crd, spec + "later", map[string]any{"type": "string"}, Warning, "newer than this binary, which does not know .spec.later"},
		{crd, spec + "injectors.maxItems", int64(1), Warning, "other rules than this binary for .spec.injectors"},
		{crd, "spec.versions.0.served", false, Broken, "does not serve"},
		{crd, "status", nil, Broken, "not established"},
		{policy, "spec.matchConstraints.namespaceSelector", map[string]any{}, OK, ""},
		{policy, "spec.failurePolicy", "Ignore", Broken, "differs"},
		{policy, "spec.validations.0.expression", "true", Broken, "differs"},
		{binding, "spec.validationActions", []any{"Audit", "Deny"}, OK, ""},
		{binding, "spec.matchResources", map[string]any{"objectSelector": map[string]any{"matchLabels": map[string]any{"a": "b"}}}, Warning,
			"narrows"},
		{"ClusterRole sluice-viewer", "rules", []any{map[string]any{"apiGroups": everything, "resources": everything, "verbs": everything}},
			OK, ""},
		{"ClusterRole sluice-approver", "rules.0.resourceNames", []any{"upf"}, Broken, "get on packagevariantsets"},
	} {
		part := parts[slices.IndexFunc(parts, func(p Part) bool { return p.Result(OK, "").Name == c.part })]
		live := part.DeepCopy()
		live.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Established", "status": "True"}}}
		change(live, c.field, c.value)
		if got := part.Compare(live); got.Verdict != c.verdict || !strings.Contains(got.Message, c.words) ||
			(got.Advice == "") != (c.verdict == OK) {
			t.Errorf("%s with another %s: got %+v, want %s %q", c.part, c.field, got, c.verdict, c.words)
		}
	}
}

// change sets a field, or removes it if value is nil. 0 stands for a list's first item.
func change(o *unstructured.Unstructured, field string, value any) {
	var node any = o.Object
	path := strings.Split(field, ".")
	for _, key := range path[:len(path)-1] {
		if key == "0" {
			node = node.([]any)[0]
		} else {
			node = node.(map[string]any)[key]
		}
	}
	fields, last := node.(map[string]any), path[len(path)-1]
	if fields[last] = value; value == nil {
		delete(fields, last)
	}
}
