// Package proposal decides what `sluice pkg push` and `sluice pkg delete` write into
// the Hydration that publishes a blueprint, and reads the manager's answer.
package proposal

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// CheckPackage checks the Repository and the path that a blueprint is to have.
func CheckPackage(p v1alpha1.Downstream) error {
	if p.Repo == "" {
		return errors.New("name the package's Repository with --repo")
	}
	if strings.Contains(p.Package, "@") {
		return fmt.Errorf("the package %q has an @, which starts a version: Sluice numbers those itself", p.Package)
	}
	return tree.CheckPath(p.Package)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// PublisherName returns the name for a new Hydration that publishes p. It is "repo.package"
// where that is a legal name which no other package can have. Otherwise it ends in a hash.
func PublisherName(p v1alpha1.Downstream) string {
	const maxLength = 200 // The ConfigMap's name is longer.
	var parts []string
	exact := true
	for _, part := range append([]string{p.Repo}, strings.Split(p.Package, "/")...) {
		legal := strings.Trim(notInName.ReplaceAllString(strings.ToLower(part), "-"), "-")
		parts = append(parts, cmp.Or(legal, "x"))
		exact = exact && legal == part
	}
	name := strings.Join(parts, ".")
	if exact && len(name) <= maxLength {
		return name
	}
	return text.Name(name, maxLength) + "-" + blob.Short(blob.SumJSON(p), 8)
}

// FindPublisher returns the Hydration that publishes p, or nil if there is none yet.
// s has the name that a new one would get.
func FindPublisher(s subject.Ref, p v1alpha1.Downstream, all []v1alpha1.Hydration) (*v1alpha1.Hydration, error) {
	found := subject.Filter(all, func(h *v1alpha1.Hydration) bool { return h.Spec.Downstream.Folder() == p })
	if len(found) == 0 {
		if slices.ContainsFunc(all, func(h v1alpha1.Hydration) bool { return h.Name == s.Name }) {
			return nil, fmt.Errorf("%s exists, and publishes another folder", s)
		}
		return nil, nil
	}
	// A Hydration that has given the folder up may still exist beside its successor.
	present := slices.IndexFunc(found, func(h v1alpha1.Hydration) bool { return h.Spec.State != v1alpha1.Absent })
	h := &found[max(0, present)]
	s.Name = h.Name
	switch {
	case h.Spec.AsBlueprint == nil:
		return nil, fmt.Errorf("%q is no blueprint: %s publishes deployable objects there", p.Package, s)
	case h.Spec.Suspend:
		return nil, fmt.Errorf("%s, which publishes this package, is suspended", s)
	}
	return h, nil
}

// Answered reports whether the manager has drafted or published h's spec, or cannot.
func Answered(h *v1alpha1.Hydration) bool {
	// The manager may hear of the Hydration before its ConfigMap.
	early := h.Phase() == v1alpha1.PhaseFailed && h.Spec.Upstream.ConfigMap != "" && h.Status.Blueprint == ""
	return !subject.StateOf(h).Drafting && !early && (h.Waiting() || subject.IsSettled(h) || h.Status.Stalled())
}
