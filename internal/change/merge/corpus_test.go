package merge_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/change/merge"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

// marked gives every mapping that has no other in it a field for each mark.
func marked(node *yaml.Node, marks []string) *yaml.Node {
	if node.Kind == yaml.ScalarNode {
		return node
	}
	content := slices.Clone(node.Content)
	for i := range content {
		content[i] = marked(content[i], marks)
	}
	innermost := slices.Equal(content, node.Content)
	node = manifest.WithContent(node, content)
	if node.Kind == yaml.MappingNode && innermost && len(content) > 2 {
		for _, mark := range marks {
			node = manifest.SetText(node, "x", mark)
		}
	}
	return node
}

func TestCorpusMerges(t *testing.T) {
	corpus := os.Getenv("SLUICE_CORPUS")
	if corpus == "" {
		t.Skip("SLUICE_CORPUS does not name the folder of public packages")
	}
	dirs, err := filepath.Glob(filepath.Join(corpus, "packages", "*", "input"))
	must(t, err)
	for _, dir := range append(dirs, filepath.Join(corpus, "cymbal-bank")) {
		t.Run(dir, func(t *testing.T) {
			source, err := render.Collect(os.DirFS(dir), ".")
			must(t, err)
			must(t, merge.Check(source.Files))
			side := func(marks ...string) tree.Files {
				all := with(source.Files)
				for name, text := range all {
					file, _ := manifest.Read(name, text)
					var documents [][]byte
					for _, o := range file.Objects {
						document, err := manifest.Encode(o.With(marked(o.Node, marks)))
						must(t, err)
						documents = append(documents, document)
					}
					if documents != nil && manifest.HasExtension(name) {
						all[name] = manifest.Join(documents)
					}
				}
				return all
			}
			values := func(all tree.Files) map[string][]any {
				found := map[string][]any{}
				for name, text := range all {
					file, _ := manifest.Read(name, text)
					for _, o := range file.Objects {
						found[name] = append(found[name], manifest.Value(o.Node))
					}
				}
				return found
			}
			equal(t, values(side("up", "mine")), values(clean(t, source.Files, side("up"), side("mine"))))
		})
	}
}
