package lookup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// ReadKeys reads the identities of a Repository that encrypts. live must not be a
// cache: caching Secrets would take the right to list them all.
func ReadKeys(ctx context.Context, live client.Reader, repo *v1alpha1.Repository) (*sops.Keys, error) {
	name := repo.Spec.Encryption.SecretRef.Name
	var secret corev1.Secret
	var keys *sops.Keys
	err := live.Get(ctx, client.ObjectKey{Namespace: repo.Namespace, Name: name}, &secret)
	if err == nil {
		keys, err = sops.ParseKeys(secret.Data)
	} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("read the Secret of spec.encryption: %w", err)
	}
	if err != nil {
		return nil, problem.Wait(v1alpha1.KeyUnavailableReason,
			"Repository %q encrypts with the Secret %q, which cannot be used: %w", repo.Name, name, err)
	}
	return keys, nil
}

// SyncEncryption says in repo's status which identities it has now, and reports what is wrong with spec.encryption.
func SyncEncryption(ctx context.Context, live client.Reader, repo *v1alpha1.Repository) error {
	spec := repo.Spec.Encryption
	if spec == nil {
		repo.Status.Encryption = nil
		return nil
	}
	keys, err := ReadKeys(ctx, live, repo)
	if _, unusable := errors.AsType[*problem.Error](err); unusable {
		repo.Status.Encryption = &v1alpha1.EncryptionStatus{SecretName: spec.SecretRef.Name}
	}
	if err != nil {
		return err
	}
	repo.Status.Encryption = &v1alpha1.EncryptionStatus{SecretName: spec.SecretRef.Name, Recipients: keys.Recipients()}
	if err := checkRecipients(spec); err != nil {
		// It is no stall, since the other sites go on.
		return problem.Wait(v1alpha1.InvalidRecipientsReason, "%w", err)
	}
	return nil
}

func checkRecipients(spec *v1alpha1.Encryption) error {
	check := func(field string, recipients []string) error {
		for _, recipient := range recipients {
			if err := sops.CheckRecipient(recipient); err != nil {
				return fmt.Errorf("spec.encryption.%s: %s %w", field, recipient, err)
			}
		}
		return nil
	}
	for _, folder := range slices.Sorted(maps.Keys(spec.Sites)) {
		if err := tree.CheckPath(folder); err != nil {
			return fmt.Errorf("spec.encryption.sites: %w", err)
		}
		if err := check(fmt.Sprintf("sites[%q]", folder), spec.Sites[folder]); err != nil {
			return err
		}
	}
	return check("recipients", spec.Recipients)
}

// EncryptionEcho returns a short digest of the keys and recipients of a folder, or "" if repo does not
// encrypt. A Hydration puts it into its status, and its set compares.
func EncryptionEcho(repo *v1alpha1.Repository, folder string) string {
	spec := repo.Spec.Encryption
	if spec == nil {
		return ""
	}
	return blob.Short(blob.SumJSON([]any{spec.SecretRef, repo.Status.Encryption, spec.ReadersOf(folder)}), 16)
}
