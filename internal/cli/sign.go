package cli

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxGroups bounds an Approval's spec.groups.
const maxGroups = 32

// sign creates an Approval of o as the caller. Its name comes from its spec, so
// approving twice does no harm. shown is the review that the caller has seen, and may be nil.
func (s *subjectClient) sign(
	ctx context.Context, o conditions.Object, shown *diff.Report, spec v1alpha1.ApprovalSpec,
) (*v1alpha1.Approval, error) {
	self, err := whoAmI(ctx, s.api)
	if err != nil {
		return nil, err
	}
	groups := sets.New(self.Groups...)
	// A user who may not read which groups count claims all of their groups.
	if named, err := s.namedGroups(ctx, o, shown); err == nil {
		groups = groups.Intersection(named)
	} else if !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("find the groups that may approve: %w", err)
	}
	spec.Approver = self.Username
	spec.Groups = sets.List(groups)[:min(maxGroups, len(groups))]

	name := text.Name(s.Name, 200) + "-" + blob.Short(blob.SumJSON(spec), 12)
	a := &v1alpha1.Approval{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}, Spec: spec}
	errCreate := s.api.Create(ctx, a)
	if errCreate == nil {
		return a, nil
	} else if apierrors.IsForbidden(errCreate) || apierrors.IsInvalid(errCreate) {
		return nil, fmt.Errorf("create the Approval: %w", errCreate)
	}
	// It may exist from earlier, or the reply may have been lost.
	existing := &v1alpha1.Approval{}
	switch err := s.api.Get(ctx, client.ObjectKeyFromObject(a), existing); {
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("whether approval/%s was created is not known, so look for it: %w", name, errCreate)
	case err != nil, !equality.Semantic.DeepEqual(existing.Spec, spec):
		return nil, fmt.Errorf("create the Approval: %w", errCreate)
	case len(existing.Status.Loosened) == 0:
		return existing, nil
	}
	// A draft keeps its digest when its terms are loosened, but the old Approval covers only the old terms.
	if err = s.api.Delete(ctx, existing, client.Preconditions{UID: &existing.UID}); err == nil {
		err = s.api.Create(ctx, a)
	}
	if err != nil {
		return nil, fmt.Errorf("create the Approval: %w", err)
	}
	return a, nil
}

// namedGroups returns the groups that a quorum of o's drafts may ask for.
func (s *subjectClient) namedGroups(ctx context.Context, o conditions.Object, shown *diff.Report) (sets.Set[string], error) {
	// Listing a large set's Hydrations takes longer than the rest of a small change's way to Git.
	if named, known := vote.GroupsAskedFor(shown); known {
		return named, nil
	}
	named := sets.New[string]()
	var repos v1alpha1.RepositoryList
	if err := s.api.List(ctx, &repos, client.InNamespace(s.namespace)); err != nil {
		return nil, err
	}
	for _, repo := range repos.Items {
		named.Insert(repo.Spec.Approval.Groups...)
	}
	sites, err := s.sites(ctx, o)
	if err != nil {
		return nil, err
	}
	for _, h := range sites {
		named.Insert(h.Spec.Approval.Groups...)
	}
	set, isSet := o.(*v1alpha1.PackageVariantSet)
	if !isSet {
		set = &v1alpha1.PackageVariantSet{}
		if name := sites[0].OwningSet(); name != "" {
			err = s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, set)
		}
	}
	return named.Insert(set.Spec.Approval.Groups...), client.IgnoreNotFound(err)
}

// settle reads a again until the manager has judged it, or timeout has passed, and says what came
// of it. It deletes an Approval that can have no effect.
func (s *subjectClient) settle(
	ctx context.Context, r vote.Request, a *v1alpha1.Approval, now subject.State, timeout time.Duration,
) (string, error) {
	if err := poll(ctx, timeout, func() (bool, error) {
		err := s.api.Get(ctx, client.ObjectKeyFromObject(a), a)
		return vote.Judged(a), err
	}); err != nil {
		return "", fmt.Errorf("the decision was recorded in approval/%s, but cannot be read: %w", a.Name, err)
	}
	outcome, void, err := r.Outcome(a, now)
	if err != nil || !void {
		return outcome, err
	}
	if err := s.api.Delete(ctx, a); err != nil {
		return "", fmt.Errorf("%s; withdraw approval/%s yourself: %w", outcome, a.Name, err)
	}
	return "", fmt.Errorf("not %s, and the Approval is withdrawn: %s", r.Past(), outcome)
}
