// Package artifact turns a site's folder into an OCI artifact, signs that as cosign
// does, and describes what a Repository's registry holds.
package artifact

import (
	"path"
	"regexp"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Scheme begins the address of an artifact.
const Scheme = "oci://"

// The distribution specification sets these limits and forms.
const (
	maxName = 255
	maxTag  = 128
)

var (
	nameSegment = regexp.MustCompile(`^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$`)
	notInTag    = regexp.MustCompile(`[^\w.-]`)
)

// Destination is where a Repository's sites are mirrored.
type Destination struct {
	// URL has the Scheme, and does not end in a slash.
	URL, Tag string
}

// NewDestination returns the destination of a branch. A tag cannot hold a slash, so release/1 becomes release-1.
func NewDestination(url, branch string) Destination {
	tag := notInTag.ReplaceAllString(branch, "-")
	if strings.HasPrefix(tag, "-") {
		tag = "_" + tag // Nor can it begin with a hyphen.
	}
	return Destination{strings.TrimSuffix(url, "/"), tag[:min(len(tag), maxTag)]}
}

// DestinationOf takes a Repository that has artifacts.
func DestinationOf(repo *v1alpha1.Repository) Destination {
	return NewDestination(repo.Spec.Artifacts.URL, repo.Spec.Git.Branch)
}

func (d Destination) String() string { return d.Reference(".") }

// Repository returns the address of a site, which is "." for the Repository's whole directory.
func (d Destination) Repository(site string) string {
	return Scheme + path.Join(strings.TrimPrefix(d.URL, Scheme), site)
}

// Reference returns a site's address with its tag.
func (d Destination) Reference(site string) string { return d.Repository(site) + ":" + d.Tag }

// Check reports why no registry would take a site's artifact.
func (d Destination) Check(site string) error {
	name := strings.TrimPrefix(d.Repository(site), Scheme)
	_, below, _ := strings.Cut(name, "/")
	switch {
	case len(name) > maxName:
		return problem.Stall(v1alpha1.InvalidPathReason, "the site %q gives its artifact a name of more than %d characters", site, maxName)
	case len(below) < 2:
		return problem.Stall(v1alpha1.InvalidPathReason, "the site %q gives its artifact too short a name: add a path to %s", site, d.URL)
	}
	for segment := range strings.SplitSeq(below, "/") {
		if !nameSegment.MatchString(segment) {
			return problem.Stall(v1alpha1.InvalidPathReason, "the site %q cannot be an artifact, since no registry takes %q in a name: "+
				"use lower-case letters and digits, with one period, one or two underscores, or hyphens between them", site, segment)
		}
	}
	return nil
}
