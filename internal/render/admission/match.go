package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/client-go/kubernetes/scheme" //nolint:depguard // The scheme is a table of kinds, not a client.

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// matcher needs no Namespace lister, since criteria shows it no namespace selector.
var matcher = matching.NewMatcher(nil, nil)

// criteria is a policy's matchConstraints or a binding's matchResources.
type criteria struct {
	rules               v1.MatchResources
	objects, namespaces labels.Selector
}

func newCriteria(o *manifest.Object, path string, rules *v1.MatchResources) (*criteria, error) {
	for i, rule := range rules.ResourceRules {
		if cause := whyUnmatchable(rule.Rule); cause != "" {
			path := fmt.Sprintf("%s.resourceRules[%d]", path, i)
			return nil, refuse(o, path, path+" would never match: "+cause)
		}
	}
	objects, err := metav1.LabelSelectorAsSelector(rules.ObjectSelector)
	if err != nil {
		return nil, refuse(o, path+".objectSelector", err.Error())
	}
	namespaces, err := metav1.LabelSelectorAsSelector(rules.NamespaceSelector)
	if err != nil {
		return nil, refuse(o, path+".namespaceSelector", err.Error())
	}
	return &criteria{rules: *rules, objects: objects, namespaces: namespaces}, nil
}

// GetMatchResources gives the matcher the rules.
func (c *criteria) GetMatchResources() v1.MatchResources { return c.rules }

// GetParsedObjectSelector gives the matcher the object selector.
func (c *criteria) GetParsedObjectSelector() (labels.Selector, error) { return c.objects, nil }

// GetParsedNamespaceSelector lets every namespace pass. The matcher cannot answer "maybe", so namespace.selectedBy decides.
func (c *criteria) GetParsedNamespaceSelector() (labels.Selector, error) {
	return labels.Everything(), nil
}

// matches reports whether the rules and the object selector match, and in which version of the kind.
// It takes each of versions to be served, since only a cluster knows which are.
func (c *criteria) matches(a admission.Attributes, versions []string) (schema.GroupVersionKind, bool) {
	interfaces := &admission.RuntimeObjectInterfaces{EquivalentResourceMapper: equivalents{a.GetKind().Kind, versions}}
	// Matches fails only on a selector that does not parse, or on an equivalent resource with no kind.
	ok, _, kind, _ := matcher.Matches(a, interfaces, c)
	return kind, ok
}

// equivalents lists the other versions of one kind for matchPolicy Equivalent.
type equivalents struct {
	kind     string
	versions []string
}

func (e equivalents) EquivalentResourcesFor(resource schema.GroupVersionResource, _ string) []schema.GroupVersionResource {
	all := make([]schema.GroupVersionResource, len(e.versions))
	for i, version := range e.versions {
		all[i] = resource.GroupResource().WithVersion(version)
	}
	return all
}

func (e equivalents) KindFor(resource schema.GroupVersionResource, _ string) schema.GroupVersionKind {
	return resource.GroupVersion().WithKind(e.kind)
}

// plurals returns the names that a kind's resource may have, the likeliest first.
func plurals(gvk schema.GroupVersionKind) []string {
	kind := strings.ToLower(gvk.Kind)
	likeliest, _ := meta.UnsafeGuessKindToResource(gvk)
	all := []string{likeliest.Resource, kind + "s", kind + "es", strings.ToLower(wordStart.ReplaceAllString(gvk.Kind, "$1-$2")) + "s"}
	for _, ending := range irregularPlurals {
		if stem, ok := strings.CutSuffix(kind, ending.singular); ok {
			all = append(all, stem+ending.plural)
		}
	}
	return all
}

// wordStart finds where a plural such as network-attachment-definitions has its hyphens.
var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

var irregularPlurals = []struct{ singular, plural string }{
	{"s", "s"}, {"data", "data"}, {"is", "es"}, {"us", "i"}, {"um", "a"}, {"ex", "ices"}, {"ix", "ices"}, {"f", "ves"}, {"fe", "ves"},
}

func withoutSubresource(resource string) string {
	name, _, _ := strings.Cut(resource, "/")
	return name
}

// whyUnmatchable finds the slips in a rule that the API server accepts, and that switch the rule off.
func whyUnmatchable(rule v1.Rule) string {
	for _, group := range rule.APIGroups {
		// The group of a CRD has a dot.
		isGroup := group == "*" || builtInResources()[group] != nil || strings.Contains(group, ".")
		if !isGroup || strings.Contains(group, "/") {
			return fmt.Sprintf(`%q is not an API group: check its spelling, leave out the version, and write "" for the core group`, group)
		}
	}
	for _, resource := range rule.Resources {
		if resource != strings.ToLower(resource) {
			return fmt.Sprintf("%q is not a resource: write the plural in lower case", resource)
		}
	}
	isCustom := func(group string) bool { return builtInResources()[group] == nil }
	if i := slices.IndexFunc(rule.Resources, isNoBuiltInResource); i >= 0 && !slices.ContainsFunc(rule.APIGroups, isCustom) {
		return fmt.Sprintf("Kubernetes has no resource %q", rule.Resources[i])
	}
	for _, group := range rule.APIGroups {
		known, builtIn := builtInResources()[group]
		exists := func(resource string) bool { return known.Has(withoutSubresource(resource)) }
		if !builtIn || slices.ContainsFunc(rule.Resources, exists) {
			return ""
		}
	}
	return fmt.Sprintf("Kubernetes has none of the resources %q in the API groups %q", rule.Resources, rule.APIGroups)
}

func isNoBuiltInResource(resource string) bool {
	for _, known := range builtInResources() {
		if known.Has(withoutSubresource(resource)) {
			return false
		}
	}
	return true
}

// builtInResources returns what a rule can name in each of Kubernetes' own API groups.
var builtInResources = sync.OnceValue(func() map[string]sets.Set[string] {
	// Other packages add their kinds to the shared scheme.
	own := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(own))
	groups := map[string]sets.Set[string]{}
	for kind := range own.AllKnownTypes() {
		if groups[kind.Group] == nil {
			groups[kind.Group] = sets.New("*")
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		groups[kind.Group].Insert(resource.Resource)
	}
	return groups
})
