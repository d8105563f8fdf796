package plan

import (
	"cmp"
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// publication is a folder in Git, with what its lock says of its Hydration.
type publication struct {
	*ledger.Folder
	repo        string
	sitePatches []v1alpha1.Patch
}

// published holds the folders of each Hydration. It takes the place of their statuses.
type published map[lock.Owner][]publication

// readPublished reads the locks of all deployment Repositories.
func (p *planner) readPublished(ctx context.Context) (published, error) {
	all := published{}
	for _, s := range p.sources {
		if s.mirror == nil {
			continue
		}
		l, err := p.LedgerOf(ctx, s.key.Namespace, s.key.Name)
		if err != nil {
			return nil, err
		}
		for _, f := range l.Folders {
			// A copy of a folder has another path in its lock.
			if !f.IsPackage() || f.Lock.Owner.Namespace != s.key.Namespace {
				continue
			}
			found := publication{Folder: f, repo: s.key.Name}
			if f.Record.SitePatches {
				whole, err := draft.ReadLock(f, p.Store.Getter(ctx))
				if err != nil {
					return nil, err
				}
				found.sitePatches = whole.SitePatches
			}
			all[f.Lock.Owner] = append(all[f.Lock.Owner], found)
		}
	}
	return all, nil
}

// seed gives h the status that it would have had since its last publication. Of the
// status in the files, only a rollback's commit stays: Git does not have that.
func (all published) seed(h *v1alpha1.Hydration) {
	h.Generation = 1
	h.Status = v1alpha1.HydrationStatus{Rollback: h.Status.Rollback}
	for _, f := range all[draft.OwnerOf(h)] {
		if h.Status.Published == nil || f.repo == h.Spec.Downstream.Repo {
			h.Status.Published = &v1alpha1.PublishedStatus{
				Digest: f.Lock.Draft, Sequence: f.Lock.Sequence, Commit: f.Commit, Repo: f.repo,
				Output: f.Lock.Output, Render: f.Lock.Render, Fingerprint: f.Lock.Fingerprint,
			}
		}
		h.Status.Sequence = max(h.Status.Sequence, f.Lock.Sequence)
		h.Status.FormerRepos = append(h.Status.FormerRepos, f.repo)
	}
}

// sitePatches returns those that the lock of h's folder records.
func (all published) sitePatches(h *v1alpha1.Hydration) []v1alpha1.Patch {
	if folders := all[draft.OwnerOf(h)]; len(folders) > 0 {
		return folders[0].sitePatches
	}
	return nil
}

// children rebuilds the Hydrations that set has according to Git, under any of its names, except those that
// skip accepts. targets maps a Hydration's name to the target that would get that name.
func (all published) children(
	set *v1alpha1.PackageVariantSet, targets map[string]string, skip func(lock.Owner) bool,
) []*v1alpha1.Hydration {
	var children []*v1alpha1.Hydration
	for owner, folders := range all {
		f := folders[0]
		named := fanout.SetLabel(f.Record.Set) == fanout.SetLabel(set.Name) || set.HasName(f.Record.Set)
		if owner.Namespace != set.Namespace || !named || skip(owner) {
			continue
		}
		target := cmp.Or(targets[owner.Name], strings.TrimPrefix(owner.Name, set.Name+"-"))
		children = append(children, &v1alpha1.Hydration{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: owner.Namespace, Name: owner.Name,
				Labels:      map[string]string{v1alpha1.SetLabel: fanout.SetLabel(set.Name)},
				Annotations: map[string]string{v1alpha1.TargetAnnotation: target},
			},
			Spec: v1alpha1.HydrationSpec{
				Downstream: v1alpha1.Downstream{Repo: f.repo, Package: f.Path, Site: f.Record.Site},
				Policies:   sharedPolicies(set),
			},
		})
	}
	return children
}

// sharedPolicies guesses the policies of a lost target: those that all of the set's targets share, or else the defaults.
func sharedPolicies(set *v1alpha1.PackageVariantSet) v1alpha1.Policies {
	var shared v1alpha1.Policies
	for i, t := range set.Spec.Targets {
		if i > 0 && t.Template.Policies != shared {
			return v1alpha1.Policies{}
		}
		shared = t.Template.Policies
	}
	return shared
}
