package validate

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
)

// kind is what an API server does with the objects of one kind and version.
type kind struct {
	// id is the same for two kinds that judge alike.
	id  string
	gvk schema.GroupVersionKind
	// minor is the site's version of Kubernetes.
	minor int
	// resource is the plural, or "" if that is not known.
	resource string
	shape    *shape
	// strategy is the API server's own. It is nil for a kind of which only the shape is known.
	strategy strategy
	codec    codec
	// notices are about the kind itself, and so hold for each of its objects.
	notices []cause
}

type strategy interface {
	rest.RESTCreateStrategy
	rest.RESTUpdateStrategy
}

// codec is the part of a request that comes before and after the strategy.
type codec interface {
	// decode returns the object with its defaults, in the form that the strategy takes.
	decode(content map[string]any) (runtime.Object, error)
	encode(o runtime.Object) (map[string]any, error)
	// apply returns what server-side apply makes of next, over a live object that came from last.
	// Both are nil for a creation.
	apply(live runtime.Object, last, next map[string]any) (map[string]any, field.ErrorList)
}

// request returns the context that a strategy expects. It is never cancelled,
// since the answer is cached, and CEL has its own limits.
func (k *kind) request() context.Context {
	ctx := logr.NewContext(context.Background(), logr.Discard())
	return apirequest.WithRequestInfo(ctx, &apirequest.RequestInfo{
		IsResourceRequest: true, APIGroup: k.gvk.Group, APIVersion: k.gvk.Version, Resource: k.resource,
	})
}

// receive decodes an object, and gives it the metadata that an API server would.
func (k *kind) receive(content map[string]any) (runtime.Object, error) {
	o, err := k.codec.decode(content)
	if err != nil {
		return nil, err
	}
	m, err := meta.Accessor(o)
	if err != nil {
		return nil, err
	}
	rest.WipeObjectMetaSystemFields(m)
	m.SetUID("00000000-0000-0000-0000-000000000000")
	m.SetResourceVersion("1")
	if k.strategy != nil && !k.strategy.NamespaceScoped() {
		m.SetNamespace("")
	} else if k.strategy != nil && m.GetNamespace() == "" {
		m.SetNamespace(metav1.NamespaceDefault)
	}
	return o, nil
}

// prepare returns the object that a creation would store, valid or not.
func (k *kind) prepare(content map[string]any) (runtime.Object, error) {
	o, err := k.receive(content)
	if err == nil && k.strategy != nil {
		allocate(o, nil)
		k.strategy.PrepareForCreate(k.request(), o)
	}
	return o, err
}

// create returns the API server's objections to a new object.
func (k *kind) create(content map[string]any) (errs field.ErrorList) {
	if k.strategy == nil {
		return nil
	}
	defer recoverInto(&errs)
	content, errs = k.codec.apply(nil, nil, content)
	errs = append(errs, checkServerFields(nil, content)...)
	o, err := k.prepare(content)
	if err != nil {
		return append(errs, unreadable(err))
	}
	errs = append(errs, checkAllocations(o)...)
	errs = append(errs, checkPodSecurityLabels(o)...)
	return k.asOfVersion(o, append(errs, rest.ValidateCreate(k.request(), o, k.strategy)...))
}

// update returns the API server's objections to next, in a cluster that has applied last as the kind was.
func (k *kind) update(was *kind, last, next map[string]any) (errs field.ErrorList) {
	if k.strategy == nil || was.strategy == nil {
		return k.create(next)
	}
	defer recoverInto(&errs)
	live, err := was.prepare(last)
	if err == nil && was.id != k.id {
		live, err = k.reread(was, live)
	}
	if err != nil {
		return k.create(next)
	}
	settle(live)
	merged, errs := k.codec.apply(live, last, next)
	errs = append(errs, checkServerFields(last, next)...)
	o, err := k.receive(merged)
	if err != nil {
		return append(errs, unreadable(err))
	}
	allocate(o, live)
	keepGeneration(o, live)
	k.strategy.PrepareForUpdate(k.request(), o, live)
	errs = append(errs, checkAllocations(o)...)
	errs = append(errs, checkPodSecurityLabels(o)...)
	return k.asOfVersion(o, append(errs, rest.ValidateUpdate(k.request(), o, live, k.strategy)...))
}

// reread returns a stored object as the API server reads it after its CRD has changed.
func (k *kind) reread(was *kind, stored runtime.Object) (runtime.Object, error) {
	content, err := was.codec.encode(stored)
	if err != nil {
		return nil, err
	}
	return k.receive(content)
}

func keepGeneration(o, live runtime.Object) {
	// Both have passed receive, so they have metadata.
	next, _ := meta.Accessor(o)
	last, _ := meta.Accessor(live)
	next.SetGeneration(last.GetGeneration())
}

func unreadable(err error) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, BadValue: field.OmitValueType{}, Detail: err.Error()}
}

// recoverInto keeps one object from stopping the manager. An API server answers such a request with an error too.
func recoverInto(errs *field.ErrorList) {
	if cause := recover(); cause != nil {
		*errs = append(*errs, unreadable(fmt.Errorf("the API server's validation fails on this object: %v", cause)))
	}
}
