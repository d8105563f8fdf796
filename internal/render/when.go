package render

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const conditionCostLimit = 1_000_000

var conditionEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("resources", cel.ListType(cel.DynType)), cel.OptionalTypes(), ext.Strings())
})

// condition is a step's `when`.
type condition struct{ program cel.Program }

func compileCondition(source string) (*condition, error) {
	env, err := conditionEnvironment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	if gives := ast.OutputType(); gives != cel.BoolType && gives != cel.DynType {
		return nil, fmt.Errorf("must be true or false, not %s", gives)
	}
	program, err := env.Program(ast, cel.CostLimit(conditionCostLimit), cel.InterruptCheckFrequency(100))
	return &condition{program}, err
}

func (c *condition) holds(ctx context.Context, objects []*manifest.Object) (bool, error) {
	resources := make([]any, len(objects))
	for i, o := range objects {
		resources[i] = asData(o)
	}
	value, _, err := c.program.ContextEval(ctx, map[string]any{"resources": resources})
	if err != nil {
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("must be true or false, not %s", value.Type().TypeName())
	}
	return holds, nil
}

type sharedData struct{ value *yaml.Node }

func asData(o *manifest.Object) map[string]any {
	data := map[string]any{}
	for key, value := range manifest.Fields(o.Node) {
		if o.Shares(key, value) {
			data[key.Value], _ = manifest.Memo(o.Origin, sharedData{value}, func() (any, error) { return manifest.Value(value), nil })
		} else {
			data[key.Value] = manifest.Value(value)
		}
	}
	return data
}
