package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/signature"
	"github.com/sluice-gitops/sluice/internal/text"
)

var errNoKeys = errors.New("no blueprint is read without the public keys")

// trust returns what repo's blueprints must be signed with. If the keys are gone
// or broken, its error has the reason VerificationFailed.
func (r *Remotes) trust(ctx context.Context, repo *v1alpha1.Repository) (catalog.Trust, error) {
	trust := catalog.Trust{Mode: repo.Spec.VerificationMode()}
	if trust.Mode == "" {
		return trust, nil
	}
	secret, err := r.Secret(ctx, repo, repo.Spec.Verify.SecretRef)
	if err == nil {
		trust.Keys, err = signature.NewKeys(secret)
	} else if !apierrors.IsNotFound(err) {
		return trust, fmt.Errorf("the public keys %q: %w", repo.Spec.Verify.SecretRef.Name, err)
	}
	if err != nil {
		return trust, problem.Retry(v1alpha1.VerificationFailedReason, "%w %q: %w", errNoKeys, repo.Spec.Verify.SecretRef.Name, err)
	}
	trust.Digest = blob.SumJSON([]any{trust.Mode, secret})
	return trust, nil
}

// revoke takes out of the last catalog what a key that is gone had signed. It
// then fails, to end the pass: no remote may delay that news.
func (r *Remotes) revoke(ctx context.Context, repo *v1alpha1.Repository, m *memory) error {
	if repo.Spec.Verify == nil {
		return nil
	}
	// Without a catalog nothing is rendered, and a failure of the API server says
	// nothing of the keys. The rest of the pass reports both.
	last, _ := r.Catalog(ctx, repo)
	trust, unusable := r.trust(ctx, repo)
	if last == nil || unusable != nil && !errors.Is(unusable, errNoKeys) {
		return nil
	}
	c, revoked := last.Revoke(trust.Keys)
	if revoked == 0 {
		return nil
	}
	blobs := blob.Set{}
	digest := blobs.AddJSON(c)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	m.answers, m.stored, repo.Status.Catalog = nil, digest, c.Status(digest)
	return cmp.Or(unusable, problem.Retry(v1alpha1.VerificationFailedReason,
		"the Secret %q no longer has the key of %s in use", repo.Spec.Verify.SecretRef.Name, text.Count(revoked, "blueprint")))
}
