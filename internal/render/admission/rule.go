package admission

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
)

// Rule is one validation of a policy, with its variables and match conditions.
type Rule struct {
	// Number is its place in the policy, from 1. It is 0 for the whole policy.
	Number int
	// Message says what is wrong without quoting the object.
	Message string
	// names are the fields and the strings that it mentions, and wholes those fields of which it may read any key.
	names, wholes sets.Set[string]
	// identifiers are such as object and oldObject.
	identifiers sets.Set[string]
}

func newRule(message string, parts ...*Rule) *Rule {
	r := &Rule{Message: message, names: sets.New[string](), wholes: sets.New[string](), identifiers: sets.New[string]()}
	for _, part := range parts {
		r.names, r.wholes = r.names.Union(part.names), r.wholes.Union(part.wholes)
		r.identifiers = r.identifiers.Union(part.identifiers)
	}
	return r
}

// JudgesState reports whether the rule is about an object as it is, and not about its change or the request alone.
func (r *Rule) JudgesState() bool {
	return r.identifiers.Has(cel.ObjectVarName) && !r.identifiers.Has(cel.OldObjectVarName)
}

// MayRead reports whether the rule may read a field. A path has the keys from the object's root, and "" for an item of a list.
// It goes by names alone, so it errs towards yes.
func (r *Rule) MayRead(path []string) bool {
	for i, key := range path {
		switch {
		case key == "":
		case i > 0 && r.wholes.Has(path[i-1]):
			return true
		case !r.names.Has(key):
			return false
		}
	}
	return true
}

// ruleOf takes an expression that compiles, and the variables before it.
func ruleOf(expression string, variables map[string]*Rule) *Rule {
	r := newRule("")
	parsed, issues := baseEnvironment().StoredExpressionsEnv().Parse(expression)
	if issues.Err() != nil {
		return r
	}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.AllMatcher()) {
		switch e.Kind() {
		case ast.SelectKind, ast.LiteralKind:
			r.names.Insert(lastName(e))
		case ast.ComprehensionKind:
			r.wholes.Insert(lastName(e.AsComprehension().IterRange()))
		case ast.CallKind:
			r.wholes.Insert(lastName(readWhole(e.AsCall())))
		case ast.IdentKind:
			r.identifiers.Insert(e.AsIdent())
			if fields, _ := selectedFields(e); e.AsIdent() == cel.VariableVarName && len(fields) > 0 && variables[fields[0]] != nil {
				r = newRule("", r, variables[fields[0]])
			}
		}
	}
	r.wholes.Delete("")
	return r
}

// readWhole returns the operand of which a call reads a key that no literal names, or nil.
func readWhole(call ast.CallExpr) ast.Expr {
	args := call.Args()
	switch name := call.FunctionName(); {
	case name == operators.In && args[0].Kind() != ast.LiteralKind:
		return args[1]
	case slices.Contains([]string{operators.Index, operators.OptIndex}, name) && args[1].Kind() != ast.LiteralKind:
		return args[0]
	case name == "size" && call.IsMemberFunction():
		return call.Target()
	case name == "size":
		return args[0]
	}
	return nil
}

// lastName returns c for a.b.c, a.?c and a.?c.orValue({}), and the text of a string. e may be nil.
func lastName(e ast.Expr) string {
	switch {
	case e == nil:
	case e.Kind() == ast.SelectKind:
		return e.AsSelect().FieldName()
	case e.Kind() == ast.LiteralKind:
		name, _ := e.AsLiteral().Value().(string)
		return name
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.OptSelect:
		return lastName(e.AsCall().Args()[1])
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == "orValue":
		return lastName(e.AsCall().Target())
	}
	return ""
}
