package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const maxPathLength = 4096

// path leads to a field.
type path []segment

// segment is a key of a mapping, or an item of a list by its name or its index.
type segment struct {
	by    selector
	text  string
	index int
}

type selector int

const (
	byKey selector = iota
	byName
	byIndex
)

const quotedText = `"(?:[^"\\]|\\.)*"`

var segmentForm = regexp.MustCompile(`^(?:\.([^.\[\]"\s]+)|\.?\[(?:(` + quotedText + `)|(\d{1,9})|name=(` + quotedText + `|[^\]"]+))\])`)

// parsePath reads a path as diff prints it. A leading dot, as in jq, is allowed.
func parsePath(text string) (p path, err error) {
	if len(text) > maxPathLength {
		return nil, fmt.Errorf("the field is longer than %d characters", maxPathLength)
	}
	rest := strings.TrimPrefix(strings.TrimSpace(text), ".")
	if rest != "" {
		rest = "." + rest
	}
	for rest != "" {
		parts := segmentForm.FindStringSubmatch(rest)
		var s segment
		switch {
		case parts == nil:
		case parts[3] != "":
			s.by = byIndex
			s.index, err = strconv.Atoi(parts[3])
		case parts[4] != "":
			s = segment{by: byName, text: parts[4]}
		default:
			s.text = parts[1] + parts[2]
		}
		if strings.HasPrefix(s.text, `"`) {
			s.text, err = strconv.Unquote(s.text)
		}
		if parts == nil || err != nil {
			return nil, fmt.Errorf("cannot read the field from `%.100s` on: write it as in spec.containers[name=upf].args[0] "+
				`or metadata.labels["app.kubernetes.io/name"], within single quotes for the shell`, rest)
		}
		p = append(p, s)
		rest = rest[len(parts[0]):]
	}
	return p, nil
}

func (p path) String() string {
	var b strings.Builder
	for _, s := range p {
		switch quoted := compare.Quoted(s.text); {
		case s.by == byIndex:
			fmt.Fprintf(&b, "[%d]", s.index)
		case s.by == byName:
			b.WriteString("[name=" + quoted + "]")
		case quoted != s.text:
			b.WriteString("[" + quoted + "]")
		default:
			b.WriteString("." + s.text)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

func (p path) with(s segment) path { return append(slices.Clip(p), s) }

func keyPath(keys []string) (p path) {
	for _, key := range keys {
		p = append(p, segment{text: key})
	}
	return p
}

// in returns the field of o, or nil if o is nil or lacks it.
func (p path) in(o *manifest.Object) *yaml.Node {
	if o == nil {
		return nil
	}
	node := o.Node
	for _, s := range p {
		node = s.in(node)
	}
	return node
}

func (s segment) in(node *yaml.Node) *yaml.Node {
	if s.by == byKey {
		return manifest.Get(node, s.text)
	}
	items, i := manifest.Items(node), s.index
	if s.by == byName {
		i = slices.IndexFunc(items, func(item *yaml.Node) bool { return manifest.Text(item, "name") == s.text })
	}
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

// inVariant returns the field of o, which is a variant of like whose list items may have other names.
func (p path) inVariant(o, like *manifest.Object) *yaml.Node {
	node, model := o.Node, like.Node
	for _, s := range p {
		next, nextModel := s.in(node), s.in(model)
		if items, models := manifest.Items(node), manifest.Items(model); next == nil && len(items) == len(models) {
			if i := slices.Index(models, nextModel); i >= 0 {
				next = items[i]
			}
		}
		node, model = next, nextModel
	}
	return node
}

// beforeRenaming returns p for an earlier form of o, in which an item on the way
// may have differed in its name alone.
func (p path) beforeRenaming(o, earlier *manifest.Object) path {
	unnamed := func(item *yaml.Node) *yaml.Node {
		return manifest.Without(item, func(key string) bool { return key == "name" })
	}
	was := slices.Clone(p)
	for i, s := range p {
		if s.by != byName {
			continue
		}
		list, old := p[:i].in(o), was[:i].in(earlier)
		items, olds := manifest.Items(list), manifest.Items(old)
		if at := slices.Index(items, s.in(list)); at >= 0 && len(olds) == len(items) && s.in(old) == nil {
			former := segment{by: byName, text: manifest.Text(olds[at], "name")}
			if former.in(list) == nil && sameValue(unnamed(olds[at]), unnamed(items[at])) {
				was[i] = former
			}
		}
	}
	return was
}

// named gives the items that p counts in o their names, where they have some.
// A name finds an item in earlier steps too, when others came or went.
func (p path) named(o *manifest.Object) path {
	p = slices.Clone(p)
	for i, s := range p {
		if items := children(p[:i].in(o)); s.by == byIndex && s.index < len(items) && items[s.index].by == byName {
			p[i] = items[s.index]
		}
	}
	return p
}

// children returns the segments that lead to a node's fields or items, as diff writes them.
func children(node *yaml.Node) (segments []segment) {
	for key := range manifest.Fields(node) {
		segments = append(segments, segment{text: key.Value})
	}
	items, names := manifest.Items(node), map[string]bool{}
	for _, item := range items {
		if name := manifest.Get(item, "name"); name != nil && manifest.IsString(name) && name.Value != "" {
			names[name.Value] = true
		}
	}
	for i, item := range items {
		if len(names) == len(items) {
			segments = append(segments, segment{by: byName, text: manifest.Text(item, "name")})
		} else {
			segments = append(segments, segment{by: byIndex, index: i})
		}
	}
	return segments
}
