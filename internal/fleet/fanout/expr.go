package fanout

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/expr"
)

// vars are the values of CEL's variables for one target.
type vars map[string]any

var environment = expr.Environment(map[string]*cel.Type{
	"repoDefault": cel.StringType, "packageDefault": cel.StringType,
	"target": expr.Object, "upstream": expr.Object, "repository": expr.Object,
})

// objectVar is an object as CEL sees it.
func objectVar(o metav1.Object) map[string]any {
	return map[string]any{
		"name": o.GetName(), "namespace": o.GetNamespace(),
		"labels": o.GetLabels(), "annotations": o.GetAnnotations(),
	}
}

// value is a string that a template gives for a target.
type value func(vars) (string, error)

// compiler compiles a template's expressions, and keeps the first error.
type compiler struct {
	err error
}

func (c *compiler) fail(field string, err error) {
	if c.err == nil {
		c.err = fmt.Errorf("%s: %w", field, err)
	}
}

// expression compiles source, which must give one of some types.
func (c *compiler) expression(field string, source v1alpha1.Expression, want ...*cel.Type) func(vars) (ref.Val, error) {
	eval, err := environment.Compile(string(source), want...)
	if err != nil {
		c.fail(field, err)
	}
	return func(v vars) (ref.Val, error) {
		out, err := eval(v)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		return out, nil
	}
}

// value compiles a pair of fields such as name and nameExpr.
func (c *compiler) value(field, literal string, source v1alpha1.Expression) value {
	return c.text(field, literal, source, func(out ref.Val) (string, error) { return fmt.Sprint(out.Value()), nil }, cel.StringType)
}

// json compiles an expression that gives data, which it writes as JSON.
func (c *compiler) json(field, literal string, source v1alpha1.Expression, convert func(ref.Val) (any, error), want ...*cel.Type) value {
	return c.text(field, literal, source, func(out ref.Val) (string, error) {
		data, err := convert(out)
		if err != nil {
			return "", fmt.Errorf("%s: %w", field, err)
		}
		text, err := json.Marshal(data)
		return string(text), err
	}, want...)
}

func (c *compiler) text(field, literal string, source v1alpha1.Expression, format func(ref.Val) (string, error), want ...*cel.Type) value {
	if source == "" {
		return func(vars) (string, error) { return literal, nil }
	}
	eval := c.expression(field, source, want...)
	return func(v vars) (string, error) {
		out, err := eval(v)
		if err != nil {
			return "", err
		}
		return format(out)
	}
}

// mapValue is a map that a template gives for a target. It is nil if empty.
type mapValue func(vars) (map[string]string, error)

// mapValue compiles a pair of fields such as labels and labelExprs.
func (c *compiler) mapValue(field string, literal map[string]string, exprs []v1alpha1.MapExpr) mapValue {
	keys, values := make([]value, len(exprs)), make([]value, len(exprs))
	for i, e := range exprs {
		keys[i] = c.value(fmt.Sprintf("%s[%d].keyExpr", field, i), e.Key, e.KeyExpr)
		values[i] = c.value(fmt.Sprintf("%s[%d].valueExpr", field, i), e.Value, e.ValueExpr)
	}
	return func(v vars) (map[string]string, error) {
		if len(exprs) == 0 {
			return literal, nil
		}
		m := make(map[string]string, len(literal)+len(exprs))
		maps.Copy(m, literal)
		for i := range exprs {
			key, err := keys[i](v)
			if err != nil {
				return nil, err
			}
			if m[key], err = values[i](v); err != nil {
				return nil, err
			}
		}
		return m, nil
	}
}
