package starlark

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"golang.org/x/net/html"
)

// soup is a node of an HTML document, for the module bsoup.
type soup struct{ node *html.Node }

func parseHTML(c call) (starlark.Value, error) {
	var text string
	if err := c.unpack("html", &text); err != nil {
		return nil, err
	}
	document, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return soup{document}.find("html", nil, 1)[0], nil // the parser always makes one
}

func (s soup) String() string {
	var text strings.Builder
	_ = html.Render(&text, s.node) // a builder takes any text
	return text.String()
}

func (soup) Type() string          { return "SoupNode" }
func (soup) Freeze()               {}
func (soup) Truth() starlark.Bool  { return true }
func (soup) Hash() (uint32, error) { return 0, errors.New("unhashable type: SoupNode") }
func (s soup) AttrNames() []string { return slices.Sorted(maps.Keys(s.methods())) }

func (s soup) Attr(name string) (starlark.Value, error) {
	if method, ok := s.methods()[name]; ok {
		return newBuiltin(name, method), nil
	}
	return nil, nil
}

func (s soup) methods() members {
	plain := func(value func() starlark.Value) func(call) (starlark.Value, error) {
		return func(c call) (starlark.Value, error) { return value(), c.unpack() }
	}
	return members{
		"find":         s.first,
		"child":        s.first,
		"find_all":     s.all,
		"attrs":        plain(s.attributes),
		"contents":     plain(s.contents),
		"get_text":     plain(s.text),
		"parent":       plain(func() starlark.Value { return soupOrNone(s.node.Parent) }),
		"next_sibling": plain(func() starlark.Value { return soupOrNone(s.node.NextSibling) }),
		"prev_sibling": plain(func() starlark.Value { return soupOrNone(s.node.PrevSibling) }),
	}
}

func soupOrNone(node *html.Node) starlark.Value {
	if node == nil {
		return starlark.None
	}
	return soup{node}
}

func (s soup) first(c call) (starlark.Value, error) {
	var name string
	attributes := new(starlark.Dict)
	if err := c.unpack("name?", &name, "attrs?", &attributes); err != nil {
		return nil, err
	}
	return append(s.find(name, attributes.Items(), 1), starlark.None)[0], nil
}

func (s soup) all(c call) (starlark.Value, error) {
	var name string
	var limit int
	attributes := new(starlark.Dict)
	if err := c.unpack("name?", &name, "attrs?", &attributes, "limit?", &limit); err != nil {
		return nil, err
	}
	return starlark.NewList(s.find(name, attributes.Items(), limit)), nil
}

func (s soup) find(name string, attributes []starlark.Tuple, limit int) (found []starlark.Value) {
	for node := range s.node.Descendants() {
		lacks := func(pair starlark.Tuple) bool {
			want, _ := starlark.AsString(pair[1])
			return !slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
				return starlark.String(a.Key) == pair[0] && (a.Val == want || slices.Contains(strings.Fields(a.Val), want))
			})
		}
		if node.Type == html.ElementNode && (name == "" || name == node.Data) && !slices.ContainsFunc(attributes, lacks) {
			found = append(found, soup{node})
			if len(found) == limit {
				break
			}
		}
	}
	return found
}

func (s soup) attributes() starlark.Value {
	dict := starlark.NewDict(len(s.node.Attr))
	for _, a := range s.node.Attr {
		put(dict, a.Key, starlark.String(a.Val))
	}
	return dict
}

func (s soup) contents() starlark.Value {
	var children []starlark.Value
	for child := range s.node.ChildNodes() {
		children = append(children, soup{child})
	}
	return starlark.NewList(children)
}

func (s soup) text() starlark.Value {
	if s.node.Type == html.TextNode {
		return starlark.String(s.node.Data)
	}
	var text strings.Builder
	for node := range s.node.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return starlark.String(text.String())
}
