package delivery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

// calendars holds one for each list of sets, since most sites share theirs. It is nil for windows that do not compile.
type calendars map[string]*window.Calendar

// window returns an Order's Closed, Until and Predates for a site whose tag is behind.
//
// An artifact has all packages of its site, so they wait together. Any one's window lets them go, since
// windows that never meet would hold the site for good. So does any one's emergency.
func (in Input) window(waiting []member, known calendars) (closed string, until time.Time, predates bool) {
	var (
		names   []string
		windows []v1alpha1.Window
		freezes = slices.Clip(in.Repo.Spec.Freezes)
		zone    *time.Location
	)
	if len(waiting) == 0 || slices.ContainsFunc(waiting, func(m member) bool { return in.urgent(m) && !m.overtaken(waiting) }) {
		return "", time.Time{}, false
	}
	predates = !slices.ContainsFunc(waiting, func(m member) bool { return !in.predates(m) })
	slices.SortFunc(waiting, func(a, b member) int { return strings.Compare(a.Name, b.Name) })
	for _, m := range waiting {
		set := in.Sets(m.OwningSet())
		if set == nil || set.Spec.Rollout == nil {
			continue
		}
		rollout := set.Spec.Rollout
		names, windows, freezes = append(names, set.Name), append(windows, rollout.Windows...), append(freezes, rollout.Freezes...)
		if zone == nil && len(rollout.Windows) > 0 {
			_, zone = gate.PlacementOf(m.Hydration, rollout)
		}
	}
	key := strings.Join(names, " ")
	if _, compiled := known[key]; !compiled {
		known[key], _ = window.Compile(windows, freezes) // The set says what is wrong.
	}
	if known[key] == nil {
		return "valid windows and freezes in its set", time.Time{}, predates
	}
	state := known[key].At(in.Now, cmp.Or(zone, time.UTC))
	if state.Open {
		return "", state.Until, predates
	}
	return state.Reason + " until " + state.Until.Format(time.RFC3339), state.Until, predates
}

// waiting returns the Hydrations whose publications a site's tag has yet to carry. known may be nil.
func (in Input) waiting(known *artifact.Site, members []member) []member {
	waiting := slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		return !in.undelivered(m) || m.folder != nil && len(known.Holding(m.folder)) > 0
	})
	// A package that has moved to another site is pruned from this one, which is a change too.
	for _, p := range cmp.Or(known, &artifact.Site{}).Packages {
		f := in.Ledger.Folder(p.Path)
		if _, byPerson := in.Ledger.Undone[p.Path]; byPerson || f != nil && f.IsLeftover() == p.Leftover {
			continue
		}
		if h := in.Hydration(p.Owner); h != nil {
			waiting = append(waiting, member{h, in.Ledger.PublishedBy(h)})
		}
	}
	return waiting
}

// left returns the Hydrations that have moved, by the reference of the tag that they have left. After a lost
// store nothing else says that a package is to be pruned there. The tag may have been without it for long, so
// these only count where nothing else would hold it.
func (in Input) left() map[string][]member {
	left := map[string][]member{}
	for _, h := range in.Left {
		former := h.Status.Artifact.FormerReference
		left[former] = append(left[former], member{h, in.Ledger.PublishedBy(h)})
	}
	return left
}

// undelivered reports whether m has a publication that its tag has not had. What people commit keeps to no window, as over Git.
func (in Input) undelivered(m member) bool {
	seen := cmp.Or(m.Status.Artifact, &v1alpha1.ArtifactStatus{})
	if m.folder == nil {
		_, byPerson := in.Ledger.Undone[m.Spec.Downstream.Package]
		return seen.Files != "" && !byPerson
	}
	_, byPerson := in.Ledger.Undone[m.folder.Path]
	return seen.Draft != artifact.VersionOf(m.folder).Draft && !byPerson
}

// publishedAt returns when m's folder was published, or zero if it has none or its status has yet to say.
func (m member) publishedAt() time.Time {
	history := m.Status.History
	if m.folder == nil || m.Status.Published == nil || m.Status.Published.Digest != m.folder.Lock.Draft || len(history) == 0 {
		return time.Time{}
	}
	return history[0].Time.Time
}

// predates reports whether m's folder was published before the mirroring began.
func (in Input) predates(m member) bool {
	at := m.publishedAt()
	return !at.IsZero() && at.Before(in.Since)
}

// overtaken reports whether the tag may have had m's publication for long, and be behind only for a later one.
// A Hydration that has never seen its tag cannot tell, as when artifacts were switched off and on.
func (m member) overtaken(waiting []member) bool {
	at := m.publishedAt()
	if at.IsZero() || m.Status.Artifact != nil && m.Status.Artifact.Time != nil {
		return false
	}
	return slices.ContainsFunc(waiting, func(other member) bool { return other.publishedAt().IsZero() || other.publishedAt().After(at) })
}

// urgent reports whether m's publication was an emergency. A removal leaves no lock that could say so.
func (in Input) urgent(m member) bool {
	if m.folder != nil {
		return m.folder.Record.Emergency
	}
	drafted := m.Status.Draft
	return drafted != nil && drafted.Time != nil && slices.ContainsFunc(in.Emergencies, func(a v1alpha1.Approval) bool {
		subject := m.OwningSet()
		if a.Spec.Subject.Kind == v1alpha1.HydrationKind {
			subject = m.Name
		}
		siteLabels, _ := gate.PlacementOf(m.Hydration, nil)
		selector, err := a.Spec.Selector.AsSelector()
		return a.Spec.Subject.Name == subject && a.Spec.AllowDeletions && err == nil && selector.Matches(siteLabels) &&
			!a.CreationTimestamp.Time.Before(drafted.Time.Truncate(time.Second))
	})
}
