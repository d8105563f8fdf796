package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// File is a file of objects as it was read.
type File struct {
	Objects []*Object
	// Text is the file's content, or nil if not every consumer would read
	// these objects from it. An encrypted file always has one.
	Text []byte
	// Repeated describes the keys of which ReadLastKeys kept the last, each once.
	Repeated []string
}

// Reader reads the files of one package, and holds their sum within the limits.
type Reader struct {
	aliased          Budget
	documents, nodes int
	lastKeyWins      bool
}

// Read reads a file that stands alone.
func Read(name string, data []byte) (File, error) { return new(Reader).Read(name, data) }

// ReadLastKeys is Read for what Helm would apply: of a repeated key, the last value counts.
func ReadLastKeys(name string, data []byte) (File, error) {
	return (&Reader{lastKeyWins: true}).Read(name, data)
}

// Read parses a YAML or JSON file. One that holds other data has no Objects;
// one that mixes objects with other data is refused.
func (all *Reader) Read(name string, data []byte) (File, error) {
	text, err := DecodeText(name, data)
	if err != nil {
		return File{}, err
	}
	r := fileReader{all: all, name: name, verbatim: true}
	if err := r.readAll(text); err != nil || len(r.objects) == 0 {
		return File{}, err
	}
	if r.strayLine > 0 {
		return File{}, fmt.Errorf("%s:%d: this document is not a Kubernetes object, though others in the file are: "+
			"it needs apiVersion, kind and metadata", name, r.strayLine)
	}
	r.objects[len(r.objects)-1].Origin.after = r.comments
	switch {
	case slices.ContainsFunc(r.objects, (*Object).IsEncrypted):
		if text, err = r.seal(data, text); err != nil {
			return File{}, err
		}
	case !r.verbatim:
		text = nil
	}
	slices.Sort(r.repeated)
	return File{Objects: r.objects, Text: text, Repeated: slices.Compact(r.repeated)}, nil
}

type fileReader struct {
	all        *Reader
	name       string
	objects    []*Object
	comments   []byte // waiting for the next object
	strayLine  int    // of the first document that is no object
	repeated   []string
	verbatim   bool
	inDocument bool // the last chunk had content
}

func (r *fileReader) readAll(text []byte) error {
	var chunks []chunk
	for c := range split(text) {
		if err := r.count(c.offset+1, 1, 0); err != nil {
			return err
		}
		chunks = append(chunks, c)
	}
	for _, c := range chunks {
		if err := r.read(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) count(line, documents, nodes int) error {
	r.all.documents += documents
	r.all.nodes += nodes
	switch {
	case r.all.documents > MaxDocuments:
		return fmt.Errorf("%s:%d: the package has more than %d documents", r.name, line, MaxDocuments)
	case r.all.nodes > MaxPackageNodes:
		return fmt.Errorf("%s:%d: the package has more than %d values", r.name, line, MaxPackageNodes)
	}
	return nil
}

func (r *fileReader) read(c chunk) error {
	p := parser{file: r.name, offset: c.offset, text: c.text, aliased: &r.all.aliased, lastKeyWins: r.all.lastKeyWins}
	if err := CheckDensity(c.text, MaxNodes); err != nil {
		return p.errorf(1, "the document is too large: %w", err)
	}
	r.keepComments(c.comment)
	// Flux takes the text between "---" lines for one document, and chokes on
	// a directive or on a "..." that ends nothing.
	if c.opener == directive || c.opener == endMarker && !r.inDocument {
		r.verbatim = false
	}
	r.inDocument = false
	if !looksLikeJSON(c.text) {
		return r.readYAML(p, c)
	}
	err := r.readJSON(p, c)
	syntax, broken := errors.AsType[notJSONError](err)
	if !broken {
		return err
	}
	// YAML's flow style starts as JSON does.
	err = r.readYAML(p, c)
	if errors.Is(err, errSyntax) && strings.EqualFold(path.Ext(r.name), ".json") {
		return p.errorf(syntax.line, "%w", syntax)
	}
	return err
}

func (r *fileReader) readJSON(p parser, c chunk) error {
	values, err := p.parseJSON(c.text)
	if err != nil {
		return err
	}
	if err := r.count(c.offset+1, len(values)-1, p.budget.nodes); err != nil {
		return err
	}
	r.verbatim = false
	r.repeated = append(r.repeated, p.repeated...)
	for _, value := range values {
		if err := r.add(value, &Document{File: r.name, Size: len(c.text)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) readYAML(p parser, c chunk) error {
	doc, err := p.parse()
	if err != nil {
		return err
	}
	if doc == nil {
		r.keepComments(c.text)
		return nil
	}
	if err := r.count(c.offset+1, 0, p.budget.nodes); err != nil {
		return err
	}
	r.inDocument = true
	r.repeated = append(r.repeated, p.repeated...)
	root := doc.Content[0]
	origin := &Document{
		File: r.name, Size: len(c.text), text: c.text, head: doc.HeadComment, foot: doc.FootComment,
		indent: yaml.SequenceIndentStyle(yaml.DeriveSeqIndentStyle(string(c.text))),
	}
	switch {
	// kubectl reads a file that starts with a brace as JSON.
	case root.Style&yaml.FlowStyle != 0:
		root = asBlock(root)
		origin.text = nil
		r.verbatim = false
	case len(p.repeated) > 0, c.hasFalseMarker(), (p.anchored || hasBareTag(c.text)) && !readAlike(c.text, root):
		origin.text = nil
		r.verbatim = false
	case !bytes.HasSuffix(c.text, lf) && !p.endsInBlock:
		origin.text = slices.Concat(c.text, lf)
	}
	// Flux and kubectl read nothing between "..." and the next "---".
	r.verbatim = r.verbatim && c.opener != endMarker
	return r.add(root, origin)
}

func (r *fileReader) keepComments(text []byte) {
	for line := range bytes.Lines(bytes.TrimSpace(text)) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' && !bytes.ContainsFunc(line, isOdd) {
			r.comments = append(append(r.comments, line...), '\n')
		}
	}
}

func (r *fileReader) add(node *yaml.Node, origin *Document) error {
	object := &Object{Node: node, Package: ".", Path: r.name, Index: len(r.objects), Origin: origin}
	origin.Node = node
	origin.Line = node.Line
	switch {
	case IsNull(node):
		r.verbatim = false
		return nil
	case node.Kind == yaml.SequenceNode:
		return r.addItems(node.Content, origin)
	case isList(node):
		items, err := listItems(object)
		if err != nil {
			return err
		}
		return r.addItems(items, origin)
	case !meantAsObject(object):
		if r.strayLine == 0 {
			r.strayLine = node.Line
		}
		return nil
	}
	if err := CheckShape(node); err != nil {
		return object.Errorf("%w", err)
	}
	origin.before = r.comments
	r.comments = nil
	r.objects = append(r.objects, object)
	return nil
}

func (r *fileReader) addItems(items []*yaml.Node, list *Document) error {
	r.verbatim = false
	for _, item := range items {
		if item.Style&yaml.FlowStyle != 0 {
			item = asBlock(item)
		}
		if err := r.add(item, &Document{File: r.name, Size: list.Size / len(items), indent: list.indent}); err != nil {
			return err
		}
	}
	return nil
}

func isList(node *yaml.Node) bool {
	kind, items := Text(node, "kind"), Get(node, "items")
	if items == nil {
		return kind == "List"
	}
	return strings.HasSuffix(kind, "List") && (IsNull(items) || items.Kind == yaml.SequenceNode)
}

// listItems returns a List's items. In a typed list, as the API server writes
// it, they take their apiVersion and kind from the list.
func listItems(list *Object) ([]*yaml.Node, error) {
	if list.IsEncrypted() {
		return nil, list.Errorf("Flux cannot decrypt a %s; encrypt its items as documents of their own", list.Kind())
	}
	kind := strings.TrimSuffix(list.Kind(), "List")
	items := slices.Clone(Items(Get(list.Node, "items")))
	for i, item := range items {
		if kind != "" && Get(item, "metadata") != nil && Get(item, "kind") == nil && Get(item, "apiVersion") == nil {
			typeFields := []*yaml.Node{String("apiVersion"), String(list.APIVersion()), String("kind"), String(kind)}
			items[i] = WithContent(item, append(typeFields, item.Content...))
		}
		// Flux takes every kind that ends in List for one, so it could not be deployed.
		if meantAsObject(list) && !IsNull(item) && !isList(item) && !meantAsObject(&Object{Node: items[i]}) {
			return nil, fmt.Errorf("%s: an item of a %s must be a Kubernetes object", list.PositionOf(item), list.Kind())
		}
	}
	return items, nil
}

// meantAsObject tells an object, even one with a mistake, from the settings of
// another tool. Leaving out the former would remove it from every cluster.
func meantAsObject(o *Object) bool {
	has := func(key string) bool { return Get(o.Node, key) != nil }
	if !has("apiVersion") || !has("kind") {
		return (has("apiVersion") || has("kind")) && has("metadata")
	}
	_, builtIn := Scope(o.Group(), o.Kind())
	return builtIn || has("metadata") || has("spec") || strings.HasSuffix(o.Group(), "kpt.dev")
}

// CheckShape reports why a node cannot be an object. It does not ask for a
// name, which a function may yet set.
func CheckShape(node *yaml.Node) error {
	for _, key := range []string{"apiVersion", "kind"} {
		if Text(node, key) == "" {
			return fmt.Errorf("the object has no %s", key)
		}
	}
	for _, keys := range [][]string{{"metadata"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		if value := Get(node, keys...); !IsNull(value) && value.Kind != yaml.MappingNode {
			return fmt.Errorf("%s must be a mapping", strings.Join(keys, "."))
		}
	}
	return nil
}

// asBlock restyles JSON as people write YAML.
func asBlock(node *yaml.Node) *yaml.Node {
	out := *node
	switch {
	case node.Tag == yaml.NodeTagString && node.Style&quoted != 0:
		out.Style = String(node.Value).Style
	case len(node.Content) > 0:
		out.Style = 0
		out.LineComment = ""
		out.Content = slices.Clone(node.Content)
		for i, child := range node.Content {
			out.Content[i] = asBlock(child)
		}
	}
	return &out
}
