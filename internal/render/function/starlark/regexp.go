package starlark

import (
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// patternMethods answer as kpt's do, which is not always as Python's would.
var patternMethods = map[string]func(call, *regexp.Regexp) (starlark.Value, error){
	"findall": func(c call, re *regexp.Regexp) (starlark.Value, error) {
		text, err := subject(c, re)
		if err != nil {
			return nil, err
		}
		return tupleOf(re.FindAllString(text, -1)), nil
	},
	"match": func(c call, re *regexp.Regexp) (starlark.Value, error) {
		text, err := subject(c, re)
		if err != nil {
			return nil, err
		}
		var matches []starlark.Value
		for _, groups := range re.FindAllStringSubmatch(text, -1) {
			matches = append(matches, tupleOf(groups))
		}
		return starlark.NewList(matches), nil
	},
	"search": func(c call, re *regexp.Regexp) (starlark.Value, error) {
		text, err := subject(c, re)
		if span := re.FindStringIndex(text); span != nil {
			return starlark.NewList([]starlark.Value{starlark.MakeInt(span[0]), starlark.MakeInt(span[1])}), err
		}
		return starlark.None, err
	},
	"split": func(c call, re *regexp.Regexp) (starlark.Value, error) {
		var splits int
		text, err := subject(c, re, "maxsplit?", &splits)
		if err != nil {
			return nil, err
		}
		if splits <= 0 {
			return tupleOf(re.Split(text, -1)), nil
		}
		return tupleOf(re.Split(text, splits+1)), nil
	},
	"sub": substitute,
}

// subject unpacks the text to search, and counts its matches against the memory limit.
func subject(c call, re *regexp.Regexp, options ...any) (text string, err error) {
	var flags int
	if err := c.unpack(append(append([]any{"string", &text}, options...), "flags?", &flags)...); err != nil {
		return "", err
	}
	_, err = findMatches(c, re, text, flags)
	return text, err
}

func findMatches(c call, re *regexp.Regexp, text string, flags int) ([][]int, error) {
	if flags != 0 {
		return nil, fmt.Errorf("%s: write flags into the pattern, as in (?i)", c.name)
	}
	m, each := meterOf(c.thread), entrySize*(re.NumSubexp()+2)
	matches := re.FindAllStringSubmatchIndex(text, (MaxMemory-m.spent)/each+1)
	return matches, m.spend(each * len(matches))
}

func substitute(c call, re *regexp.Regexp) (starlark.Value, error) {
	var template, text string
	var limit, flags int
	if err := c.unpack("repl", &template, "string", &text, "count?", &limit, "flags?", &flags); err != nil {
		return nil, err
	}
	matches, err := findMatches(c, re, text, flags)
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		matches = matches[:min(limit, len(matches))]
	}
	if err := meterOf(c.thread).spend(len(template)*len(matches) + len(text)*strings.Count(template, "$")); err != nil {
		return nil, err
	}
	var result []byte
	end := 0
	for _, match := range matches {
		result = re.ExpandString(append(result, text[end:match[0]]...), template, text, match)
		end = match[1]
	}
	return starlark.String(append(result, text[end:]...)), nil
}

func regexpModule() *starlarkstruct.Module {
	functions := members{"compile": func(c call) (starlark.Value, error) {
		re, rest, err := takePattern(c)
		if err != nil {
			return nil, err
		}
		var flags int
		if err := rest.unpack("flags?", &flags); err != nil {
			return nil, err
		}
		methods := members{}
		for name, method := range patternMethods {
			methods[name] = func(c call) (starlark.Value, error) { return method(c, re) }
		}
		if err := meterOf(c.thread).spend(8*tableSize + entrySize*len(re.String())); err != nil {
			return nil, err
		}
		_, err = findMatches(c, re, "", flags)
		return object("Pattern", methods), err
	}}
	for name, method := range patternMethods {
		functions[name] = func(c call) (starlark.Value, error) {
			re, rest, err := takePattern(c)
			if err != nil {
				return nil, err
			}
			return method(rest, re)
		}
	}
	return object("re", functions)
}

// takePattern compiles the first argument, and returns the call without it.
func takePattern(c call) (*regexp.Regexp, call, error) {
	first, rest := c, c
	first.kwargs = nil
	rest.kwargs = nil
	if len(c.args) > 0 {
		first.args = c.args[:1]
		rest.args = c.args[1:]
	}
	for _, pair := range c.kwargs {
		if pair[0] == starlark.String("pattern") {
			first.kwargs = append(first.kwargs, pair)
		} else {
			rest.kwargs = append(rest.kwargs, pair)
		}
	}
	var pattern string
	if err := first.unpack("pattern", &pattern); err != nil {
		return nil, rest, err
	}
	re, err := regexp.Compile(pattern)
	return re, rest, err
}
