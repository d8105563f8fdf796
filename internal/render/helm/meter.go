package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

// Limits on one execution of a chart's templates.
const (
	// maxWork is in bytes of template text, counted each time that they run.
	maxWork = 256 << 20
	// minStep is the least that a loop's turn or an element of a list costs.
	minStep = 64
	// maxNestedTpl bounds calls of tpl from text that tpl runs. Helm has no
	// limit there, so a value that names itself would overflow the stack.
	maxNestedTpl = 1000
)

// The functions that instrument writes into templates.
const (
	stepFunc       = "sluiceStep"
	textFunc       = "sluiceText"
	nestedTextFunc = "sluiceNestedText"
)

// meter ends a render that runs away or is cancelled. Go's templates cannot be
// stopped from outside, so they are made to call it.
type meter struct {
	ctx          context.Context
	work, nested int
}

func (m *meter) spend(count float64, each int) error {
	cost := max(count, 0) * float64(each)
	if cost > float64(maxWork-m.work) {
		return fmt.Errorf("the templates run more than %d MiB of text; is a loop or a recursion endless?", maxWork>>20)
	}
	m.work += int(cost)
	return m.ctx.Err()
}

func (m *meter) addTo(funcs template.FuncMap) {
	funcs[stepFunc] = func(size int) (string, error) { return "", m.spend(1, max(size, minStep)) }
	funcs[textFunc] = func(text string) (string, error) { return instrument(text, nestedTextFunc), m.spend(1, len(text)) }
	funcs[nestedTextFunc] = func(text string) (string, error) {
		m.nested++
		if m.nested > maxNestedTpl {
			return "", errors.New("tpl calls tpl too often; does a value refer to itself?")
		}
		return instrument(text, nestedTextFunc), m.spend(1, len(text))
	}
	funcs["repeat"] = func(count int, s string) (string, error) {
		if err := m.spend(float64(count), len(s)); err != nil {
			return "", err
		}
		return strings.Repeat(s, count), nil
	}
	for _, name := range []string{"indent", "nindent"} {
		indent := sprigFuncs[name].(func(int, string) string)
		funcs[name] = func(spaces int, s string) (string, error) {
			if err := m.spend(float64(spaces), 1+strings.Count(s, "\n")); err != nil {
				return "", err
			}
			return indent(spaces, s), nil
		}
	}
	funcs["until"] = func(count int) ([]int, error) {
		if count < 0 {
			return m.untilStep(0, count, -1)
		}
		return m.untilStep(0, count, 1)
	}
	funcs["untilStep"] = m.untilStep
	funcs["seq"] = m.seq
}

func (m *meter) untilStep(start, stop, step int) ([]int, error) {
	if step != 0 {
		if err := m.spend((float64(stop)-float64(start))/float64(step), minStep); err != nil {
			return nil, err
		}
	}
	return sprigFuncs["untilStep"].(func(int, int, int) []int)(start, stop, step), nil
}

// seq takes [start [step]] end.
func (m *meter) seq(args ...int) (string, error) {
	if len(args) > 0 {
		count := float64(args[len(args)-1])
		if len(args) > 1 {
			count -= float64(args[0])
		}
		if len(args) > 2 && args[1] != 0 {
			count /= float64(args[1])
		}
		if err := m.spend(max(count, -count), minStep); err != nil {
			return "", err
		}
	}
	return sprigFuncs["seq"].(func(...int) string)(args...), nil
}

// instrument makes every loop and named template call the meter, and passes the
// text of every tpl through tplFunc. Output and line numbers stay the same.
func instrument(text, tplFunc string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	top, trees := parse.New(""), map[string]*parse.Tree{}
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return text // Helm reports it, if the template is used.
	}
	in := inserter{text: text, tplFunc: tplFunc}
	for name, tree := range trees {
		// An empty definition yields to any other of its name, and must stay empty.
		if name != "" && !parse.IsEmptyTree(tree.Root) {
			in.step(tree.Root)
		}
		in.walk(tree.Root)
	}
	return in.String()
}

type insertion struct {
	at   int
	text string
}

type inserter struct {
	text, tplFunc string
	insertions    []insertion
}

func (in *inserter) step(body *parse.ListNode) {
	open := "{{"
	// The action that follows can no longer trim what precedes it.
	if rest, ok := strings.CutPrefix(in.text[body.Pos:], "{{-"); ok && rest[0] <= ' ' {
		open = "{{- "
	}
	in.insertions = append(in.insertions, insertion{int(body.Pos), fmt.Sprintf("%s%s %d}}", open, stepFunc, len(body.String()))})
}

func (in *inserter) walk(node parse.Node) {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			in.walk(child)
		}
	case *parse.RangeNode:
		in.step(n.List)
		in.branch(n.BranchNode)
	case *parse.IfNode:
		in.branch(n.BranchNode)
	case *parse.WithNode:
		in.branch(n.BranchNode)
	case *parse.ActionNode:
		in.walk(n.Pipe)
	case *parse.TemplateNode:
		if n.Pipe != nil {
			in.walk(n.Pipe)
		}
	case *parse.ChainNode:
		in.walk(n.Node)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			in.command(command)
		}
	}
}

func (in *inserter) branch(n parse.BranchNode) {
	in.walk(n.Pipe)
	in.walk(n.List)
	if n.ElseList != nil {
		in.walk(n.ElseList)
	}
}

func (in *inserter) command(n *parse.CommandNode) {
	if name, ok := n.Args[0].(*parse.IdentifierNode); ok && name.Ident == "tpl" && len(n.Args) > 1 {
		start := int(name.Pos) + len(name.Ident)
		in.insertions = append(in.insertions, insertion{start, " (" + in.tplFunc}, insertion{operandEnd(in.text, start), ")"})
	}
	for _, arg := range n.Args {
		in.walk(arg)
	}
}

// operandEnd finds the end of the next operand, which the parser does not record.
func operandEnd(text string, at int) int {
	at = len(text) - len(strings.TrimLeft(text[at:], " \t\r\n"))
	for depth := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"' || c == '`' || c == '\'':
			if quoted, err := strconv.QuotedPrefix(text[at:]); err == nil {
				at += len(quoted) - 1
			}
		case depth == 0 && strings.IndexByte(" \t\r\n|)}", c) >= 0:
			return at
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return at
}

func (in *inserter) String() string {
	slices.SortFunc(in.insertions, func(a, b insertion) int { return a.at - b.at })
	var out strings.Builder
	done := 0
	for _, insert := range in.insertions {
		out.WriteString(in.text[done:insert.at])
		out.WriteString(insert.text)
		done = insert.at
	}
	out.WriteString(in.text[done:])
	return out.String()
}
