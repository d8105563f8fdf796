package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// notJSONError leaves a text to the YAML parser. It does not carry the decoder's
// message, which quotes the text.
type notJSONError struct{ line int }

func (notJSONError) Error() string { return "invalid JSON" }

// jsonReader reads what the YAML parser cannot: several values in a row, tabs
// between them, and escapes such as "\/" and "\ud83d\ude00".
type jsonReader struct {
	*parser
	decoder      *json.Decoder
	text         []byte
	offset, line int
}

func looksLikeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// parseJSON returns the values of a JSON stream, styled as people write YAML.
func (p *parser) parseJSON(text []byte) ([]*yaml.Node, error) {
	r := jsonReader{parser: p, decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	r.decoder.UseNumber()
	var values []*yaml.Node
	for len(bytes.TrimLeft(text[r.offset:], " \t\r\n")) > 0 {
		value, err := r.value(0)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	end := int(r.decoder.InputOffset())
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		end = len(bytes.TrimRight(r.text, " \t\r\n"))
	}
	r.line += bytes.Count(r.text[r.offset:max(r.offset, end)], lf)
	r.offset = end
	if err != nil {
		return nil, notJSONError{r.line}
	}
	return token, nil
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	node := jsonNode(token)
	node.Line = r.parser.offset + r.line
	if err := r.budget.Spend(depth, len(node.Value)); err != nil {
		return nil, r.errorf(r.line, "the document is too large: %w", err)
	}
	if node.Kind == yaml.ScalarNode {
		return node, nil
	}
	for r.decoder.More() {
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
		node.Style = 0
	}
	if _, err := r.token(); err != nil || node.Kind == yaml.SequenceNode {
		return node, err
	}
	return node, r.resolveKeys(node)
}

func jsonNode(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return Mapping()
	case json.Delim('['):
		return Sequence()
	case nil:
		return scalar(yaml.NodeTagNull, "null")
	}
	if text, ok := token.(string); ok {
		return String(text)
	}
	node := scalar("", fmt.Sprint(token))
	node.Tag = node.ShortTag()
	return node
}
