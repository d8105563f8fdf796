// Package subject describes what a command acts on: a set, a Hydration or a
// Repository. It reads and prints their names, and tells what they offer for approval.
package subject

import (
	"fmt"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Prefixes holds the word that stands before /NAME for each kind.
var Prefixes = map[string]string{
	v1alpha1.PackageVariantSetKind: "set",
	v1alpha1.HydrationKind:         "hydration",
	v1alpha1.RepositoryKind:        "repository",
}

// ParseKind reads any spelling of a kind that kubectl takes, and returns "" for others.
func ParseKind(spelling string) string {
	switch strings.TrimSuffix(strings.ToLower(spelling), "."+v1alpha1.GroupVersion.Group) {
	case "set", "sets", "pvs", "packagevariantset", "packagevariantsets":
		return v1alpha1.PackageVariantSetKind
	case "hyd", "hydration", "hydrations":
		return v1alpha1.HydrationKind
	case "repo", "repos", "srepo", "repository", "repositories":
		return v1alpha1.RepositoryKind
	}
	return ""
}

// ParseAny reads set/NAME, hydration/NAME or repository/NAME.
func ParseAny(arg string) (v1alpha1.Subject, error) {
	spelling, name, _ := strings.Cut(arg, "/")
	kind := ParseKind(spelling)
	if kind == "" || name == "" {
		return v1alpha1.Subject{}, fmt.Errorf("%q is not of the form set/NAME, hydration/NAME or repository/NAME", arg)
	}
	return v1alpha1.Subject{Kind: kind, Name: name}, nil
}

// Parse reads set/NAME or hydration/NAME.
func Parse(arg string) (v1alpha1.Subject, error) {
	if parsed, err := ParseAny(arg); err == nil && parsed.Kind != v1alpha1.RepositoryKind {
		return parsed, nil
	}
	return v1alpha1.Subject{}, fmt.Errorf("%q is not of the form set/NAME or hydration/NAME", arg)
}

// Ref names a subject, and can suggest commands on it.
type Ref struct {
	v1alpha1.Subject
	// Program is what the user types to run Sluice, such as "kubectl sluice".
	Program string
	// Scope holds the flags that lead another command to the same cluster and
	// namespace, as the same user. Each follows a space.
	Scope string
}

// IsSet reports whether r names a PackageVariantSet.
func (r Ref) IsSet() bool { return r.Kind == v1alpha1.PackageVariantSetKind }

func (r Ref) String() string { return Prefixes[r.Kind] + "/" + text.Line(r.Name, 253) }

// Other returns a reference to another subject of the same namespace.
func (r Ref) Other(kind, name string) Ref {
	r.Subject = v1alpha1.Subject{Kind: kind, Name: name}
	return r
}

// Command returns a command on r for the user to copy, in backquotes.
func (r Ref) Command(verb string, flags ...string) string {
	words := append([]string{r.Program, verb, r.String() + r.Scope}, flags...)
	return "`" + strings.Join(words, " ") + "`"
}

// ErrSuspended returns the error of a command that needs the changes of a suspended subject.
func (r Ref) ErrSuspended() error {
	return fmt.Errorf("%s is suspended, and offers no changes for review meanwhile: go on with %s", r, r.Command("resume"))
}

// FormatSelector returns a selector as --selector takes it, which is "" for every site.
func FormatSelector(s *v1alpha1.LabelSelector) string {
	selector, err := s.AsSelector()
	if err != nil {
		return "an invalid selector"
	}
	return selector.String()
}
