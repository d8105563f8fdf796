package artifact

import (
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// maxDigests bounds how many artifacts a cluster can be behind and still be understood.
const maxDigests = 8

// Index is what a Repository knows of its registry. Without it, each tag has to be read once.
type Index struct {
	// Remote is where the artifacts came from.
	Remote v1alpha1.GitRemote `json:"from"`
	// Sites are sorted by path.
	Sites blob.List[Site] `json:"artifacts"`
}

// Site is what one site's tag was last seen with.
type Site struct {
	Path string `json:"path"`
	// Digests are those of its latest artifacts, the newest first. There is none until the tag has had a folder of Git's.
	Digests []string `json:"digests,omitempty"`
	// Tree is the Git hash of the newest one's folder, unless the tag is about to move. Commit is the one that its manifest names.
	Tree   string `json:"tree,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Key is the ID of the Signer that has signed it, if any.
	Key      string    `json:"key,omitempty"`
	Packages []Package `json:"packages,omitempty"`
	// WaitsFor is for people. It says what keeps the tag behind Git, if that is known.
	WaitsFor string `json:"waitsFor,omitempty"`
}

// Package is a folder with a lock in a site's newest artifact.
type Package struct {
	Path string `json:"path"`
	// Owner names its Hydration, which Git no longer does once the package has left the site.
	Owner string `json:"owner"`
	Version
	// Artifacts counts the latest ones that have this version.
	Artifacts int `json:"artifacts"`
	// Leftover is set if the package has gone, and this is what it has kept.
	Leftover bool `json:"leftover,omitempty"`
}

// Version is a package's draft and its files, as short digests.
type Version struct {
	Draft string `json:"draft"`
	Files string `json:"files"`
}

// VersionOf takes a folder that has a lock.
func VersionOf(f *ledger.Folder) Version {
	return Version{blob.Short(f.Lock.Draft, v1alpha1.ShortDigest), blob.Short(f.Files, v1alpha1.ShortDigest)}
}

// Site returns the site at a path, or nil. x may be nil.
func (x *Index) Site(path string) *Site {
	if x == nil {
		return nil
	}
	sites := x.Sites.Items
	if i, ok := sort.Find(len(sites), func(i int) int { return strings.Compare(path, sites[i].Path) }); ok {
		return &sites[i]
	}
	return nil
}

// Known reports whether s, which may be nil, says what its tag has.
func (s *Site) Known() bool { return s != nil && len(s.Digests) > 0 }

// Package returns the package at a path, which is zero if the tag has none. s may be nil.
func (s *Site) Package(path string) Package {
	if s != nil {
		if i := slices.IndexFunc(s.Packages, func(p Package) bool { return p.Path == path }); i >= 0 {
			return s.Packages[i]
		}
	}
	return Package{}
}

// Holding returns the digests of the latest artifacts that have a folder as it is now. s may be nil.
func (s *Site) Holding(f *ledger.Folder) []string {
	if p := s.Package(f.Path); p.Version == VersionOf(f) {
		return s.Digests[:p.Artifacts]
	}
	return nil
}

// With returns s once its tag has an artifact, whose folders are those of l. It shares nothing that it changes.
func (s Site) With(digest string, l *ledger.Ledger) Site {
	next := s
	next.Packages = nil
	added := 0
	if !s.Known() || s.Digests[0] != digest {
		added = 1
		next.Digests = slices.Concat([]string{digest}, s.Digests[:min(len(s.Digests), maxDigests-1)])
	}
	for _, f := range l.Within(s.Path) {
		if f.Lock != nil {
			artifacts := min(max(1, len(s.Holding(f))+added), maxDigests)
			next.Packages = append(next.Packages, Package{f.Path, f.Lock.Owner.Name, VersionOf(f), artifacts, f.IsLeftover()})
		}
	}
	return next
}

// Decode implements blob.Paged.
func (x *Index) Decode(data []byte, get blob.Getter, earlier []*Index) (pageBytes int, _ error) {
	if err := json.Unmarshal(data, x); err != nil {
		return 0, err
	}
	var lists []blob.List[Site]
	for _, other := range earlier {
		lists = append(lists, other.Sites)
	}
	err := x.Sites.Read(get, lists)
	return x.Sites.Bytes(), err
}

// References returns the digests of the blobs that x needs.
func (x *Index) References() []string { return x.Sites.Pages() }

// Changes returns the sites that differ between two indexes in what a Hydration reads.
func Changes(a, b *Index) (paths []string) {
	for _, pair := range [][2]*Index{{a, b}, {b, a}} {
		for _, s := range pair[0].Sites.Items {
			if other := pair[1].Site(s.Path); other == nil || s.WaitsFor != other.WaitsFor || !slices.Equal(s.Digests, other.Digests) {
				paths = append(paths, s.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
