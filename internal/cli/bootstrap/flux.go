package bootstrap

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Flux holds the settings that only Flux has.
type Flux struct {
	// Secret names the cluster's credentials, and VerifySecret the public keys of which one must
	// have signed the tip or the artifact. CertSecret names a registry's CA. Each may be "".
	Secret, VerifySecret, CertSecret string
	// GitHubApp says that Secret holds a GitHub App, which Flux refuses unless it is told.
	GitHubApp bool
	// DecryptionSecret names the keys with which Flux opens what SOPS has encrypted. It may be "".
	DecryptionSecret string
	// Wait makes the Kustomization ready only once its objects are.
	Wait bool
}

// Objects returns a source and a Kustomization, and a Provider and an Alert if the cluster reports its health.
func (f Flux) Objects(s Sync) ([]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if err := f.check(s); err != nil {
		return nil, err
	}
	var objects []fields
	if s.FromRegistry() && f.VerifySecret == "" && s.Artifact.PublicKey != "" {
		f.VerifySecret = s.Name + "-cosign"
		objects = append(objects, s.secret(f.VerifySecret, fields{"cosign.pub": s.Artifact.PublicKey}))
	}
	objects = append(objects,
		s.object("source.toolkit.fluxcd.io/v1", sourceKind(s), f.source(s)),
		s.object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", f.kustomization(s)),
	)
	if s.Health.URL == "" {
		return encode(objects...)
	}
	const version = "notification.toolkit.fluxcd.io/v1beta3"
	provider := s.object(version, "Provider", fields{
		"type": "generic-hmac", "address": s.Health.address("flux"), "secretRef": fields{"name": tokenSecret(s)},
	})
	alert := s.object(version, "Alert", fields{
		"providerRef": fields{"name": s.Name}, "eventSeverity": "info",
		// With this, Sluice notices a cluster that reports for another site's folder.
		"eventMetadata": fields{"path": s.Path},
		"eventSources":  []fields{{"kind": "Kustomization", "name": s.Name}},
	})
	// The Alert comes first, so that it does not miss the Kustomization's first event.
	return encode(append([]fields{provider, alert}, objects...)...)
}

func (f Flux) check(s Sync) error {
	for _, secret := range []struct{ holds, name string }{
		{"credentials", f.Secret}, {"public keys", f.VerifySecret}, {"decryption keys", f.DecryptionSecret},
		{"certificates", f.CertSecret},
	} {
		if secret.name == "" {
			continue
		}
		if err := checkName("name of the "+secret.holds+"' Secret", secret.name, validation.IsDNS1123Subdomain); err != nil {
			return err
		}
	}
	switch {
	case f.CertSecret != "" && !s.FromRegistry():
		return errors.New("--cert-secret is for an oci:// URL: for Git, put ca.crt into the Secret of --secret")
	case f.GitHubApp && s.FromRegistry():
		return errors.New("a GitHub App cannot log in to a registry: give --secret a Docker config, or give Git's address with --url")
	case f.GitHubApp && isSSH(s.URL):
		return errors.New("a GitHub App cannot log in over SSH: give an https:// address with --url")
	case f.GitHubApp && f.Secret == "":
		return errors.New("--github-app needs the Secret with the App's ID and private key: name it with --secret")
	case f.Secret == "" && isSSH(s.URL):
		return errors.New("over SSH, Flux needs a Secret with identity and known_hosts: name it with --secret")
	}
	return nil
}

func sourceKind(s Sync) string {
	if s.FromRegistry() {
		return "OCIRepository"
	}
	return "GitRepository"
}

func (f Flux) source(s Sync) fields {
	address, ref := s.source()
	spec := fields{"url": address, "ref": fields{"branch": ref}, "interval": s.interval()}
	verify := fields{"mode": "HEAD"}
	if s.FromRegistry() {
		spec["ref"], verify = fields{"tag": ref}, fields{"provider": "cosign"}
	}
	if f.Secret != "" {
		spec["secretRef"] = fields{"name": f.Secret}
	}
	if f.CertSecret != "" {
		spec["certSecretRef"] = fields{"name": f.CertSecret}
	}
	if s.Artifact.Insecure {
		spec["insecure"] = true
	}
	if f.GitHubApp {
		spec["provider"] = "github"
	}
	if f.VerifySecret != "" {
		verify["secretRef"], spec["verify"] = fields{"name": f.VerifySecret}, verify
	}
	return spec
}

func (f Flux) kustomization(s Sync) fields {
	spec := fields{
		"sourceRef": fields{"kind": sourceKind(s), "name": s.Name},
		"path":      "./" + s.Path,
		"interval":  "10m", "retryInterval": "1m",
		// Prune, because a removal from Git was approved. Orphan, because deleting the Kustomization was not.
		"prune": true, "deletionPolicy": "Orphan",
	}
	if s.Path == "." || s.FromRegistry() {
		spec["path"] = "./"
	}
	// Unless it waits, Flux reports success as soon as it has applied.
	if f.Wait || s.Health.URL != "" {
		spec["wait"] = true
	}
	if f.DecryptionSecret != "" {
		spec["decryption"] = fields{"provider": "sops", "secretRef": fields{"name": f.DecryptionSecret}}
	}
	return spec
}

func tokenSecret(s Sync) string { return s.Name + "-health" }

// Notes says what a Repository has that f does not use, and what the cluster needs besides the objects.
func (f Flux) Notes(s Sync, repo *v1alpha1.RepositorySpec) (notes []string) {
	if s.FromRegistry() {
		notes = f.registryNotes(s, repo.Artifacts)
	} else {
		notes = f.gitNotes(s, repo)
	}
	if s.Health.URL != "" {
		notes = append(notes, fmt.Sprintf("To report, the cluster needs the Secret %s/%s, with the same token as the Secret %s.",
			s.Namespace, tokenSecret(s), s.Health.Site))
	}
	return notes
}

func (f Flux) gitNotes(s Sync, repo *v1alpha1.RepositorySpec) (notes []string) {
	if repo.SecretRef != nil && f.Secret == "" {
		notes = append(notes, "The Repository uses credentials. "+
			"If reading takes any, give the cluster read-only ones, and name their Secret with --secret. "+
			"For a GitHub App, add --github-app.")
	}
	if repo.Commit.SigningSecretRef != nil && f.VerifySecret == "" {
		notes = append(notes, "The Repository signs its commits. Flux checks them only with --verify-secret.")
	}
	if s.minutes() > 1 {
		notes = append(notes, s.intervalNote("the interval is"))
	}
	return notes
}

// registryNotes takes a spec that may be nil.
func (f Flux) registryNotes(s Sync, spec *v1alpha1.Artifacts) (notes []string) {
	if spec != nil && spec.SecretRef != nil && f.Secret == "" {
		notes = append(notes, "The Repository logs in to its registry. If reading takes a login, give the cluster one for its own site, "+
			"and name that Docker config Secret with --secret. A private CA takes --cert-secret.")
	}
	if f.VerifySecret == "" && s.Artifact.PublicKey == "" {
		notes = append(notes, "Flux will verify no signature. That takes spec.artifacts.signingSecretRef in the Repository, "+
			"and without a Repository to read the key from, --verify-secret.")
	}
	return notes
}
