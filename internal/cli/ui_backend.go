package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/ui"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// uiBackend does for the page what diff, approve, reject and withdraw do.
type uiBackend struct {
	*serve.Client
	// home names no subject. Its method other returns clients for those of the namespace.
	home    *subjectClient
	timeout time.Duration
}

func (b *uiBackend) may(ctx context.Context, verb, resource string) (bool, error) {
	return canI(ctx, b.home.api, authorizationv1.ResourceAttributes{
		Namespace: b.home.namespace, Verb: verb, Group: v1alpha1.GroupVersion.Group, Resource: resource,
	})
}

func (b *uiBackend) Session(ctx context.Context) (ui.Session, error) {
	self, err := whoAmI(ctx, b.home.api)
	if err != nil {
		return ui.Session{}, err
	}
	allowed, err := b.may(ctx, "create", "approvals")
	return ui.Session{User: self.Username, Groups: self.Groups, Namespace: b.home.namespace, MayDecide: allowed}, err
}

func (b *uiBackend) Verdicts(ctx context.Context, subjects []client.Object) ([]verdict.Verdicts, error) {
	return askVerdicts(ctx, b.Client.Verdicts, b.home.namespace, subjects...)
}

func (b *uiBackend) Review(ctx context.Context, set string) (*diff.Report, error) {
	s := b.home.other(v1alpha1.PackageVariantSetKind, set)
	o, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	return s.review(ctx, b.Client, o, nil)
}

func (b *uiBackend) Hydration(ctx context.Context, name string) (*v1alpha1.Hydration, error) {
	o, err := b.home.other(v1alpha1.HydrationKind, name).get(ctx)
	h, _ := o.(*v1alpha1.Hydration)
	return h, err
}

func requestOf(d ui.Decision) vote.Request {
	return vote.Request{
		Decision: d.Decision, Digest: d.Digest, Comment: d.Comment, AllowDeletions: d.AllowDeletions && d.Decision == v1alpha1.Approve,
	}
}

func (b *uiBackend) Decide(ctx context.Context, d ui.Decision) (string, error) {
	// A page that goes away must not leave it open whether its decision was sent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.timeout)
	defer cancel()
	r := requestOf(d)
	if err := r.Validate(); err != nil {
		return "", err
	}
	s := b.home.other(d.Subject.Kind, d.Subject.Name)
	object, err := s.get(ctx)
	if err != nil {
		return "", err
	}
	a, err := s.sign(ctx, object, nil, r.Spec(s.Subject, subject.StateOf(object), time.Now()))
	if err != nil {
		return "", err
	}
	return a.Name, nil
}

func (b *uiBackend) Find(ctx context.Context, user string, d ui.Decision) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, verdictTimeout)
	defer cancel()
	all, err := b.home.listApprovals(ctx)
	r := requestOf(d)
	for i := range all {
		s := all[i].Spec
		sameTerms := s.Selector == nil && s.AllowDeletions == r.AllowDeletions && s.Comment == strings.TrimSpace(r.Comment)
		if s.Approver == user && s.Subject == d.Subject && s.Digest == r.Digest && s.Decision == r.Decision && sameTerms {
			return all[i].Name, nil
		}
	}
	return "", err
}

func (b *uiBackend) Outcome(ctx context.Context, user, approval string) (string, error) {
	a := &v1alpha1.Approval{}
	if err := b.home.api.Get(ctx, client.ObjectKey{Namespace: b.home.namespace, Name: approval}, a); err != nil {
		return "", fmt.Errorf("the decision was recorded, but cannot be read: %w", err)
	} else if a.Spec.Approver != user {
		return "", errors.New("that decision is someone else's")
	}
	r := vote.Request{Decision: a.Spec.Decision}
	outcome, err := b.home.settle(ctx, r, a, subject.State{}, b.timeout)
	return fmt.Sprintf("%s as %s: %s", r.Done(), a.Spec.Approver, outcome), err
}

func (b *uiBackend) Withdraw(ctx context.Context, user string, approvals []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.timeout)
	defer cancel()
	return b.home.withdraw(ctx, user, approvals)
}
