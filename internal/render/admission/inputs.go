package admission

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/authentication/user"
)

// inputs says which of the things that only a cluster may know an expression reads.
type inputs uint8

const (
	readsCaller inputs = 1 << iota
	readsNamespace
)

// inputsOf takes an expression that compiles, and the inputs of the variables before it.
func inputsOf(expression string, variables map[string]inputs) (found inputs) {
	parsed, issues := baseEnvironment().StoredExpressionsEnv().Parse(expression)
	if issues.Err() != nil {
		return readsCaller | readsNamespace
	}
	for _, identifier := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		fields, whole := selectedFields(identifier)
		switch identifier.AsIdent() {
		case cel.AuthorizerVarName:
			found |= readsCaller
		case cel.RequestVarName:
			if len(fields) == 0 || fields[0] == "userInfo" && !namesOtherCallers(whole) {
				found |= readsCaller
			}
		case cel.NamespaceVarName:
			if !slices.Equal(fields, []string{"metadata", "name"}) {
				found |= readsNamespace
			}
		case cel.VariableVarName:
			for name, ofVariable := range variables {
				if len(fields) == 0 || fields[0] == name {
					found |= ofVariable
				}
			}
		}
	}
	return found
}

// selectedFields returns b and c for the a of a.b.c, and that whole expression.
func selectedFields(e ast.NavigableExpr) (fields []string, whole ast.NavigableExpr) {
	for {
		parent, ok := e.Parent()
		switch {
		case ok && parent.Kind() == ast.SelectKind:
			fields = append(fields, parent.AsSelect().FieldName())
		case ok && parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.OptSelect:
			name, _ := parent.AsCall().Args()[1].AsLiteral().Value().(string)
			fields = append(fields, name)
		default:
			return fields, e
		}
		e = parent
	}
}

// namesOtherCallers reports whether a field of userInfo is only compared with names that no GitOps controller has,
// as in `request.userInfo.username != "admin"`. The answer is then the same in every cluster.
func namesOtherCallers(field ast.NavigableExpr) bool {
	parent, ok := field.Parent()
	if !ok || parent.Kind() != ast.CallKind {
		return false
	}
	call := parent.AsCall()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return false
	}
	return slices.ContainsFunc(call.Args(), isOtherCaller)
}

func isOtherCaller(e ast.Expr) bool {
	switch e.Kind() {
	case ast.ListKind:
		return !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return !isOtherCaller(item) })
	case ast.LiteralKind:
		name, _ := e.AsLiteral().Value().(string)
		if strings.HasPrefix(name, "system:serviceaccount:kube-system:") || name == "system:serviceaccounts:kube-system" {
			return true
		}
		return name != "" && name != user.AllAuthenticated && !strings.HasPrefix(name, "system:serviceaccount")
	default:
		return false
	}
}
