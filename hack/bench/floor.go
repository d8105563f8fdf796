package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	floorConnections = 8
	floorNamespace   = "floor"
)

// sample is a real Hydration at each stage of a rollout. The floor writes
// copies of it, so that its objects are the size of the manager's.
type sample []*v1alpha1.Hydration

// measureFloor fills in the floor of r. No manager may be running.
func (b *bench) measureFloor(ctx context.Context, r *report) error {
	first := b.samples[0]
	encoded, err := json.Marshal(first[len(first)-1])
	if err != nil {
		return err
	}
	r.object = len(encoded)
	// The rollout with the fewest reports sets the floor, so that a wasteful one does not raise it.
	reports := slices.MinFunc(r.results, func(a, b result) int { return a.reports - b.reports }).reports
	hydrations := b.Sites * len(b.samples)
	r.floorWrites = hydrations*(1+len(first)) + reports
	before, errBefore := b.CPU(ctx)
	r.floor, err = floor(ctx, b.Cluster, hydrations+reports, func(ctx context.Context, c client.Client, i int) error {
		if i >= hydrations {
			// A commit of its own makes each report a real write.
			return reportHealthy(ctx, c, testbed.Site("", i%b.Sites).Name, fmt.Sprintf("%040x", i))
		}
		return b.samples[i%len(b.samples)].write(ctx, c, fmt.Sprintf("upf-site-%05d", i))
	})
	after, errAfter := b.CPU(ctx)
	r.floorCPU = after - before
	return errors.Join(errBefore, err, errAfter)
}

// floor returns how long the API server needs for that many calls of write.
func floor(
	ctx context.Context, cluster *testbed.Cluster, calls int, write func(context.Context, client.Client, int) error,
) (time.Duration, error) {
	if err := cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: floorNamespace}}); err != nil {
		return 0, err
	}
	clients := make([]client.Client, floorConnections)
	for i := range clients {
		// With a dialer of its own, a client shares no connection.
		cfg := rest.CopyConfig(cluster.Config)
		cfg.Dial = new(net.Dialer).DialContext
		var err error
		clients[i], err = client.New(cfg, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
		if err != nil {
			return 0, err
		}
	}

	var next atomic.Int64
	started := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range clients {
		group.Go(func() error {
			for i := next.Add(1); i <= int64(calls); i = next.Add(1) {
				if err := write(ctx, c, int(i-1)); err != nil {
					return fmt.Errorf("floor: %w", err)
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return time.Since(started), err
}

// write creates a Hydration, and gives it the status of each stage.
func (s sample) write(ctx context.Context, c client.Client, name string) error {
	model := s[0].DeepCopy()
	h := &v1alpha1.Hydration{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       floorNamespace,
			Name:            name,
			Labels:          model.Labels,
			Annotations:     model.Annotations,
			OwnerReferences: model.OwnerReferences,
		},
		Spec: model.Spec,
	}
	if err := c.Create(ctx, h); err != nil {
		return err
	}
	for _, stage := range s {
		h.Status = *stage.Status.DeepCopy()
		if err := c.Status().Update(ctx, h); err != nil {
			return err
		}
	}
	return nil
}
