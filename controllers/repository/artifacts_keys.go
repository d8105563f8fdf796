package repository

import (
	"context"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
)

// registryKeys are what pushing artifacts takes. They stay the same values until a Secret changes.
type registryKeys struct {
	// registry is nil unless all of them can be used.
	registry *registry.Connection
	signer   *artifact.Signer
	// secrets is the digest of what they were made from, and failure is what was wrong with that.
	secrets string
	failure error
}

// refresh reads repo's Secrets, so that a rotation takes effect with the next pass.
func (k *registryKeys) refresh(ctx context.Context, remotes *mirror.Remotes, repo *v1alpha1.Repository) error {
	if err := k.read(ctx, remotes, repo); err != nil {
		k.registry = nil
		return problem.Retry(v1alpha1.MirrorFailedReason, "nothing is mirrored: %w", err)
	}
	if conditions.Requested(repo) {
		k.registry.Login.Retry()
	}
	return nil
}

func (k *registryKeys) read(ctx context.Context, remotes *mirror.Remotes, repo *v1alpha1.Repository) error {
	spec := repo.Spec.Artifacts
	via, err := remotes.Via(ctx, repo, "spec.artifacts.secretRef", spec.SecretRef)
	if err != nil {
		k.secrets = ""
		return err
	}
	var signing map[string][]byte
	if ref := spec.SigningSecretRef; ref != nil {
		if signing, err = remotes.Secret(ctx, repo, *ref); err != nil {
			k.secrets = ""
			return fmt.Errorf("spec.artifacts.signingSecretRef: %w", err)
		}
	}
	secrets := blob.SumJSON([]any{spec.Insecure, spec.SigningSecretRef, via.Auth, via.Proxy, signing})
	if secrets == k.secrets {
		return k.failure
	}
	*k = registryKeys{secrets: secrets}
	if spec.SigningSecretRef != nil {
		if k.signer, err = artifact.NewSigner(signing); err != nil {
			k.failure = fmt.Errorf("spec.artifacts.signingSecretRef: %w", err)
			return k.failure
		}
	}
	if k.registry, err = registry.Connect(spec.URL, spec.Insecure, "spec.artifacts.insecure", via); err != nil {
		k.failure = fmt.Errorf("spec.artifacts: %w", err)
	}
	return k.failure
}
