package images

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Asking returns the digest of all that decides which questions a folder raises.
// recipe is the fingerprint that it would have without pins.
func Asking(recipe string, policy *v1alpha1.Images) string {
	return blob.SumJSON([]any{recipe, v1alpha1.Images{Include: policy.Include, Exclude: policy.Exclude, Follow: policy.Follow}})
}

// Fingerprint covers the questions and their answers. Locks hold it, so its form
// must never change. A refresh that moves no pin leaves it as it is.
func Fingerprint(asking string, pins []Ref) string {
	return blob.SumJSON([]any{asking, toLock(pins)})
}

func toLock(pins []Ref) (locked []lock.Image) {
	for _, p := range pins {
		locked = append(locked, lock.Image(p))
	}
	return locked
}

// Lock returns what h's lock records of its pins.
func Lock(h *v1alpha1.Hydration) *lock.Images {
	return &lock.Images{Set: h.OwningSet(), Refresh: h.Status.Images.Refresh, Pins: toLock(h.Status.Images.Pins)}
}

// Recall returns the questions that these inputs have raised before, so that
// they need no render: from the status, or a lock with its fingerprint. Both
// may be nil.
func Recall(asking string, status *v1alpha1.ImagesStatus, locked *lock.Images, fingerprint string) (questions []Ref, ok bool) {
	switch {
	case status != nil && status.Fingerprint == asking:
		questions = slices.Clone(status.Pins)
	case locked != nil:
		for _, p := range locked.Pins {
			questions = append(questions, Ref(p))
		}
		invalid := len(questions) > maxImages || slices.ContainsFunc(questions, func(p Ref) bool { return !Valid(p) })
		if invalid || Fingerprint(asking, questions) != fingerprint {
			return nil, false
		}
	default:
		return nil, false
	}
	for i, p := range questions {
		questions[i] = Question(p)
	}
	return questions, true
}

// Settle answers h's questions in its status, from the page or else with the
// pins that it has. It returns those that the page says nothing about, and the
// first failure.
func Settle(h *v1alpha1.Hydration, asking string, questions []Ref, page Page) (unanswered []Ref, err error) {
	own := map[Key]Ref{}
	if was := h.Status.Images; was != nil {
		for _, p := range was.Pins {
			own[KeyOf(was.Refresh, p)] = p
		}
	}
	status := &v1alpha1.ImagesStatus{Fingerprint: asking, Refresh: h.Spec.Images.Refresh}
	for _, q := range questions {
		key := Key{status.Refresh, q}
		answer := page.Find(key)
		p := Prefer(q, Prefer(answer.Ref, own[key]))
		switch status.Pins = append(status.Pins, p); {
		case p.Digest != "":
		case answer.Failure == Failure{}:
			unanswered = append(unanswered, q)
		case err == nil:
			err = problem.Wait(answer.Failure.Reason, "%s", answer.Failure.Message)
		}
	}
	h.Status.Images = status
	return unanswered, err
}

// AnswersDiffer reports whether two pages answer any question in status differently. status may be nil.
func AnswersDiffer(status *v1alpha1.ImagesStatus, a, b Page) bool {
	return status != nil && slices.ContainsFunc(status.Pins, func(p Ref) bool {
		key := KeyOf(status.Refresh, p)
		return a.Find(key) != b.Find(key)
	})
}
