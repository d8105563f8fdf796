package delivery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// unapproved says what a site's folder has, or lacks, by no Approval. It returns "" if there is nothing.
func (in Input) unapproved(name string, members []member, behind bool) string {
	if why := in.byPeople(name, members); why != "" {
		return "approvedOnly is set, and " + why
	} else if behind && in.Ledger.Unsearched {
		return "approvedOnly is set, and until Sluice's next commit the history is too long to tell who has committed what"
	}
	return ""
}

func (in Input) byPeople(name string, members []member) string {
	l := in.Ledger
	if file := l.ForeignFile(name); file != "" {
		return fmt.Sprintf("%q is in no package", file)
	}
	for _, f := range l.Within(name) {
		if why := in.unapprovedFolder(name, f, members); why != "" {
			return fmt.Sprintf("%q %s", f.Path, why)
		}
	}
	var expected []string
	// What a removed package has kept is people's to delete.
	for _, m := range members {
		if m.folder != nil || m.Status.Artifact.Files != "" || !removed(m.Hydration) {
			expected = append(expected, m.Spec.Downstream.Package)
		}
	}
	for _, p := range cmp.Or(in.Index.Site(name), &artifact.Site{}).Packages {
		if !p.Leftover {
			expected = append(expected, p.Path)
		}
	}
	for _, path := range slices.Sorted(slices.Values(expected)) {
		if undo, byPerson := l.Undone[path]; byPerson && l.Folder(path) == nil {
			return fmt.Sprintf("%q was deleted %s", path, undoneBy(undo))
		}
	}
	return ""
}

func (in Input) unapprovedFolder(name string, f *ledger.Folder, members []member) string {
	undo, replaced := in.Ledger.Undone[f.Path]
	switch {
	case f.Lock == nil && f.Problem == "":
		return "" // It is only listed for an adoption, and has no file, or that would be in no package.
	case f.Lock == nil:
		return "has no lock that can be read"
	case !f.IsPackage() && !f.IsLeftover():
		return "is a copy"
	// An approver is shown what a draft changes, and not the edits that it keeps.
	case f.Edited() && !draft.LacksOnlyKept(f, f.Lock.Output, in.Get), f.Lock.Render != "":
		return "has people's edits"
	case slices.ContainsFunc(members, func(m member) bool { return m.folder != nil && m.folder.Path == f.Path && m.hadBefore() }):
		return "" // A revert of a bad change must get through, and the tag has had these bytes.
	case f.IsLeftover() && len(in.Index.Site(name).Holding(f)) > 0:
		return "" // No later draft could approve it again.
	case replaced:
		return "got its lock " + undoneBy(undo)
	case in.Ledger.OutOfTurn(f, false):
		return "came by a pull request that was merged out of turn"
	}
	return ""
}

func undoneBy(undo ledger.Undo) string {
	commit := ""
	if n := len(undo.Commits); n > 0 {
		commit = " at " + blob.Short(undo.Commits[n-1], v1alpha1.ShortDigest)
	}
	return "by a person's commit or rewind" + commit + ": undo that, or approve the folder's next draft"
}

// hadBefore reports whether m's folder is one of the last two versions that the tag was seen with.
func (m member) hadBefore() bool {
	seen, v := cmp.Or(m.Status.Artifact, &v1alpha1.ArtifactStatus{}), artifact.VersionOf(m.folder)
	return v == artifact.Version{Draft: seen.Draft, Files: seen.Files} || v.Files == seen.Previous
}
