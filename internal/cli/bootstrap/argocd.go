package bootstrap

import (
	"errors"
	"regexp"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	argoVersion = "argoproj.io/v1alpha1"
	// inCluster is Argo CD's name for the cluster that it runs in.
	inCluster = "https://kubernetes.default.svc"
)

var keyID = regexp.MustCompile(`^[0-9A-Fa-f]{16}$`)

// ArgoCD holds the settings that only Argo CD has.
type ArgoCD struct {
	// Keys are the IDs of the PGP keys of which one must have signed the tip.
	Keys []string
}

// Objects returns an Application. Argo CD keeps signing keys in a project, so with
// Keys it returns an AppProject first.
func (a ArgoCD) Objects(s Sync) ([]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	// It has no finalizer, so deleting it leaves the cluster's objects.
	spec := fields{
		"project":     "default",
		"source":      fields{"repoURL": s.URL, "targetRevision": s.Branch, "path": s.Path, "directory": fields{"recurse": true}},
		"destination": fields{"server": inCluster, "namespace": "default"},
		"syncPolicy": fields{
			// A site is empty only once that was approved.
			"automated": fields{"prune": true, "selfHeal": true, "allowEmpty": true},
			// Large CRDs do not fit the annotation that a client-side apply keeps.
			"syncOptions": []string{"ServerSideApply=true"},
		},
	}
	application := s.object(argoVersion, "Application", spec)
	if len(a.Keys) == 0 {
		return encode(application)
	}
	if s.Name == "default" {
		return nil, errors.New(`the name "default" would replace Argo CD's default project: choose another`)
	}
	var keys []fields
	for _, key := range a.Keys {
		if !keyID.MatchString(key) {
			return nil, errors.New("a key's ID is the last 16 hex digits of its PGP fingerprint")
		}
		keys = append(keys, fields{"keyID": strings.ToUpper(key)})
	}
	spec["project"] = s.Name
	return encode(s.object(argoVersion, "AppProject", fields{
		"sourceRepos":              []string{s.URL},
		"destinations":             []fields{{"server": inCluster, "namespace": "*"}},
		"clusterResourceWhitelist": []fields{{"group": "*", "kind": "*"}},
		"signatureKeys":            keys,
	}), application)
}

// Notes says what a Repository has that a does not use.
func (a ArgoCD) Notes(repo *v1alpha1.RepositorySpec) (notes []string) {
	if repo.SecretRef != nil {
		notes = append(notes, "The Repository uses credentials. If reading takes any, give Argo CD read-only ones with `argocd repo add`.")
	}
	if repo.Commit.SigningSecretRef != nil && len(a.Keys) == 0 {
		notes = append(notes, "The Repository signs its commits. Argo CD checks them only with --verify-key.")
	}
	return notes
}
