// Package search is the function search-replace.
package search

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	lru "github.com/hashicorp/golang-lru/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

const (
	// maxListed matches become findings; the rest are counted.
	maxListed = 20
	// maxRemembered bounds what a document keeps, since each site may have a
	// query of its own.
	maxRemembered = 64
)

var groupReference = regexp.MustCompile(`\$\{\d+\}`)

type query struct{ value, regex, path string }

type searcher struct {
	query
	expression           *regexp.Regexp
	pattern              pathPattern
	created              field.Location // the field that is set even where it is missing
	file                 string
	putValue, putComment string
}

// Compile takes a ConfigMap of matchers and of what to put.
func Compile(config *manifest.Object) (function.Func, error) {
	if !function.IsConfigMap(config) {
		return nil, function.WrongConfig(config, "a ConfigMap")
	}
	data, err := function.Strings(config, "data", "by-value", "by-value-regex", "by-path", "by-file-path", "put-value", "put-comment")
	if err != nil {
		return nil, err
	}
	s := &searcher{
		query: query{value: data["by-value"], regex: data["by-value-regex"], path: data["by-path"]},
		file:  data["by-file-path"], putValue: data["put-value"], putComment: data["put-comment"],
	}
	if err := s.compile(); err != nil {
		return nil, config.Errorf("%w", err)
	}
	return s.run, nil
}

func (s *searcher) compile() (err error) {
	switch {
	case s.query == query{}:
		return errors.New("the config needs by-value, by-value-regex or by-path")
	case s.value != "" && s.regex != "":
		return errors.New("the config has both by-value and by-value-regex")
	case !doublestar.ValidatePattern(s.file):
		return fmt.Errorf("by-file-path: %.100q is not a pattern", s.file)
	}
	if s.path != "" {
		s.pattern = strings.Split(s.path, ".")
	}
	if s.regex == "" {
		if s.value == "" && s.putValue != "" {
			s.created = s.pattern.location()
		}
		return nil
	}
	if s.expression, err = regexp.Compile(s.regex); err != nil {
		return fmt.Errorf("by-value-regex: %w", err)
	}
	for _, reference := range groupReference.FindAllString(s.putValue+" "+s.putComment, -1) {
		if n := groupNumber(reference); n < 1 || n > s.expression.NumSubexp() {
			return fmt.Errorf("by-value-regex has no group %s", reference)
		}
	}
	return nil
}

func groupNumber(reference string) int {
	n, _ := strconv.Atoi(strings.Trim(reference, "${}")) // one out of range is no group
	return n
}

// pass is one run over a package.
type pass struct {
	*searcher
	object   *manifest.Object
	matches  int
	findings []function.Finding
}

func (s *searcher) run(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
	p := &pass{searcher: s}
	result, err := function.Each(ctx, objects, p.edit)
	if err != nil {
		return result, err
	}
	if p.matches == 0 {
		p.findings = []function.Finding{{Severity: function.SeverityWarning, Message: "no field matches"}}
	} else if more := p.matches - maxListed; more > 0 {
		message := fmt.Sprintf("%d more fields match", more)
		p.findings = append(p.findings, function.Finding{Severity: function.SeverityInfo, Message: message})
	}
	result.Findings = p.findings
	return result, nil
}

func (p *pass) edit(o *manifest.Object) (*yaml.Node, error) {
	p.object = o
	switch {
	case p.file != "" && !doublestar.MatchUnvalidated(p.file, o.Path) && !doublestar.MatchUnvalidated(p.file, o.File()):
		return o.Node, nil
	case p.created != nil:
		return p.create(o.Node)
	}
	return field.Visitor{Scalar: p.scalar, List: p.list, Skip: p.lacksMatch}.Object(o)
}

func (p *pass) create(node *yaml.Node) (*yaml.Node, error) {
	keys, old := make([]string, len(p.created)), node
	for i, step := range p.created {
		if !manifest.IsNull(old) && old.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("%s must be a mapping to take %s", p.created[:i], p.created[i:])
		}
		keys[i] = step.Key
		old = manifest.Get(old, step.Key)
	}
	return manifest.Set(node, p.put(p.created, old), keys...), nil
}

func (p *pass) scalar(at field.Location, old *yaml.Node) (*yaml.Node, error) {
	if p.value != "" && old.Value != p.value || p.expression != nil && !p.expression.MatchString(old.Value) ||
		p.pattern != nil && !p.pattern.matches(at) {
		return old, nil
	}
	if p.expression != nil && len(old.Value)*strings.Count(p.putValue+p.putComment, "${") > manifest.MaxBytes {
		return nil, fmt.Errorf("the value could grow past %d MiB", manifest.MaxBytes>>20)
	}
	return p.put(at, old), nil
}

func (p *pass) put(at field.Location, old *yaml.Node) *yaml.Node {
	p.report(at, old)
	node := old
	if p.putValue != "" {
		node = field.Put(at, old, p.expand(p.putValue, old))
	}
	if p.putComment != "" {
		if comment := asComment(p.expand(p.putComment, old)); comment != node.LineComment {
			commented := *node
			commented.LineComment = comment
			return &commented
		}
	}
	return node
}

// list marks a whole list, for a later apply-setters.
func (p *pass) list(at field.Location, key, list *yaml.Node) (_, _ *yaml.Node, _ error) {
	if p.putComment == "" || p.value+p.regex != "" || !p.pattern.matches(at) {
		return key, list, nil
	}
	p.report(at, list)
	if comment := asComment(p.putComment); comment != key.LineComment && comment != list.LineComment {
		key, list = field.BlockList(key, list, list.Content, comment)
	}
	return key, list, nil
}

func asComment(text string) string {
	return "# " + strings.Join(strings.Fields(strings.TrimPrefix(text, "#")), " ")
}

// expand fills in the groups of by-value-regex.
func (s *searcher) expand(template string, old *yaml.Node) string {
	if s.expression == nil {
		return template
	}
	groups := s.expression.FindStringSubmatch(old.Value)
	return groupReference.ReplaceAllStringFunc(template, func(reference string) string { return groups[groupNumber(reference)] })
}

// report leaves out the values that it puts, so that all sites say the same.
func (p *pass) report(at field.Location, old *yaml.Node) {
	p.matches++
	if p.matches > maxListed || p.object == nil {
		return
	}
	message := "changed"
	if p.putValue+p.putComment == "" {
		message = "matches"
		if !p.object.Is("v1", "Secret") {
			message += fmt.Sprintf(": %.100q", old.Value)
		}
	}
	p.findings = append(p.findings, function.Finding{
		Severity: function.SeverityInfo, Message: message, File: p.object.File(), Object: p.object.ID().String(), Field: at.String(),
	})
}

type searchedField struct{ value *yaml.Node }

// lacksMatch searches a large field once for all sites.
func (s *searcher) lacksMatch(doc *manifest.Document, key, value *yaml.Node) bool {
	type question struct {
		query
		lists bool
	}
	answers, err := manifest.Memo(doc, searchedField{value}, func() (*lru.Cache[question, bool], error) {
		return lru.New[question, bool](maxRemembered)
	})
	if err != nil {
		return false
	}
	q := question{s.query, s.putComment != ""}
	none, ok := answers.Get(q)
	if !ok {
		probe := &pass{searcher: s}
		none = field.Visitor{Scalar: probe.scalar, List: probe.list}.Field(key, value) == nil && probe.matches == 0
		answers.Add(q, none)
	}
	return none
}
