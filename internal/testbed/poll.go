package testbed

import (
	"context"
	"fmt"
	"time"
)

const pollInterval = 50 * time.Millisecond

// Poll calls check until it returns nil. When ctx ends first, the error says
// what was awaited and check's last error.
func Poll(ctx context.Context, what string, check func() error) error {
	var last error
	for {
		started := time.Now()
		err := check()
		if err == nil {
			return nil
		}
		// A check that ctx cut short says less than the one before it.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, context.Cause(ctx), last)
		// Back off after a slow check, so that polling does not starve the program under test.
		case <-time.After(max(pollInterval, time.Since(started))):
		}
	}
}
