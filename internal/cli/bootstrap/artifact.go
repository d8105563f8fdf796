package bootstrap

import (
	"errors"
	"net/url"
	"strings"

	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

// Artifact is what a cluster needs to read its site from a registry, besides the URL and the branch.
type Artifact struct {
	// Site starts from the Repository's directory.
	Site string
	// Insecure is set for plain HTTP.
	Insecure bool
	// PublicKey is the Repository's, if it signs its artifacts.
	PublicKey string
}

// FromRegistry reports whether the cluster reads an artifact, rather than Git.
func (s Sync) FromRegistry() bool { return strings.HasPrefix(s.URL, artifact.Scheme) }

func (s Sync) destination() artifact.Destination { return artifact.NewDestination(s.URL, s.Branch) }

// source returns the address that the cluster reads, and the branch or the tag.
func (s Sync) source() (address, ref string) {
	if !s.FromRegistry() {
		return s.URL, s.Branch
	}
	return s.destination().Repository(s.Artifact.Site), s.destination().Tag
}

// checkArtifact does not quote the address, which may hold a credential.
func (s Sync) checkArtifact() error {
	u, err := url.Parse(s.URL)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(s.URL, "@?# \t") || strings.Contains(u.Path, ":") {
		return errors.New("the URL must have the form oci://HOST/PATH, with no credentials or tag: " +
			"it is the Repository's spec.artifacts.url, and the tag is the branch")
	}
	return s.destination().Check(s.Artifact.Site)
}
