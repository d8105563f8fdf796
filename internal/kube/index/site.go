package index

import (
	"context"
	"path"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// SiteKey is PathKey, but for the directory itself, which ByParent has as the
// Repository's name.
func SiteKey(repo, site string) string { return path.Clean(PathKey(repo, site)) }

func siteKey(to v1alpha1.Downstream) string { return SiteKey(to.Repo, to.SiteFolder()) }

// Above returns the keys in BySite of the sites that would hold a folder.
func Above(repo, folder string) []string { return tree.Parents(PathKey(repo, folder)) }

// Near returns the Hydrations whose package is in a package's site, or whose site
// holds that package. One can be there twice.
func Near(ctx context.Context, c client.Reader, namespace string, to v1alpha1.Downstream) ([]*v1alpha1.Hydration, error) {
	own := siteKey(to)
	found, err := Hydrations(ctx, c, namespace, ByParent, own)
	if err != nil {
		return nil, err
	}
	for _, key := range Above(to.Repo, to.Package) {
		if key == own {
			continue
		}
		outer, err := Hydrations(ctx, c, namespace, BySite, key)
		if err != nil {
			return nil, err
		}
		found = append(found, outer...)
	}
	return found, nil
}

// Neighbours returns the other packages that are synced with h's. l is the ledger
// of h's downstream.
func Neighbours(ctx context.Context, c client.Reader, h *v1alpha1.Hydration, l *ledger.Ledger) ([]site.Neighbour, error) {
	near, err := Near(ctx, c, h.Namespace, h.Spec.Downstream)
	return site.Neighbours(h, l, near, func(owner lock.Owner) *v1alpha1.Hydration {
		if owner.Namespace != h.Namespace {
			return nil
		}
		other, _ := Get[v1alpha1.Hydration](ctx, c, client.ObjectKey(owner))
		return other
	}), err
}
