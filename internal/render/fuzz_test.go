package render_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const oddValues = configMap + `a: &a
  - [yes, 'no', 0644, 0x1F, 1e3, 1_000, -.5, ~, 2026-01-01, !!str 5]
  - {b: , "c": 'it''s'} # remark
  - ? d
    : >-
      one

       two
e: |+2
    kept

f: *a
g: "a\tb\
  c"
`

// Kubernetes' reader, unlike Flux and Sluice, takes these words for booleans.
var (
	yesWord = regexp.MustCompile(`^(y|Y|yes|Yes|YES|on|On|ON)$`)
	noWord  = regexp.MustCompile(`^(n|N|no|No|NO|off|Off|OFF)$`)
)

// plainData returns a node as JSON would hold it. It is not ok if the readers of
// YAML 1.1 and 1.2 have no common form for the node.
func plainData(node *yaml.Node) (data any, ok bool) {
	switch {
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for key, value := range manifest.Fields(node) {
			name, _ := plainData(key)
			if fields[key.Value], ok = plainData(value); !ok || name != key.Value {
				return nil, false
			}
		}
		return fields, true
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], ok = plainData(item); !ok {
				return nil, false
			}
		}
		return items, true
	case node.Tag == "!!binary", node.Tag == "!!timestamp" && node.Style != 0:
		return nil, false
	case node.Style == 0 && (yesWord.MatchString(node.Value) || noWord.MatchString(node.Value)):
		return yesWord.MatchString(node.Value), true
	}
	text, err := json.Marshal(manifest.Value(node))
	return data, err == nil && json.Unmarshal(text, &data) == nil
}

// checkReader holds that Flux builds whatever is accepted, and that kubectl's
// reader finds the same objects in it, whether or not a function rewrote them.
func checkReader(t *testing.T, rt testingT, data []byte) {
	file, err := manifest.Read("a.yaml", data)
	if err != nil {
		return
	}
	output, err := renderFiles(t.Context(), tree.Files{"a.yaml": data}, render.Variant{})
	if err != nil {
		if strings.Contains(err.Error(), "internal error") {
			rt.Fatal(err)
		}
		return
	}
	var want []map[string]any
	var rewritten [][]byte
	for _, o := range file.Objects {
		object, ok := plainData(o.Node)
		if !ok || o.IsLocalConfig() {
			return
		}
		node := *o.Node
		want, rewritten = append(want, object.(map[string]any)), append(rewritten, must(manifest.Encode(o.With(&node)))(rt))
	}
	for _, text := range [][]byte{output.Files["a.yaml"], manifest.Join(rewritten)} {
		files := tree.Files{"a.yaml": text}
		if built, err := buildAsFlux(files); err != nil || len(built) != len(want) {
			rt.Fatal("Flux builds", len(built), "objects:", err, "\n", string(text))
		}
		// kubectl ends an open last line, which changes a block scalar there.
		lastLine := cmpopts.AcyclicTransformer("lastLine", func(s string) string {
			if text[len(text)-1] == '\n' {
				return s
			}
			return strings.TrimRight(s, "\n")
		})
		if diff := cmp.Diff(want, readAsKubectl(rt, files), lastLine); diff != "" {
			rt.Fatal(diff, "\n", string(text))
		}
	}
}

func readerSeeds() []string {
	return append(slices.Sorted(maps.Values(spellings)), oddValues, configMap+"a: ! \nb: ! 5\n")
}

func FuzzReader(f *testing.F) {
	for _, seed := range readerSeeds() {
		f.Add([]byte(seed))
	}
	for _, save := range savings {
		f.Add([]byte(save(oddValues)))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkReader(t, t, data) })
}

func TestReaderOnDamagedText(t *testing.T) {
	typos := []string{
		"", "\n", "\r", "\r\n", "\t", " ", "\ufeff", "\u0085", "\u2028", "\n---\n", "\n...\n", "\n--- ", "\n---", "\n%YAML 1.1\n",
		" # c", "\n# c\n",
		"&x ", "*x", "*a", "<<: ", "! ", "!!str ", "!!null ", "? ", ": ", "- ", "|", ">", "|+", "'", `"`, `\`, "[", "]", "{", "}",
		",", "0", "~",
	}
	seeds := readerSeeds()
	seeded.Check(t, func(rt *rapid.T) {
		seed := rapid.OneOf(rapid.Just(oddValues), rapid.SampledFrom(seeds)).Draw(rt, "seed")
		// Most typos are refused, which is cheap.
		for range 10 {
			text := seed
			for range rapid.IntRange(1, 3).Draw(rt, "typos") {
				at := len(text) - rapid.IntRange(0, len(text)).Draw(rt, "at")
				cut := min(rapid.IntRange(0, 2).Draw(rt, "cut"), len(text)-at)
				text = text[:at] + rapid.SampledFrom(typos).Draw(rt, "typo") + text[at+cut:]
			}
			checkReader(t, rt, []byte(text))
		}
	})
}
