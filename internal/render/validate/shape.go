package validate

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// valueType is worded for "must be …".
type valueType string

const (
	anyType         valueType = ""
	mappingType     valueType = "a mapping"
	listType        valueType = "a list"
	stringType      valueType = "a string"
	bytesType       valueType = "a string in base64"
	integerType     valueType = "an integer"
	numberType      valueType = "a number"
	booleanType     valueType = "true or false"
	intOrStringType valueType = "an integer or a string"
	quantityType    valueType = "a quantity, such as 500m or 2Gi"
	timeType        valueType = "a time, such as 2030-01-31T12:00:00Z"
)

// shape is the fields and types of a value, from a Go type or a CRD. The API server's decoders
// know the same, but they stop at the first mistake and often do not say where it is.
type shape struct {
	want   valueType
	fields map[string]*shape
	// each is the shape of a list's items, or of a mapping's other keys. A mapping without it has no others.
	each *shape
	// parse, if set, refuses a value of the right type.
	parse func(value any) error
}

// anything accepts every value.
var anything = &shape{}

// goShapes holds the shapes of Go types, which may refer to themselves.
var goShapes = struct {
	sync.Mutex
	byType map[reflect.Type]*shape
}{byType: map[reflect.Type]*shape{}}

func shapeOfType(t reflect.Type) *shape {
	goShapes.Lock()
	defer goShapes.Unlock()
	return goShape(t)
}

// customTypes are the Go types with their own decoder whose values a message can describe.
var customTypes = map[reflect.Type]valueType{
	reflect.TypeFor[resource.Quantity]():  quantityType,
	reflect.TypeFor[intstr.IntOrString](): intOrStringType,
	reflect.TypeFor[metav1.Time]():        timeType,
	reflect.TypeFor[metav1.MicroTime]():   timeType,
}

func goShape(t reflect.Type) *shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s, ok := goShapes.byType[t]; ok {
		return s
	}
	s := &shape{}
	goShapes.byType[t] = s
	switch kind := t.Kind(); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		s.want, s.parse = customTypes[t], decodeAs(t)
	case kind == reflect.Struct:
		s.want, s.fields = mappingType, map[string]*shape{}
		addFields(s, t)
	case kind == reflect.Map:
		s.want, s.each = mappingType, goShape(t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.want, s.parse = bytesType, parseBase64
	case kind == reflect.Slice:
		s.want, s.each = listType, goShape(t.Elem())
	case kind == reflect.String:
		s.want = stringType
	case kind == reflect.Bool:
		s.want = booleanType
	case kind == reflect.Int32:
		s.want, s.parse = integerType, parseInt32
	case kind == reflect.Int64:
		s.want = integerType
	case kind == reflect.Float64:
		s.want = numberType
	}
	return s
}

func addFields(s *shape, t reflect.Type) {
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous:
			addFields(s, f.Type)
		case name != "" && name != "-":
			s.fields[name] = goShape(f.Type)
		}
	}
}

func decodeAs(t reflect.Type) func(any) error {
	return func(value any) error {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, reflect.New(t).Interface())
	}
}

func parseBase64(value any) error {
	text, _ := value.(string)
	_, err := base64.StdEncoding.DecodeString(text)
	return err
}

func parseInt32(value any) error {
	if n, _ := value.(int64); n < math.MinInt32 || n > math.MaxInt32 {
		return errors.New("out of range")
	}
	return nil
}

var schemaTypes = map[string]valueType{
	"object": mappingType, "array": listType, "string": stringType, "integer": integerType, "number": numberType, "boolean": booleanType,
}

func shapeOfSchema(schema *structural.Structural, isResource bool) *shape {
	if schema == nil {
		return anything
	}
	s := &shape{want: schemaTypes[schema.Type], fields: map[string]*shape{}}
	for name, property := range schema.Properties {
		s.fields[name] = shapeOfSchema(&property, property.XEmbeddedResource)
	}
	switch additional := schema.AdditionalProperties; {
	case schema.XIntOrString:
		s.want = intOrStringType
	case s.want == listType:
		s.each = shapeOfSchema(schema.Items, schema.Items != nil && schema.Items.XEmbeddedResource)
	case additional != nil:
		s.each = shapeOfSchema(additional.Structural, additional.Structural != nil && additional.Structural.XEmbeddedResource)
	case schema.XPreserveUnknownFields:
		s.each = anything
	}
	if isResource {
		addResourceFields(s)
	}
	return s
}

// addResourceFields adds what every object has, whatever its schema says.
func addResourceFields(s *shape) {
	s.fields["apiVersion"] = &shape{want: stringType}
	s.fields["kind"] = &shape{want: stringType}
	s.fields["metadata"] = shapeOfType(reflect.TypeFor[metav1.ObjectMeta]())
}
