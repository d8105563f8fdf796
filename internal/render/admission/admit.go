package admission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Request is the creation, update or deletion of one object.
type Request struct {
	Kind schema.GroupVersionKind
	// Resource is the plural. If it is "", a rule matches that names any plausible plural of the kind.
	Resource string
	// Namespace is "" for a cluster-scoped object.
	Namespace, Name string
	// AnyNamespace says that the cluster may put the object into another namespace.
	AnyNamespace bool
	// Object and Old have their defaults. Old is nil for a creation, and Object for a deletion. Admit changes neither.
	Object, Old map[string]any
	// NamespaceObject is the site's own Namespace, or nil if no package of the site has it.
	NamespaceObject map[string]any
}

// Verdict is one objection of a policy.
type Verdict struct {
	Policy, Binding, Message string
	// Rule is the validation that has failed, or else the whole policy.
	Rule *Rule
	// Deny says that the API server would refuse. Otherwise it would warn.
	Deny bool
	// Unsure says that whether it objects at all depends on what only the cluster knows. Message says what.
	Unsure bool
	// Failed says that an expression gave an error, and failurePolicy turned that into this verdict.
	Failed bool
}

// caller stands for whichever controller applies a site's manifests.
var caller = &user.DefaultInfo{
	Name:   "system:serviceaccount:flux-system:kustomize-controller",
	Groups: []string{"system:serviceaccounts", "system:serviceaccounts:flux-system", user.AllAuthenticated},
}

var allowNothing = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

// exemptKinds are never shown to a policy, so that a bad one can be repaired.
var exemptKinds = []string{policyKind, bindingKind, "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}

// Admit returns every failed validation of every binding, sorted. If ctx ends, the policies that
// it cuts short deny, so the answer must not be cached.
func (p *Policies) Admit(ctx context.Context, r Request) []Verdict {
	if r.Kind.Group == v1.GroupName && slices.Contains(exemptKinds, r.Kind.Kind) {
		return nil
	}
	resources := []string{r.Resource}
	if r.Resource == "" {
		resources = plurals(r.Kind)
	}
	candidates := p.candidates(r.Kind.Group, resources)
	if len(candidates) == 0 {
		return nil
	}
	ns := p.namespaceOf(r)
	var verdicts []Verdict
	for _, candidate := range candidates {
		named := max(0, slices.IndexFunc(resources, candidate.resources.Has))
		r.Resource = resources[named]
		verdicts = append(verdicts, candidate.admit(ctx, r, ns)...)
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Binding, b.Binding), cmp.Compare(a.Message, b.Message))
	})
	// Several parameters may fail in the same words.
	return slices.Compact(verdicts)
}

// candidates returns the policies that have a rule for the group and one of the resources.
func (p *Policies) candidates(group string, resources []string) (found []*policy) {
	for _, group := range []string{group, "*"} {
		found = append(found, p.byResource[schema.GroupResource{Group: group, Resource: "*"}]...)
		for _, resource := range resources {
			found = append(found, p.byResource[schema.GroupResource{Group: group, Resource: resource}]...)
		}
	}
	slices.SortFunc(found, func(a, b *policy) int { return cmp.Compare(a.name, b.name) })
	return slices.Compact(found)
}

func (p *policy) admit(ctx context.Context, r Request, ns namespace) (verdicts []Verdict) {
	byPolicy := ns.selectedBy(p.match.namespaces)
	if byPolicy == notSelected {
		return nil
	}
	a := attributes(r)
	kind, ok := p.match.matches(a, p.versions)
	if !ok {
		return nil
	}
	for _, b := range p.bindings {
		selection := max(byPolicy, ns.selectedBy(b.match.namespaces))
		if selection == notSelected {
			continue
		}
		if _, ok := b.match.matches(a, p.versions); !ok {
			continue
		}
		e := evaluation{policy: p, binding: b, attributes: a, kind: kind, namespace: ns, selection: selection}
		verdicts = append(verdicts, e.run(ctx, r)...)
	}
	return verdicts
}

func attributes(r Request) admission.Attributes {
	typeMeta := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: kind}
	}
	var operation admission.Operation
	var options runtime.Object
	switch {
	case r.Old == nil:
		operation, options = admission.Create, &metav1.CreateOptions{TypeMeta: typeMeta("CreateOptions")}
	case r.Object == nil:
		operation, options = admission.Delete, &metav1.DeleteOptions{TypeMeta: typeMeta("DeleteOptions")}
	default:
		operation, options = admission.Update, &metav1.UpdateOptions{TypeMeta: typeMeta("UpdateOptions")}
	}
	if r.Kind.GroupKind() == namespaceKind {
		r.Namespace = r.Name // The server puts a request for a Namespace in that namespace.
	}
	resource := r.Kind.GroupVersion().WithResource(r.Resource)
	return admission.NewAttributesRecord(
		asVersion(r.Object, r.Kind), asVersion(r.Old, r.Kind), r.Kind, r.Namespace, r.Name, resource, "", operation, options, false, caller)
}

// asVersion changes only the apiVersion, as a CRD without a conversion webhook does.
func asVersion(content map[string]any, kind schema.GroupVersionKind) runtime.Object {
	if content == nil {
		return nil
	}
	if apiVersion := kind.GroupVersion().String(); content["apiVersion"] != apiVersion {
		content = maps.Clone(content)
		content["apiVersion"] = apiVersion
	}
	return &unstructured.Unstructured{Object: content}
}

// evaluation is a request that a policy and one of its bindings match. It does the work of the
// server's dispatcher, which tells only the first denial.
type evaluation struct {
	policy     *policy
	binding    *binding
	attributes admission.Attributes
	// kind has the version that the policy's rule names.
	kind      schema.GroupVersionKind
	namespace namespace
	selection selection
}

func (e evaluation) run(ctx context.Context, r Request) (verdicts []Verdict) {
	params, err := e.binding.params.forNamespace(e.attributes.GetNamespace())
	if err != nil {
		if e.policy.ignoreErrors {
			return nil
		}
		// The server denies this whatever the binding's actions are.
		return []Verdict{e.explain(Verdict{Message: "failed to configure binding: " + err.Error(), Deny: true}, 0, nil)}
	}
	if !e.binding.deny && !e.binding.warn && !e.policy.program.annotates {
		return nil
	}
	versioned := &admission.VersionedAttributes{
		Attributes:         e.attributes,
		VersionedKind:      e.kind,
		VersionedObject:    admission.NewLazyObject(asVersion(r.Object, e.kind)),
		VersionedOldObject: admission.NewLazyObject(asVersion(r.Old, e.kind)),
	}
	resource := e.kind.GroupVersion().WithResource(r.Resource)
	namespaceObject := e.namespace.object
	if r.Kind.GroupKind() == namespaceKind {
		namespaceObject = nil
	}
	for _, param := range params {
		result := e.policy.program.Validate(ctx, resource, versioned, param, namespaceObject, celconfig.RuntimeCELCostBudget, allowNothing)
		if err := ctx.Err(); err != nil {
			return []Verdict{e.explain(Verdict{Message: "not evaluated: " + err.Error(), Deny: true}, 0, nil)}
		}
		for _, f := range e.policy.program.failures(result) {
			if v, ok := e.judge(f); ok {
				verdicts = append(verdicts, v)
			}
		}
	}
	return verdicts
}

// judge applies the binding's actions and the policy's failurePolicy.
func (e evaluation) judge(f failure) (Verdict, bool) {
	deny := e.binding.deny || f.inAnnotation
	if !deny && !e.binding.warn {
		return Verdict{}, false
	}
	doubts := e.doubts(f)
	ignored := f.isError && e.policy.ignoreErrors
	// A cluster may not have the error, and then there would be nothing to ignore.
	if ignored && len(doubts) == 0 {
		return Verdict{}, false
	}
	return e.explain(Verdict{Rule: f.rule, Message: f.message, Deny: deny, Failed: f.isError && !ignored}, f.inputs, doubts), true
}

// doubts lists why the expression might give another result in a cluster.
func (e evaluation) doubts(f failure) (doubts []string) {
	if f.inputs&readsCaller != 0 {
		doubts = append(doubts, "who applies the object")
	}
	if f.isError && e.kind != e.attributes.GetKind() {
		doubts = append(doubts, "how the cluster converts the object to "+e.kind.GroupVersion().String())
	}
	if f.isError && f.inputs&readsNamespace != 0 && e.namespace.unknown {
		doubts = append(doubts, e.unknownNamespace())
	}
	return doubts
}

// explain names the policy, and adds to the message what is unknown or was assumed.
func (e evaluation) explain(v Verdict, read inputs, doubts []string) Verdict {
	v.Policy = e.policy.name
	v.Binding = e.binding.name
	v.Rule = cmp.Or(v.Rule, e.policy.program.whole)
	if e.selection == selectedIfNamed {
		doubts = append(doubts, "the namespace that the cluster gives it")
	}
	switch {
	case len(doubts) > 0:
		v.Unsure = true
		v.Message += " (depends on " + strings.Join(doubts, ", and on ") + ")"
	case e.selection == selectedIfLabelled:
		// An editor decides which Namespaces a site has, so not knowing one must not switch a policy off.
		v.Message += " (assuming that the policy selects " + e.unknownNamespace() + ")"
	case e.selection == selectedUnlessLabelled, read&readsNamespace != 0 && e.namespace.unknown:
		v.Message += " (assuming no labels or annotations on " + e.unknownNamespace() + ")"
	}
	return v
}

func (e evaluation) unknownNamespace() string {
	return fmt.Sprintf("Namespace %s, which neither the site nor the policy folder has", e.namespace.object.Name)
}
