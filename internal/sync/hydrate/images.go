package hydrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// askingTime is how long one site's question stands for all of its set.
const askingTime = 3 * time.Second

// ErrAsked is worth no status write. As for a missing blob, the wait is short.
var ErrAsked = fmt.Errorf("another site has asked for pins that are %w yet", blob.ErrMissing)

// pin turns want into the same folder with its images pinned.
func (r *Drafter) pin(ctx context.Context, h *v1alpha1.Hydration, want *draft.Want) (*draft.Want, error) {
	policy := h.Spec.Images
	if policy == nil {
		h.Status.Images = nil
		return want, nil
	} else if h.Spec.AsBlueprint != nil {
		return nil, problem.Stall(v1alpha1.InvalidImageReason, "a published blueprint keeps its tags: set images on the sets that use it")
	}
	repo, err := r.Repository(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err = cmp.Or(images.Check(policy), err); err != nil {
		return nil, err
	}
	l, errLedger := r.Ledger(ctx, repo)
	book, errBook := r.Images(ctx, repo)
	if err := cmp.Or(errLedger, errBook); err != nil {
		return nil, err
	}

	var found []images.Ref
	render := sync.OnceValues(func() (files tree.Files, err error) {
		if files, err = want.Render(); err == nil {
			var warnings []string
			found, warnings, err = images.Find(policy, files)
			warn(&h.Status, warnings)
		}
		return files, err
	})
	var locked *lock.Images
	var fingerprint string
	if f := l.Folder(h.Spec.Downstream.Package); f.OwnedBy(draft.OwnerOf(h)) {
		locked, fingerprint = l.Images[f.Images], f.Lock.Fingerprint
	}
	asking, page := images.Asking(want.Fingerprint, policy), book.Page(images.ScopeOf(h))
	questions, known := images.Recall(asking, h.Status.Images, locked, fingerprint)
	if !known {
		if _, err := render(); err != nil {
			return nil, err
		}
		questions = found
	}
	if err := r.settle(h, asking, questions, page); err != nil {
		return nil, err
	}

	pinned := *want
	pinned.Fingerprint, pinned.Inputs.Images = images.Fingerprint(asking, h.Status.Images.Pins), images.Lock(h)
	pinned.Render = func() (tree.Files, error) {
		files, err := render()
		if err != nil {
			return nil, err
		} else if !slices.Equal(found, questions) {
			// A new renderer, or a chart's chance: the next pass starts from these.
			return nil, cmp.Or(r.settle(h, asking, found, page), errors.New("the same inputs now give other images"))
		}
		return images.Write(policy, files, h.Status.Images.Pins)
	}
	return &pinned, nil
}

// settle puts the pins into h's status, and fails while one is missing.
func (r *Drafter) settle(h *v1alpha1.Hydration, asking string, questions []images.Ref, page images.Page) error {
	unanswered, err := images.Settle(h, asking, questions, page)
	if err != nil || len(unanswered) == 0 {
		return err
	} else if r.askers.leftToOthers(h, unanswered) {
		return ErrAsked
	}
	var names []string
	for _, q := range unanswered {
		names = append(names, images.Describe(q))
	}
	return problem.Pend("waiting for Repository %q to resolve %s", h.Spec.Downstream.Repo, text.Names(names, len(names)))
}

// askers remembers who was first to ask about an image, so that a new one costs
// a set one more status write, and not each site. The zero value is ready.
type askers struct {
	mu    sync.Mutex
	first map[question]asker
	swept time.Time
}

type question struct {
	namespace string
	scope     images.Scope
	key       images.Key
}

type asker struct {
	name string
	at   time.Time
}

// leftToOthers reports whether other sites have just asked all the questions.
func (a *askers) leftToOthers(h *v1alpha1.Hydration, questions []images.Ref) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, left := time.Now(), true
	if a.first == nil {
		a.first = map[question]asker{}
	}
	if now.Sub(a.swept) > time.Minute {
		maps.DeleteFunc(a.first, func(_ question, first asker) bool { return now.Sub(first.at) > time.Minute })
		a.swept = now
	}
	for _, p := range questions {
		q := question{h.Namespace, images.ScopeOf(h), images.KeyOf(h.Spec.Images.Refresh, p)}
		first, ok := a.first[q]
		if !ok {
			a.first[q] = asker{h.Name, now}
		}
		left = left && ok && first.name != h.Name && now.Sub(first.at) < askingTime
	}
	return left
}
