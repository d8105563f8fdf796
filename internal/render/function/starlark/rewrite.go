package starlark

import (
	"slices"

	"go.starlark.net/syntax"
)

// The interpreter does not count memory. So before a script is compiled, all
// that can make a large value in one step is made to pass through the meter.
// A script cannot spell these names.
const (
	madeName    = "$made"
	slicedName  = "$sliced"
	memberName  = "$member"
	operandName = "$"
)

// operators maps those that can allocate to their assigning forms.
var operators = map[syntax.Token]syntax.Token{
	syntax.PLUS: syntax.PLUS_EQ, syntax.MINUS: syntax.MINUS_EQ, syntax.STAR: syntax.STAR_EQ, syntax.PERCENT: syntax.PERCENT_EQ,
	syntax.PIPE: syntax.PIPE_EQ, syntax.AMP: syntax.AMP_EQ, syntax.CIRCUMFLEX: syntax.CIRCUMFLEX_EQ, syntax.LTLT: syntax.LTLT_EQ,
}

// unmetered lists common methods that allocate no more than any other step does.
var unmetered = []string{"append", "get", "pop", "startswith", "endswith", "match_gvk", "match_name", "match_namespace", "resource_list"}

func through(name string, e syntax.Expr) syntax.Expr {
	start, end := e.Span()
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: name}, Lparen: start, Args: []syntax.Expr{e}, Rparen: end}
}

func meterBlock(block []syntax.Stmt) {
	for _, statement := range block {
		switch s := statement.(type) {
		case *syntax.AssignStmt:
			meterAssignment(s)
		case *syntax.DefStmt:
			meterParameters(s.Params)
			meterBlock(s.Body)
		case *syntax.ExprStmt:
			s.X = metered(s.X)
		case *syntax.ForStmt:
			meterTarget(s.Vars)
			s.X = metered(s.X)
			meterBlock(s.Body)
		case *syntax.IfStmt:
			s.Cond = metered(s.Cond)
			meterBlock(s.True)
			meterBlock(s.False)
		case *syntax.ReturnStmt:
			s.Result = metered(s.Result)
		case *syntax.WhileStmt:
			s.Cond = metered(s.Cond)
			meterBlock(s.Body)
		}
	}
}

// meterAssignment turns x *= y into x += operand(*=, y), which still evaluates x
// once.
func meterAssignment(s *syntax.AssignStmt) {
	meterTarget(s.LHS)
	s.RHS = metered(s.RHS)
	for _, assigning := range operators {
		if s.Op == assigning {
			s.Op = syntax.PLUS_EQ
			s.RHS = through(operandName+assigning.String(), s.RHS)
			return
		}
	}
}

// meterTarget leaves the shape of what is assigned to.
func meterTarget(target syntax.Expr) {
	switch t := target.(type) {
	case *syntax.DotExpr:
		t.X = metered(t.X)
	case *syntax.IndexExpr:
		t.X = metered(t.X)
		t.Y = metered(t.Y)
	case *syntax.ParenExpr:
		meterTarget(t.X)
	case *syntax.ListExpr:
		for _, item := range t.List {
			meterTarget(item)
		}
	case *syntax.TupleExpr:
		for _, item := range t.List {
			meterTarget(item)
		}
	}
}

func meterParameters(parameters []syntax.Expr) {
	for _, parameter := range parameters {
		if withDefault, ok := parameter.(*syntax.BinaryExpr); ok {
			withDefault.Y = metered(withDefault.Y)
		}
	}
}

func meterAll(list []syntax.Expr) {
	for i := range list {
		list[i] = metered(list[i])
	}
}

func metered(expression syntax.Expr) syntax.Expr {
	switch e := expression.(type) {
	case *syntax.BinaryExpr:
		e.X = metered(e.X)
		e.Y = metered(e.Y)
		if _, ok := operators[e.Op]; ok {
			e.Y = through(operandName+e.Op.String(), e.Y)
			e.Op = syntax.PLUS
		}
	case *syntax.CallExpr:
		e.Fn = metered(e.Fn)
		meterAll(e.Args)
	case *syntax.CondExpr:
		e.Cond = metered(e.Cond)
		e.True = metered(e.True)
		e.False = metered(e.False)
	case *syntax.DictEntry:
		e.Key = metered(e.Key)
		e.Value = metered(e.Value)
	case *syntax.DotExpr:
		e.X = metered(e.X)
		if !slices.Contains(unmetered, e.Name.Name) {
			return through(memberName, e)
		}
	case *syntax.IndexExpr:
		e.X = metered(e.X)
		e.Y = metered(e.Y)
	case *syntax.LambdaExpr:
		meterParameters(e.Params)
		e.Body = metered(e.Body)
	case *syntax.ParenExpr:
		e.X = metered(e.X)
	case *syntax.UnaryExpr:
		e.X = metered(e.X)
		if e.Op == syntax.STAR || e.Op == syntax.STARSTAR { // f(*x) copies x
			e.X = through(madeName, e.X)
		}
	default:
		return meteredContainer(e)
	}
	return expression
}

func meteredContainer(expression syntax.Expr) syntax.Expr {
	switch e := expression.(type) {
	case *syntax.Comprehension:
		e.Body = metered(e.Body)
		for _, clause := range e.Clauses {
			switch c := clause.(type) {
			case *syntax.ForClause:
				meterTarget(c.Vars)
				c.X = metered(c.X)
			case *syntax.IfClause:
				c.Cond = metered(c.Cond)
			}
		}
	case *syntax.DictExpr:
		meterAll(e.List)
	case *syntax.ListExpr:
		meterAll(e.List)
	case *syntax.TupleExpr:
		meterAll(e.List)
	case *syntax.SliceExpr:
		e.X = metered(e.X)
		e.Lo = metered(e.Lo)
		e.Hi = metered(e.Hi)
		e.Step = metered(e.Step)
		if e.Step == nil {
			return through(slicedName, e)
		}
	default:
		return expression
	}
	return through(madeName, expression)
}
