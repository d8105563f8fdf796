package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/store"
)

// scrapeTimeout is below Prometheus's own.
const scrapeTimeout = 5 * time.Second

// gauge is read at each scrape, so that it goes when its object does.
type gauge struct{ *prometheus.Desc }

func newGauge(name, help string, labels ...string) gauge {
	return gauge{prometheus.NewDesc(name, help, labels, nil)}
}

func (g gauge) send(out chan<- prometheus.Metric, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(g.Desc, prometheus.GaugeValue, value, labels...)
}

var (
	sites  = newGauge("sluice_sites", "A set's sites, each in one state.", "namespace", "set", "state")
	marked = newGauge("sluice_marked_sites",
		"A set's sites that are healthy, unhealthy, drifted, pinned or lost.", "namespace", "set", "mark")
	waiting = newGauge("sluice_waiting_seconds",
		"How long a set has not been Ready. The reason is its latest.", "namespace", "set", "reason")
	repositories = newGauge("sluice_repositories", "Repositories by the reason of their Ready condition.", "namespace", "reason")
	storeSize    = newGauge("sluice_store_bytes", "The space that the store takes.")
)

// State is the gauges of a manager's objects and store.
type State struct {
	Cache client.Reader
	Store *store.Store
}

// Start offers the gauges until ctx ends. Only a leader starts it, so that the
// sum over all replicas is right.
func (s *State) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(s); err != nil {
		return err
	}
	<-ctx.Done()
	metrics.Registry.Unregister(s)
	return nil
}

// Describe implements prometheus.Collector.
func (*State) Describe(out chan<- *prometheus.Desc) {
	for _, g := range []gauge{sites, marked, waiting, repositories, storeSize} {
		out <- g.Desc
	}
}

// Collect leaves out what it cannot read: a zero would be a lie.
func (s *State) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	for _, collect := range []func(context.Context, chan<- prometheus.Metric) error{s.sets, s.repositories, s.store} {
		if err := collect(ctx, out); err != nil {
			log.FromContext(ctx).Error(err, "some metrics are missing")
		}
	}
}

func (s *State) sets(ctx context.Context, out chan<- prometheus.Metric) error {
	var list v1alpha1.PackageVariantSetList
	err := s.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	for _, set := range list.Items {
		c, ready := set.Status.Counts, set.Status.Ready()
		if c == nil {
			continue
		}
		for state, n := range map[string]int32{
			"pending": c.Pending, "failed": c.Failed, "suspended": c.Suspended, "awaitingApproval": c.AwaitingApproval,
			"scheduled": c.Scheduled, "released": c.Released, "mirroring": c.Mirroring, "published": c.Published,
		} {
			sites.send(out, float64(n), set.Namespace, set.Name, state)
		}
		marks := map[string]int32{"healthy": c.Healthy, "unhealthy": c.Unhealthy, "drifted": c.Drifted, "pinned": c.Pinned, "lost": c.Lost}
		for mark, n := range marks {
			marked.send(out, float64(n), set.Namespace, set.Name, mark)
		}
		if ready.Status == metav1.ConditionFalse {
			waiting.send(out, time.Since(ready.LastTransitionTime.Time).Seconds(), set.Namespace, set.Name, ready.Reason)
		}
	}
	return err
}

func (s *State) repositories(ctx context.Context, out chan<- prometheus.Metric) error {
	var list v1alpha1.RepositoryList
	err := s.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	counts := map[[2]string]float64{}
	for _, repo := range list.Items {
		if reason := repo.Status.Ready().Reason; reason != "" {
			counts[[2]string{repo.Namespace, reason}]++
		}
	}
	for labels, n := range counts {
		repositories.send(out, n, labels[:]...)
	}
	return err
}

func (s *State) store(ctx context.Context, out chan<- prometheus.Metric) error {
	size, err := s.Store.Size(ctx)
	if err == nil {
		storeSize.send(out, float64(size))
	}
	return err
}
