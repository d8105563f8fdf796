// Package rollback decides what `sluice rollback` and `sluice unpin` write into a
// spec, and reports what a pin does to each site.
package rollback

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The lengths of a commit's hash.
const (
	fullCommit  = 40
	shortCommit = 12
)

var commitPattern = regexp.MustCompile(`^[0-9a-f]{4,40}$`)

// ParseVersion returns the value of --to in the spelling of spec.rollback.to. A commit may still be abbreviated.
func ParseVersion(to string) (string, error) {
	switch lower := strings.ToLower(to); {
	case lower == "previous":
		return v1alpha1.RollbackPrevious, nil
	case lower == "last-healthy", lower == "lasthealthy":
		return v1alpha1.RollbackLastHealthy, nil
	case commitPattern.MatchString(lower):
		return lower, nil
	}
	return "", fmt.Errorf("--to %q is not previous, last-healthy, or 4 to 40 hex digits of a commit", to)
}

// Describe returns a pin's version and its selector, which may be nil, as part of a sentence.
func Describe(to string, selector *v1alpha1.LabelSelector) string {
	version := "commit " + blob.Short(to, shortCommit)
	switch to {
	case v1alpha1.RollbackPrevious:
		version = "the previous version"
	case v1alpha1.RollbackLastHealthy:
		version = "the last healthy version"
	}
	if labels := subject.FormatSelector(selector); labels != "" {
		return version + " for the sites with " + labels
	}
	return version
}

// Complete looks up an abbreviated commit in the sites' histories.
func Complete(s subject.Ref, to string, sites []v1alpha1.Hydration) (string, error) {
	if (v1alpha1.Rollback{To: to}).IsRelative() || len(to) == fullCommit {
		return to, nil
	}
	found := sets.New[string]()
	for _, h := range sites {
		for _, p := range h.Status.History {
			if strings.HasPrefix(p.Commit, to) {
				found.Insert(p.Commit)
			}
		}
	}
	switch commits := sets.List(found); len(commits) {
	case 0:
		return "", fmt.Errorf("no commit in %s starts with %s: pick one there, or give all 40 digits from `git log`",
			s.Command("history"), to)
	case 1:
		return commits[0], nil
	default:
		return "", fmt.Errorf("%s could be %s: give more digits", to, text.Names(commits, len(commits)))
	}
}

// Pin sets o's spec.rollback. It refuses to replace a pin in two cases:
//   - with "previous", which by then may mean the very version that was rolled back;
//   - with the same relative name, which would do nothing, since a name is resolved only once.
func Pin(s subject.Ref, o conditions.Object, sites []v1alpha1.Hydration, pin v1alpha1.SetRollback) error {
	refusal := "" // It stays empty unless there is a pin already.
	same := false
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		if was := o.Spec.Rollback; was != nil {
			refusal = fmt.Sprintf("%s is already pinned to %s: name a commit with --to, or run %s first",
				s, Describe(pinnedTo(o), nil), s.Command("unpin"))
			same = *was == pin.Rollback
		} else if o.Spec.FleetRollback != nil {
			refusal = DescribeSetPin(s, o) + "; or name a commit with --to"
		}
		o.Spec.Rollback = &pin.Rollback
	case *v1alpha1.PackageVariantSet:
		if was := o.Spec.Rollback; was != nil {
			refusal = fmt.Sprintf("%s is already pinned to %s", s, Describe(was.To, was.Selector))
			same = was.To == pin.To
			if subject.FormatSelector(was.Selector) != subject.FormatSelector(pin.Selector) {
				return fmt.Errorf("%s, and a set has one pin: run %s first, or roll back single Hydrations", refusal, s.Command("unpin"))
			}
		} else if n := len(subject.Filter(sites, IsAutomatic)); n > 0 {
			refusal = fmt.Sprintf("%s is already pinned by an automatic rollback of %s", s, text.Count(n, "site"))
		}
		if refusal != "" {
			refusal += ": name a commit with --to, or run " + s.Command("unpin") + " first"
		}
		o.Spec.Rollback = &pin
	}
	if refusal != "" && pin.To == v1alpha1.RollbackPrevious || same && pin.IsRelative() {
		return errors.New(refusal)
	}
	return nil
}

// ErrNotPinned says that Unpin has found no pin to remove.
var ErrNotPinned = errors.New("not pinned")

// Unpin removes o's spec.rollback, and asks a set to lift its automatic rollback.
func Unpin(s subject.Ref, o conditions.Object, now time.Time) error {
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		if o.Pin() == nil {
			return ErrNotPinned
		}
		if o.Spec.Rollback == nil {
			return errors.New(DescribeSetPin(s, o))
		}
		o.Spec.Rollback = nil
	case *v1alpha1.PackageVariantSet:
		if c := o.Status.Counts; c != nil && c.Pinned > 0 {
			// An automatic rollback is not in the set's spec. A new reconcile request lifts it.
			metav1.SetMetaDataAnnotation(&o.ObjectMeta, v1alpha1.ReconcileRequestAnnotation, now.UTC().Format(time.RFC3339Nano))
		} else if o.Spec.Rollback == nil {
			return ErrNotPinned
		}
		o.Spec.Rollback = nil
	}
	return nil
}

// pinnedTo returns the commit of h's pin, or its name until that is resolved.
func pinnedTo(h *v1alpha1.Hydration) string {
	if resolved := h.Status.Rollback; resolved != nil && resolved.To == h.Pin().To {
		return resolved.Commit
	}
	return h.Pin().To
}

// IsAutomatic reports whether h's set has rolled it back after a failed rollout.
func IsAutomatic(h *v1alpha1.Hydration) bool {
	return h.Spec.FleetRollback != nil && h.Spec.FleetRollback.Rollout != ""
}

func hasOwnPin(h *v1alpha1.Hydration) bool { return h.Spec.Rollback != nil }

// DescribeSetPin says why h has a spec.fleetRollback, and what lifts it.
func DescribeSetPin(s subject.Ref, h *v1alpha1.Hydration) string {
	unpin := s.Other(v1alpha1.PackageVariantSetKind, h.OwningSet()).Command("unpin")
	if IsAutomatic(h) {
		return fmt.Sprintf("%s is pinned by an automatic rollback of its set: "+
			"that is lifted by a change of the set's upstream, targets or blueprint, or by %s", s, unpin)
	}
	return fmt.Sprintf("%s is pinned by its set: %s lifts that", s, unpin)
}
