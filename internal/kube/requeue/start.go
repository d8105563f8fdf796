package requeue

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Start is when a controller began to work. On a standby replica that is when it was elected, which
// can be weeks after its setup. Like a status, it has whole seconds.
type Start func() time.Time

// NewStart returns a Start that takes the time when it is first asked.
func NewStart(clk clock.PassiveClock) Start {
	return sync.OnceValue(func() time.Time { return clk.Now().Truncate(time.Second) })
}

// Source returns one that asks as its controller begins.
func (s Start) Source() source.Source {
	return source.Func(func(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		s()
		return nil
	})
}
