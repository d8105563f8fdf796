package proposal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxDeleteVersions is the bound of spec.asBlueprint.deleteVersions.
const maxDeleteVersions = 256

// Deletion proposes to delete a blueprint, or one of its versions.
type Deletion struct {
	From v1alpha1.Downstream
	// Version is empty to delete the package with all its versions.
	Version string
}

// CheckUnused refuses to delete a whole package that any of all uses. That includes
// the Hydrations that follow its branch, and so use none of its tags.
func (d Deletion) CheckUnused(publisher *v1alpha1.Hydration, all []v1alpha1.Hydration) error {
	if d.Version != "" || publisher.Status.Published == nil || publisher.Status.Published.Output == "" {
		return nil
	}
	var users []string
	for _, h := range all {
		if up := h.Spec.Upstream; up.Repo == d.From.Repo && up.Package == d.From.Package && h.Spec.State != v1alpha1.Absent {
			users = append(users, h.Name)
		}
	}
	if len(users) > 0 {
		return fmt.Errorf("%s is not deleted: it is in use by Hydration %s", d.From.Package, text.Names(users, len(users)))
	}
	return nil
}

// Apply writes the request into h's spec.
func (d Deletion) Apply(s subject.Ref, h *v1alpha1.Hydration) error {
	var versions []string
	if h.Spec.AsBlueprint != nil && !subject.IsSettled(h) {
		versions = h.Spec.AsBlueprint.DeleteVersions
	}
	switch {
	case d.Version == "" && h.Spec.State == v1alpha1.Absent:
		return nil
	case d.Version == "":
		h.Spec.State = v1alpha1.Absent
		versions = versionsUpTo(h.Status.Published)
	case h.Spec.State == v1alpha1.Absent:
		return fmt.Errorf("the whole package is being deleted in %s: push it again to keep it", s)
	case !subject.IsSettled(h) && len(versions) == 0:
		return fmt.Errorf("%s has to publish its change first: %s", s, subject.StateOf(h).Message)
	case !slices.Contains(versions, d.Version):
		versions = append(versions, d.Version)
	}
	h.Spec.AsBlueprint = &v1alpha1.BlueprintOutput{DeleteVersions: versions}
	return nil
}

// versionsUpTo returns the last version and those before it, whether or not they
// still exist.
func versionsUpTo(published *v1alpha1.PublishedStatus) (versions []string) {
	if published == nil {
		return nil
	}
	last, _ := strconv.Atoi(strings.TrimPrefix(published.Version, "v")) // No version is 0.
	for n := max(1, last-maxDeleteVersions+1); n <= last; n++ {
		versions = append(versions, "v"+strconv.Itoa(n))
	}
	return versions
}

// Refusal says why h has answered the request without a draft that deletes, or
// returns nil. before is h ahead of the request.
func (d Deletion) Refusal(before, h *v1alpha1.Hydration) error {
	now := subject.StateOf(h)
	switch {
	case h.Status.Stalled():
		return errors.New(now.Message)
	case d.Version == "":
		return nil
	case subject.IsSettled(h), before.Waiting() && h.Generation != before.Generation && now.Digest == before.Status.Draft.Digest:
		return fmt.Errorf("%s has no version %s", d.From.Package, d.Version)
	}
	return nil
}
