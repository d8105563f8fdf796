package problem

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestJoinKeepsEveryMessageAndTheFirstClass(t *testing.T) {
	outage, invalid := errors.New("the server is down"), Stall(v1alpha1.InvalidRuleReason, "the rule is invalid")
	err := Join(nil, outage, invalid, errors.New("the server is down"))
	if class, reason := Of(err); class != Transient || reason != v1alpha1.RetryingReason {
		t.Errorf("got class %d and reason %s", class, reason)
	}
	if got, want := err.Error(), "the server is down; the rule is invalid"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !IsStalled(Join(invalid, outage)) || Join(nil, nil) != nil {
		t.Error("the first failure does not decide")
	}
}

func TestPollSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("read the plan: %w", Poll("not yet"))
	if !IsPending(err) || RecheckAfter(err) != pollInterval {
		t.Errorf("%v is pending: %t, and is checked after %s", err, IsPending(err), RecheckAfter(err))
	}
}
