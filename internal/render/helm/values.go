package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// ReadValues parses a values file as `helm --values` does.
func ReadValues(data []byte) (map[string]any, error) {
	text, err := manifest.DecodeText("values", data)
	if err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err == nil {
		return values, nil
	}
	if cause := explainSyntax("", text, err); cause != nil { // The caller knows the name.
		return nil, errors.New("line " + strings.TrimPrefix(cause.Error(), ":"))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		holds := "a single value"
		if mismatch.Value == "array" {
			holds = "a list"
		}
		return nil, fmt.Errorf(`it holds %s, and values are lines such as "key: value"`, holds)
	}
	return nil, explainParsing(err)
}

// mergeLayers returns values that share nothing with the layers, since a template can change them.
func mergeLayers(layers []map[string]any) (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range layers {
		values, err := copyMapping(layer)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	return merged, nil
}

func copyMapping(values map[string]any) (_ map[string]any, err error) {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		if copied[key], err = copyValue(value); err != nil {
			return nil, err
		}
	}
	return copied, nil
}

// copyValue returns a value in the types that charts test for: JSON's, and int64.
func copyValue(value any) (_ any, err error) {
	switch value := value.(type) {
	case nil, string, bool, float64:
		return value, nil
	case map[string]any:
		return copyMapping(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = copyValue(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	// A worker receives every integer that is not negative as a uint64.
	if number := reflect.ValueOf(value); number.CanInt() || number.CanUint() {
		return number.Convert(reflect.TypeFor[int64]()).Int(), nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain any
	err = json.Unmarshal(text, &plain)
	return plain, err
}
