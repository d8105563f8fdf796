// Package catalog describes the blueprints that a repository offers, and the
// revisions of them that are in use.
package catalog

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Catalog is what one Repository offers.
type Catalog struct {
	Origin
	// Packages are sorted by name, and their versions from the highest down.
	Packages []v1alpha1.Package `json:"packages"`
	// Descriptions holds, by name, what the packages on the branch say of themselves.
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// Asked holds the charts that a registry was asked for, each with the reason
	// why it did not answer, or "".
	Asked map[string]string `json:"asked,omitempty"`
	// Forbidden are those of them that the registry refuses, without saying whether they exist.
	Forbidden []string `json:"forbidden,omitempty"`
	// Sources answer what sets and Hydrations want, sorted by Want.
	Sources []Source `json:"sources"`
}

// Want is a package at a revision, as a spec names it.
type Want struct {
	Package  string `json:"package"`
	Revision string `json:"revision"`
	// File is set if Package is the path of an inventory.
	File bool `json:"file,omitempty"`
}

// WantOf returns what an upstream asks of its Repository.
func WantOf(u v1alpha1.Upstream) Want { return Want{Package: u.Package, Revision: u.Revision} }

// WantOfFile returns what a target's file asks of its Repository.
func WantOfFile(f *v1alpha1.FileTarget) Want {
	return Want{Package: path.Clean(f.Path), Revision: f.Revision, File: true}
}

// field names the part of a spec that Package is from.
func (w Want) field() string {
	if w.File {
		return "file.path"
	}
	return "upstream package"
}

func (w Want) noun() string {
	if w.File {
		return "file"
	}
	return "package"
}

// Compare orders Wants.
func (w Want) Compare(other Want) int {
	return cmp.Or(strings.Compare(w.Package, other.Package), strings.Compare(w.Revision, other.Revision),
		strings.Compare(w.noun(), other.noun()))
}

// Source answers a Want with a blueprint, or with the reason why there is none.
type Source struct {
	Want
	// Version is what the revision came to, if that has another name.
	Version string `json:"version,omitempty"`
	// Tag is the whole name of the tag that was read, or CHART/VERSION.
	Tag    string `json:"tag,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Artifact is the digest of the chart or Flux artifact that was read, and URL
	// is where Flux had the latter from.
	Artifact string `json:"artifact,omitempty"`
	URL      string `json:"url,omitempty"`
	// Signers vouch for the blueprint, if the Repository requires that.
	Signers Signers `json:"signers,omitzero"`
	// Digest names a Blueprint.
	Digest string `json:"digest,omitempty"`
	// LastWhole is the Digest of the last version that could be read, while an inventory cannot.
	LastWhole string `json:"lastWhole,omitempty"`
	// ChartDigest is the Digest that v0.1.0 gave, if that is another: it ignored a kustomization beside a chart.
	// It is not in the store.
	ChartDigest string `json:"chartDigest,omitempty"`
	// Site is a site's published folder that some of the files are from.
	Site    string `json:"site,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Err returns the reason why there is no blueprint, or nil.
func (s Source) Err() error {
	switch s.Reason {
	case "":
		return nil
	case v1alpha1.FetchFailedReason:
		return problem.Wait(v1alpha1.RepositoryNotReadyReason, "%s", s.Message)
	}
	return problem.Stall(s.Reason, "%s", s.Message)
}

// For returns s as the answer to a Want that has come to ref.
func (s Source) For(want Want, ref Ref) Source {
	s.Want, s.Version = want, ref.Name
	if s.Version == want.Revision {
		s.Version = ""
	}
	return s
}

// Unread answers a Want whose blueprint may be there, but cannot be read now.
func Unread(want Want, err error) Source { return failed(want, v1alpha1.FetchFailedReason, "%v", err) }

func failed(want Want, reason, format string, args ...any) Source {
	return Source{Want: want, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Source returns the answer to want, if there is one yet.
func (c *Catalog) Source(want Want) (Source, bool) {
	i, ok := slices.BinarySearchFunc(c.Sources, want, func(s Source, want Want) int { return s.Compare(want) })
	if !ok {
		return Source{}, false
	}
	return c.Sources[i], true
}

// Changes returns the Wants that next answers differently. A new commit with
// the same files is no change, and a new version is one.
func Changes(previous, next *Catalog) []Want {
	var changed []Want
	for _, s := range next.Sources {
		if was, _ := previous.Source(s.Want); was.Digest != s.Digest || was.Version != s.Version || was.Message != s.Message {
			changed = append(changed, s.Want)
		}
	}
	return changed
}

// Status shows the beginning of the catalog that digest names.
func (c *Catalog) Status(digest string) *v1alpha1.CatalogStatus {
	const maxPackages, maxVersions = 50, 10
	status := &v1alpha1.CatalogStatus{Digest: digest, Count: int32(len(c.Packages))} //nolint:gosec // The limit on files bounds it.
	for _, p := range c.Packages[:min(maxPackages, len(c.Packages))] {
		p.Versions = p.Versions[:min(maxVersions, len(p.Versions))]
		status.Packages = append(status.Packages, p)
	}
	return status
}

// References returns the digests of the blobs that c needs.
func (c *Catalog) References() []string {
	digests := make([]string, len(c.Sources))
	for i, source := range c.Sources {
		digests[i] = cmp.Or(source.Digest, source.LastWhole)
	}
	return digests
}
