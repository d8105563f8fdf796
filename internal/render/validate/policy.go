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

// policies are those of one folder.
type policies struct {
	*admission.Policies
	listing string
}

// admit returns what the policies say to a request. last is nil for a creation, and next for a deletion.
func (c *cluster) admit(k *kind, last, next *object) ([]cause, error) {
	if c.policies == nil {
		return nil, nil
	}
	wanted := manifest.ID{Kind: "Namespace", Name: cmp.Or(next, last).id.Key().Namespace}
	var namespace *object
	if o, found, err := c.find(func(o object) bool { return o.id == wanted }); err != nil {
		return nil, err
	} else if found {
		namespace = &o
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
		return c.policies.check(k, contents[0], contents[1], contents[2]), nil
	})
}

// check denies only what is denied with both guesses at the values that only the cluster knows.
func (p *policies) check(k *kind, last, next, namespace *manifest.Object) []cause {
	causes, guessed := p.evaluate(k, last, next, namespace, guess{forPolicy: true})
	if !guessed {
		return causes
	}
	high, _ := p.evaluate(k, last, next, namespace, guess{forPolicy: true, high: true})
	has := func(causes []cause, c cause) bool {
		return slices.ContainsFunc(causes, func(other cause) bool { return other.policy == c.policy && other.warns == c.warns })
	}
	low := slices.Clone(causes)
	causes = append(causes, slices.DeleteFunc(slices.Clone(high), func(c cause) bool { return has(low, c) })...)
	for i, c := range causes {
		if !has(low, c) || !has(high, c) {
			causes[i].warns, causes[i].message = true, "depending on a value that only the cluster knows: "+c.message
		}
	}
	return causes
}

func (p *policies) evaluate(k *kind, last, next, namespace *manifest.Object, g guess) (causes []cause, guessed bool) {
	subject := cmp.Or(next, last)
	request := admission.Request{Kind: k.gvk, Resource: k.resource, Name: subject.Name(), Namespace: k.namespaceOf(subject)}
	untyped := false
	stored := func(o *manifest.Object) map[string]any {
		if o == nil {
			return nil
		}
		r := read(o, k.shape, g)
		guessed, untyped = guessed || len(r.guessed) > 0, untyped || r.untyped
		return k.stored(r.content)
	}
	request.Old, request.Object = stored(last), stored(next)
	if namespace != nil && request.Namespace != "" {
		request.NamespaceObject = read(namespace, anything, g).content
	}
	// A policy's message can quote what it reads.
	var redactor manifest.Redactor
	for _, o := range []*manifest.Object{last, next} {
		if o != nil && o.IsSecret() {
			redactor.AddSecret(o.Node)
		}
	}
	verdicts := p.Admit(context.Background(), request)
	// A package can bring a CRD with another plural than the cluster's, which the policy names.
	if usual, _ := meta.UnsafeGuessKindToResource(k.gvk); len(verdicts) == 0 && k.resource != "" && k.resource != usual.Resource {
		request.Resource = ""
		verdicts = p.Admit(context.Background(), request)
	}
	for _, v := range verdicts {
		// An error holds the site, or an editor could cause one to get past a policy. The
		// exception is a variable that the cluster will turn into a number.
		warns := !v.Deny || v.Unsure && !v.Failed || v.Failed && untyped
		causes = append(causes, cause{check: v1alpha1.CheckPolicy, policy: v.Policy, message: redactor.Hide(v.Message), warns: warns})
	}
	return causes, guessed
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
