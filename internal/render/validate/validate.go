// Package validate finds what a cluster would refuse of a folder, without the cluster. It
// runs the API server's own code for Kubernetes' kinds, for custom resources and for policies.
package validate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/render/apis"
)

// Input names one folder and its cluster. Folders are digests of listings, and "" is none.
type Input struct {
	// Files is the folder to check, and Base what Git holds in its place.
	Files, Base string
	// Site returns the site's other packages in Git, and Coming their waiting drafts, which count only for
	// a CRD, a Namespace or a removed object that nothing else has. Each may be nil, and is called only if it matters.
	Site, Coming func() ([]string, error)
	// CRDs and Policies are the Repository's folders, which CheckRules has passed.
	CRDs, Policies string
	Waivers        []v1alpha1.Waiver
	// KubeVersion is such as "1.34" or "v1.34.2". The default is the newest.
	KubeVersion string
	// Restores is set if Files has been published before.
	Restores bool
	// Keys, if any, decrypt the Secrets that Sluice has encrypted.
	Keys *sops.Keys
	Get  blob.Getter
}

// Draft checks the change from in.Base to in.Files. Its findings are sorted, the gravest first.
// It fails only if it cannot read.
func Draft(ctx context.Context, in Input) ([]Finding, error) {
	before, after, err := in.clusters()
	if err != nil {
		return nil, err
	}
	left := byID(before.objects)
	handedOver := sync.OnceValues(func() (map[manifest.ID]object, error) {
		others, err := before.site()
		return byID(others), err
	})
	var findings []Finding
	for _, o := range after.objects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		last, exists := left[o.ID.Key()]
		delete(left, o.ID.Key())
		if !exists {
			// An object that moves here from another package of the site is in the cluster already.
			others, err := handedOver()
			if err != nil {
				return nil, err
			}
			last, exists = others[o.ID.Key()]
		}
		var found []Finding
		if exists {
			found, err = checkChanged(before, after, last, o)
		} else {
			found, err = checkNew(after, o)
		}
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	for _, o := range left {
		found, err := checkRemoved(before, o)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	return in.conclude(findings), nil
}

func byID(objects []object) map[manifest.ID]object {
	index := make(map[manifest.ID]object, len(objects))
	for _, o := range objects {
		index[o.ID.Key()] = o
	}
	return index
}

// Published checks in.Files, which Git holds. None of its findings holds the site.
func Published(ctx context.Context, in Input) ([]Finding, error) {
	_, c, err := in.clusters()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, o := range c.objects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		causes, err := c.standing(o)
		if err != nil {
			return nil, err
		}
		// That a kind is unchecked matters to an approver, and is no fault of the folder.
		causes = slices.DeleteFunc(causes, func(c cause) bool { return c.check == v1alpha1.CheckUnchecked })
		findings = append(findings, findingsOf(o, causes, v1alpha1.OutcomeInGit)...)
	}
	return in.conclude(findings), nil
}

// clusters returns the site's with in.Base, and with in.Files.
func (in Input) clusters() (before, after *cluster, err error) {
	s := &source{get: in.Get, keys: in.Keys, parsed: map[string][]*manifest.Object{}}
	shared := cluster{source: s, minor: apis.Newest}
	if v, err := version.ParseGeneric(in.KubeVersion); err == nil {
		shared.minor = int(min(v.Minor(), 999))
	}
	shared.site, shared.coming = s.lazily(in.Site), s.lazily(in.Coming)
	if shared.crds, err = s.folder(in.CRDs); err != nil {
		return nil, nil, err
	}
	if shared.policies, err = loadPolicies(in.Policies, in.Get); err != nil {
		return nil, nil, err
	}
	with := func(listing string) (_ *cluster, err error) {
		c := shared
		c.kinds = map[schema.GroupVersionKind]*kind{}
		c.objects, err = s.folder(listing)
		return &c, err
	}
	if before, err = with(in.Base); err != nil {
		return nil, nil, err
	}
	after, err = with(in.Files)
	return before, after, err
}

// conclude excuses what the Repository waives or a rollback restores, and sorts.
func (in Input) conclude(findings []Finding) []Finding {
	for i := range findings {
		f := &findings[i]
		if f.Outcome != v1alpha1.OutcomeReplaced && f.Check != v1alpha1.CheckUnchecked {
			f.waive(in.Waivers)
		}
		if in.Restores && f.Outcome == v1alpha1.OutcomeHeld {
			f.Outcome = v1alpha1.OutcomeRestored
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(Gravity(a.Outcome)-Gravity(b.Outcome), a.Object.Compare(b.Object),
			cmp.Compare(a.Field, b.Field), cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool {
		a.cause = b.cause
		return a == b
	})
}
