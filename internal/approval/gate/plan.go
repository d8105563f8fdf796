// Package gate decides which drafts may go to Git now.
package gate

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Plan is the drafts of one set, with the terms on which they go. Publishing them does
// not change it.
type Plan struct {
	// UID is the set's.
	UID types.UID `json:"uid"`
	// AutoRollback says that approving the drafts also allows undoing them.
	AutoRollback bool `json:"autoRollback,omitempty"`
	// Entries are sorted by Hydration.
	Entries []Entry `json:"entries"`
	// Terms is nil in a plan of the first release.
	Terms *Terms `json:"terms,omitempty"`
	// Refused are the blueprints that a Reject keeps from reaching further sites.
	Refused []string `json:"refused,omitempty"`
	// Settled counts, in what an Approval covers, the entries that are left out since Git had their drafts already.
	Settled int32 `json:"settled,omitempty"`

	// list lets the next plan share the pages that have not changed.
	list blob.List[Entry]
	// census is that of all entries, if they are in pages.
	census *Census
	// inGit has a flag for each page, which is set once all its drafts were found in Git.
	inGit map[string]*atomic.Bool
}

// Census counts a plan's entries by their terms. The root of a long plan has it, so that a review need not read every page.
type Census struct {
	Sites     int `json:"sites"`
	Checked   int `json:"checked,omitempty"`
	Reverting int `json:"reverting,omitempty"`
	// Guarded counts those whose own quorum asks for more than any one approver.
	Guarded int `json:"guarded,omitempty"`
}

// add counts an entry, or with -1 takes it out.
func (c *Census) add(e *Entry, n int) {
	c.Sites += n
	if e.Terms.Health != "" {
		c.Checked += n
	}
	if e.Terms.RevertsEdits {
		c.Reverting += n
	}
	if len(describeQuorum(e.Terms.Quorum)) > 0 {
		c.Guarded += n
	}
}

func (p *Plan) count() (c Census) {
	if p.census != nil {
		return *p.census
	}
	for i := range p.Entries {
		c.add(&p.Entries[i], 1)
	}
	return c
}

// StoredPlan is a plan as the store has it, if it has pages. E is an Entry, or a pointer to one.
type StoredPlan[E any] struct {
	*Plan
	Entries blob.List[E] `json:"entries"`
	Census  *Census      `json:"census"`
}

// References returns the digests of the blobs that s needs.
func (s *StoredPlan[E]) References() []string { return s.Entries.Pages() }

// Decode implements blob.Paged.
func (p *Plan) Decode(data []byte, get blob.Getter, earlier []*Plan) (pageBytes int, _ error) {
	stored := StoredPlan[Entry]{Plan: p}
	if err := json.Unmarshal(data, &stored); err != nil {
		return 0, err
	}
	var lists []blob.List[Entry]
	for _, other := range earlier {
		lists = append(lists, other.list)
	}
	err := stored.Entries.Read(get, lists)
	p.Entries, p.list, p.census = stored.Entries.Items, stored.Entries, stored.Census
	p.inGit = map[string]*atomic.Bool{}
	for _, digest := range p.list.Pages() {
		p.inGit[digest] = &atomic.Bool{}
		for _, other := range earlier {
			p.inGit[digest] = cmp.Or(other.inGit[digest], p.inGit[digest])
		}
	}
	return stored.Entries.Bytes(), err
}

// Entry is one Hydration's draft.
type Entry struct {
	Hydration string `json:"hydration"`
	Draft     string `json:"draft"`
	Sequence  int64  `json:"sequence"`
	Change    string `json:"change,omitempty"`
	// Removal is set for a draft that leaves no lock to show that it is in Git.
	Removal bool `json:"removal,omitempty"`
	// Labels are the site's. They are in the plan so that no later change of a
	// label widens an Approval.
	Labels map[string]string `json:"labels,omitempty"`

	Effect string    `json:"effect,omitempty"`
	Terms  SiteTerms `json:"terms,omitzero"`
	// Spared is set, in what a Reject covers, for a draft that was in Git already.
	Spared bool `json:"spared,omitempty"`
}

// EntryOf returns the entry of h's draft, which must exist.
func EntryOf(h *v1alpha1.Hydration) Entry {
	d := h.Status.Draft
	return Entry{
		Hydration: h.Name, Draft: d.Digest, Sequence: d.Sequence, Change: d.Change, Effect: d.Effect,
		// Only a draft that writes a folder names a blueprint.
		Removal: d.Blueprint == "",
	}
}

// is reports whether e names a draft, which may be nil, or the lost one that it was rebuilt from.
func (e Entry) is(d *v1alpha1.DraftStatus) bool {
	return d != nil && (d.Digest == e.Draft || e.Effect != "" && d.Effect == e.Effect)
}

// entry finds a Hydration in p, which may be nil.
func (p *Plan) entry(hydration string) (Entry, bool) {
	if p == nil {
		return Entry{}, false
	}
	i, ok := sort.Find(len(p.Entries), func(i int) int { return strings.Compare(hydration, p.Entries[i].Hydration) })
	if !ok {
		return Entry{}, false
	}
	return p.Entries[i], true
}

// WithoutTerms returns p as the first release would have stored it. An Approval that
// was open during an upgrade quotes that digest.
func (p *Plan) WithoutTerms() Plan {
	old := Plan{UID: p.UID, AutoRollback: p.AutoRollback, Entries: slices.Clone(p.Entries)}
	for i := range old.Entries {
		old.Entries[i].Effect, old.Entries[i].Terms = "", SiteTerms{}
	}
	return old
}
