package explain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// minPart is the length from which a value is searched for inside others. A shorter
// one would match by chance.
const minPart = 4

// redactor hides Secrets' values, and those of injected objects that were overwritten
// on the way: whoever may read the Hydration sees only its folder.
type redactor struct {
	*tracing
	private map[string]bool
	parts   manifest.Redactor
}

func (t *tracing) newRedactor() *redactor {
	v := &redactor{tracing: t, private: map[string]bool{}}
	if t.replay == nil {
		return v
	}
	for _, s := range t.steps {
		for _, o := range where(s.objects, (*manifest.Object).IsSecret) {
			v.parts.AddSecret(o.Node)
		}
	}
	public := map[string]bool{}
	var texts strings.Builder
	for _, o := range t.steps[len(t.steps)-2].objects {
		if !o.IsSecret() {
			eachScalar(manifest.Value(o.Node), func(s string) {
				public[s] = true
				texts.WriteString(s + "\x00")
			})
		}
	}
	add := func(s string) {
		if !public[s] && (len(s) < minPart || !strings.Contains(texts.String(), s)) {
			v.private[s] = true
			v.parts.Add(s)
		}
	}
	for _, in := range t.replay.Variant.Injections {
		eachScalar([]any{in.Content, in.Status}, add)
	}
	for i, source := range t.replay.Values {
		if source.Injected {
			eachScalar(t.replay.Variant.Helm.Values[i], add)
		}
	}
	return v
}

func eachScalar(value any, visit func(string)) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for _, field := range v {
			eachScalar(field, visit)
		}
	case []any:
		for _, item := range v {
			eachScalar(item, visit)
		}
	case float64:
		visit(string(encode(v))) // without an exponent, as the integer that it may have been
	default:
		visit(fmt.Sprint(v))
	}
}

// show returns a chain's value after step i, as far as it may be seen.
func (v *redactor) show(c *chain, i int) json.RawMessage {
	node, last := c.nodes[i], len(c.nodes)-1
	if node == nil {
		return nil
	}
	value := manifest.Value(node)
	published := sameValue(node, c.nodes[last]) || sameValue(node, c.nodes[last-1])
	hidden := slices.ContainsFunc(v.lineage, func(o *manifest.Object) bool {
		return isSecret(o, c.path) || o != nil && o.IsSecret() && len(node.Content) > 0
	})
	if s := v.steps[i]; !published && !s.files {
		injected := s.injects || v.unprobed || slices.ContainsFunc(c.from[i], func(k *mutation) bool { return k.injected })
		eachScalar(value, func(text string) {
			hidden = hidden || injected && v.private[text] || v.parts.Hide(text) != text
		})
	}
	if hidden {
		value = compare.Masked
	}
	return encode(value)
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil { // as for .nan
		data, _ = json.Marshal(fmt.Sprint(value))
	}
	return data
}

// isSecret reports whether diff masks the field, or one above it. o may be nil.
func isSecret(o *manifest.Object, p path) bool {
	if o == nil || !o.IsSecret() {
		return false
	}
	value := compare.MaskedSecret(o)
	for _, s := range p {
		fields, ok := value.(map[string]any)
		if !ok {
			break
		}
		value = fields[s.text]
	}
	return value == compare.Masked
}
