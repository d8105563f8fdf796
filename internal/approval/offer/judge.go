package offer

import (
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// Site is what the caches say of one Hydration. The zero value is one that was deleted, or whose set was.
type Site struct {
	Hydration *v1alpha1.Hydration
	// Draft is its unpublished one, and Tally holds the votes on that. Either is nil while the store lacks a blob.
	Draft *draft.Draft
	Tally *gate.Tally
}

// Standing is how the drafts of an open offer stand.
type Standing struct {
	// Lapse says why the offer must be withdrawn, if it must.
	Lapse string
	// Released are those that may be merged now.
	Released []publish.Change
	// Later counts those that are not in turn, and Unknown those on which nothing can be said yet.
	Later, Unknown int
}

// Mergeable reports whether the whole offer is released.
func (s Standing) Mergeable() bool { return s.Lapse == "" && s.Later+s.Unknown == 0 }

// Torn reports whether some drafts wait only because others of the offer do.
func (s Standing) Torn() bool { return len(s.Released) > 0 && s.Later > 0 && s.Unknown == 0 }

// Unreleased names the Hydrations of which Judge needs a Site.
func (o *Offer) Unreleased(released map[string]publish.Change) []string {
	return slices.DeleteFunc(slices.Clone(o.Sites), func(name string) bool { return released[name].Draft != nil })
}

// Judge takes the tip, the changes that could be pushed now, and the sites that have none. Both are by Hydration.
// Closing a pull request costs its reviews, so only a fact that will not pass is a lapse.
func (o *Offer) Judge(tip gittree.Snapshot, released map[string]publish.Change, sites map[string]Site) (s Standing) {
	root := tip.Root.Dir(o.dir)
	for _, name := range o.Sites {
		m, lapse := o.members[name], ""
		change, isReleased := released[name]
		switch site := sites[name]; {
		case slices.ContainsFunc(m.folders, func(f folder) bool { return root.Dir(f.Path).Hash() != f.before }):
			lapse = "its folder has changed on the branch"
		case isReleased:
			lapse = m.lapseOfChange(change)
			s.Released = append(s.Released, change)
		case site.Hydration != nil && site.unknown():
			s.Unknown++
		default:
			lapse = m.lapseOfSite(site)
			s.Later++
		}
		if lapse != "" {
			return Standing{Lapse: name + ": " + lapse}
		}
	}
	return s
}

const (
	newerDraft = "it has a newer draft"
	unapproved = "an Approval was withdrawn, or no longer counts"
)

func (m *member) lapseOfChange(c publish.Change) string {
	stands := func(approver string) bool {
		return slices.ContainsFunc(c.Approvals, func(a *v1alpha1.Approval) bool { return a.Spec.Approver == approver })
	}
	switch {
	case !m.is(c.Draft):
		return newerDraft
	case slices.ContainsFunc(m.approvers, func(approver string) bool { return !stands(approver) }):
		return unapproved
	}
	return ""
}

func (s Site) unknown() bool {
	h := s.Hydration
	return h.Phase() == v1alpha1.PhaseDrafting || h.Waiting() && (s.Draft == nil || s.Tally == nil)
}

func (m *member) lapseOfSite(site Site) string {
	switch h := site.Hydration; {
	case h == nil:
		return "its Hydration or its set was deleted"
	case !draft.Unpublished(&h.Status):
		return "its draft was withdrawn"
	case site.Draft != nil && !m.is(site.Draft):
		return newerDraft
	case site.Tally == nil:
		return "" // It is suspended, or fails for a cause that may pass.
	}
	switch standing := site.Tally.Standing(); {
	case len(standing.Vetoes) > 0:
		return "it was rejected"
	case !standing.Approved:
		return unapproved
	case site.Tally.Site.Stopped() && !standing.Emergency:
		return "its rollout has stopped"
	}
	return ""
}

// Differs reports whether one of the offer's sites is released with another change. A person
// who has closed the offer has said no only to this one.
func (o *Offer) Differs(released map[string]publish.Change) bool {
	return slices.ContainsFunc(o.Sites, func(name string) bool {
		change, isReleased := released[name]
		return isReleased && !o.members[name].changesAs(change.Draft)
	})
}

// Allowed reports whether nothing forbade the merge at a time. sites must have been counted for that time.
func (o *Offer) Allowed(sites map[string]Site, at time.Time) bool {
	return !slices.ContainsFunc(o.Sites, func(name string) bool {
		site := sites[name]
		return site.Tally != nil && site.Draft != nil && o.members[name].is(site.Draft) && !site.Tally.Allowed(at)
	})
}
