package validate

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/admission"
)

// policyGuesses are tried for a variable that has no default. A policy denies only if it denies them all.
var policyGuesses = []guess{
	{number: 1}, {number: 2, high: true}, {number: 3}, {number: 5}, {number: 10}, {number: 100}, {number: 1000}, {number: 30000},
}

// policies are those of one folder.
type policies struct {
	*admission.Policies
	listing string
}

// request is a creation if last is nil, and a deletion if next is. namespace is nil if the site does not have it.
type request struct {
	kind                  *kind
	last, next, namespace *manifest.Object
}

// admit returns what the policies say to a request. last is nil for a creation, and next for a deletion.
func (c *cluster) admit(k *kind, last, next *object) ([]cause, error) {
	if c.policies == nil {
		return nil, nil
	}
	namespace, err := c.namespaceOf(*cmp.Or(next, last))
	if err != nil {
		return nil, err
	}
	key, involved := c.policies.listing+k.id, []*object{last, next, namespace}
	for _, o := range involved {
		key += "/"
		if o != nil {
			key += c.key(*o)
		}
	}
	return answers.get(key, func() (_ []cause, err error) {
		contents := make([]*manifest.Object, len(involved))
		for i, o := range involved {
			if o == nil {
				continue
			}
			if contents[i], err = c.read(*o); err != nil {
				return nil, err
			}
		}
		return c.policies.check(request{k, contents[0], contents[1], contents[2]}), nil
	})
}

// namespaceOf returns nil if no package of the site has the object's Namespace, in Git or in a draft.
func (c *cluster) namespaceOf(o object) (*object, error) {
	isIt := func(other object) bool { return other.ID == manifest.ID{Kind: "Namespace", Name: o.ID.Key().Namespace} }
	namespace, found, err := c.find(isIt)
	if !found && err == nil {
		namespace, found, err = firstOf(c.coming, isIt)
	}
	if !found {
		return nil, err
	}
	return &namespace, err
}

func (p *policies) check(r request) (causes []cause) {
	var denials []int
	for tried, g := range policyGuesses {
		g.defaults, g.asWritten = true, true
		found, guessed := p.evaluate(r, g)
		if !guessed {
			return found
		}
		for _, c := range found {
			i := slices.IndexFunc(causes, c.sameAs)
			if i < 0 {
				i, causes, denials = len(causes), append(causes, c), append(denials, 0)
			}
			if denials[i] == tried {
				denials[i]++
			}
		}
	}
	for i, n := range denials {
		if n < len(policyGuesses) {
			causes[i].warns, causes[i].message = true, "for some values of its variables: "+causes[i].validation.Message
		}
	}
	return causes
}

// evaluate also reports whether another guess could give other causes.
func (p *policies) evaluate(r request, g guess) (causes []cause, guessed bool) {
	k, subject := r.kind, cmp.Or(r.next, r.last)
	asked := admission.Request{Kind: k.gvk, Resource: k.resource, Name: subject.Name(), Namespace: k.namespaceOf(subject)}
	// Flux's targetNamespace or a variable may put the object anywhere.
	asked.AnyNamespace = subject.Namespace() == "" || len(variablesIn(subject.Namespace())) > 0
	untyped := false
	stored := func(o *manifest.Object) map[string]any {
		if o == nil {
			return nil
		}
		content := read(o, k.shape, g)
		guessed, untyped = guessed || content.varies, untyped || content.untyped
		return k.stored(content.content)
	}
	asked.Old, asked.Object = stored(r.last), stored(r.next)
	if r.namespace != nil && asked.Namespace != "" {
		asked.NamespaceObject = read(r.namespace, anything, g).content
	}
	verdicts := p.Admit(context.Background(), asked)
	// A package can bring a CRD with another plural than the cluster's, which the policy names.
	if usual, _ := meta.UnsafeGuessKindToResource(k.gvk); len(verdicts) == 0 && k.resource != "" && k.resource != usual.Resource {
		asked.Resource = ""
		verdicts = p.Admit(context.Background(), asked)
	}
	for _, v := range verdicts {
		causes = append(causes, causeOfVerdict(v, subject, untyped))
	}
	return causes, guessed
}

func causeOfVerdict(v admission.Verdict, subject *manifest.Object, untyped bool) cause {
	c := cause{check: v1alpha1.CheckPolicy, policy: v.Policy, message: v.Message, validation: v.Rule}
	// An error holds the site, or an editor could cause one to get past a policy. The
	// exception is a variable that the cluster will turn into a number.
	c.warns = !v.Deny || v.Unsure && !v.Failed || v.Failed && untyped
	if subject.IsSecret() {
		// A messageExpression or an error can quote any part of a value.
		c.message = v.Rule.Message
		if subject.IsEncrypted() && v.Rule.MayRead([]string{"data"}) {
			c.warns, c.message = true, "its values are encrypted, so only the cluster can tell: "+c.message
		}
	}
	return c
}

// namespaceOf returns the namespace of the request for an object, or "" if its kind has none.
func (k *kind) namespaceOf(o *manifest.Object) string {
	namespaced, known := manifest.Scope(k.gvk.Group, k.gvk.Kind)
	switch {
	case k.strategy != nil:
		namespaced = k.strategy.NamespaceScoped()
	case !known:
		namespaced = o.Namespace() != ""
	}
	if !namespaced {
		return ""
	}
	return o.ID().Key().Namespace
}

// stored returns an object with its defaults, as a policy sees it, or as it is if the API server could not read it.
func (k *kind) stored(content map[string]any) (withDefaults map[string]any) {
	defer func() {
		if recover() != nil || withDefaults == nil {
			withDefaults = content
		}
	}()
	if o, err := k.prepare(content); err == nil {
		withDefaults, _ = k.codec.encode(o)
	}
	return withDefaults
}
