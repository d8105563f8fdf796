package hydrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Encrypter returns what encrypts h's Secrets, or nil if they are published as they are.
func (r *Drafter) Encrypter(ctx context.Context, h *v1alpha1.Hydration) (*sops.Encrypter, error) {
	e, err := r.newEncrypter(ctx, h)
	if err != nil && h.Spec.State == v1alpha1.Absent {
		return nil, nil // A lost key must not block a removal, which then leaves a kept Secret as it is.
	}
	return e, err
}

func (r *Drafter) newEncrypter(ctx context.Context, h *v1alpha1.Hydration) (*sops.Encrypter, error) {
	// A published blueprint is for sites that have other recipients.
	if h.Spec.AsBlueprint != nil {
		return nil, nil
	}
	repo, err := r.Repository(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err != nil || repo.Spec.Encryption == nil {
		return nil, err
	}
	keys, err := r.keysOf(ctx, repo)
	if err != nil {
		return nil, err
	}
	spec, folder := repo.Spec.Encryption, h.Spec.Downstream.Package
	e := &sops.Encrypter{Keys: keys, Owner: draft.OwnerOf(h).String(), Readers: spec.ReadersOf(folder)}
	if site, ok := spec.MalformedSite(folder); ok {
		e.Incomplete = fmt.Errorf("%.200q in sites matches no folder: write a plain relative path, such as clusters/edge-01", site)
	}
	return e, nil
}

// keysOf returns the identities that repo's status names. It reads their Secret only when they change,
// so all sites go by the same, and a fleet costs the API server no more than one site.
func (r *Drafter) keysOf(ctx context.Context, repo *v1alpha1.Repository) (*sops.Keys, error) {
	status := repo.Status.Encryption
	waiting := problem.Poll("waiting for Repository %q to read the Secret of spec.encryption", repo.Name)
	if status == nil || status.SecretName != repo.Spec.Encryption.SecretRef.Name {
		return nil, waiting
	}
	name := repo.Namespace + "/" + status.SecretName + "/" + strings.Join(status.Recipients, ",")
	if keys, ok := r.keys.Get(name); ok {
		return keys, nil
	}
	keys, err := lookup.ReadKeys(ctx, r.Live, repo)
	if err != nil {
		return nil, err
	} else if !slices.Equal(keys.Recipients(), status.Recipients) {
		return nil, waiting
	}
	r.keys.Add(name, keys, 1)
	return keys, nil
}

// encryptWith keeps all that is recorded of job's inputs from being guessed against, unless e is nil.
func (job *renderJob) encryptWith(e *sops.Encrypter, want *draft.Want) {
	if e == nil {
		return
	}
	job.encrypter, job.unkeyed = e, job.fingerprint
	job.fingerprint = e.Digester().Fingerprint(job.unkeyed, e.Recipients())
	want.Fingerprint = job.fingerprint
	want.Inputs = want.Inputs.Keyed(e.Digester().Digest, e.Recipients())
}

// chartSalt returns the secret that a render gets, or nil if e is.
func chartSalt(e *sops.Encrypter) []byte {
	if e == nil {
		return nil
	}
	return e.Keys.ChartSalt()
}

// reencrypted returns the render that Git holds, for today's recipients, if nothing but they have
// changed. Rendering again could draw new passwords, and would count as a chart's upgrade.
func reencrypted(h *v1alpha1.Hydration, in draft.Input, job *renderJob) *draft.Render {
	if job.encrypter == nil {
		return nil
	}
	result := draft.Reencrypted(h, in, func(recipients []string) (fingerprints []string) {
		for _, salt := range job.encrypter.Keys.Salts() {
			fingerprint := salt.Digester().Fingerprint(job.unkeyed, recipients)
			if job.pinning != nil {
				fingerprint = images.Fingerprint(images.Asking(fingerprint, h.Spec.Images), h.Status.Images.Pins)
			}
			fingerprints = append(fingerprints, fingerprint)
		}
		return fingerprints
	})
	if result != nil {
		h.Status.Warnings = slices.DeleteFunc(h.Status.Warnings, isPlainWarning)
	}
	return result
}

// isPlainWarning recognizes what a render says of each Secret that it leaves in plain text.
func isPlainWarning(warning string) bool {
	return strings.Contains(warning, " is not encrypted, so everyone who reads the repository")
}

// noteReaders tells the approvers of h's draft who gains or loses access to its Secrets.
func noteReaders(h *v1alpha1.Hydration, d *draft.Draft, get blob.Getter) error {
	notes, err := d.ReaderChanges(get)
	notes = append(notes, h.Status.Draft.Warnings...)
	h.Status.Draft.Warnings = notes[:min(len(notes), maxItems)]
	return err
}

// hideSecrets takes the values of the Secrets that a chart can look up out of what its render has to say.
func (o *output) hideSecrets(published tree.Files) {
	redactor := sops.Redactor(published)
	// A warning is Sluice's own text, in which a value such as a user's name is only a word.
	for i, result := range o.Results {
		o.Results[i].Message = redactor.Hide(result.Message)
	}
	if o.err == nil {
		return
	}
	if hidden := redactor.Hide(o.err.Error()); hidden != o.err.Error() {
		o.err = &redactedError{hidden, o.err}
	}
}

// redactedError keeps the class and the reason of its cause.
type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }

func (e *redactedError) Unwrap() error { return e.cause }
