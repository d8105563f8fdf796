package fanout

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// The bounds of a set's status.upstreams.
const (
	MaxUpstreams = 1024
	maxRevision  = 255
)

// packages returns the upstream package, or all that its wildcards match.
func packages(upstream v1alpha1.Upstream, in Input) ([]string, error) {
	if !isPattern(upstream.Package) {
		return []string{upstream.Package}, nil
	}
	c, err := in.Catalog()
	if err != nil {
		return nil, err
	}
	if c.Helm.IsOCI() {
		return nil, problem.Stall(v1alpha1.PackageNotFoundReason,
			"Repository %q is an OCI registry, which has no list of charts to match %q against", upstream.Repo, upstream.Package)
	}
	names := c.Match(upstream.Package)
	if len(names) == 0 {
		return nil, problem.Stall(v1alpha1.PackageNotFoundReason, "no package of Repository %q matches %q", upstream.Repo, upstream.Package)
	}
	return names, nil
}

// resolver gives each range one version for the whole set.
type resolver struct {
	in Input
	// charts is set for a Helm repository, where no revision is a range too.
	charts bool
	chosen map[catalog.Want]resolved
	// err is why the catalog could not be read, which concerns the whole set.
	err error
}

type resolved struct {
	v1alpha1.ResolvedUpstream
	err error
}

func (p *resolver) of(want catalog.Want) resolved {
	if p.charts && want.Revision == "" {
		want.Revision = catalog.AnyStable
	}
	chosen, ok := p.chosen[want]
	if !ok {
		chosen = p.choose(want)
		p.chosen[want] = chosen
	}
	return chosen
}

func (p *resolver) choose(want catalog.Want) resolved {
	chosen := resolved{ResolvedUpstream: v1alpha1.ResolvedUpstream{Package: want.Package, Revision: want.Revision}}
	if len(want.Revision) > maxRevision {
		chosen.err = problem.Stall(v1alpha1.TemplateFailedReason, "the revision is longer than %d bytes", maxRevision)
	}
	if chosen.err != nil || !catalog.IsRange(want.Revision) {
		return chosen
	}
	c, err := p.in.Catalog()
	if err == nil {
		err = c.CheckListed(want.Package)
	}
	if err != nil {
		p.err, chosen.err = err, err
		return chosen
	}
	best := catalog.Highest(want.Revision, c.Versions(want.Package))
	// The Repository's own answer stays with the last chart that it could read.
	if source, _ := c.Source(want); p.charts && source.Digest != "" {
		best = source.Version
	}
	// Where going down would undo a publication, the last choice stays a candidate.
	// So a tag that is deleted holds the fleet instead of rolling it back.
	candidates := []string{best}
	for _, child := range p.in.Children {
		was, history := child.Spec.Upstream, child.Status.History
		if was.Package == want.Package && child.Annotations[rangeAnnotation] == want.Revision &&
			!slices.Contains(candidates, was.Revision) &&
			len(history) > 0 && catalog.Above(want.Revision, history[0].Revision, best) {
			candidates = append(candidates, was.Revision)
		}
	}
	chosen.Range, chosen.Revision = want.Revision, catalog.Highest(want.Revision, candidates)
	if chosen.Revision == "" {
		chosen.err = catalog.NoVersion(want, c.Versions(want.Package)).Err()
	}
	return chosen
}

// upstreams returns what was chosen, for the set's status.
func (p *resolver) upstreams() ([]v1alpha1.ResolvedUpstream, error) {
	var all []v1alpha1.ResolvedUpstream
	for chosen := range maps.Values(p.chosen) {
		if chosen.err == nil {
			all = append(all, chosen.ResolvedUpstream)
		}
	}
	if len(all) > MaxUpstreams {
		return nil, problem.Stall(v1alpha1.InvalidTemplateReason,
			"the set wants %d packages and revisions, and can have %d: split it", len(all), MaxUpstreams)
	}
	slices.SortFunc(all, CompareUpstreams)
	return all, p.err
}

// CompareUpstreams orders those of a status.
func CompareUpstreams(a, b v1alpha1.ResolvedUpstream) int {
	return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Revision, b.Revision), strings.Compare(a.Range, b.Range))
}
