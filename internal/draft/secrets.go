package draft

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/blob"
	"github.com/sluice-gitops/sluice/internal/manifest"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
	"github.com/sluice-gitops/sluice/internal/tree"
)

// CheckSecrets fails if d would write a Secret that repo refuses.
func (d *Draft) CheckSecrets(repo *v1alpha1.Repository, get blob.Getter) error {
	if d.Write == nil || !repo.Spec.RefusePlainSecrets {
		return nil
	}
	files, err := get.Files(d.Write.Output)
	if err != nil {
		return err
	}
	if d.Write.Tagged {
		return CheckBlueprintSecrets(repo, files)
	}
	ids, err := manifest.PlainSecrets(files)
	if err != nil {
		return err
	}
	return refuseSecrets(repo, ids)
}

// CheckBlueprintSecrets is CheckSecrets for a whole package. That may have files
// which do not parse and so hold no object, such as a chart's templates.
func CheckBlueprintSecrets(repo *v1alpha1.Repository, files tree.Files) error {
	if !repo.Spec.RefusePlainSecrets {
		return nil
	}
	var ids []manifest.ID
	for _, name := range files.Paths() {
		if found, err := manifest.PlainSecrets(tree.Files{name: files[name]}); err == nil {
			ids = append(ids, found...)
		}
	}
	return refuseSecrets(repo, ids)
}

func refuseSecrets(repo *v1alpha1.Repository, ids []manifest.ID) error {
	if len(ids) == 0 {
		return nil
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
	}
	return problem.Stall(v1alpha1.PlainSecretReason, "Repository %q refuses plain Secrets: encrypt %s with SOPS", repo.Name, text.Names(names, len(names)))
}
