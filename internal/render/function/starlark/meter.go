package starlark

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// MaxMemory bounds the estimated size of all values that one run makes, whether
// or not it keeps them.
const MaxMemory = 256 << 20

const (
	maxIntegerBits = 4096
	// The sizes of the interpreter's values, roughly.
	itemSize  = 32
	entrySize = 96
	tableSize = 512
	// longText is the length from which a string is extended in place.
	longText = 1 << 10
)

var errMemory = fmt.Errorf("the script passed the limit of %d MiB of memory", MaxMemory>>20)

// meter counts the memory of one run.
type meter struct {
	spent int
	// tail holds the long string that was extended last. Without it, building a
	// text line by line would count as the square of its length.
	tail strings.Builder
}

const meterKey = "meter"

func meterOf(thread *starlark.Thread) *meter { return thread.Local(meterKey).(*meter) }

func (m *meter) spend(bytes int) error {
	m.spent += min(bytes, MaxMemory+1)
	if m.spent > MaxMemory {
		return errMemory
	}
	return nil
}

// size leaves out the values that a value holds.
func size(value starlark.Value) int {
	switch v := value.(type) {
	case starlark.String, starlark.Bytes:
		return starlark.Len(v)
	case *starlark.Dict, *starlark.Set:
		return tableSize + entrySize*starlark.Len(v)
	case starlark.Int:
		if _, small := v.Int64(); !small {
			return itemSize + v.BigInt().BitLen()/8
		}
		return 0
	}
	return itemSize * max(starlark.Len(value), 0)
}

// operand is the right side of an operator. The interpreter cannot add it, and
// so hands the operation over.
type operand struct {
	starlark.Value
	thread  *starlark.Thread
	op      syntax.Token
	inPlace bool
}

func operandMaker(op syntax.Token, inPlace bool) *starlark.Builtin {
	return newBuiltin(op.String(), func(c call) (starlark.Value, error) { return operand{c.args[0], c.thread, op, inPlace}, nil })
}

// Binary implements starlark.HasBinary.
func (o operand) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	m, y := meterOf(o.thread), o.Value
	if method := o.method(x); method != nil {
		_, err := starlark.Call(o.thread, guard(method), starlark.Tuple{y}, nil)
		return x, err
	}
	if left, ok := x.(starlark.String); ok && o.op == syntax.PLUS && len(left) >= longText {
		if right, ok := y.(starlark.String); ok {
			return m.extend(string(left), string(right))
		}
	}
	if err := m.spend(o.cost(x)); err != nil {
		return nil, err
	}
	z, err := starlark.Binary(o.op, x, y)
	if i, ok := z.(starlark.Int); ok && size(i) > itemSize+maxIntegerBits/8 {
		return nil, fmt.Errorf("an integer needs more than %d bits", maxIntegerBits)
	}
	return z, err
}

// method returns what list += and dict |= stand for.
func (o operand) method(x starlark.Value) (method starlark.Value) {
	switch x := x.(type) {
	case *starlark.List:
		if _, ok := o.Value.(starlark.Iterable); ok && o.inPlace && o.op == syntax.PLUS {
			method, _ = x.Attr("extend")
		}
	case *starlark.Dict:
		if _, ok := o.Value.(*starlark.Dict); ok && o.inPlace && o.op == syntax.PIPE {
			method, _ = x.Attr("update")
		}
	}
	return method
}

func (o operand) cost(x starlark.Value) int {
	y := o.Value
	if format, ok := x.(starlark.String); ok && o.op == syntax.PERCENT {
		return len(format) + printedSize(y)*max(strings.Count(string(format), "%("), 1)
	}
	if o.op == syntax.STAR {
		if starlark.Len(x) < 0 {
			x, y = y, x
		}
		if times, err := starlark.AsInt32(y); err == nil && starlark.Len(x) >= 0 {
			return size(x) * max(times, 0)
		}
	}
	return size(x) + size(y)
}

func (m *meter) extend(left, right string) (starlark.Value, error) {
	if left != m.tail.String() {
		if err := m.spend(len(left)); err != nil {
			return nil, err
		}
		m.tail = strings.Builder{}
		m.tail.Grow(len(left) + len(right))
		m.tail.WriteString(left)
	}
	// Earlier strings may keep the buffers that the builder outgrows.
	if m.tail.Cap()-m.tail.Len() < len(right) {
		if err := m.spend(2 * m.tail.Cap()); err != nil {
			return nil, err
		}
	}
	if err := m.spend(len(right)); err != nil {
		return nil, err
	}
	m.tail.Grow(len(right))
	m.tail.WriteString(right)
	return starlark.String(m.tail.String()), nil
}

// meterNames returns what a rewritten script calls, and the universe's functions
// with the meter around them.
func meterNames() starlark.StringDict {
	made := func(c call) (starlark.Value, error) { return c.args[0], meterOf(c.thread).spend(size(c.args[0])) }
	names := starlark.StringDict{
		madeName:   newBuiltin("value", made),
		memberName: newBuiltin("member", func(c call) (starlark.Value, error) { return guard(c.args[0]), nil }),
		slicedName: newBuiltin("slice", func(c call) (starlark.Value, error) {
			if _, ok := c.args[0].(starlark.String); ok { // it shares its bytes
				return c.args[0], nil
			}
			return made(c)
		}),
	}
	for op, assigning := range operators {
		names[operandName+op.String()] = operandMaker(op, false)
		names[operandName+assigning.String()] = operandMaker(op, true)
	}
	for name, value := range starlark.Universe {
		if _, ok := costs[name]; ok || name == "getattr" {
			names[name] = guard(value)
		}
	}
	return names
}
