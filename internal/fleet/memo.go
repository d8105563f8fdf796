package fleet

import (
	"unique"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// Memo keeps what one pass has worked out from a Site for the next, so that an unchanged site costs little.
// It stands for as long as the site's Hydration, labels, zone and folder do. The zero value is ready.
type Memo struct {
	place place
	echo  *string
	entry *gate.Entry
	repo  unique.Handle[string]
	pins  imagePins
	// atRest is set by Summarize, with the site's traits. participant counts only while it is.
	atRest      bool
	traits      traits
	participant *rollout.Participant
}

// AtRest reports whether the last summary found the site in Git, with nothing to wait for or to report.
// The next one takes that over without a look at the site, unless Wake is called first.
func (m *Memo) AtRest() bool { return m != nil && m.atRest }

// Wake must be called whenever a field of the site changes, but for Doubted and a Ledger with the same folder.
func (m *Memo) Wake() { m.atRest = false }

func (s *Site) memo() *Memo {
	if s.Memo == nil {
		return &Memo{}
	}
	return s.Memo
}

// place takes a site that has a Hydration.
func (s *Site) place() place {
	m := s.memo()
	if m.place == (place{}) {
		m.place = placeOf(s.Last)
	}
	return m.place
}

// folderEcho takes a site that has a child and a ledger.
func (s *Site) folderEcho() string {
	m := s.memo()
	if m.echo == nil {
		m.echo = new(s.Ledger.Echo(s.Child.Spec.Downstream.Package))
	}
	return *m.echo
}

// entry returns that of the child's draft, which must exist, and the draft's Repository. spec is the set's, and may be nil.
func (s *Site) entry(spec *v1alpha1.Rollout) (*gate.Entry, unique.Handle[string]) {
	m := s.memo()
	if m.entry == nil {
		m.entry, m.repo = new(gate.EntryOf(s.Child)), unique.Make(s.Child.Status.Draft.Repo)
		m.entry.Labels, m.entry.Terms = s.Labels, gate.NewSiteTerms(s.Child, spec, s.Zone)
	}
	return m.entry, m.repo
}
