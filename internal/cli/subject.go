package cli

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

const maxMessage = subject.MaxMessage

// subjectClient reads and writes one subject in a cluster.
type subjectClient struct {
	subject.Ref
	api       client.Client
	namespace string
	// approvals is nil until openApprovals has listed them.
	approvals []v1alpha1.Approval
	// undoing says whose apply will take back the last edit, if anyone's.
	undoing string
}

// open connects to the set or Hydration that arg names. Only a set takes a selector.
func (c *Cluster) open(arg string, selector *v1alpha1.LabelSelector) (*subjectClient, error) {
	parsed, err := subject.Parse(arg)
	if err != nil {
		return nil, err
	}
	if ref := c.ref(parsed); selector != nil && !ref.IsSet() {
		return nil, fmt.Errorf("--selector picks sites of a set, and %s is one site", ref)
	}
	return c.openAny(arg)
}

// openAny is like open, and takes a Repository too.
func (c *Cluster) openAny(arg string) (*subjectClient, error) {
	parsed, err := subject.ParseAny(arg)
	if err != nil {
		return nil, err
	}
	s := &subjectClient{Ref: c.ref(parsed)}
	if c.allNamespaces {
		return nil, fmt.Errorf("%s is in one namespace: give that with -n in place of -A, or leave the name out", s)
	}
	s.api, s.namespace, err = c.connect()
	return s, err
}

func (c *Cluster) ref(s v1alpha1.Subject) subject.Ref {
	return subject.Ref{Subject: s, Program: program(), Scope: c.scope()}
}

// other returns a client for another subject of the same namespace.
func (s *subjectClient) other(kind, name string) *subjectClient {
	return &subjectClient{Ref: s.Other(kind, name), api: s.api, namespace: s.namespace}
}

// get returns a *PackageVariantSet, a *Hydration or a *Repository.
func (s *subjectClient) get(ctx context.Context) (conditions.Object, error) {
	var o conditions.Object = &v1alpha1.Hydration{}
	if s.IsSet() {
		o = &v1alpha1.PackageVariantSet{}
	} else if s.Kind == v1alpha1.RepositoryKind {
		o = &v1alpha1.Repository{}
	}
	err := s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.Name}, o)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("there is no %s %q in namespace %s: `sluice status%s` shows what there is, and -n chooses another namespace",
			s.Kind, s.Name, s.namespace, s.Scope)
	}
	return o, err
}

// openApprovals returns the Approvals of s that can still take effect. It lists them only once.
func (s *subjectClient) openApprovals(ctx context.Context) ([]v1alpha1.Approval, error) {
	if s.approvals != nil {
		return s.approvals, nil
	}
	all, err := s.listApprovals(ctx)
	if err != nil {
		return nil, err
	}
	s.approvals = vote.Open(all, s.Subject)
	return s.approvals, nil
}

// listApprovals returns all of the namespace.
func (s *subjectClient) listApprovals(ctx context.Context) ([]v1alpha1.Approval, error) {
	var list v1alpha1.ApprovalList
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace)); err != nil {
		return nil, fmt.Errorf("list the Approvals: %w", err)
	}
	return list.Items, nil
}

// patch changes o, and leaves the server's version in it.
func (s *subjectClient) patch(ctx context.Context, o client.Object, patch client.Patch) error {
	err := s.api.Patch(ctx, o, patch, client.FieldOwner("sluice-cli"))
	if apierrors.IsForbidden(err) {
		who := "which the role sluice-editor grants"
		if _, ok := o.(*v1alpha1.Repository); ok {
			who = "which is for administrators"
		}
		return fmt.Errorf("this takes the verb patch on %s, %s: %w", s, who, err)
	}
	return err
}

// edit sends what change does to the subject as a merge patch. It starts over if the
// subject changes meanwhile, so that it never overwrites another person's rollback.
func (s *subjectClient) edit(ctx context.Context, change func(conditions.Object, []v1alpha1.Hydration) error) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 50 * time.Millisecond, Jitter: 1}, func() error {
		o, err := s.get(ctx)
		if err != nil {
			return err
		}
		sites, err := s.sites(ctx, o)
		if err != nil {
			return err
		}
		if s.IsSet() {
			// Read the set again: its status has probably changed while a large fleet was listed.
			if o, err = s.get(ctx); err != nil {
				return err
			}
		}
		before, _ := o.DeepCopyObject().(client.Object)
		if err := change(o, sites); err != nil {
			return err
		}
		s.undoing = advice.Undoing(before, o)
		return s.patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// editSpec calls edit on a subject that is a Hydration.
func (s *subjectClient) editSpec(ctx context.Context, change func(*v1alpha1.Hydration) error) error {
	return s.edit(ctx, func(o conditions.Object, _ []v1alpha1.Hydration) error {
		h, _ := o.(*v1alpha1.Hydration)
		return change(h)
	})
}
