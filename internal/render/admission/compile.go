// Package admission evaluates ValidatingAdmissionPolicies with the API server's own code, and without a cluster.
package admission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Limits on one policy folder.
const (
	MaxPolicies = 200
	MaxBindings = 1000
)

const (
	policyKind  = "ValidatingAdmissionPolicy"
	bindingKind = "ValidatingAdmissionPolicyBinding"
)

// Policies is a compiled policy folder. It is safe for concurrent use.
type Policies struct {
	// byResource finds the policies whose rules name a group and a resource. Either may be "*".
	byResource map[schema.GroupResource][]*policy
	namespaces map[string]*corev1.Namespace
}

type policy struct {
	name         string
	paramKind    *v1.ParamKind
	ignoreErrors bool
	match        *criteria
	program      *program
	bindings     []*binding
	// resources and versions are all that the rules of the policy and of its bindings name.
	resources sets.Set[string]
	versions  []string
}

type binding struct {
	name       string
	deny, warn bool
	match      *criteria
	params     *parameters
}

// folder is the objects of a policy folder, by their role.
type folder struct {
	policies, bindings, others []*manifest.Object
}

// Compile reads the objects of a Repository's policy folder: policies, bindings, and all others as parameters or Namespaces.
// It refuses what would keep a policy from applying, with the file and line.
func Compile(objects []*manifest.Object) (*Policies, error) {
	f, err := classify(objects)
	if err != nil {
		return nil, err
	}
	p := &Policies{byResource: map[schema.GroupResource][]*policy{}}
	p.namespaces, err = readNamespaces(f.others)
	if err != nil {
		return nil, err
	}
	byName := map[string]*policy{}
	for _, o := range f.policies {
		compiled, err := compilePolicy(o)
		if err != nil {
			return nil, err
		}
		byName[compiled.name] = compiled
		p.index(compiled)
	}
	store := newParameterStore(f.others)
	for _, o := range f.bindings {
		if err := bind(o, byName, store); err != nil {
			return nil, err
		}
	}
	for _, o := range f.policies {
		if len(byName[o.Name()].bindings) == 0 {
			return nil, refuse(o, "", "no "+bindingKind+" names this policy, so it would never apply")
		}
	}
	return p, nil
}

func classify(objects []*manifest.Object) (folder, error) {
	var f folder
	seen := map[manifest.ID]*manifest.Object{}
	for _, o := range objects {
		id := o.ID().Key()
		switch {
		case o.Is(v1.SchemeGroupVersion.String(), policyKind):
			f.policies = append(f.policies, o)
			id.Namespace = ""
		case o.Is(v1.SchemeGroupVersion.String(), bindingKind):
			f.bindings = append(f.bindings, o)
			id.Namespace = ""
		case strings.EqualFold(o.Kind(), policyKind), strings.EqualFold(o.Kind(), bindingKind),
			strings.HasPrefix(strings.ToLower(o.APIVersion()), "admissionregistration"):
			return f, o.Errorf("cannot evaluate kind %q of apiVersion %q: use %s or %s of %s",
				o.Kind(), o.APIVersion(), policyKind, bindingKind, v1.SchemeGroupVersion)
		default:
			f.others = append(f.others, o)
		}
		if first := seen[id]; first != nil && id.Name != "" {
			return f, refuse(o, "", "the name is already used at "+first.Position())
		}
		seen[id] = o
	}
	switch {
	case len(f.policies) == 0 && len(f.bindings) == 0:
		return f, errors.New("the folder has no " + policyKind)
	case len(f.policies) > MaxPolicies:
		return f, f.policies[MaxPolicies].Errorf("the folder has %d policies, and the limit is %d", len(f.policies), MaxPolicies)
	case len(f.bindings) > MaxBindings:
		return f, f.bindings[MaxBindings].Errorf("the folder has %d bindings, and the limit is %d", len(f.bindings), MaxBindings)
	}
	return f, nil
}

func compilePolicy(o *manifest.Object) (*policy, error) {
	source, err := readPolicy(o)
	if err != nil {
		return nil, err
	}
	p := &policy{
		name:         source.Name,
		paramKind:    source.Spec.ParamKind,
		ignoreErrors: *source.Spec.FailurePolicy == v1.Ignore,
		resources:    sets.New[string](),
	}
	p.match, err = newCriteria(o, "spec.matchConstraints", source.Spec.MatchConstraints)
	if err != nil {
		return nil, err
	}
	p.program, err = newProgram(source)
	if err != nil {
		return nil, refuse(o, "", err.Error())
	}
	p.noteRules(p.match)
	return p, nil
}

// bind adds a binding to its policy.
func bind(o *manifest.Object, policies map[string]*policy, store *parameterStore) error {
	source, err := readBinding(o)
	if err != nil {
		return err
	}
	p := policies[source.Spec.PolicyName]
	if p == nil {
		return refuse(o, "spec.policyName", fmt.Sprintf("spec.policyName: the folder has no %s %q", policyKind, source.Spec.PolicyName))
	}
	b := &binding{
		name: source.Name,
		deny: slices.Contains(source.Spec.ValidationActions, v1.Deny),
		warn: slices.Contains(source.Spec.ValidationActions, v1.Warn),
	}
	b.match, err = newCriteria(o, "spec.matchResources", source.Spec.MatchResources)
	if err != nil {
		return err
	}
	b.params, err = store.find(p.paramKind, source.Spec.ParamRef)
	if err != nil {
		return err
	}
	p.noteRules(b.match)
	p.bindings = append(p.bindings, b)
	return nil
}

func (p *policy) noteRules(c *criteria) {
	for _, rule := range slices.Concat(c.rules.ResourceRules, c.rules.ExcludeResourceRules) {
		for _, resource := range rule.Resources {
			p.resources.Insert(withoutSubresource(resource))
		}
		for _, version := range rule.APIVersions {
			if version != "*" && !slices.Contains(p.versions, version) {
				p.versions = append(p.versions, version)
			}
		}
	}
}

func (p *Policies) index(compiled *policy) {
	keys := sets.New[schema.GroupResource]()
	for _, rule := range compiled.match.rules.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				keys.Insert(schema.GroupResource{Group: group, Resource: withoutSubresource(resource)})
			}
		}
	}
	for key := range keys {
		p.byResource[key] = append(p.byResource[key], compiled)
	}
}
