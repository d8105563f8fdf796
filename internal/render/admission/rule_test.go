package admission

import (
	"strings"
	"testing"
)

func TestRuleKnowsWhichFieldsItMayRead(t *testing.T) {
	variables := map[string]*Rule{"all": ruleOf("object.spec.containers", nil), "other": ruleOf("object.spec.replicas", nil)}
	for _, c := range []struct{ expression, reads, ignores string }{
		{"object.spec.replicas < 5", "spec/replicas", "spec/paused"},
		{"variables.all.all(c, c.image != '')", "spec/containers//image", "spec/containers//env"},
		{"variables.all.all(c, has(c.image))", "spec/containers", "spec/replicas"},
		{"'team' in object.metadata.labels", "metadata/labels/team", "metadata/labels/version"},
		{"object.metadata.?labels.orValue({}).all(k, k != '')", "metadata/labels/version", "metadata/annotations/a"},
		{"params.keys.all(k, k in object.metadata.labels)", "metadata/labels/version", "metadata/name"},
		{"size(object.data) < 9", "data/a", "immutable"},
	} {
		r := ruleOf(c.expression, variables)
		if !r.MayRead(strings.Split(c.reads, "/")) || r.MayRead(strings.Split(c.ignores, "/")) {
			t.Errorf("%s must read %s, and not %s", c.expression, c.reads, c.ignores)
		}
	}
}
