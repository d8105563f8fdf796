// Package images finds the images in a folder, decides which digest each stands
// for, and writes that into the files.
package images

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// The bounds of a Hydration's status.images.
const (
	maxImages = 256
	maxName   = 512
)

// Ref is an image and its digest. Without a digest it is a question.
type Ref = v1alpha1.ImagePin

// The grammar of the OCI distribution specification.
const (
	hostPart = `(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?`
	pathPart = `[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*`
)

var (
	validName   = regexp.MustCompile(`^(?:` + hostPart + `/)?` + pathPart + `(?:/` + pathPart + `)*$`)
	validTag    = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	validDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// Check refuses a pattern or a range that does not parse.
func Check(policy *v1alpha1.Images) error {
	patterns := slices.Concat(policy.Include, policy.Exclude)
	for _, f := range policy.Follow {
		if _, err := semver.NewConstraint(f.Range); err != nil {
			return problem.Stall(v1alpha1.InvalidImageReason, "images.follow: %q is not a semver range, such as 1.4.x", f.Range)
		}
		patterns = append(patterns, f.Name)
	}
	for _, pattern := range patterns {
		if name, _ := split(pattern); !doublestar.ValidatePattern(pattern) || name != pattern || strings.Contains(name, "@") {
			return problem.Stall(v1alpha1.InvalidImageReason, "images: %q is not a pattern of an image's name without its tag", pattern)
		}
	}
	return nil
}

// split cuts off the tag. A colon before a slash starts a registry's port.
func split(image string) (name, tag string) {
	if i := strings.LastIndexAny(image, ":/"); i >= 0 && image[i] == ':' {
		return image[:i], image[i+1:]
	}
	return image, "latest"
}

// question returns what must be known to pin an image, unless it stays as it is.
func question(policy *v1alpha1.Images, image string) (q Ref, ok bool) {
	name, tag := split(image)
	matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
	if strings.Contains(image, "@") || slices.ContainsFunc(policy.Exclude, matches) ||
		len(policy.Include) > 0 && !slices.ContainsFunc(policy.Include, matches) {
		return Ref{}, false
	}
	for _, f := range policy.Follow {
		if matches(f.Name) {
			return Ref{Name: name, Range: f.Range}, true
		}
	}
	return Ref{Name: name, Tag: tag}, true
}

// Question returns p without its answer.
func Question(p Ref) Ref {
	p.Digest = ""
	if p.Range != "" {
		p.Tag = ""
	}
	return p
}

// Describe names the image that p is about, for a message.
func Describe(p Ref) string {
	if p.Range != "" {
		return fmt.Sprintf("%s in the range %q", p.Name, p.Range)
	}
	return p.Name + ":" + p.Tag
}

func compare(a, b Ref) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Range, b.Range), strings.Compare(a.Tag, b.Tag))
}

func wellFormed(q Ref) bool {
	return len(q.Name) <= maxName && validName.MatchString(q.Name) && (q.Range != "" || validTag.MatchString(q.Tag))
}

// Valid reports whether p is resolved and fit to be written. Anyone who can
// push can edit a lock.
func Valid(p Ref) bool {
	inRange := p.Range == "" || p.Tag != "" && Highest(p.Range, []string{p.Tag}) == p.Tag
	return wellFormed(p) && validDigest.MatchString(p.Digest) && inRange
}

// version returns nil for a tag such as 1.4, which is moved from patch to patch.
func version(tag string) *semver.Version {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	if err != nil || !validTag.MatchString(tag) {
		return nil
	}
	return v
}

// Higher reports whether tag a is a version above b, or b is none.
func Higher(a, b string) bool {
	va, vb := version(a), version(b)
	return va != nil && (vb == nil || va.GreaterThan(vb))
}

// Highest returns the highest of the tags in a range, or "".
func Highest(within string, tags []string) (highest string) {
	constraint, err := semver.NewConstraint(within)
	if err != nil {
		return ""
	}
	for _, tag := range slices.Sorted(slices.Values(tags)) {
		if v := version(tag); v != nil && constraint.Check(v) && Higher(tag, highest) {
			highest = tag
		}
	}
	return highest
}

// Prefer chooses between two answers to one question. The kept one stands,
// unless the other is further up its range.
func Prefer(kept, other Ref) Ref {
	switch {
	case other == kept, other.Digest == "":
	case kept.Digest == "", kept.Range != "" && Higher(other.Tag, kept.Tag):
		return other
	}
	return kept
}
