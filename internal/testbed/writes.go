package testbed

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/discovery"
)

// Writes counts the write requests that the API server has answered, refused
// ones and those that changed nothing included.
type Writes struct {
	// Hydrations are the writes of a Hydration's spec or status.
	Hydrations int
	// Conflicts counts those of them that lost a race with another.
	Conflicts int
	// Other are the writes of Sluice's other kinds, and of Events.
	Other int
}

// Since returns the writes made after earlier was counted.
func (w Writes) Since(earlier Writes) Writes {
	return Writes{Hydrations: w.Hydrations - earlier.Hydrations, Conflicts: w.Conflicts - earlier.Conflicts, Other: w.Other - earlier.Other}
}

// Writes reads the API server's own metrics.
func (c *Cluster) Writes(ctx context.Context) (Writes, error) {
	families, err := c.metrics(ctx)
	if err != nil {
		return Writes{}, err
	}
	var writes Writes
	for _, metric := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range metric.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		switch n := int(metric.GetCounter().GetValue()); {
		case !slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]):
		case labels["resource"] == "hydrations":
			writes.Hydrations += n
			if labels["code"] == "409" {
				writes.Conflicts += n
			}
		case labels["group"] == "sluice.dev", labels["resource"] == "events":
			writes.Other += n
		}
	}
	return writes, nil
}

// CPU returns the time that the API server has used.
func (c *Cluster) CPU(ctx context.Context) (used time.Duration, _ error) {
	families, err := c.metrics(ctx)
	for _, metric := range families["process_cpu_seconds_total"].GetMetric() {
		used += time.Duration(metric.GetCounter().GetValue() * float64(time.Second))
	}
	return used, err
}

func (c *Cluster) metrics(ctx context.Context) (map[string]*dto.MetricFamily, error) {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	text, err := server.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("get the API server's metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("read the API server's metrics: %w", err)
	}
	return families, nil
}
