package repository

import (
	"context"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/internal/change/images"
)

// lookupsPerRegistry run at once for one scope.
const lookupsPerRegistry = 8

// imageLookup is one scope's question about one image.
type imageLookup struct {
	scope scope
	key   images.Key
}

// reconcileLookup asks a registry, for as long as the scope has the question.
func (v *imageResolver) reconcileLookup(ctx context.Context, l imageLookup) (reconcile.Result, error) {
	state := v.stateOf(l.scope)
	decided := state.current()
	if !slices.Contains(decided.open, l.key) {
		v.retries.Forget(l)
		return reconcile.Result{}, nil
	}
	kept := images.Answer{Refresh: l.key.Refresh, Ref: images.Prefer(l.key.Question, decided.page.Find(l.key).Ref)}
	host, _, _ := strings.Cut(kept.Name, "/")
	if !state.begin(host) {
		// Waiting here would let one registry that hangs take every worker.
		return reconcile.Result{RequeueAfter: debounce}, nil
	}
	answer, retryAfter := v.remotes.Resolve(ctx, kept, decided.repos)
	state.finish(host, answer)
	v.scopesDue.send(ctx, l.scope)

	if answer.Digest == "" {
		return reconcile.Result{RequeueAfter: max(v.retries.When(l), retryAfter)}, nil
	}
	v.retries.Forget(l)
	return reconcile.Result{RequeueAfter: max(decided.interval(), retryAfter)}, nil
}

// interval returns the time between two polls of a range.
func (d decision) interval() time.Duration {
	shortest := d.repos[0].Spec.Interval.Duration
	for _, repo := range d.repos {
		shortest = min(shortest, repo.Spec.Interval.Duration)
	}
	return shortest
}

// begin reports whether a registry can take one more lookup, and counts it if so.
func (s *scopeState) begin(host string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[host] == lookupsPerRegistry {
		return false
	}
	s.running[host]++
	return true
}

// finish leaves an answer for the scope's next decision.
func (s *scopeState) finish(host string, answer images.Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[host]--
	s.answers = append(s.answers, answer)
}
