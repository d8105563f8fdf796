package delivery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// unapproved says what a site's folder has, or lacks, by no Approval. It returns "" if there is nothing.
func (in Input) unapproved(name string, members []member) string {
	l := in.Ledger
	if file := l.ForeignFile(name); file != "" {
		return fmt.Sprintf("%q is in no package", file)
	} else if l.Unsearched {
		return "the history is too long to tell who has committed what, until Sluice's next commit"
	}
	for _, f := range l.Within(name) {
		if why := in.unapprovedFolder(&f, members); why != "" {
			return fmt.Sprintf("%q %s", f.Path, why)
		}
	}
	var expected []string
	for _, m := range members {
		expected = append(expected, m.Spec.Downstream.Package)
	}
	for _, p := range cmp.Or(in.Index.Site(name), &artifact.Site{}).Packages {
		expected = append(expected, p.Path)
	}
	for _, path := range slices.Sorted(slices.Values(expected)) {
		if _, byPerson := l.Undone[path]; byPerson && l.Folder(path) == nil {
			return fmt.Sprintf("%q was deleted by a person", path)
		}
	}
	return ""
}

func (in Input) unapprovedFolder(f *ledger.Folder, members []member) string {
	_, replaced := in.Ledger.Undone[f.Path]
	switch {
	case f.Lock == nil:
		return "has no lock that can be read"
	case f.Lock.Package != f.Path:
		return "is a copy"
	// An approver is shown what a draft changes, and not the edits that it keeps.
	case f.Edited(), f.Lock.Render != "":
		return "has people's edits"
	case slices.ContainsFunc(members, func(m member) bool { return m.folder != nil && m.folder.Path == f.Path && m.delivered() }):
		return "" // Whoever has put it back, the tag has had it.
	case replaced:
		return "has a lock that a person has committed"
	case in.Ledger.OutOfTurn(f, false):
		return "came by a pull request that was merged out of turn"
	}
	return ""
}

// delivered reports whether the tag was last seen with m's folder as it is now.
func (m member) delivered() bool {
	seen := m.Status.Artifact
	return seen != nil && artifact.VersionOf(m.folder) == artifact.Version{Draft: seen.Draft, Files: seen.Files}
}
