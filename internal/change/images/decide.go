package images

import (
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// active reports whether h's status follows the pins of its scope.
func active(h *v1alpha1.Hydration) bool {
	return h.Spec.Images != nil && h.Status.Images != nil && h.Spec.State != v1alpha1.Absent && !h.Spec.Suspend && h.Pin() == nil
}

// Decide returns a scope's answers, and the keys to ask a registry about: those
// without a pin, and the ranges. A pin is kept while a status or a lock names its
// image. It comes from known, or else a status, or else a lock.
func Decide(scope Scope, known []Answer, hydrations []*v1alpha1.Hydration, ledgers []*ledger.Ledger) (page Page, open []Key) {
	kept, wanted := map[Key]Answer{}, map[Key]bool{}
	for _, a := range known {
		a.Ref = Prefer(a.Key().Question, Prefer(kept[a.Key()].Ref, a.Ref))
		kept[a.Key()] = a
	}
	named := map[Key]bool{}
	seed := func(refresh string, p Ref) {
		key := KeyOf(refresh, p)
		named[key] = true
		if a := kept[key]; p != a.Ref && Valid(p) {
			a.Refresh, a.Ref = refresh, Prefer(a.Ref, p)
			kept[key] = a
		}
	}
	for _, h := range hydrations {
		if images := h.Status.Images; images != nil {
			for _, p := range images.Pins {
				seed(images.Refresh, p)
				key := KeyOf(images.Refresh, p)
				wanted[key] = wanted[key] || active(h)
			}
		}
	}
	for _, l := range ledgers {
		for _, locked := range l.ImagesOf(scope.Set, scope.Hydration) {
			for _, p := range locked.Pins {
				seed(locked.Refresh, Ref(p))
			}
		}
	}
	for key := range named {
		a, ok := kept[key]
		if wanted[key] && (a.Digest == "" || key.Question.Range != "") {
			open = append(open, key)
		} else {
			a.Failure, ok = Failure{}, a.Digest != ""
		}
		if ok {
			page = append(page, a)
		}
	}
	slices.SortFunc(page, func(a, b Answer) int { return compareKeys(a.Key(), b.Key()) })
	slices.SortFunc(open, compareKeys)
	return page, open
}

// Behind returns the Hydrations that have yet to take a pin that another of them has.
func Behind(hydrations []*v1alpha1.Hydration) map[*v1alpha1.Hydration]bool {
	hydrations = slices.DeleteFunc(slices.Clone(hydrations), func(h *v1alpha1.Hydration) bool { return !active(h) })
	newest, behind := map[Key]Ref{}, map[*v1alpha1.Hydration]bool{}
	for _, h := range hydrations {
		for _, p := range h.Status.Images.Pins {
			key := KeyOf(h.Status.Images.Refresh, p)
			newest[key] = Prefer(newest[key], p)
		}
	}
	for _, h := range hydrations {
		if slices.ContainsFunc(h.Status.Images.Pins, func(p Ref) bool { return p != newest[KeyOf(h.Status.Images.Refresh, p)] }) {
			behind[h] = true
		}
	}
	return behind
}

// Spell returns all that Behind reads of h.
func Spell(h *v1alpha1.Hydration) string {
	if !active(h) {
		return ""
	}
	return fmt.Sprintf("%q %q", h.Status.Images.Refresh, h.Status.Images.Pins)
}
