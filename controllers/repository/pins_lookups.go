package repository

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
)

const (
	// lookupsPerRegistry run at once for one scope.
	lookupsPerRegistry = 8
	// A lookup that a site waits for is tried again between these two apart.
	firstRetry = 500 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// imageLookup is the standing question about one image.
type imageLookup struct {
	// next is when to ask again, and backoff the wait after the last failure.
	next    time.Time
	backoff time.Duration
	// done and cancel are set while a registry is being asked.
	done   chan outcome
	cancel context.CancelFunc
}

type outcome struct {
	answer images.Answer
	// interval is the time between two polls of a range. retryAfter is the registry's wish.
	interval, retryAfter time.Duration
}

// finished collects the answers that have come, and plans each next lookup.
func (s *scopeState) finished() (answers []images.Answer) {
	for _, l := range s.lookups {
		select {
		case o := <-l.done:
			wait := o.interval
			if o.answer.Digest == "" {
				l.backoff = min(max(2*l.backoff, firstRetry), lastRetry)
				wait = l.backoff
			}
			l.done, l.cancel, l.next = nil, nil, time.Now().Add(max(wait, o.retryAfter))
			answers = append(answers, o.answer)
		default:
		}
	}
	return answers
}

// keep leaves one lookup for each open key. now ends their waits.
func (s *scopeState) keep(open []images.Key, now bool) {
	lookups := make(map[images.Key]*imageLookup, len(open))
	for _, key := range open {
		if lookups[key] = cmp.Or(s.lookups[key], &imageLookup{}); now {
			lookups[key].next = time.Time{}
		}
	}
	for key, l := range s.lookups {
		if lookups[key] == nil && l.cancel != nil {
			l.cancel()
		}
	}
	s.lookups = lookups
}

func (s *scopeState) slot(image string) chan struct{} {
	host, _, _ := strings.Cut(image, "/")
	if s.slots[host] == nil {
		s.slots[host] = make(chan struct{}, lookupsPerRegistry)
	}
	return s.slots[host]
}

func (v *resolver) start(ctx context.Context, s scope, l *imageLookup, kept images.Answer, slot chan struct{}, repos []*v1alpha1.Repository) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan outcome, 1)
	l.done, l.cancel = done, cancel
	go func() {
		defer cancel()
		select {
		case slot <- struct{}{}:
			done <- v.r.resolve(ctx, kept, repos)
			<-slot
			v.r.pinboard.due.AddAfter(s, settle)
		case <-ctx.Done():
		}
	}()
}

func (r *reconciler) resolve(ctx context.Context, kept images.Answer, repos []*v1alpha1.Repository) outcome {
	first := slices.MinFunc(repos, func(a, b *v1alpha1.Repository) int {
		return cmp.Compare(a.Spec.Interval.Duration, b.Spec.Interval.Duration)
	})
	answer, retryAfter := r.remotes.Resolve(ctx, kept, repos)
	return outcome{answer, first.Spec.Interval.Duration, retryAfter}
}
