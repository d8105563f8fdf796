package catalog

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// rangeSyntax leaves out a bare version: v1 is a tag, and never means v1.4.
var rangeSyntax = regexp.MustCompile(`^[<>=!]|[~^* |]|^v?[0-9]+(\.[0-9]+)?\.[xX]`)

// IsRange reports whether a revision is a range of versions, such as ^1.2 or 1.x.
func IsRange(revision string) bool { return rangeSyntax.MatchString(revision) }

// Highest returns the highest of versions in a range, or "".
func Highest(versionRange string, versions []string) string {
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return ""
	}
	best := ""
	for _, version := range versions {
		if v, err := semver.NewVersion(version); err == nil && constraint.Check(v) && (best == "" || highestFirst(version, best) < 0) {
			best = version
		}
	}
	return best
}

// Above reports whether version is in a range, and higher than other.
func Above(versionRange, version, other string) bool {
	v, _ := semver.NewVersion(version)
	o, err := semver.NewVersion(other)
	return Highest(versionRange, []string{version}) != "" && (err != nil || v.GreaterThan(o))
}

// NoVersion answers a Want whose range holds none of versions.
func NoVersion(want Want, versions []string) Source {
	if _, err := semver.NewConstraint(want.Revision); err != nil {
		return failed(want, v1alpha1.RevisionNotFoundReason, "revision %q is not a valid range of versions", want.Revision)
	}
	return failed(want, v1alpha1.RevisionNotFoundReason,
		"package %q has no version in the range %q; %s", want.Package, want.Revision, hint(versions))
}

func hint(versions []string) string {
	if len(versions) == 0 {
		return "the package has no tags"
	}
	return "its versions are " + text.Names(versions, len(versions))
}

// highestFirst puts v10 before v9, and what is no version last.
func highestFirst(a, b string) int {
	va, errA := semver.NewVersion(a)
	vb, errB := semver.NewVersion(b)
	switch {
	case errA == nil && errB == nil:
		return cmp.Or(vb.Compare(va), strings.Compare(a, b))
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return strings.Compare(a, b)
}

func (c *Catalog) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Packages, name, func(p v1alpha1.Package, name string) int { return strings.Compare(p.Name, name) })
}

// Has reports whether a package is listed.
func (c *Catalog) Has(name string) bool {
	_, ok := c.find(name)
	return ok
}

// Versions returns a package's versions, highest first.
func (c *Catalog) Versions(name string) []string {
	i, ok := c.find(name)
	if !ok {
		return nil
	}
	return c.Packages[i].Versions
}

// Match returns the packages that a pattern of path.Match names.
func (c *Catalog) Match(pattern string) []string {
	var names []string
	for _, p := range c.Packages {
		if ok, _ := path.Match(pattern, p.Name); ok && p.Name != "." {
			names = append(names, p.Name)
		}
	}
	return names
}
