package fleet

import (
	"cmp"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// recallFunc returns the histories that a ledger names.
type recallFunc = func(*ledger.Ledger) (ledger.Recalled, error)

// Recall gives the members at some positions the histories that Git has and their statuses lack, as a rollback
// to the previous version needs them. It fails until the Repositories have read those.
func (s *Steering) Recall(positions []int, read recallFunc) error {
	if spec := s.Set.Spec.Rollback; spec == nil || spec.To != v1alpha1.RollbackPrevious {
		return nil
	}
	for _, i := range positions {
		m := s.Members[i]
		f := s.Namespace.FolderOf(m)
		h := *cmp.Or(m.Child, &v1alpha1.Hydration{})
		switch {
		case f == nil:
			continue
		case draft.Unreported(&h.Status, f) && !h.Spec.Suspend:
			// Without the push of a moment ago, the change before it would be taken for the last.
			pushed := f.Record.Publication(f.Commit, s.Now, f.Lock)
			h.Status.History = append([]v1alpha1.Publication{pushed}, h.Status.History...)
		case draft.LacksHistory(&h, f):
			if err := s.recall(m, &h, f, read); err != nil {
				return err
			}
		default:
			continue
		}
		if s.recalled == nil {
			s.Members, s.recalled = slices.Clone(s.Members), map[int]bool{}
		}
		s.Members[i].Child, s.recalled[i] = &h, true
	}
	return nil
}

// recall gives h, a copy of a member's Hydration, the history of f, its folder.
func (s *Steering) recall(m fanout.Member, h *v1alpha1.Hydration, f *ledger.Folder, read recallFunc) error {
	repo := m.Destination().Repo
	recalled, err := read(s.Namespace.Ledger(repo))
	if err != nil {
		return err
	}
	history, answered := recalled[f.Lock.Draft]
	if !answered {
		return problem.Pend("waiting for Repository %q to read the history of the folders to roll back", repo)
	}
	h.Name, h.Status.History = m.Name, history
	return nil
}
