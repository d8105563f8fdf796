// Package expr compiles the CEL of all kinds, with one set of libraries and one
// cost limit.
package expr

import (
	"fmt"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"
)

// costLimit bounds one evaluation, as the API server bounds one of a CRD's rules.
const costLimit = 1_000_000

// Object is the type of a variable that holds any object.
var Object = cel.MapType(cel.StringType, cel.DynType)

// Env returns a CEL environment in which some variables are declared.
type Env func() (*cel.Env, error)

// Environment returns an Env, which is built on its first use.
func Environment(variables map[string]*cel.Type) Env {
	return sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{
			cel.OptionalTypes(),
			ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Encoders(), ext.Bindings(),
			library.Lists(), library.Regex(), library.URLs(), library.Quantity(),
			library.IP(), library.CIDR(), library.Format(), library.SemverLib(),
		}
		for name, t := range variables {
			options = append(options, cel.Variable(name, t))
		}
		return cel.NewEnv(options...)
	})
}

// Program gives a value of a type that it was compiled for, or fails. It is safe
// for concurrent use.
type Program func(variables map[string]any) (ref.Val, error)

// Compile compiles source, whose result must have one of the wanted types.
func (e Env) Compile(source string, want ...*cel.Type) (Program, error) {
	env, err := e()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, first.Message)
	}
	check := func(got ref.Type) error {
		if slices.ContainsFunc(want, func(t *cel.Type) bool { return t.TypeName() == got.TypeName() }) {
			return nil
		}
		return fmt.Errorf("gives %s, not %s", got.TypeName(), want[0].TypeName())
	}
	program, err := env.Program(ast, cel.CostLimit(costLimit), cel.CostTracking(&library.CostEstimator{}))
	if err == nil && ast.OutputType().Kind() != types.DynKind {
		err = check(ast.OutputType())
	}
	if err != nil {
		return nil, err
	}
	return func(variables map[string]any) (ref.Val, error) {
		out, _, err := program.Eval(variables)
		if err != nil {
			return nil, err
		}
		return out, check(out.Type())
	}, nil
}
