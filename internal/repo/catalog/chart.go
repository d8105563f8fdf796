package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/archive"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// AnyStable is the range that a chart without a revision is taken from.
const AnyStable = "*"

// maxVersion is what a status and a revision hold.
const maxVersion = 255

// ChartVersions keeps the semantic versions among names, highest first.
func ChartVersions(names []string) []string {
	var parsed []*semver.Version
	for _, name := range names {
		if v, err := semver.NewVersion(name); err == nil && len(name) <= maxVersion {
			parsed = append(parsed, v)
		}
	}
	slices.SortFunc(parsed, func(a, b *semver.Version) int {
		return cmp.Or(b.Compare(a), strings.Compare(a.Original(), b.Original()))
	})
	var versions []string
	for _, v := range parsed {
		versions = append(versions, v.Original())
	}
	return slices.Compact(versions)
}

// AddChart lists a chart, unless it has no version. Add them in the order of their names.
func (c *Catalog) AddChart(name string, versions []string, description string) {
	if len(versions) == 0 {
		return
	}
	c.Packages = append(c.Packages, v1alpha1.Package{Name: name, Versions: versions})
	description = oneLine(description)
	if description != "" {
		c.Descriptions[name] = description
	}
}

// Offers reports whether a package is listed, or may be there all the same.
func (c *Catalog) Offers(name string) bool { return c.Has(name) || c.Helm.IsOCI() }

// CheckListed fails while it is not known which versions a package has.
func (c *Catalog) CheckListed(name string) error {
	switch failure, asked := c.Asked[name]; {
	case slices.Contains(c.Forbidden, name):
		return problem.Stall(v1alpha1.PackageNotFoundReason,
			"%s has no chart %q, or refuses it: check the name, and that the Repository's secretRef may read it", c.Helm.URL, name)
	case c.Has(name), !c.Helm.IsOCI(), asked && failure == "":
		return nil
	case asked:
		return problem.Wait(v1alpha1.RepositoryNotReadyReason, "%s", failure)
	}
	return problem.Pend("waiting for the Repository to list the versions of chart %q", name)
}

// ResolveChart returns the version that answers want, in a Ref that lacks its
// Hash. If there is none, the Source says why.
func (c *Catalog) ResolveChart(want Want) (Ref, Source) {
	if want.File {
		return Ref{}, failed(want, v1alpha1.InvalidInventoryReason,
			"%s holds only charts: keep the file %q in Git", c.Helm.URL, want.Package)
	}
	if err := tree.CheckPath(want.Package); err != nil {
		return Ref{}, failed(want, v1alpha1.InvalidPathReason, "the upstream package must name a chart: %v", err)
	}
	if err := c.CheckListed(want.Package); problem.IsStalled(err) {
		return Ref{}, failed(want, v1alpha1.PackageNotFoundReason, "%v", err)
	} else if err != nil {
		return Ref{}, Unread(want, err)
	}
	versions := c.Versions(want.Package)
	switch version := choose(cmp.Or(want.Revision, AnyStable), versions); {
	case version != "":
		return Ref{Name: version, Tag: want.Package + "/" + version}, Source{}
	case len(versions) == 0:
		return Ref{}, failed(want, v1alpha1.PackageNotFoundReason, "%s has no chart %q", c.Helm.URL, want.Package)
	case want.Revision == "":
		return Ref{}, failed(want, v1alpha1.RevisionNotFoundReason, "chart %q has no stable version; %s", want.Package, hint(versions))
	case IsRange(want.Revision):
		return Ref{}, NoVersion(want, versions)
	}
	return Ref{}, failed(want, v1alpha1.RevisionNotFoundReason,
		"chart %q has no version %q; %s", want.Package, want.Revision, hint(versions))
}

// choose returns the version that a revision names, or "". As in Helm, a leading
// v and build metadata can be left out.
func choose(revision string, versions []string) string {
	if IsRange(revision) {
		return Highest(revision, versions)
	}
	// A registry's tag has an underscore for the plus.
	revision = strings.ReplaceAll(revision, "_", "+")
	if slices.Contains(versions, revision) {
		return revision
	}
	for _, version := range versions {
		whole := strings.TrimPrefix(version, "v")
		if short, _, _ := strings.Cut(whole, "+"); slices.Contains([]string{whole, short}, strings.TrimPrefix(revision, "v")) {
			return version
		}
	}
	return ""
}

// ExtractChart answers a Want from a chart's archive, and adds the blueprint to blobs.
func ExtractChart(want Want, ref Ref, data []byte, blobs blob.Set) Source {
	answer := extractChart(want, ref, data, blobs)
	answer.Tag, answer.Artifact = ref.Tag, blob.Sum(data)
	return answer
}

func extractChart(want Want, ref Ref, data []byte, blobs blob.Set) Source {
	files, err := archive.UnpackChart(data)
	if err != nil {
		return failed(want, v1alpha1.RenderFailedReason, "chart %s: %v", ref.Tag, err)
	}
	root, err := treeOf(files)
	if err != nil {
		return failed(want, v1alpha1.RenderFailedReason, "chart %s: %v", ref.Tag, err)
	}
	answer, _ := extract(want, ref.Name, root, ".", blobs)
	return answer
}
