package rule_test

import (
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/rule"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestRuleForImageTagsLetsAHookRunWithItsNewTag(t *testing.T) {
	folder := func(hash, tag string) tree.Files {
		const job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate-%s, annotations: {sluice.dev/hook: pre-upgrade}}\n" +
			"spec: {template: {spec: {containers: [{name: c, image: 'app:%s'}]}}}\n"
		return tree.Files{"job.yaml": fmt.Appendf(nil, job, hash, tag)}
	}
	r, err := rule.Compile(v1alpha1.AutomaticRule{When: "changes.all(c, c.imageTag)"})
	if err != nil {
		t.Fatal(err)
	}
	for tag, want := range map[string]bool{"v2": true, "v1": false} {
		got, err := r.Matches(rule.Input{Before: folder("0123abcd", "v1"), After: folder("4567abcd", tag)})
		if got != want || err != nil {
			t.Errorf("v1 to %s: %t, %v", tag, got, err)
		}
	}
}
