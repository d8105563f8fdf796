// Package metrics holds Sluice's Prometheus metrics. No label names a site, nor a
// Repository, of which each site can have one.
package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Timer measures something that can fail.
type Timer struct{ seconds *prometheus.HistogramVec }

// What the reconcilers time.
var (
	Renders = newTimer("sluice_render_duration_seconds", "How long rendering one site took.", 0.001)
	Pushes  = newTimer("sluice_push_duration_seconds", "How long one push took.", 0.01)
	// ArtifactPushes leaves out the reads that find a tag right.
	ArtifactPushes = newTimer("sluice_artifact_duration_seconds", "How long mirroring one site took.", 0.01)
)

func newTimer(name, help string, shortest float64) Timer {
	options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(shortest, 2, 16)}
	t := Timer{promauto.With(metrics.Registry).NewHistogramVec(options, []string{"failed"})}
	// A rate misses the first event of a series that it has not seen at zero.
	t.seconds.WithLabelValues("true")
	t.seconds.WithLabelValues("false")
	return t
}

// Observe records what began at start, and has just ended with err.
func (t Timer) Observe(start time.Time, err error) {
	t.seconds.WithLabelValues(strconv.FormatBool(err != nil)).Observe(time.Since(start).Seconds())
}
