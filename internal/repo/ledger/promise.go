package ledger

import (
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// Promise names the tags that are to follow a commit, on a server that cannot take both in
// one atomic push. It is in the commit's header, so that it outlasts any crash. Each later
// commit of Sluice's repeats the tags that are still missing, so only the last one counts.
type Promise struct {
	Commit string `json:"commit"`
	// Tags maps each tag to its commit.
	Tags map[string]string `json:"tags"`
}

// Missing returns the promised tags that are not among those that exist. kept is the
// last commit whose tags were all seen: if one of them is missing now, it was deleted.
func (p Promise) Missing(existing map[string]string, kept string) map[string]string {
	if p.Commit == kept {
		return nil
	}
	missing := maps.Clone(p.Tags)
	maps.DeleteFunc(missing, func(tag, _ string) bool { return existing[tag] != "" })
	return missing
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// after returns the promise that stands after one more commit. dir is the Repository's directory.
func (p Promise) after(commit gittree.Snapshot, dir string) Promise {
	c, ok := checkpointOf(commit, dir)
	if !ok {
		return p
	}
	tags := map[string]string{}
	for tag, hash := range c.Tags {
		switch {
		case gittree.CheckBranch(tag) != nil:
		case commitHash.MatchString(hash):
			tags[tag] = hash
		case hash == "" && holdsVersion(commit, tag):
			tags[tag] = commit.Commit
		}
	}
	return Promise{commit.Commit, tags}
}

// afterMerge returns the promise that stands after a host has merged a pull request. The commit is
// the host's, so the new versions are tagged only then. kept is as for Missing.
func (p Promise) afterMerge(commit gittree.Snapshot, changes []LockChange, remote v1alpha1.GitRemote, kept string) Promise {
	tags := map[string]string{}
	for _, c := range changes {
		if c.After == nil || c.After.PublishedAs == "" {
			continue
		}
		if tag := Tag(remote, c.Path, c.After.PublishedAs); gittree.CheckBranch(tag) == nil && holdsVersion(commit, tag) {
			tags[tag] = commit.Commit
		}
	}
	if len(tags) == 0 {
		return p
	}
	maps.Copy(tags, p.Missing(nil, kept))
	return Promise{commit.Commit, tags}
}

// holdsVersion reports whether a commit has the files of a tag's version as they were
// approved. `git commit --amend` keeps the header, whatever it does to the files.
func holdsVersion(commit gittree.Snapshot, tag string) bool {
	s := scan{digests: map[*gittree.Node]string{}, blobs: blob.Set{}}
	f := s.read(commit.Root.Dir(path.Dir(tag)))
	return f.Lock != nil && f.Lock.PublishedAs == path.Base(tag) && !f.Edited() && f.Problem == ""
}

// standing returns p without the versions that l's packages have not reached, as after a revert or a removal.
func (p Promise) standing(l *Ledger) Promise {
	tags := map[string]string{}
	for tag, commit := range p.Tags {
		name, ours := strings.CutPrefix(path.Dir(tag), prefixOf(l.Remote))
		stamp, number := l.Folder(name).stamp(), versionNumber(path.Base(tag))
		if ours && stamp != nil && number > 0 && number <= versionNumber(stamp.PublishedAs) {
			tags[tag] = commit
		}
	}
	if len(tags) == 0 {
		return Promise{}
	}
	return Promise{p.Commit, tags}
}

// prefixOf returns what the tags of a remote's packages start with.
func prefixOf(remote v1alpha1.GitRemote) string {
	return strings.TrimPrefix(Directory(remote)+"/", "/")
}

// versionNumber returns 3 for v3, and 0 for what is no version of Sluice's.
func versionNumber(version string) int {
	digits, ok := strings.CutPrefix(version, "v")
	if n, err := strconv.Atoi(digits); ok && err == nil {
		return n
	}
	return 0
}
