package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/sluice-gitops/sluice/internal/change/compare"
)

const changeType = "sluice.Change"

// changeFields declares a change as a type with fixed fields.
type changeFields struct{ types.Provider }

func (p changeFields) FindStructType(name string) (*types.Type, bool) {
	if name == changeType {
		return types.NewTypeTypeWithParam(cel.ObjectType(changeType)), true
	}
	return p.Provider.FindStructType(name)
}

func (p changeFields) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if name != changeType {
		return p.Provider.FindStructFieldType(name, field)
	}
	_, ok := fieldsOf(compare.Change{})[field]
	return &types.FieldType{Type: cel.DynType}, ok
}

var withFields = sync.OnceValues(func() (*cel.Env, error) {
	env, err := withoutChanges()
	if err != nil {
		return nil, err
	}
	changes := cel.Variable("changes", cel.ListType(cel.ObjectType(changeType)))
	return env.Extend(cel.CustomTypeProvider(changeFields{env.CELTypeProvider()}), changes)
})

// checkFields finds a misspelled field of a change. A rule runs on maps, where
// that would only fail, and so never match.
func checkFields(source string) error {
	env, err := withFields()
	if err != nil {
		return err
	}
	_, issues := env.Compile(source)
	for _, issue := range issues.Errors() {
		if strings.HasPrefix(issue.Message, "undefined field") {
			return fmt.Errorf("column %d: %s: a change has %s", issue.Location.Column()+1, issue.Message,
				strings.Join(slices.Sorted(maps.Keys(fieldsOf(compare.Change{}))), ", "))
		}
	}
	return nil
}

func fieldsOf(c compare.Change) map[string]any {
	return map[string]any{
		"group": c.Object.Group, "kind": c.Object.Kind, "namespace": c.Object.Namespace, "name": c.Object.Name,
		"op": string(c.Op), "field": c.Field, "before": c.Before, "after": c.After, "imageTag": c.ImageTag,
	}
}
