package bootstrap

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Flux holds the settings that only Flux has.
type Flux struct {
	// Secret names the cluster's Git credentials, and VerifySecret the public keys
	// of which one must have signed the tip. Each may be "".
	Secret, VerifySecret string
	// Wait makes the Kustomization ready only once its objects are.
	Wait bool
}

// Objects returns a GitRepository and a Kustomization.
func (f Flux) Objects(s Sync) ([]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	source := fields{"url": s.URL, "ref": fields{"branch": s.Branch}, "interval": "1m"}
	if f.Secret != "" {
		if err := checkName("name of the credentials' Secret", f.Secret, validation.IsDNS1123Subdomain); err != nil {
			return nil, err
		}
		source["secretRef"] = fields{"name": f.Secret}
	} else if isSSH(s.URL) {
		return nil, errors.New("over SSH, Flux needs a Secret with identity and known_hosts: name it with --secret")
	}
	if f.VerifySecret != "" {
		if err := checkName("name of the public keys' Secret", f.VerifySecret, validation.IsDNS1123Subdomain); err != nil {
			return nil, err
		}
		source["verify"] = fields{"mode": "HEAD", "secretRef": fields{"name": f.VerifySecret}}
	}
	sync := fields{
		"sourceRef": fields{"kind": "GitRepository", "name": s.Name},
		"path":      "./" + s.Path,
		"interval":  "10m", "retryInterval": "1m",
		// Prune, because a removal from Git was approved. Orphan, because deleting the Kustomization was not.
		"prune": true, "deletionPolicy": "Orphan",
	}
	if s.Path == "." {
		sync["path"] = "./"
	}
	if f.Wait {
		sync["wait"] = true
	}
	return encode(
		s.object("source.toolkit.fluxcd.io/v1", "GitRepository", source),
		s.object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", sync),
	)
}

// Notes says what a Repository has that f does not use.
func (f Flux) Notes(repo *v1alpha1.RepositorySpec) (notes []string) {
	if repo.SecretRef != nil && f.Secret == "" {
		notes = append(notes, "The Repository uses credentials. "+
			"If reading takes any, give the cluster read-only ones, and name their Secret with --secret.")
	}
	if repo.Commit.SigningSecretRef != nil && f.VerifySecret == "" {
		notes = append(notes, "The Repository signs its commits. Flux checks them only with --verify-secret.")
	}
	return notes
}
