package hydrate

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// questionTTL is how long one site's question stands for all of its set.
const questionTTL = 15 * time.Second

// ErrImagesAsked says that another site of the set has just asked about the same images. It is
// not worth a status write. The answer brings the next pass; any earlier one would render for nothing.
var ErrImagesAsked = problem.Recheck(questionTTL, problem.Pend("another site has asked the Repository to resolve these images"))

// pinning is what one site asks about its images, and what its Repository has answered.
type pinning struct {
	// asking is a digest of the inputs that give questions.
	asking    string
	questions []images.Ref
	page      images.Page
}

// pinImages puts the digests of h's images into its status, and fails while one is missing.
// It runs job only if no status or lock says which images its inputs give. formerly is as in draft.Want.
func (r *Drafter) pinImages(ctx context.Context, h *v1alpha1.Hydration, job *renderJob, formerly []string) (*pinning, error) {
	if h.Spec.AsBlueprint != nil {
		return nil, problem.Stall(v1alpha1.InvalidImageReason, "a published blueprint keeps its tags: set images on the sets that use it")
	}
	if err := images.Check(h.Spec.Images); err != nil {
		return nil, err
	}
	repo, err := r.Repository(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err != nil {
		return nil, err
	}
	l, err := r.Ledger(ctx, repo)
	if err != nil {
		return nil, err
	}
	resolved, err := r.Images(ctx, repo)
	if err != nil {
		return nil, err
	}

	var locked *lock.Images
	var lockedFingerprint string
	if f := l.Folder(h.Spec.Downstream.Package); f.OwnedBy(draft.OwnerOf(h)) {
		locked, lockedFingerprint = l.Images[f.Images], f.Lock.Fingerprint
	}
	p := &pinning{asking: images.Asking(job.fingerprint, h.Spec.Images), page: resolved.Page(images.ScopeOf(h))}
	var known bool
	p.questions, known = images.Recall(p.asking, h.Status.Images, locked, lockedFingerprint)
	for _, former := range formerly {
		if !known {
			p.questions, known = images.Recall(images.Asking(former, h.Spec.Images), h.Status.Images, locked, lockedFingerprint)
		}
	}
	if !known {
		if err := r.run(ctx, h, job); err != nil {
			return nil, err
		}
		p.questions = job.found
	}
	return p, r.answer(h, p)
}

// answer puts the answers to p's questions into h's status, and fails while one is missing.
func (r *Drafter) answer(h *v1alpha1.Hydration, p *pinning) error {
	unanswered, err := images.Settle(h, p.asking, p.questions, p.page)
	if err != nil || len(unanswered) == 0 {
		return err
	}
	if r.pending.askedByOthers(h, unanswered, r.Clock.Now()) {
		return ErrImagesAsked
	}
	var names []string
	for _, q := range unanswered {
		names = append(names, images.Describe(q))
	}
	return problem.Pend("waiting for Repository %q to resolve %s", h.Spec.Downstream.Repo, text.Names(names, len(names)))
}

// pendingQuestions remembers who was first to ask about an image, so that a new one costs
// a set one more status write, and not each site. The zero value is ready.
type pendingQuestions struct {
	mu    sync.Mutex
	first map[question]questioner
	swept time.Time
}

type question struct {
	namespace string
	scope     images.Scope
	key       images.Key
}

type questioner struct {
	name string
	at   time.Time
}

// askedByOthers reports whether other sites have just asked all the questions.
func (a *pendingQuestions) askedByOthers(h *v1alpha1.Hydration, questions []images.Ref, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	left := true
	if a.first == nil {
		a.first = map[question]questioner{}
	}
	if now.Sub(a.swept) > time.Minute {
		maps.DeleteFunc(a.first, func(_ question, first questioner) bool { return now.Sub(first.at) > time.Minute })
		a.swept = now
	}
	for _, p := range questions {
		q := question{h.Namespace, images.ScopeOf(h), images.KeyOf(h.Spec.Images.Refresh, p)}
		first, ok := a.first[q]
		// The site that asked may be gone, so another takes over if the answer is slow.
		if !ok || now.Sub(first.at) >= questionTTL {
			first = questioner{h.Name, now}
			a.first[q] = first
		}
		left = left && first.name != h.Name
	}
	return left
}
