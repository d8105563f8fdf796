package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

func checkPackage(p v1alpha1.Downstream) error {
	if p.Repo == "" {
		return errors.New("name the package's Repository with --repo")
	}
	if strings.Contains(p.Package, "@") {
		return fmt.Errorf("the package %q has an @, which starts a version: Sluice numbers those itself", p.Package)
	}
	return tree.CheckPath(p.Package)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// publisherName is "repo.package" where that is a legal name and no other
// package's. Any other ends in a hash.
func publisherName(p v1alpha1.Downstream) string {
	const maxLength = 200 // The ConfigMap's name is longer.
	var parts []string
	exact := true
	for _, part := range append([]string{p.Repo}, strings.Split(p.Package, "/")...) {
		legal := strings.Trim(notInName.ReplaceAllString(strings.ToLower(part), "-"), "-")
		parts, exact = append(parts, cmp.Or(legal, "x")), exact && legal == part
	}
	name := strings.Join(parts, ".")
	if exact && len(name) <= maxLength {
		return name
	}
	return text.Name(name, maxLength) + "-" + blob.Short(blob.SumJSON(p), 8)
}

// openPublisher returns the Hydration that publishes p or would, and all those of
// its namespace.
func (c *Cluster) openPublisher(ctx context.Context, p v1alpha1.Downstream) (*subject, []v1alpha1.Hydration, error) {
	s, err := c.open("hydration/"+publisherName(p), nil)
	if err != nil {
		return nil, nil, err
	}
	all, err := listHydrations(ctx, s.api, s.namespace)
	if err != nil {
		return nil, nil, err
	}
	found := where(all, func(h *v1alpha1.Hydration) bool { return h.Spec.Downstream.Folder() == p })
	if len(found) == 0 {
		if s.among(all) != nil {
			return nil, nil, fmt.Errorf("%s exists, and publishes another folder", s)
		}
		return s, all, nil
	}
	// One that has given the folder up may still exist beside its successor.
	h := found[max(0, slices.IndexFunc(found, func(h v1alpha1.Hydration) bool { return h.Spec.State != v1alpha1.Absent }))]
	switch s.Name = h.Name; {
	case h.Spec.AsBlueprint == nil:
		return nil, nil, fmt.Errorf("%q is no blueprint: %s publishes deployable objects there", p.Package, s)
	case h.Spec.Suspend:
		return nil, nil, fmt.Errorf("%s, which publishes this package, is suspended", s)
	}
	return s, all, nil
}

// among returns s, or nil if it is none of all.
func (s *subject) among(all []v1alpha1.Hydration) *v1alpha1.Hydration {
	if i := slices.IndexFunc(all, func(h v1alpha1.Hydration) bool { return h.Name == s.Name }); i >= 0 {
		return &all[i]
	}
	return nil
}

// dropFiles deletes h's ConfigMap, if a push has made it.
func (s *subject) dropFiles(ctx context.Context, h *v1alpha1.Hydration) error {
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
func (s *subject) awaitAnswer(ctx context.Context, timeout time.Duration) (h *v1alpha1.Hydration, err error) {
	answered := false
	err = poll(ctx, timeout, func() (bool, error) {
		o, err := s.get(ctx)
		h, _ = o.(*v1alpha1.Hydration)
		// The manager may hear of the Hydration before its ConfigMap.
		early := h.Phase() == v1alpha1.PhaseFailed && h.Spec.Upstream.ConfigMap != "" && h.Status.Blueprint == ""
		answered = !standingOf(h).drafting && !early && (h.Waiting() || isSettled(h) || h.Status.Stalled())
		return answered, err
	})
	if err == nil && !answered {
		err = fmt.Errorf("the request stands in %s, but there is no draft after %s: %s", s, timeout, standingOf(h).message)
	}
	return h, err
}
