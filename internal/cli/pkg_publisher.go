package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/proposal"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

// openPublisher returns a client for the Hydration that publishes p, or would. It also
// returns that Hydration, or nil if it does not exist yet, and all of the namespace.
func (c *Cluster) openPublisher(
	ctx context.Context, p v1alpha1.Downstream,
) (s *subjectClient, publisher *v1alpha1.Hydration, all []v1alpha1.Hydration, err error) {
	if s, err = c.open("hydration/"+proposal.PublisherName(p), nil); err != nil {
		return nil, nil, nil, err
	}
	if all, err = listHydrations(ctx, s.api, s.namespace); err != nil {
		return nil, nil, nil, err
	}
	publisher, err = proposal.FindPublisher(s.Ref, p, all)
	if publisher != nil {
		s.Name = publisher.Name
	}
	return s, publisher, all, err
}

// dropFiles deletes h's ConfigMap, if a push has made it.
func (s *subjectClient) dropFiles(ctx context.Context, h *v1alpha1.Hydration) error {
	if h.Spec.Upstream.ConfigMap == "" {
		return nil
	}
	held := &corev1.ConfigMap{}
	err := s.api.Get(ctx, client.ObjectKey{Namespace: h.Namespace, Name: h.Spec.Upstream.ConfigMap}, held)
	if err == nil && slices.ContainsFunc(held.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == h.UID }) {
		err = s.api.Delete(ctx, held)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the change stands, but the ConfigMap %s with the earlier files is left: %w", h.Spec.Upstream.ConfigMap, err)
	}
	return nil
}

// awaitAnswer waits until the manager has drafted the spec of a blueprint's
// Hydration, or cannot.
func (s *subjectClient) awaitAnswer(ctx context.Context, timeout time.Duration) (h *v1alpha1.Hydration, err error) {
	answered := false
	err = poll(ctx, timeout, func() (bool, error) {
		o, err := s.get(ctx)
		h, _ = o.(*v1alpha1.Hydration)
		answered = proposal.Answered(h)
		return answered, err
	})
	if err == nil && !answered {
		err = fmt.Errorf("the request stands in %s, but there is no draft after %s: %s", s, timeout, subject.StateOf(h).Message)
	}
	return h, err
}
