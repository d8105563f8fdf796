package ui

import (
	"context"
	"maps"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	// pollInterval is how often the manager is asked while nothing changes. That is also
	// how a manager that has stopped, or an API server that hangs, is noticed.
	pollInterval = 5 * time.Second
	// sessionInterval is how often the user's rights are read again.
	sessionInterval = time.Minute
	sessionTimeout  = 5 * time.Second
)

// heard is what the manager last said.
type heard struct {
	// sites holds verdicts by Hydration, and sets holds them by set.
	sites map[string]verdict.Verdict
	sets  map[string]verdict.Verdicts
	// current is set if it has answered the last request, and trouble says why it has not.
	current bool
	trouble string
}

// poll keeps the model's verdicts and session current until ctx ends.
func (m *Model) poll(ctx context.Context, backend Backend) {
	sessionRead, interval := time.Now(), pollInterval
	for ctx.Err() == nil {
		s, start := m.snapshot(), time.Now()
		m.hear(ask(ctx, backend, s))
		if time.Since(sessionRead) > sessionInterval {
			sessionRead = time.Now()
			_ = m.readSession(ctx, backend) // The old one stands.
		}
		// A large fleet that keeps changing must not keep the manager busy.
		debounce := time.After(min(max(frameInterval, 2*time.Since(start)), time.Second))
		select {
		case <-ctx.Done():
		case <-time.After(interval):
			interval = min(2*interval, pollInterval)
		case <-s.objectsOutdated:
			<-debounce
			interval = 2 * frameInterval // The manager's cache may be behind the model.
		}
	}
}

func (m *Model) readSession(ctx context.Context, backend Backend) error {
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	session, err := backend.Session(ctx)
	if err == nil {
		m.change(func() { m.session = session })
	}
	return err
}

// ask returns the verdicts of all sites whose own status does not say enough. If it fails, the old ones stand.
func ask(ctx context.Context, backend Backend, s snapshot) heard {
	var subjects []client.Object
	for set := range maps.Values(s.sets) {
		if status.NeedsVerdicts(set) {
			subjects = append(subjects, set)
		}
	}
	sets := len(subjects)
	for _, m := range s.members {
		if m.Waiting() && s.home(m) == noSet {
			subjects = append(subjects, m.Hydration)
		}
	}
	answers, err := backend.Verdicts(ctx, subjects)
	if err != nil {
		return heard{sites: s.heard.sites, sets: s.heard.sets, trouble: text.Line(err.Error(), maxMessage)}
	}
	h := heard{sites: map[string]verdict.Verdict{}, sets: map[string]verdict.Verdicts{}, current: true}
	for i, all := range answers {
		if i < sets {
			h.sets[subjects[i].GetName()] = all
		}
		for _, g := range all.Groups {
			for _, name := range g.Sites {
				h.sites[name] = g.Verdict
			}
		}
	}
	return h
}

// verdictOf returns the manager's verdict on a site, or else what its own status says.
func (h heard) verdictOf(m *member) verdict.Verdict {
	// An old verdict is the best guess for what the status does not say: the draft's votes, a failed target, and the wave.
	last, heard := h.sites[m.Name]
	if heard && (h.current || m.Waiting() && last.Draft != nil || last.State == verdict.Failed) {
		return last
	}
	v := verdict.Own(m.Hydration)
	v.Wave, v.Reached = last.Wave, last.Reached
	if v.State == verdict.Unknown && h.current {
		v.State = verdict.Drafting // The next answer will have it.
	}
	return v
}
