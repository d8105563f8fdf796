package site

import (
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// Effect is what a change of one package means to those of its site that share no object with it.
type Effect struct {
	// CRDs is set if it adds, changes or removes one. Namespaces are those that it does that to.
	CRDs       bool
	Namespaces []string
}

// EffectOf returns the effect of replacing one listing with another. "" is no folder.
func EffectOf(get blob.Getter, before, after string) (Effect, error) {
	// A digest is counted once for each side, so what both have cancels out.
	counts, objects := map[string]int{}, map[string]summary.Object{}
	side := func(sign int) func(summary.File) {
		return func(f summary.File) {
			for _, o := range f.Objects {
				if o.Definition != nil || o.ID.Group == "" && o.ID.Kind == "Namespace" {
					counts[o.Digest], objects[o.Digest] = counts[o.Digest]+sign, o
				}
			}
		}
	}
	err := errors.Join(summarizeFolder(get, before, side(-1)), summarizeFolder(get, after, side(1)))
	var e Effect
	for digest, o := range objects {
		switch {
		case counts[digest] == 0:
		case o.Definition != nil:
			e.CRDs = true
		default:
			e.Namespaces = append(e.Namespaces, o.ID.Name)
		}
	}
	return e, err
}

// Reaches reports whether e can change the draft or the findings of a neighbour. hasRules is
// set if their Repository has any, since a policy can read an object's Namespace.
func (e Effect) Reaches(h *v1alpha1.Hydration, hasRules bool) bool {
	return e.CRDs || len(e.Namespaces) > 0 && hasRules || slices.Contains(e.Namespaces, h.CreatedNamespace())
}

// Entangled reports whether h's status rests on the very objects of another package, or on its size.
// Both packages of such a pair find that out, the second as it is drafted.
func Entangled(h *v1alpha1.Hydration) bool {
	s := &h.Status
	return s.RefusedOutput != "" || len(s.Overlaps) > 0 || s.Draft != nil && slices.Contains(s.Draft.Warnings, sizeWarning)
}
