package porch

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// inventory indexes all input objects, so that converting one can look up the others.
type inventory struct {
	// objects has the first of each name.
	objects map[key]*unstructured.Unstructured
	// published has the revision that each workspace became.
	published map[workspace]any
}

type key struct {
	kind            schema.GroupKind
	namespace, name string
}

type workspace struct{ namespace, repo, pkg, name string }

func namespaceOf(o *unstructured.Unstructured) string {
	return cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)
}

func keyOf(o *unstructured.Unstructured) key {
	return key{o.GroupVersionKind().GroupKind(), namespaceOf(o), o.GetName()}
}

func specValue(o *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, append([]string{"spec"}, path...)...)
	return value
}

func specText(o *unstructured.Unstructured, path ...string) string {
	text, _ := specValue(o, path...).(string)
	return text
}

func isLocalConfig(o *unstructured.Unstructured) bool {
	value := o.GetAnnotations()[manifest.LocalConfigAnnotation]
	return value != "" && !strings.EqualFold(value, "false")
}

func newInventory(objects []*unstructured.Unstructured) *inventory {
	all := &inventory{objects: map[key]*unstructured.Unstructured{}, published: map[workspace]any{}}
	for _, o := range objects {
		k := keyOf(o)
		if all.objects[k] == nil && !isLocalConfig(o) && o.GetDeletionTimestamp() == nil {
			all.objects[k] = o
		}
		lifecycle := specText(o, "lifecycle")
		if k.kind == RevisionKind.GroupKind() && (lifecycle == "Published" || lifecycle == "DeletionProposed") {
			w := workspace{k.namespace, specText(o, "repository"), specText(o, "packageName"), specText(o, "workspaceName")}
			all.published[w] = specValue(o, "revision")
		}
	}
	return all
}

// find returns an object of the source's namespace, or nil.
func (c *converter) find(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	return c.all.objects[key{kind.GroupKind(), namespaceOf(c.source), name}]
}

// owningSet names the PackageVariantSet that made o, if any.
func owningSet(o *unstructured.Unstructured) string {
	for _, owner := range o.GetOwnerReferences() {
		if owner.Kind == SetKind.Kind && o.GetKind() == VariantKind.Kind {
			return owner.Name
		}
	}
	return ""
}

// checkRepository notes a Repository that will not serve a variant.
func (c *converter) checkRepository(field, name string, downstream bool) {
	repo := c.find(RepositoryKind, name)
	switch {
	case name == "":
	case repo == nil && c.Whole:
		c.note(field, "the Repository %q is not among the inputs: import or create it too", name)
	case repo != nil && downstream && specValue(repo, "deployment") != true:
		c.note(field, "Sluice writes to the Repository %q only once it has deployment: true; "+
			"a Hydration that makes a blueprint also needs asBlueprint: {}", name)
	}
}

// packageRevision notes the work that only Porch knows of. What is published is in Git.
func (c *converter) packageRevision() {
	repo := c.find(RepositoryKind, specText(c.source, "repository"))
	switch lifecycle := cmp.Or(specText(c.source, "lifecycle"), "Draft"); {
	case lifecycle != "Published":
		c.note("", "left out: it is %s, and Sluice does not read Porch's working branches: finish or drop it in Porch", lifecycle)
	case repo != nil && specValue(repo, "deployment") == true && len(c.source.GetOwnerReferences()) == 0 &&
		c.source.GetLabels()["kpt.dev/latest-revision"] == "true":
		c.note("", "left out: no PackageVariant owns it, so its folder stays as it is until you write a Hydration for it")
	}
}

// revision returns a number or name of Porch's as Sluice spells it. Porch's -1
// and 0 name no version.
func (c *converter) revision(field string, value any) string {
	text := fmt.Sprint(value)
	switch _, isText := value.(string); {
	case value == nil, text == "0", text == "-1":
		return ""
	case text != "" && strings.Trim(text, "0123456789") == "":
		return "v" + text
	case !isText:
		c.fail(field, "must be a revision's number, or a name such as v1")
	}
	return text
}
