package catalog

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

var commitHash = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

// Offer is what a remote showed in one poll. It holds until a ref moves.
type Offer struct {
	remote v1alpha1.GitRemote
	refs   gittree.Refs
	trust  Trust
	// tags holds the last element of each tag by what precedes it.
	tags map[string][]string
}

// NewOffer indexes a remote's tags, so that no Want costs a look at them all.
func NewOffer(remote v1alpha1.GitRemote, refs gittree.Refs, trust Trust) *Offer {
	o := &Offer{remote: remote, refs: refs, trust: trust, tags: map[string][]string{}}
	for tag := range refs.Tags {
		dir := path.Dir(tag)
		o.tags[dir] = append(o.tags[dir], path.Base(tag))
	}
	return o
}

// Shows reports whether the offer was made of these refs.
func (o *Offer) Shows(refs gittree.Refs) bool {
	return maps.Equal(o.refs.Branches, refs.Branches) && maps.Equal(o.refs.Tags, refs.Tags)
}

func checkPackage(name string) error {
	if name == "." {
		return nil
	}
	return tree.CheckPath(name)
}

// Ref is the content to fetch for a Want.
type Ref struct {
	// Hash changes with the content. In Git it names an object.
	Hash string
	// Name is the branch, tag or version. It is "" for a commit that is wanted by its hash.
	Name string
	// Tag is a tag's whole name, or CHART/VERSION.
	Tag string
}

// Resolve returns the object that holds want. If there is none, the Source
// says why.
func (o *Offer) Resolve(want Want) (Ref, Source) {
	if err := checkPackage(want.Package); err != nil {
		return Ref{}, failed(want, v1alpha1.InvalidPathReason, "%s: %v", want.field(), err)
	}
	if ref := o.listed(o.resolveRange(want)); ref.Hash != "" {
		return ref, Source{}
	}
	if commitHash.MatchString(want.Revision) {
		return Ref{Hash: strings.ToLower(want.Revision)}, Source{}
	}
	return Ref{}, o.NotFound(want)
}

// resolveRange gives a range its highest version, if it has one.
func (o *Offer) resolveRange(want Want) Want {
	if IsRange(want.Revision) {
		want.Revision = cmp.Or(Highest(want.Revision, o.versions(want.Package)), want.Revision)
	}
	return want
}

// versions returns a package's versions, highest first.
func (o *Offer) versions(name string) []string {
	versions := slices.Clone(o.tags[name])
	if long := path.Join(ledger.Directory(o.remote), name); long != name {
		versions = append(versions, o.tags[long]...)
	}
	slices.SortFunc(versions, highestFirst)
	return slices.Compact(versions)
}

func (o *Offer) listed(want Want) Ref {
	if want.Revision == "" {
		return Ref{Hash: o.refs.Branches[o.remote.Branch], Name: o.remote.Branch}
	}
	short := want.Package + "/" + want.Revision
	for _, tag := range []string{ledger.Directory(o.remote) + "/" + short, short, want.Revision} {
		if hash := o.refs.Tags[tag]; hash != "" {
			return Ref{Hash: hash, Name: want.Revision, Tag: tag}
		}
	}
	return Ref{Hash: o.refs.Branches[want.Revision], Name: want.Revision}
}

// NotFound answers a Want whose revision the remote does not have.
func (o *Offer) NotFound(want Want) Source {
	if want.Revision == "" {
		return failed(want, v1alpha1.RevisionNotFoundReason,
			"there is no branch %q to read %s %q from", o.remote.Branch, want.noun(), want.Package)
	} else if want.File {
		return failed(want, v1alpha1.RevisionNotFoundReason,
			"there is no tag, branch or full commit hash %q to read file %q from", want.Revision, want.Package)
	}
	versions := o.versions(want.Package)
	if IsRange(want.Revision) {
		return NoVersion(want, versions)
	}
	return failed(want, v1alpha1.RevisionNotFoundReason,
		"package %q has no revision %q: no tag %s/%s, and no tag, branch or full commit hash of that name; %s",
		want.Package, want.Revision, want.Package, want.Revision, hint(versions))
}

// Extract answers want from the commit that Resolve named, and adds the
// blueprint to blobs. A refusal names the tag too, so that its move is reported.
// The answer is void if the blueprint refers to paths that the commit was fetched without: those are missed.
func (o *Offer) Extract(want Want, ref Ref, commit gittree.Snapshot, blobs blob.Set) (answer Source, missed []string) {
	if by, err := o.trust.check(ref, commit); err != nil {
		answer = failed(want, v1alpha1.VerificationFailedReason, "%v", err)
	} else {
		answer, missed = extract(want, cmp.Or(ref.Name, ref.Hash), commit.Root, path.Join(ledger.Directory(o.remote), want.Package), blobs)
		answer.Signers = by
	}
	answer.Tag, answer.Commit = ref.Tag, commit.Commit
	return answer, missed
}
