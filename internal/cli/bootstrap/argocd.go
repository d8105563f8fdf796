package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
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
	// SourceIntegrity writes Keys in the form that Argo CD 3.5 has added. Every version up to the next
	// major one heeds signatureKeys, while an earlier one may drop sourceIntegrity and then verify nothing.
	SourceIntegrity bool
	// NotificationsPatch asks for the settings of Argo CD's notifications in place of the objects.
	NotificationsPatch bool
}

// Objects returns an Application. Argo CD keeps signing keys in a project, so with
// Keys it returns an AppProject first.
func (a ArgoCD) Objects(s Sync) ([]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if a.NotificationsPatch {
		return notificationsPatch(s)
	}
	address, ref := s.source()
	folder := s.Path
	if s.FromRegistry() {
		folder = "."
	}
	// It has no finalizer, so deleting it leaves the cluster's objects.
	spec := fields{
		"project":     "default",
		"source":      fields{"repoURL": address, "targetRevision": ref, "path": folder, "directory": fields{"recurse": true}},
		"destination": fields{"server": inCluster, "namespace": "default"},
		"syncPolicy": fields{
			// A site is empty only once that was approved.
			"automated": fields{"prune": true, "selfHeal": true, "allowEmpty": true},
			// Large CRDs do not fit the annotation that a client-side apply keeps.
			"syncOptions": []string{"ServerSideApply=true"},
		},
	}
	application := s.object(argoVersion, "Application", spec)
	if s.Health.URL != "" {
		if err := subscribe(application, s); err != nil {
			return nil, err
		}
	}
	switch verifies := len(a.Keys) > 0 || a.SourceIntegrity; {
	case verifies && s.FromRegistry():
		return nil, errors.New("--verify-key is for commits, and Argo CD verifies no artifact: to read Git, give its address with --url")
	case s.Artifact.Insecure:
		return encode(plainRegistry(s), application)
	case !verifies:
		return encode(application)
	}
	project, err := a.project(s)
	if err != nil {
		return nil, err
	}
	spec["project"] = s.Name
	return encode(project, application)
}

// plainRegistry returns the Secret that lets Argo CD read a registry without TLS.
func plainRegistry(s Sync) fields {
	address, _ := s.source()
	secret := s.secret(s.Name+"-registry", fields{"type": "oci", "url": address, "insecureOCIForceHttp": "true"})
	metadata, _ := secret["metadata"].(fields)
	metadata["labels"] = fields{"argocd.argoproj.io/secret-type": "repository"}
	return secret
}

func (a ArgoCD) project(s Sync) (fields, error) {
	switch {
	case len(a.Keys) == 0:
		return nil, errors.New("--source-integrity needs the keys to trust: give them with --verify-key")
	case s.Name == "default":
		return nil, errors.New(`the name "default" would replace Argo CD's default project: choose another`)
	}
	var ids []string
	var signatureKeys []fields
	for _, key := range a.Keys {
		if !keyID.MatchString(key) {
			return nil, errors.New("a key's ID is the last 16 hex digits of its PGP fingerprint")
		}
		id := strings.ToUpper(key)
		ids = append(ids, id)
		signatureKeys = append(signatureKeys, fields{"keyID": id})
	}
	spec := fields{
		"sourceRepos":              []string{s.URL},
		"destinations":             []fields{{"server": inCluster, "namespace": "*"}},
		"clusterResourceWhitelist": []fields{{"group": "*", "kind": "*"}},
	}
	if a.SourceIntegrity {
		// A source that no pattern matches is not verified, so the policy covers all.
		policy := fields{"repos": []fields{{"url": "*"}}, "gpg": fields{"mode": "head", "keys": ids}}
		spec["sourceIntegrity"] = fields{"git": fields{"policies": []fields{policy}}}
	} else {
		spec["signatureKeys"] = signatureKeys
	}
	return s.object(argoVersion, "AppProject", spec), nil
}

// Notes says what a Repository has that a does not use, and what the cluster needs besides the objects.
func (a ArgoCD) Notes(s Sync, repo *v1alpha1.RepositorySpec) (notes []string) {
	if a.NotificationsPatch {
		return nil
	}
	const defaultMinutes = 3
	artifacts := cmp.Or(repo.Artifacts, &v1alpha1.Artifacts{})
	if s.FromRegistry() && artifacts.SecretRef != nil || !s.FromRegistry() && repo.SecretRef != nil {
		notes = append(notes, "The Repository uses credentials. If reading takes any, give Argo CD read-only ones with `argocd repo add`.")
	}
	switch {
	case s.FromRegistry() && artifacts.SigningSecretRef != nil:
		notes = append(notes, "The Repository signs its artifacts, but Argo CD cannot verify them. Let only Sluice push to the registry.")
	case !s.FromRegistry() && repo.Commit.SigningSecretRef != nil && len(a.Keys) == 0:
		notes = append(notes, "The Repository signs its commits. Argo CD checks them only with --verify-key.")
	}
	if s.minutes() > defaultMinutes {
		notes = append(notes, s.intervalNote("set timeout.reconciliation in argocd-cm to"))
	}
	if s.Health.URL != "" {
		notes = append(notes,
			fmt.Sprintf("To report, Argo CD needs the token of the Secret %s, as %s in argocd-notifications-secret.",
				s.Health.Site, tokenKey(s)),
			"It also needs settings: run this command again with --notifications-patch, and pipe that to",
			"  kubectl -n "+s.Namespace+" patch configmap argocd-notifications-cm --patch-file /dev/stdin")
	}
	return notes
}
