// Package find answers which sites have an image, an object or a value.
package find

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/report/explain"
)

// maxPattern bounds each part of a Query.
const maxPattern = 1024

// Query says what to look for. All parts that are given must hold, and * in any stands for any text.
type Query struct {
	// Image is a name, with or without its registry, its tag and its digest.
	Image string `json:"image,omitempty"`
	// Object is KIND or KIND/NAME.
	Object string `json:"object,omitempty"`
	// Field is a path as a review prints it, and takes all values below it.
	Field string `json:"field,omitempty"`
	// Value is a whole value, as text.
	Value string `json:"value,omitempty"`
}

// Hit is an object that matches, with one of its values unless the Query asks for none.
type Hit struct {
	Object string `json:"object"`
	Field  string `json:"field,omitempty"`
	Value  string `json:"value,omitempty"`
}

// Matcher is a compiled Query. It is safe for concurrent use.
type Matcher struct {
	kind string
	// Each of these is nil if the Query leaves it open.
	name, field, value, image *regexp.Regexp
	// needle is in every file that has a hit.
	needle []byte
	reader compare.Reader
}

var (
	index     = regexp.MustCompile(`\[\d+\]`)
	quotedKey = regexp.MustCompile(`\.?\["((?:[^"\\]|\\.)*)"\]`)
	imageTag  = regexp.MustCompile(`:[^/@:]*@`)
	// onDockerHub is what a runtime puts before a name that has no registry.
	onDockerHub = regexp.MustCompile(`^((index\.|registry-1\.)?docker\.io/)?(library/)?`)
)

func glob(pattern string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, `(?s:.*)`)
}

// flat writes every key of a path after a dot, so that a user need not know which ones take quotes.
func flat(field string) string {
	if strings.Contains(field, `["`) {
		field = quotedKey.ReplaceAllString(field, ".$1")
	}
	return strings.TrimPrefix(field, ".")
}

// Compile checks a Query.
func Compile(q Query) (*Matcher, error) {
	switch {
	case q == Query{}:
		return nil, errors.New("say what to look for, with --image, --object, --field or --value")
	case max(len(q.Image), len(q.Object), len(q.Field), len(q.Value)) > maxPattern:
		return nil, fmt.Errorf("a pattern is longer than %d bytes", maxPattern)
	case index.MatchString(q.Field):
		return nil, errors.New("the items of a list differ in their order between sites: write [name=NAME] or [*] in place of a number")
	}
	m := &Matcher{}
	kind, name, _ := strings.Cut(q.Object, "/")
	m.kind, _, _ = strings.Cut(kind, ".")
	if name != "" {
		m.name = regexp.MustCompile(`(^|/)` + glob(name) + `$`)
	}
	if q.Field != "" {
		m.field = regexp.MustCompile(`^` + glob(flat(q.Field)) + `($|[.\[])`)
	}
	if q.Value != "" {
		m.value = regexp.MustCompile(`^` + glob(q.Value) + `$`)
	}
	if q.Image != "" {
		m.image = regexp.MustCompile(`(^|/|@)` + glob(onDockerHub.ReplaceAllString(q.Image, "")) + `(:[^/@]*)?(@.*)?$`)
		m.needle = []byte("image")
	}
	return m, nil
}

// File returns the hits in one file. The values of Secrets match nothing, and are not shown.
func (m *Matcher) File(path string, data []byte) (hits []Hit) {
	if !bytes.Contains(manifest.ToUTF8(data), m.needle) {
		return nil
	}
	for _, o := range m.reader.Read(path, data) {
		if !m.takes(o.ID) {
			continue
		}
		if m.field == nil && m.value == nil && m.image == nil {
			hits = append(hits, Hit{Object: o.ID.String()})
			continue
		}
		o.Leaves(func(field string, leaf any) {
			if m.takesField(field) {
				if value := textOf(leaf); m.takesValue(value) {
					hits = append(hits, Hit{o.ID.String(), field, value})
				}
			}
		})
	}
	return hits
}

func (m *Matcher) takes(id manifest.ID) bool {
	switch {
	case id.Kind == "", m.kind != "" && m.kind != "*" && !explain.SpellsKind(m.kind, id.Kind):
		return false
	case m.image != nil && id.Kind == "CustomResourceDefinition":
		return false // Its defaults and examples run nowhere.
	}
	return m.name == nil || m.name.MatchString(id.Namespace+"/"+id.Name)
}

// imageFields end the paths of containers' images, of image volumes, and of what operators' resources run.
var imageFields = []string{".image", ".image.reference"}

func (m *Matcher) takesField(field string) bool {
	if m.image != nil && !slices.ContainsFunc(imageFields, func(end string) bool { return strings.HasSuffix(field, end) }) {
		return false
	}
	return m.field == nil || m.field.MatchString(flat(field))
}

func (m *Matcher) takesValue(value string) bool {
	// A pattern may name a digest and leave out the tag before it.
	if m.image != nil && !m.image.MatchString(value) && !m.image.MatchString(imageTag.ReplaceAllString(value, "@")) {
		return false
	}
	return m.value == nil || m.value.MatchString(value)
}

func textOf(leaf any) string {
	switch leaf := leaf.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "{}"
	case float64:
		return strconv.FormatFloat(leaf, 'f', -1, 64)
	}
	return fmt.Sprint(leaf)
}
