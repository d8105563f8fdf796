package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/fleet"
)

const pollInterval = 200 * time.Millisecond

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
func (s *subjectClient) await(ctx context.Context, timeout time.Duration) (now subject.State, err error) {
	start := time.Now()
	err = poll(ctx, timeout, func() (bool, error) {
		o, err := s.get(ctx)
		now = subject.StateOf(o)
		// Sites that keep changing are never all drafted at once. By now, a plan
		// lacks only changes that came after this command.
		if now.Digest != "" && time.Since(start) > fleet.Busy {
			now.Drafting = false
		}
		return !now.Drafting, err
	})
	return now, err
}

// awaitDrafts calls await after an edit. If the manager does not answer, its error says that the edit was made.
func (s *subjectClient) awaitDrafts(ctx context.Context, timeout time.Duration) (subject.State, error) {
	now, err := s.await(ctx, timeout)
	if err == nil && now.Drafting {
		err = fmt.Errorf("the change stands, but the drafts are not ready after %s (%s): run %s once they are",
			timeout, now.Message, s.Command("approve"))
	}
	return now, err
}
