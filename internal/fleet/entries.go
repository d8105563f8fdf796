package fleet

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// entry is a site's part of a plan. The zero value is none.
type entry struct {
	*gate.Entry
	repo string
}

// entry returns the site's, by the last summary. spec is the set's, and may be nil.
func (s *Site) entry(spec *v1alpha1.Rollout) entry {
	if !s.drafted {
		return entry{}
	}
	if s.memo.entry.Entry == nil {
		e := gate.EntryOf(s.Child)
		e.Labels, e.Terms = s.Labels, gate.NewSiteTerms(s.Child, spec, s.Zone)
		s.memo.entry = entry{&e, s.Child.Status.Draft.Repo}
	}
	return s.memo.entry
}

// writeEntries gives w those of all sites. As long as the same sites are in the plan, it touches only those that have changed.
func (r *Roster) writeEntries(w *gate.PlanWriter, spec *v1alpha1.Rollout, blobs blob.Set) {
	var changed []*gate.Entry
	sameSites := r.planRepos != nil
	for i := range r.unplanned {
		site := &r.sites[i]
		was, now := site.planned, site.entry(spec)
		site.planned = now
		if now.Entry == nil || was.Entry == nil || now.repo != was.repo || now.Hydration != was.Hydration {
			sameSites = sameSites && now == was
		} else if now != was {
			changed = append(changed, now.Entry)
		}
	}
	r.unplanned = sets.New[int]()
	if sameSites && w.Replace(changed, blobs) {
		return
	}
	all := make([]*gate.Entry, 0, len(r.sites))
	r.planRepos = sets.New[string]()
	for i := range r.sites {
		if e := r.sites[i].planned; e.Entry != nil {
			all = append(all, e.Entry)
			r.planRepos.Insert(e.repo)
		}
	}
	w.Set(all, blobs)
}
