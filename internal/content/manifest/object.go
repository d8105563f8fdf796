// Package manifest reads and writes YAML files as Kubernetes objects that know
// their file and line.
//
// Objects and their nodes are shared between sites and never change. An edit
// returns a new node that shares every untouched part with the old one, so
// "did this change?" is a comparison of pointers.
package manifest

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// LocalConfigAnnotation keeps an object from being deployed.
const LocalConfigAnnotation = "config.kubernetes.io/local-config"

// Object is one Kubernetes object and the place it will be written to.
type Object struct {
	Node *yaml.Node
	// Package is the folder of the kpt package that owns the object, and Path
	// its file within that folder.
	Package, Path string
	// Index orders the objects of a file.
	Index int
	// Origin is nil for an object that a function made.
	Origin *Document
}

// Document is an object as it was read.
type Document struct {
	File string
	Line int
	Node *yaml.Node
	// Size is the length of the YAML document that held the object.
	Size int

	text          []byte // nil when the text is not the object's alone, or is JSON
	before, after []byte // comments that stand in documents of their own
	head, foot    string
	indent        yaml.SequenceIndentStyle
	sealed        bool
	memos         sync.Map
	lastEncoded   atomic.Pointer[encoding] // for EncodeShared
}

// Memo returns what build derives from the document, and builds it once for
// each key. It lets all sites share the work on an object that none changes.
func Memo[T any](d *Document, key any, build func() (T, error)) (T, error) {
	once, ok := d.memos.Load(key)
	if !ok {
		once, _ = d.memos.LoadOrStore(key, sync.OnceValues(build))
	}
	return once.(func() (T, error))()
}

// With returns the object with other content.
func (o *Object) With(node *yaml.Node) *Object {
	if node == o.Node {
		return o
	}
	changed := *o
	changed.Node = node
	return &changed
}

// Unchanged reports whether the object still is what was read.
func (o *Object) Unchanged() bool { return o.Origin != nil && o.Origin.Node == o.Node }

// File returns the object's file, from the root of the blueprint.
func (o *Object) File() string {
	if o.Package == "." && !path.IsAbs(o.Path) {
		return path.Clean(o.Path) // Join would copy it.
	}
	return path.Join(o.Package, o.Path)
}

// APIVersion returns the object's apiVersion.
func (o *Object) APIVersion() string { return Text(o.Node, "apiVersion") }

// Group returns the group in the object's apiVersion.
func (o *Object) Group() string {
	if group, _, ok := strings.Cut(o.APIVersion(), "/"); ok {
		return group
	}
	return ""
}

// Kind returns the object's kind.
func (o *Object) Kind() string { return Text(o.Node, "kind") }

// Is reports whether the object has this apiVersion and kind.
func (o *Object) Is(apiVersion, kind string) bool {
	return o.Kind() == kind && o.APIVersion() == apiVersion
}

// Name returns metadata.name.
func (o *Object) Name() string { return Text(o.Node, "metadata", "name") }

// Namespace returns metadata.namespace.
func (o *Object) Namespace() string { return Text(o.Node, "metadata", "namespace") }

// Annotation returns an annotation's value, or "".
func (o *Object) Annotation(key string) string { return Text(o.Node, "metadata", "annotations", key) }

// Annotations returns a copy of metadata.annotations.
func (o *Object) Annotations() map[string]string { return TextMap(o.Node, "metadata", "annotations") }

// Labels returns a copy of metadata.labels.
func (o *Object) Labels() map[string]string { return TextMap(o.Node, "metadata", "labels") }

// IsLocalConfig reports whether the object only configures its package. As in
// kpt, any value but "false" counts.
func (o *Object) IsLocalConfig() bool {
	value := o.Annotation(LocalConfigAnnotation)
	return value != "" && !strings.EqualFold(value, "false")
}

// Position returns "file:line" for a message.
func (o *Object) Position() string {
	if o.Origin == nil {
		return o.File()
	}
	return fmt.Sprintf("%s:%d", o.Origin.File, o.Origin.Line)
}

// PositionOf returns the position of one of the object's nodes.
func (o *Object) PositionOf(node *yaml.Node) string {
	if o.Origin == nil || node == nil || node.Line == 0 {
		return o.Position()
	}
	return fmt.Sprintf("%s:%d", o.Origin.File, node.Line)
}

// Errorf returns an error that starts with the object's position.
func (o *Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.Position(), fmt.Errorf(format, args...))
}

// ID returns the object's identity.
func (o *Object) ID() ID {
	id := ID{Group: o.Group(), Kind: o.Kind(), Name: o.Name()}
	if !id.IsClusterScoped() {
		id.Namespace = o.Namespace()
	}
	return id
}

// ID identifies an object within a cluster.
type ID struct {
	Group, Kind, Namespace, Name string
}

// String returns a form such as "Deployment.apps edge/upf".
func (id ID) String() string {
	kind, name := id.Kind, id.Name
	if id.Group != "" {
		kind += "." + id.Group
	}
	if id.Namespace != "" {
		name = id.Namespace + "/" + name
	}
	return kind + " " + name
}

// Compare orders IDs by group, kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Group, other.Group), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Key returns the form in which to look for duplicates: Flux takes a missing
// namespace and "default" for the same.
func (id ID) Key() ID {
	id.Namespace = cmp.Or(id.Namespace, "default")
	return id
}
