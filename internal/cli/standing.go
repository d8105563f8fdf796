package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

const pollInterval = 200 * time.Millisecond

// standing is what a subject offers for approval now.
type standing struct {
	object conditions.Object
	// digest is empty while the subject has no plan or draft for its spec.
	digest string
	// waiting drafts lack approval. Of all that are unpublished, deletions take
	// allowDeletions.
	waiting, scheduled, unpublished, deletions int32
	// drafting is set while a digest, or a later one, is still to come.
	drafting bool
	message  string
}

func standingOf(o conditions.Object) standing {
	summary := o.Summary()
	request, asked := o.GetAnnotations()[v1alpha1.ReconcileRequestAnnotation]
	if summary.ObservedGeneration != o.GetGeneration() || asked && summary.LastHandledReconcileAt != text.Line(request, 256) {
		return standing{object: o, drafting: true, message: "the manager has not seen its spec"}
	}
	s := standing{object: o, message: text.Line(summary.Ready().Message, maxMessage)}
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		s.drafting = o.Phase() == v1alpha1.PhaseDrafting
		if o.Status.Draft != nil && !s.drafting {
			s.digest = o.Status.Draft.Digest
		}
		if o.Waiting() {
			if s.waiting, s.unpublished = 1, 1; o.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions {
				s.deletions = 1
			}
		}
	case *v1alpha1.PackageVariantSet:
		s.drafting = o.Status.Drafting
		if c := o.Status.Counts; o.Status.Plan != nil && c != nil {
			s.digest, s.waiting, s.scheduled, s.deletions = o.Status.Plan.Digest, c.AwaitingApproval, c.Scheduled, c.Deletions
			s.unpublished = c.AwaitingApproval + c.Scheduled + c.Released
		}
	}
	return s
}

func addTimeoutFlag(flags *pflag.FlagSet, timeout *time.Duration) {
	flags.DurationVar(timeout, "timeout", 30*time.Second, "how long to wait for the manager")
}

// poll calls done until it is true or fails, or timeout has passed. No request is
// cut short at the deadline, so the caller can report what it last saw.
func poll(ctx context.Context, timeout time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(timeout)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		ok, err := done()
		return ok || time.Now().After(deadline), err
	})
}

// await gives the manager time to answer a change that was just made.
func (s *subject) await(ctx context.Context, timeout time.Duration) (now standing, err error) {
	start := time.Now()
	err = poll(ctx, timeout, func() (bool, error) {
		o, err := s.get(ctx)
		now = standingOf(o)
		// Sites that keep changing are never all drafted. A plan that stands by now
		// lacks only changes that came after this command.
		if now.digest != "" && time.Since(start) > fleet.Busy {
			now.drafting = false
		}
		return !now.drafting, err
	})
	return now, err
}

// awaitDrafts is await after an edit, which stands whether or not the manager answers.
func (s *subject) awaitDrafts(ctx context.Context, timeout time.Duration) (standing, error) {
	now, err := s.await(ctx, timeout)
	if err == nil && now.drafting {
		err = fmt.Errorf("the change stands, but the drafts are not ready after %s (%s): run %s once they are", timeout, now.message, s.command("approve"))
	}
	return now, err
}

// isSettled reports whether Git holds all that h's spec asks for.
func isSettled(h *v1alpha1.Hydration) bool {
	return h.Phase() == v1alpha1.PhasePublished || h.Phase() == v1alpha1.PhaseRemoved
}

// sayNext prints how the subject stands, and how to approve what waits.
func (s *subject) sayNext(now standing, out io.Writer) {
	fmt.Fprintf(out, "%s: %s\n", s, now.message)
	if now.waiting == 0 {
		return
	}
	flags := []string{"--digest", now.digest}
	if set, ok := now.object.(*v1alpha1.PackageVariantSet); ok && set.Spec.Rollback != nil && set.Spec.Rollback.Selector != nil {
		// The plan may also hold other sites' drafts of what is being rolled back.
		flags = append(flags, "-l", "'"+spell(set.Spec.Rollback.Selector)+"'")
	}
	if now.deletions >= now.unpublished {
		flags = append(flags, "--allow-deletions")
	}
	fmt.Fprintf(out, "Git changes once this is approved: %s\n", s.command("approve", flags...))
}
