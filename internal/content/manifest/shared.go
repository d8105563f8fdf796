package manifest

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// largeDocument is the size from which sites share the work on an object's
// fields, even if they change others. A label on a CRD must not cost its schema.
const largeDocument = 8 << 10

// Shares reports whether a field of the object's root is a mapping or list of a
// large document, as it was read.
func (o *Object) Shares(key, value *yaml.Node) bool {
	return o.Origin != nil && o.Origin.Size >= largeDocument && value.Kind != yaml.ScalarNode && value == Get(o.Origin.Node, key.Value)
}

type (
	sharedSize struct{ value *yaml.Node }
	sharedErr  struct{ value *yaml.Node }
	sharedText struct{ value *yaml.Node }
)

// CheckSize reports whether the object has outgrown the limits on a document.
func (o *Object) CheckSize() error {
	var total Budget
	for key, value := range Fields(o.Node) {
		measure := func() (b Budget, err error) {
			err = b.walk(value, 1)
			return b, err
		}
		var part Budget
		var err error
		if o.Shares(key, value) {
			part, err = Memo(o.Origin, sharedSize{value}, measure)
		} else {
			part, err = measure()
		}
		if err != nil {
			return err
		}
		total.nodes += part.nodes
		total.bytes += part.bytes
		if err := total.Spend(1, len(key.Value)); err != nil {
			return err
		}
	}
	return nil
}

// marshal writes the document node of an object. It leaves a gap for each shared
// field, and fills that with text that is written once.
func marshal(o *Object, doc *yaml.Node, options *yaml.EncoderOptions) ([]byte, error) {
	gap := String("gap")
	outline := *o.Node
	outline.Content = nil
	var shared []*yaml.Node
	for key, value := range Fields(o.Node) {
		// Only the end of a line that holds nothing else is sure to be found again.
		if o.Shares(key, value) && o.Node.Style|key.Style|value.Style == 0 && key.LineComment == "" && len(value.Content) > 0 {
			shared = append(shared, String(key.Value), value)
			value = gap
		}
		outline.Content = append(outline.Content, key, value)
	}
	doc.Content = []*yaml.Node{&outline}
	text, err := yaml.MarshalWithOptions(doc, options)
	for i := 0; i < len(shared) && err == nil; i += 2 {
		var filling []byte
		filling, err = Memo(o.Origin, sharedText{shared[i+1]}, func() ([]byte, error) {
			return yaml.MarshalWithOptions(Mapping(shared[i], shared[i+1]), options)
		})
		line := []byte("\n" + shared[i].Value + ": gap\n")
		at := bytes.Index(append([]byte("\n"), text...), line)
		if at < 0 { // a key that needs quotes
			doc.Content = []*yaml.Node{o.Node}
			return yaml.MarshalWithOptions(doc, options)
		}
		text = bytes.Join([][]byte{text[:at], filling, text[at+len(line)-1:]}, nil)
	}
	return text, err
}

// encoding is the text of a node.
type encoding struct {
	node *yaml.Node
	text []byte
}

// EncodeShared is Encode for a document that many sites render. A function such as set-namespace changes most objects
// alike for all sites, so it keeps the last text of each document. The caller must not change the text.
func EncodeShared(o *Object) ([]byte, error) {
	// The fields of a large document are shared already, and its text is not worth keeping twice.
	if o.Origin == nil || o.Unchanged() || o.Origin.Size >= largeDocument {
		return Encode(o)
	}
	if last := o.Origin.lastEncoded.Load(); last != nil && writtenAlike(last.node, o.Node) {
		return last.text, nil
	}
	text, err := Encode(o)
	if err != nil {
		return nil, err
	}
	text = slices.Clip(text)
	o.Origin.lastEncoded.Store(&encoding{o.Node, text})
	return text, nil
}

// writtenAlike reports whether two nodes agree in all that the encoder reads.
func writtenAlike(a, b *yaml.Node) bool {
	if a == b {
		return true
	}
	sameValue := a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Style == b.Style && a.Anchor == b.Anchor
	sameComments := a.HeadComment == b.HeadComment && a.LineComment == b.LineComment && a.FootComment == b.FootComment
	return sameValue && sameComments && slices.EqualFunc(a.Content, b.Content, writtenAlike)
}

// checkFields is checkValues for an object's root.
func checkFields(o *Object) error {
	own := *o.Node
	own.Content = nil
	for key, value := range Fields(o.Node) {
		if o.Shares(key, value) {
			if _, err := Memo(o.Origin, sharedErr{value}, func() (any, error) { return nil, checkValues(o, value) }); err != nil {
				return err
			}
			value = Mapping()
		}
		own.Content = append(own.Content, key, value)
	}
	return checkValues(o, &own)
}
