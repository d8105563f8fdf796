package images

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of a Repository's status.images.failures.
const (
	maxFailures = 10
	maxMessage  = 1024
)

// Scope is who shares pins: a set, or else one Hydration.
type Scope struct {
	Set       string `json:"set,omitempty"`
	Hydration string `json:"hydration,omitempty"`
}

// ScopeOf returns h's scope.
func ScopeOf(h *v1alpha1.Hydration) Scope {
	if set := h.OwningSet(); set != "" {
		return Scope{Set: set}
	}
	return Scope{Hydration: h.Name}
}

// Key is a question that one scope gets one answer to.
type Key struct {
	Refresh  string
	Question Ref
}

// KeyOf returns the key that p answers, or asks about.
func KeyOf(refresh string, p Ref) Key { return Key{refresh, Question(p)} }

// Answer is a pin, or the reason why there is none.
type Answer struct {
	Refresh string `json:"refresh,omitempty"`
	Ref
	Failure Failure `json:"failure,omitzero"`
}

// Failure is a condition's reason and message.
type Failure struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Key returns what a answers.
func (a Answer) Key() Key { return KeyOf(a.Refresh, a.Ref) }

func compareKeys(a, b Key) int {
	return cmp.Or(strings.Compare(a.Refresh, b.Refresh), compare(a.Question, b.Question))
}

// Page is one scope's answers, sorted by key.
type Page []Answer

// Find returns the answer to key, or the zero Answer.
func (p Page) Find(key Key) Answer {
	if i, ok := slices.BinarySearchFunc(p, key, func(a Answer, key Key) int { return compareKeys(a.Key(), key) }); ok {
		return p[i]
	}
	return Answer{}
}

// Resolved is what one Repository answers, by the name of a set or a Hydration.
type Resolved struct {
	Sets       map[string]Page `json:"sets,omitempty"`
	Hydrations map[string]Page `json:"hydrations,omitempty"`
}

// Page returns a scope's answers.
func (b *Resolved) Page(s Scope) Page {
	if s.Set != "" {
		return b.Sets[s.Set]
	}
	return b.Hydrations[s.Hydration]
}

// NewResolved binds pages, and sums them up. It leaves out the failure of an image
// that has a pin: that changes nothing for a site, and so must not wake one.
func NewResolved(pages map[Scope]Page) (*Resolved, v1alpha1.PinsStatus) {
	b, status := &Resolved{Sets: map[string]Page{}, Hydrations: map[string]Page{}}, v1alpha1.PinsStatus{}
	for scope, page := range pages {
		page = slices.Clone(page)
		if len(page) == 0 {
			continue
		}
		for i, a := range page {
			if a.Failure != (Failure{}) {
				status.Failures = append(status.Failures, text.Line(a.Failure.Message, maxMessage))
			}
			if a.Digest != "" {
				status.Count++
				page[i].Failure = Failure{}
			}
		}
		if scope.Set != "" {
			b.Sets[scope.Set] = page
		} else {
			b.Hydrations[scope.Hydration] = page
		}
	}
	slices.Sort(status.Failures)
	status.Failures = slices.Compact(status.Failures)
	status.Failures = status.Failures[:min(maxFailures, len(status.Failures))]
	return b, status
}
