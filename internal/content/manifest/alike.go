package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// maxAlikeNodes bounds the work of readAlike, whose readers are not linear.
const maxAlikeNodes = 20_000

// readAlike reports whether Flux and kubectl both read a text as they would
// read the nodes written out in full. They disagree on merge keys, for one.
func readAlike(text []byte, nodes ...*yaml.Node) (alike bool) {
	defer func() { alike = recover() == nil && alike }() // kyaml panics on odd input
	var size Budget
	documents := make([][]byte, len(nodes))
	for i, node := range nodes {
		err := size.walk(node, 0)
		if err != nil || size.nodes > maxAlikeNodes {
			return false
		}
		if documents[i], err = Encode(&Object{Node: node}); err != nil {
			return false
		}
	}
	for _, read := range []func([]byte) ([]string, error){readAsFlux, readAsKubectl} {
		got, errGot := read(text)
		want, errWant := read(Join(documents))
		if errGot != nil || errWant != nil || !slices.Equal(got, want) {
			return false
		}
	}
	return true
}

// hasBareTag reports whether a text may hold the tag "!", which leaves no trace
// in a node and which only kubectl obeys.
func hasBareTag(text []byte) bool {
	for {
		before, after, found := bytes.Cut(text, []byte("!"))
		if !found {
			return false
		}
		starts := len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], " \t\n[{,:")
		text = after
		if starts && (len(after) == 0 || after[0] <= ' ') {
			return true
		}
	}
}

func readAsFlux(text []byte) ([]string, error) {
	nodes, err := kio.FromBytes(text)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, node := range nodes {
		value, err := node.MarshalJSON()
		if err != nil {
			return nil, err
		}
		values = append(values, string(value))
	}
	return values, nil
}

func readAsKubectl(text []byte) ([]string, error) {
	var values []string
	for decoder := kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, err
		case len(value) > 0 && string(value) != "null":
			values = append(values, string(value))
		}
	}
}
