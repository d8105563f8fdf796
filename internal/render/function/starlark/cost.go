package starlark

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// call is one call of a built-in function.
type call struct {
	thread   *starlark.Thread
	name     string
	receiver starlark.Value
	args     starlark.Tuple
	kwargs   []starlark.Tuple
}

func newBuiltin(name string, body func(call) (starlark.Value, error)) *starlark.Builtin {
	run := func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return body(call{thread: thread, name: name, args: args, kwargs: kwargs})
	}
	return starlark.NewBuiltin(name, run)
}

func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

// values returns the arguments, by position and by name.
func (c call) values() starlark.Tuple {
	values := slices.Clip(c.args)
	for _, pair := range c.kwargs {
		values = append(values, pair[1])
	}
	return values
}

func (c call) text(i int) string {
	if values := c.values(); i < len(values) {
		text, _ := values[i].(starlark.String)
		return string(text)
	}
	return ""
}

func (c call) self() string {
	text, _ := c.receiver.(starlark.String)
	return string(text)
}

// costs estimate, before a call, the results that can be far larger than any
// argument. Other results are counted after the call.
var costs = map[string]func(call) int{
	"str": printing, "repr": printing, "print": printing, "fail": printing, "json.encode": printing, "csv.write_all": printing,
	"list": listing, "tuple": listing, "sorted": listing, "reversed": listing, "extend": listing, "bytes": listing,
	"set": hashing, "dict": hashing, "update": hashing, "union": hashing, "symmetric_difference": hashing,
	"zip": hashing, "enumerate": hashing,
	"split": splitting, "rsplit": splitting, "splitlines": splitting,
	"json.decode": parsing, "csv.read_all": parsing, "bsoup.parseHtml": parsing,
	"json.indent": indenting, "json.encode_indent": indenting,
	"items":  func(c call) int { return entrySize * starlark.Len(c.receiver) },
	"format": func(c call) int { return len(c.self()) + printing(c)*strings.Count(c.self(), "{") },
	"join":   func(c call) int { return printing(c) + len(c.self())*count(c.args) },
	"replace": func(c call) int {
		return len(c.self()) + strings.Count(c.self(), c.text(0))*len(c.text(1))
	},
}

// guard returns a built-in function with the meter around it.
func guard(value starlark.Value) starlark.Value {
	inner, ok := value.(*starlark.Builtin)
	if !ok {
		return value
	}
	return newBuiltin(inner.Name(), func(c call) (starlark.Value, error) {
		c.receiver = inner.Receiver()
		cost, estimated := costs[c.name]
		if estimated {
			if err := meterOf(c.thread).spend(cost(c)); err != nil {
				return nil, err
			}
		}
		result, err := inner.CallInternal(c.thread, c.args, c.kwargs)
		switch {
		case err != nil, estimated:
			return result, err
		case c.name == "getattr":
			return guard(result), nil
		case c.name == "setdefault", c.name == "add":
			return result, meterOf(c.thread).spend(entrySize)
		}
		return result, meterOf(c.thread).spend(size(result))
	})
}

func printing(c call) int {
	total := printedSize(c.values())
	for _, pair := range c.kwargs { // sep stands between all arguments
		total += printedSize(pair[1]) * len(c.args)
	}
	return total
}

func listing(c call) int { return itemSize * count(c.values()) }

func hashing(c call) int {
	total := tableSize + entrySize*count(c.values())
	if c.name != "update" && c.receiver != nil {
		total += size(c.receiver)
	}
	return total
}

func splitting(c call) int {
	if separator := c.text(0); separator != "" {
		return itemSize * (strings.Count(c.self(), separator) + 1)
	}
	return itemSize * (occurrences(c.self(), " \t\r\n\v\f\u0085\u00a0") + 1)
}

func parsing(c call) int {
	text := c.text(0)
	return len(text) + tableSize*occurrences(text, "{<") + entrySize*occurrences(text, ",[\n")
}

// indenting allows each line the deepest indentation.
func indenting(c call) int {
	text, unit := c.text(0), 1
	for _, pair := range c.kwargs {
		unit += starlark.Len(pair[1])
	}
	if c.name != "json.indent" {
		return printing(c) * min(unit, MaxMemory) * 4
	}
	depth, deepest := 0, 0
	for _, b := range []byte(text) {
		switch b {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	return len(text) + min(occurrences(text, ",[]{}")*(deepest+1), MaxMemory)*unit
}

func occurrences(text, characters string) (n int) {
	for _, c := range characters {
		n += strings.Count(text, string(c))
	}
	return n
}

// count returns how many elements iterating over the values gives.
func count(values starlark.Tuple) (n int) {
	for _, value := range values {
		if length := starlark.Len(value); length >= 0 {
			n += length
		} else if iterable, ok := value.(starlark.Iterable); ok { // such as "abc".elems()
			for range starlark.Elements(iterable) {
				n++
			}
		}
	}
	return n
}

// printedSize estimates the length of a value as text. Lists can share their elements,
// so the text may be huge, and counting stops at the limit. A value that contains
// itself counts as over the limit.
func printedSize(value starlark.Value) int {
	total := 0
	var add func(value starlark.Value, depth int)
	add = func(value starlark.Value, depth int) {
		if total += 16; depth > manifest.MaxDepth {
			total += MaxMemory
		}
		switch v := value.(type) {
		case *starlark.Dict:
			for key, item := range v.Entries() {
				if add(key, depth+1); total <= MaxMemory {
					add(item, depth+1)
				}
			}
		case *starlarkstruct.Struct: // ctx
			for _, name := range v.AttrNames() {
				if item, err := v.Attr(name); err == nil && total <= MaxMemory {
					add(item, depth+1)
				}
			}
		case starlark.Iterable:
			for item := range starlark.Elements(v) {
				if total > MaxMemory {
					return
				}
				add(item, depth+1)
			}
		default:
			total += size(v)
		}
	}
	add(value, 0)
	return min(total, MaxMemory+1)
}
