package expr

import (
	"errors"
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"google.golang.org/protobuf/types/known/structpb"
)

// JSON returns a result as CEL maps it to JSON: a number is a float, or a string
// if it is an integer with more digits than a float holds.
func JSON(value ref.Val) (any, error) {
	native, err := value.ConvertToNative(types.JSONValueType)
	if err != nil {
		return nil, err
	}
	data, _ := native.(*structpb.Value)
	return data.AsInterface(), nil
}

// WithIntegers is JSON, except that an integer stays one if the API server can store it as one.
func WithIntegers(value ref.Val) (any, error) {
	switch value := value.(type) {
	case types.Int:
		return int64(value), nil
	case types.Uint:
		if value <= math.MaxInt64 {
			return int64(value), nil
		}
	case *types.Optional:
		if value.HasValue() {
			return WithIntegers(value.GetValue())
		}
	case traits.Mapper:
		return mapWithIntegers(value)
	case traits.Lister:
		return listWithIntegers(value)
	}
	return JSON(value)
}

func mapWithIntegers(m traits.Mapper) (_ map[string]any, err error) {
	fields := map[string]any{}
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		key, ok := keys.Next().(types.String)
		if !ok {
			return nil, errors.New("a key of a map is not a string; convert it with string()")
		}
		if fields[string(key)], err = WithIntegers(m.Get(key)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func listWithIntegers(list traits.Lister) ([]any, error) {
	items := []any{}
	for values := list.Iterator(); values.HasNext() == types.True; {
		item, err := WithIntegers(values.Next())
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
