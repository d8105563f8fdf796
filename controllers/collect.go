package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/store"
)

const (
	// passes is how many collections there are in one retention.
	passes   = 4
	pageSize = 1000
)

// Collector deletes the blobs that no status or open Approval reaches.
type Collector struct {
	// Live reads past the cache, which can be behind without knowing it.
	Live  client.Reader
	Store *store.Store
	// Namespaces is empty for all.
	Namespaces []string
	// Retention is how long a blob stays after it was last stored.
	Retention time.Duration
}

// Start collects until ctx ends.
func (c Collector) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(c.Retention / passes):
		}
		if n, err := c.Collect(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "nothing was collected")
		} else if n > 0 {
			log.FromContext(ctx).Info("collected garbage", "blobs", n)
		}
	}
}

// Collect runs once. After a failed list it deletes nothing.
func (c Collector) Collect(ctx context.Context) (int, error) {
	namespaces := slices.Sorted(slices.Values(c.Namespaces))
	roots := store.Roots{Scope: strings.Join(namespaces, ","), Listed: time.Now(), References: referencesOf}
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	kinds := []client.ObjectList{
		&v1alpha1.RepositoryList{}, &v1alpha1.PackageVariantSetList{}, &v1alpha1.HydrationList{}, &v1alpha1.ApprovalList{},
	}
	for _, namespace := range namespaces {
		for _, kind := range kinds {
			digests, err := c.needed(ctx, namespace, kind)
			if err != nil {
				return 0, fmt.Errorf("list what is in use: %w", err)
			}
			roots.Digests = append(roots.Digests, digests...)
		}
	}
	slices.Sort(roots.Digests)
	roots.Digests = slices.Compact(roots.Digests)
	return c.Store.Collect(ctx, roots, c.Retention)
}

// needed returns the roots of all objects of a kind.
func (c Collector) needed(ctx context.Context, namespace string, kind client.ObjectList) (digests []string, _ error) {
	for next := ""; ; {
		page, _ := kind.DeepCopyObject().(client.ObjectList)
		if err := c.Live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}
		err := meta.EachListItem(page, func(o runtime.Object) error {
			digests = append(digests, rootsOf(o)...)
			return nil
		})
		if next = page.GetContinue(); err != nil || next == "" {
			return digests, err
		}
	}
}
