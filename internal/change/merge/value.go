package merge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// canonical returns a node's data as one line, the same however it is spelled.
func canonical(node *yaml.Node) string {
	if node == nil {
		return absent
	}
	return string(appendCanonical(nil, node))
}

func appendCanonical(out []byte, node *yaml.Node) []byte {
	switch {
	case node.Kind == yaml.MappingNode:
		var fields [][2]*yaml.Node
		for key, value := range manifest.Fields(node) {
			fields = append(fields, [2]*yaml.Node{key, value})
		}
		slices.SortFunc(fields, func(a, b [2]*yaml.Node) int { return strings.Compare(a[0].Value, b[0].Value) })
		out = append(out, '{')
		for i, field := range fields {
			out = append(strconv.AppendQuote(separate(out, i), field[0].Value), ':')
			out = appendCanonical(out, field[1])
		}
		return append(out, '}')
	case node.Kind == yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			out = appendCanonical(separate(out, i), item)
		}
		return append(out, ']')
	case manifest.IsNull(node):
		return append(out, "null"...)
	case isText(node):
		return strconv.AppendQuote(out, node.Value)
	case manifest.IsString(node) && node.Style&yaml.TaggedStyle != 0:
		return fmt.Appendf(out, "%s %q", node.Tag, node.Value)
	}
	return fmt.Append(out, manifest.Value(node))
}

func separate(out []byte, i int) []byte {
	if i == 0 {
		return out
	}
	return append(out, ',')
}

// isText reports whether Kubernetes reads a string. To it, a bare yes is none.
func isText(node *yaml.Node) bool {
	if node == nil || !manifest.IsString(node) || node.Style&yaml.TaggedStyle != 0 && node.Tag != yaml.NodeTagString {
		return false
	}
	if node.Style != 0 || len(node.Value) > len("yes") {
		return true
	}
	return !slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(node.Value))
}

// identical compares data, order, styles and comments.
func identical(a, b *yaml.Node) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return a.Kind == b.Kind && spellingOf(a) == spellingOf(b) &&
		a.HeadComment == b.HeadComment && a.LineComment == b.LineComment && a.FootComment == b.FootComment &&
		slices.EqualFunc(a.Content, b.Content, identical)
}

type spelling struct {
	tag, value string
	style      yaml.Style
}

func spellingOf(node *yaml.Node) spelling { return spelling{node.Tag, node.Value, node.Style} }

// features are the scalars and lines in a value, each with the keys above it.
type features map[string]bool

func (t features) add(route string, node *yaml.Node) features {
	for key, value := range manifest.Fields(node) {
		t.add(route+"."+key.Value, value)
	}
	for _, item := range manifest.Items(node) {
		t.add(route, item)
	}
	for line := range strings.Lines(node.Value) {
		t[route+"="+line] = true
	}
	return t
}

// similarity is the share of their features that two values have in common.
func (t features) similarity(other features) float64 {
	if len(t) > len(other) {
		t, other = other, t
	}
	if len(other) == 0 {
		return 1
	}
	common := 0
	for feature := range t {
		if other[feature] {
			common++
		}
	}
	return float64(common) / float64(len(other))
}

const (
	// minSimilarity is where an edit ends and a replacement starts.
	minSimilarity = 0.5
	// maxComparisons bounds pairSimilar, which compares each with all.
	maxComparisons = 10_000
)

// pairSimilar pairs what is gone with what is new, where each of the two is more
// like the other than like any third.
func pairSimilar[T comparable](gone, fresh []T, ofGone, ofFresh func(T) features) map[T]T {
	pairs := map[T]T{}
	if n := len(gone) * len(fresh); n == 0 || n > maxComparisons {
		return pairs
	}
	columns := make([][]float64, len(fresh))
	freshFeatures := make([]features, len(fresh))
	for j := range fresh {
		freshFeatures[j] = ofFresh(fresh[j])
	}
	rows := make([][]float64, len(gone))
	for i := range gone {
		own := ofGone(gone[i])
		for j := range fresh {
			score := own.similarity(freshFeatures[j])
			rows[i] = append(rows[i], score)
			columns[j] = append(columns[j], score)
		}
	}
	for i, row := range rows {
		if j := soleBest(row); j >= 0 && soleBest(columns[j]) == i {
			pairs[gone[i]] = fresh[j]
		}
	}
	return pairs
}

func soleBest(scores []float64) int {
	best := slices.Max(scores)
	if i := slices.Index(scores, best); best >= minSimilarity && !slices.Contains(scores[i+1:], best) {
		return i
	}
	return -1
}
