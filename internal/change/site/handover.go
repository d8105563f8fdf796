package site

import (
	"errors"
	"fmt"
	"maps"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Sources returns the folders that d can take objects out of, each with its site.
// to is the downstream of d's Hydration.
func Sources(d *draft.Draft, to v1alpha1.Downstream) []v1alpha1.Downstream {
	var sources []v1alpha1.Downstream
	for _, path := range d.Paths() {
		if _, touched := d.Result(path); touched {
			sources = append(sources, v1alpha1.Downstream{Repo: d.Repo, Package: path, Site: namedSite(to, path)})
		}
	}
	return sources
}

// Departure is the objects that a draft takes out of a site.
type Departure struct{ objects objects }

// Departing returns what d takes out of the site of from, which is one of its Sources.
func Departing(d *draft.Draft, to, from v1alpha1.Downstream, l *ledger.Ledger, get blob.Getter) (Departure, error) {
	after := ""
	if d.Write != nil && (from.SiteFolder() == to.SiteFolder() || Together(from, to)) {
		after = d.Write.Output
	}
	dropped, err := only(get, Files(l, from.Package), after)
	return Departure{dropped}, err
}

// Empty reports whether the site loses nothing.
func (d Departure) Empty() bool { return len(d.objects) == 0 }

// MayTake reports whether the neighbour's Hydration can bring objects to its path in repo.
func (n Neighbour) MayTake(repo string) bool {
	h := n.Hydration
	return h != nil && h.DeletionTimestamp == nil && !h.Spec.Suspend && h.Spec.State != v1alpha1.Absent &&
		h.Spec.Downstream.Repo == repo && h.Spec.Downstream.Package == n.Path
}

// Answered reports whether h's status says what its current inputs ask for. blueprint is
// the digest that the catalog has for its upstream, and objects the echo of those it names.
func Answered(h *v1alpha1.Hydration, blueprint, objects string) bool {
	readsCatalog := h.Pin() == nil && h.Spec.Upstream.ConfigMap == ""
	if h.Phase() == v1alpha1.PhaseDrafting || readsCatalog && h.Status.Blueprint != blueprint || h.Status.Inputs.Objects != objects {
		return false
	}
	// An error hides what it wants, unless that is just what it was refused.
	return h.Phase() != v1alpha1.PhaseFailed || h.Status.RefusedOutput != ""
}

// Handover is some objects that a draft gives up, and that another package wants
// or may want. The draft can only go in a commit that leaves them in the site.
type Handover struct {
	taker   Other
	objects objects
	// site holds the paths of the site's other packages.
	site []string
	// returning is set if the taker has not asked for them, but had them where a rollback goes back to.
	returning bool
	// borrowed is set if the draft never had the objects, but needs them. See Borrow and Definitions.
	borrowed bool
}

// Handovers returns what others, all the other packages of the site, want of the
// departing objects. One whose wishes are not known may want them all.
func (d Departure) Handovers(l *ledger.Ledger, others []Other, get blob.Getter) ([]Handover, error) {
	paths := pathsOf(others)
	var handovers []Handover
	for _, other := range others {
		wanted, err := other.wants(d.objects, l, get)
		if other.Unanswered || errors.Is(err, blob.ErrMissing) {
			other.Unanswered, wanted = true, d.objects
		} else if err != nil {
			return nil, err
		}
		returning := false
		if len(wanted) == 0 {
			if wanted, err = d.objects.in(get, other.Had); err != nil {
				return nil, err
			}
			returning = true
		}
		if len(wanted) > 0 {
			handovers = append(handovers, Handover{taker: other, objects: wanted, site: paths, returning: returning})
		}
	}
	return handovers, nil
}

// wants returns those of some objects that o has drafted, or was refused.
func (o Other) wants(some objects, l *ledger.Ledger, get blob.Getter) (objects, error) {
	if o.Draft == nil {
		return some.in(get, o.Refused)
	}
	c, err := o.compare(some, l, get)
	return c.later, err
}

// Awaited says what the giver waits for and how to go on, or returns "" if a commit
// leaves all the objects in the site. listing returns what that commit has at a path.
func (h Handover) Awaited(listing func(path string) string, get blob.Getter) (string, error) {
	staying := objects{}
	for _, path := range h.site {
		found, err := h.objects.in(get, listing(path))
		if err != nil {
			return "", err
		}
		maps.Copy(staying, found)
	}
	pruned := h.objects.names(staying.lacks)
	if len(pruned) == 0 {
		return "", nil
	}
	if h.borrowed {
		return h.taker.awaitedLoan(pruned), nil
	}
	if h.returning {
		return fmt.Sprintf("would remove %s, which moved there from %q: roll back Hydration %s too, or suspend it to prune that",
			list(pruned), h.taker.Path, h.taker.Hydration), nil
	}
	return h.taker.awaited(pruned), nil
}

// awaited words the wait for o to take some objects.
func (o Other) awaited(names []string) string {
	switch {
	case o.Unanswered:
		return fmt.Sprintf("gives up %s, and waits until Hydration %s has said whether it takes that: see its status, or suspend it",
			list(names), o.Hydration)
	case o.Draft == nil:
		return fmt.Sprintf("hands %s to %q, and waits until Hydration %s is no longer held by a duplicate object: fix that, or suspend it",
			list(names), o.Path, o.Hydration)
	}
	return fmt.Sprintf("hands %s to %q, and is only published together with the draft of Hydration %s: "+
		"approve that draft too, or suspend its Hydration, which prunes that; in a rollout, both drafts need their turn at once",
		list(names), o.Path, o.Hydration)
}

// Taker returns the path of the package that wants the objects.
func (h Handover) Taker() string { return h.taker.Path }
