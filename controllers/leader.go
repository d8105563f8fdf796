package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// LeaderLabel is "true" on the leader's pod, and "false" on the others.
const LeaderLabel = "sluice.dev/leader"

// labelLeader labels pod once mgr leads, so that a Service reaches it alone. Readiness cannot
// say that: a Deployment with a replica that is never ready never finishes an upgrade.
//
// A leader that loses its lease exits, and
// is not ready again until this call has taken the label back.
func labelLeader(ctx context.Context, mgr manager.Manager, pod client.ObjectKey) error {
	label := func(ctx context.Context, leads bool) error {
		p := &corev1.Pod{}
		p.Namespace, p.Name = pod.Namespace, pod.Name
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%t"}}}`, LeaderLabel, leads)
		if err := mgr.GetClient().Patch(ctx, p, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return fmt.Errorf("label the pod %s: %w", pod, err)
		}
		return nil
	}
	if err := label(ctx, false); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return label(ctx, true) }))
}
