package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// participantOf takes a site's health from its status. One that has failed, or has yet to
// answer, keeps its place and its health, and has no draft.
func participantOf(site *Site, progress map[string]Progress) rollout.Participant {
	s := rollout.Participant{Name: site.name(), Labels: site.Labels, Zone: cmp.Or(site.Zone, time.UTC), Lost: site.Lost, Unknown: true}
	h := site.Last
	if h == nil {
		return s
	}
	s.Suspended, s.Pin = h.Spec.Suspend, pinOf(h)
	s.Keeps = keeps(h)
	s.Unknown = site.Err != nil || site.pending || h.Phase() == v1alpha1.PhaseFailed
	s.Retrying = s.Unknown && site.Err == nil && draft.Unpublished(&h.Status) && !h.Status.Stalled()
	if d := h.Status.Draft; !s.Unknown && h.Waiting() {
		s.Draft, s.Blueprint, s.Brings, s.From = d.Digest, d.Blueprint, d.Brings, d.From
		s.Approved, s.Released = progress[d.Digest] != Unapproved, progress[d.Digest] == Released
		if d.Time != nil {
			s.Drafted = d.Time.Time
		}
	}
	if !s.Unknown && h.Phase() == v1alpha1.PhasePublished && h.Status.Drift == nil {
		s.Matches = blob.Short(h.Status.Blueprint, v1alpha1.ShortDigest)
	}
	if history := h.Status.History; len(history) > 0 {
		s.Present, s.Suspect, s.History = versionOf(history[0]), suspect(h), history
		s.Restorable = len(history) > 1 && !history[0].Rollback
	}
	if f := site.Ledger.PublishedBy(h); f != nil {
		s.Present.Rollout, s.Present.Parts = f.Record.Rollout, f.Record.Parts
		s.Present.Blueprint = cmp.Or(s.Present.Blueprint, f.Record.Blueprint)
	} else if !site.pending && reverted(h, site.Ledger) {
		s.Present.Undone = true
	}
	if h.Spec.Health != nil {
		addHealth(&s, h)
	}
	if a := h.Status.Artifact; a != nil {
		s.Mirroring, s.Mirrored = h.Mirroring(), cmp.Or(a.Time, &metav1.Time{}).Time
	}
	return s
}

// addHealth takes a Hydration that has a health check.
func addHealth(s *rollout.Participant, h *v1alpha1.Hydration) {
	if h.Status.Published != nil || s.Present.Rollout != nil {
		s.Health = v1alpha1.HealthPending
	}
	// Until a Hydration answers for its folder, no edit there is judged, so only a failure counts.
	if status := h.Status.Health; status != nil && (h.Status.Published != nil || status.State.Failed()) {
		s.Health, s.HealthSince, s.Deadline = status.State, status.Since.Time, status.Since.Add(h.Spec.Health.TimeoutOrDefault())
	}
}

// reverted reports whether what h published last is gone from l, which may be nil, and not
// by a later draft of its own.
func reverted(h *v1alpha1.Hydration, l *ledger.Ledger) bool {
	p := h.Status.Published
	if l == nil || p == nil || p.Output == "" || p.Repo != h.Spec.Downstream.Repo || h.Spec.State == v1alpha1.Absent {
		return false
	}
	return !slices.ContainsFunc(l.OwnedBy(lock.Owner{Namespace: h.Namespace, Name: h.Name}), func(f *ledger.Folder) bool {
		return f.Lock.Sequence >= p.Sequence
	})
}

// Proves reports whether h's good health counts in the rollout of its set. Its status may
// be older than the site's state, as after a restart.
func Proves(h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) bool {
	s := &h.Status
	healthy := h.Spec.Health != nil && s.Health != nil && s.Health.State == v1alpha1.HealthHealthy
	if set.Spec.Rollout == nil || !healthy || s.Published == nil || len(s.History) == 0 {
		return false
	}
	if current := set.Status.Rollout; current != nil {
		return !s.History[0].Time.Before(&current.Since)
	}
	// A set that knows of no rollout may have lost its status in the middle of one.
	return set.Status.LastRollout == nil
}

// keeps names the conflicts in which h has kept what Git held.
func keeps(h *v1alpha1.Hydration) string {
	var ids []string
	for _, r := range h.Spec.Resolutions {
		if r.Take == v1alpha1.TakeLocal && h.Status.Drift != nil {
			ids = append(ids, r.ID)
		}
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func pinOf(h *v1alpha1.Hydration) rollout.Pin {
	switch fleet := h.Spec.FleetRollback; {
	case fleet != nil && fleet.Rollout != "":
		return rollout.AutomaticPin
	case h.Spec.Rollback != nil:
		return rollout.OwnPin
	case fleet != nil:
		return rollout.SetPin
	}
	return rollout.NoPin
}

func versionOf(p v1alpha1.Publication) rollout.Version {
	return rollout.Version{
		Time: p.Time.Time, Blueprint: p.Blueprint, Failed: p.Failed || p.Health.Failed(), Silent: p.Silent,
		Undone: p.Undone, OutOfTurn: p.OutOfTurn,
	}
}

// suspect returns the version that h's pin undoes, or else the failed one that
// its present version is to fix.
func suspect(h *v1alpha1.Hydration) rollout.Version {
	pinned := h.Pin() != nil
	for i, p := range h.Status.History {
		switch {
		case pinned && p.Rollback:
		case pinned:
			return versionOf(p)
		case p.Rollback:
			return rollout.Version{}
		case i > 0 && (p.Health.Failed() || p.Undone):
			return versionOf(p)
		case i > 0 && p.Health == v1alpha1.HealthHealthy:
			return rollout.Version{}
		}
	}
	return rollout.Version{}
}

// Health sums up the sites that have a health check. Its state is "" if none has.
func (s *Summary) Health() (v1alpha1.HealthState, string) {
	c := s.Counts
	message := fmt.Sprintf("%d of %s applied what Git holds, and %d healthy", c.Applied, text.Count(s.checked, s.Unit), c.Healthy)
	switch {
	case s.checked == 0:
		return "", ""
	case c.Unhealthy > 0:
		if len(s.unhealthy) > 0 {
			message += "; unhealthy: " + text.Names(s.unhealthy, len(s.unhealthy))
		}
		if len(s.silent) > 0 {
			message += "; silent: " + text.Names(s.silent, len(s.silent))
		}
		return v1alpha1.HealthUnhealthy, message
	case c.Healthy < s.checked:
		return v1alpha1.HealthPending, message
	}
	return v1alpha1.HealthHealthy, message
}
