// Package index keeps the cache's field indexes, so that no event has to scan a fleet.
package index

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// The indexes of Hydrations.
const (
	// BySet holds the fanout.SetLabel of the owning set.
	BySet = "set"
	// ByWaiting is BySet for those whose draft is not in Git yet.
	ByWaiting = "waiting"
	// ByTrouble is BySet for those that have failed, or have findings.
	ByTrouble = "trouble"
	// ByUpstream holds the upstream Repository's name.
	ByUpstream = "upstream"
	// ByDownstream holds the name of each Repository that may hold a folder.
	ByDownstream = "downstream"
	// ByAsking holds the downstream Repository's name, for those that may need more of it than their folder.
	ByAsking = "asking"
	// ByPath holds the PathKey of a wanted folder.
	ByPath = "path"
	// ByParent holds the PathKey of each folder above a wanted one.
	ByParent = "parent"
	// BySite holds the key of the folder that a wanted one is synced with.
	BySite = "site"
	// ByTarget holds the name of the site that a set made it for.
	ByTarget = "target"
	// ByInput holds the names of the objects that a Hydration may read, and AnyInput.
	ByInput = "input"
	// ByMoved holds Moved for those that have left a site's tag.
	ByMoved = "moved"
)

// AnyInput is the key of every Hydration that names an object.
const AnyInput = "/"

// Moved is the only key of ByMoved.
const Moved = "/"

// BySubject indexes Approvals by SubjectKey.
const BySubject = "subject"

// AnyReject is the key, in that index, of every Approval that rejects.
const AnyReject = "/"

// ByBranch indexes deployment Repositories by BranchKey.
const ByBranch = "branch"

// BranchKey is unambiguous, since a branch's name has no space.
func BranchKey(remote v1alpha1.GitRemote) string {
	return remote.Branch + " " + ledger.Home(remote)
}

// PathKey is unambiguous, since a Repository's name has no slash.
func PathKey(repo, path string) string { return repo + "/" + path }

// SubjectKey is unambiguous, since a kind has no slash.
func SubjectKey(s v1alpha1.Subject) string { return s.Kind + "/" + s.Name }

var hydrationIndexes = map[string]func(*v1alpha1.Hydration) []string{
	BySet:      setKey,
	ByWaiting:  where((*v1alpha1.Hydration).Waiting, setKey),
	ByTrouble:  where(hasTrouble, setKey),
	ByAsking:   where(asks, func(h *v1alpha1.Hydration) []string { return []string{h.Spec.Downstream.Repo} }),
	ByUpstream: func(h *v1alpha1.Hydration) []string { return []string{h.Spec.Upstream.Repo} },
	ByDownstream: func(h *v1alpha1.Hydration) []string {
		return append(draft.EarlierRepos(h), h.Spec.Downstream.Repo)
	},
	ByPath: func(h *v1alpha1.Hydration) []string {
		return []string{PathKey(h.Spec.Downstream.Repo, h.Spec.Downstream.Package)}
	},
	ByParent: func(h *v1alpha1.Hydration) []string {
		return tree.Parents(PathKey(h.Spec.Downstream.Repo, h.Spec.Downstream.Package))
	},
	BySite:   func(h *v1alpha1.Hydration) []string { return []string{siteKey(h.Spec.Downstream)} },
	ByTarget: func(h *v1alpha1.Hydration) []string { return []string{h.SiteName()} },
	ByMoved:  where(hasMoved, func(*v1alpha1.Hydration) []string { return []string{Moved} }),
	ByInput: func(h *v1alpha1.Hydration) []string {
		var names []string
		for _, injector := range h.Spec.Injectors {
			names = append(names, injector.Name, AnyInput)
		}
		if name := h.Spec.Upstream.ConfigMap; name != "" {
			names = append(names, name, AnyInput)
		}
		if h.Spec.Health != nil {
			names = append(names, h.Spec.Health.Name, AnyInput)
		}
		if h.Spec.Helm != nil {
			for _, ref := range h.Spec.Helm.ValuesFrom {
				names = append(names, ref.Name, AnyInput)
			}
		}
		return names
	},
}

func setKey(h *v1alpha1.Hydration) []string { return []string{fanout.SetLabel(h.OwningSet())} }

func hasTrouble(h *v1alpha1.Hydration) bool {
	return h.Phase() == v1alpha1.PhaseFailed || len(h.Status.Findings) > 0
}

func asks(h *v1alpha1.Hydration) bool {
	return h.Spec.AdoptionPolicy == v1alpha1.AdoptExisting || h.Spec.AsBlueprint != nil ||
		h.Status.Rollback != nil || draft.MayLackHistory(h)
}

func hasMoved(h *v1alpha1.Hydration) bool {
	return h.Status.Artifact != nil && h.Status.Artifact.FormerReference != ""
}

// where gives keys only to the Hydrations that match.
func where(match func(*v1alpha1.Hydration) bool, keys func(*v1alpha1.Hydration) []string) func(*v1alpha1.Hydration) []string {
	return func(h *v1alpha1.Hydration) []string {
		if !match(h) {
			return nil
		}
		return keys(h)
	}
}

// Register adds all indexes to what stands in for a manager's cache.
func Register(ctx context.Context, indexer client.FieldIndexer) error {
	for name, keys := range hydrationIndexes {
		if err := register(ctx, indexer, &v1alpha1.Hydration{}, name, keys); err != nil {
			return err
		}
	}
	return registerOthers(ctx, indexer)
}

// registerOthers adds the indexes of the kinds that no fleet multiplies.
func registerOthers(ctx context.Context, indexer client.FieldIndexer) error {
	if err := register(ctx, indexer, &v1alpha1.Repository{}, ByBranch, func(r *v1alpha1.Repository) []string {
		if !r.Spec.Deployment {
			return nil
		}
		return []string{BranchKey(r.Spec.Git)}
	}); err != nil {
		return err
	}
	return register(ctx, indexer, &v1alpha1.Approval{}, BySubject, func(a *v1alpha1.Approval) []string {
		keys := []string{SubjectKey(a.Spec.Subject), a.Spec.Subject.Kind}
		if a.Spec.Decision == v1alpha1.Reject {
			keys = append(keys, AnyReject)
		}
		return keys
	})
}

func register[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, name string, keys func(T) []string) error {
	err := indexer.IndexField(ctx, kind, name, func(o client.Object) []string {
		typed, _ := o.(T)
		return keys(typed)
	})
	if err != nil {
		return fmt.Errorf("index %T by %s: %w", kind, name, err)
	}
	return nil
}

// Hydrations returns the cached Hydrations with a key in an index. They share
// memory with the cache and must not be changed.
func Hydrations(ctx context.Context, c client.Reader, namespace, index, key string) ([]*v1alpha1.Hydration, error) {
	if indexed, ok := c.(indexedClient); ok {
		return indexed.hydrations(namespace, index, key)
	}
	var list v1alpha1.HydrationList
	err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: key}, client.UnsafeDisableDeepCopy)
	return pointers(list.Items), err
}

// Approvals returns the cached Approvals of a SubjectKey, of all subjects of a kind, or
// AnyReject. They must not be changed.
func Approvals(ctx context.Context, c client.Reader, namespace, key string) ([]*v1alpha1.Approval, error) {
	var list v1alpha1.ApprovalList
	err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{BySubject: key}, client.UnsafeDisableDeepCopy)
	return pointers(list.Items), err
}

// Overlapping returns the Hydrations whose folder is at, above or below path.
func Overlapping(ctx context.Context, c client.Reader, namespace, repo, path string) ([]*v1alpha1.Hydration, error) {
	found, err := Hydrations(ctx, c, namespace, ByParent, PathKey(repo, path))
	if err != nil {
		return nil, err
	}
	for _, p := range append(tree.Parents(path), path) {
		at, err := Hydrations(ctx, c, namespace, ByPath, PathKey(repo, p))
		if err != nil {
			return nil, err
		}
		found = append(found, at...)
	}
	return found, nil
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}
