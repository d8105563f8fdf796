package manifest_test

import (
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func TestEncodeSharedGivesEachSiteItsOwnText(t *testing.T) {
	file, err := manifest.Read("a.yaml", []byte("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"))
	if err != nil {
		t.Fatal(err)
	}
	o := file.Objects[0]
	for name, change := range map[string]func(*yaml.Node){
		"nothing":      func(*yaml.Node) {},
		"value":        func(n *yaml.Node) { n.Value = "2" },
		"tag":          func(n *yaml.Node) { n.Tag = yaml.NodeTagString },
		"style":        func(n *yaml.Node) { n.Style = yaml.TaggedStyle },
		"head comment": func(n *yaml.Node) { n.HeadComment = "# a" },
		"line comment": func(n *yaml.Node) { n.LineComment = "# a" },
		"foot comment": func(n *yaml.Node) { n.FootComment = "# a" },
		"kind":         func(n *yaml.Node) { *n = *manifest.Sequence(manifest.String("a")) },
	} {
		first := yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagInt, Value: "1"}
		second := first
		change(&second)
		for _, value := range []*yaml.Node{&first, &second} {
			site := o.With(manifest.Set(o.Node, manifest.Sequence(value), "data", "a"))
			got, errGot := manifest.EncodeShared(site)
			want, errWant := manifest.Encode(site)
			if errGot != nil || errWant != nil || string(got) != string(want) {
				t.Errorf("%s: got %q and %v, want %q and %v", name, got, errGot, want, errWant)
			}
		}
	}
}
