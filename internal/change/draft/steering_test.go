package draft

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestOnlyFilesThatChangeNothingAreDropped(t *testing.T) {
	object := []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	for _, c := range []struct {
		name, content string
		steers        bool
	}{
		{"kustomization.yaml", "kind: Kustomization\nresources: [sub/b.yaml, ./a.yaml]", false},
		{"sub/kustomization.yml", "resources: [b.yaml]", false},
		{"kustomization.yaml", "resources: [a.yaml]", true},
		{"kustomization.yaml", "resources: [a.yaml, sub/b.yaml, ../base]", true},
		{"Kustomization", "resources: [a.yaml, sub/b.yaml]\nnamespace: prod", true},
		{"kustomization.yaml", "{", true},
		{".sourceignore", "# a.yaml\n\n*.md\r\n", false},
		{"sub/.sourceignore", "a.yaml", false},
		{".sourceignore", "*.md\r\n/a.yaml\r\n", true},
		{".sourceignore", "sub/", true},
		{".sourceignore", "sub/**", true},
	} {
		found := tree.Files{"a.yaml": object, "sub/b.yaml": object, "README.md": nil, c.name: []byte(c.content)}
		if got := steering(found); (got == c.name) != c.steers {
			t.Errorf("%s with %q: got %q", c.name, c.content, got)
		}
	}
}
