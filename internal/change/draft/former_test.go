package draft_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// draftsFormer returns the draft that a new renderer gives for inputs whose fingerprint was "a" in v0.1.0.
func (s *site) draftsFormer(fingerprint string) *draft.Draft {
	want := &draft.Want{Fingerprint: fingerprint, Formerly: []string{"a"}}
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": s.ledger()}, Get: s.get(), Want: want, Previous: s.draft}
	return must(s.decideWith(in, renderOf("new"))).Draft
}

func TestChangeThatAFormerFingerprintMissesGetsADraft(t *testing.T) {
	s := newSite()
	s.publish(t)
	for range 2 {
		if s.draftsFormer("today") != nil {
			t.Fatal("the upgrade gives a draft")
		}
	}
	if s.draftsFormer("changed") == nil {
		t.Error("the change gives none")
	}
}

func TestDraftWithAFormerFingerprintKeepsItsApprovals(t *testing.T) {
	s := newSite()
	must(0, s.decide())
	was := s.h.Status.Draft.Digest
	if s.draftsFormer("today"); s.h.Status.Draft.Digest != was {
		t.Error("the upgrade replaces the draft")
	}
}
