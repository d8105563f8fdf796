package manifest

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Encode returns an object as one YAML document. An unchanged object keeps its
// bytes.
func Encode(o *Object) ([]byte, error) {
	origin := o.Origin
	if origin == nil {
		origin = &Document{}
	}
	text := origin.text
	// A document must end its last line, so that another can follow. Adding
	// the line break would change a block scalar that stands there.
	if !o.Unchanged() || !bytes.HasSuffix(text, []byte("\n")) {
		doc := &yaml.Node{
			Kind: yaml.DocumentNode, HeadComment: origin.head, FootComment: origin.foot,
		}
		var err error
		if text, err = marshal(o, doc, &yaml.EncoderOptions{SeqIndent: origin.indent}); err != nil {
			return nil, o.Errorf("write %s: %w", o.ID(), err)
		}
	}
	if origin.before == nil && origin.after == nil {
		return text, nil
	}
	return slices.Concat(origin.before, text, origin.after), nil
}

// EncodeAll returns objects as one file.
func EncodeAll(objects []*Object) ([]byte, error) {
	documents := make([][]byte, len(objects))
	for i, o := range objects {
		var err error
		if documents[i], err = Encode(o); err != nil {
			return nil, err
		}
	}
	return Join(documents), nil
}

// Join returns documents from Encode as one file.
func Join(documents [][]byte) []byte {
	if len(documents) == 1 {
		return documents[0]
	}
	return bytes.Join(documents, []byte("---\n"))
}
