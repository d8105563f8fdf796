package merge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// sealed merges the objects that SOPS has encrypted on any side, and takes them
// out of sides. One MAC covers a file, so its objects all come from one side.
func (m *merger) sealed(sides trio[map[identity]*manifest.Object], files tree.Files) map[identity]*outcome {
	plain := map[identity]*outcome{}
	for _, group := range sealedGroups(sides) {
		var states trio[string]
		for s := range states {
			states[s] = m.folders[s].state(sides[s], group)
		}
		first := lookup(sides, group[0])
		at := m.placeOf(first)
		at.secret = slices.ContainsFunc(group, func(id identity) bool { return id.Kind == "Secret" })
		s := m.choose(at.about("encrypted"), states)
		written := map[string]bool{}
		for _, id := range group {
			versions := lookup(sides, id)
			for _, objects := range sides {
				delete(objects, id)
			}
			switch o := versions[s]; {
			case o == nil, written[o.Path]:
			case o.IsSealed():
				written[o.Path] = true
				files[m.freeName(files, cmp.Or(latest(each(versions, fileOf)), o.Path))] = m.folders[s].files[o.Path]
			default:
				plain[id] = only(versions, s)
			}
		}
	}
	return plain
}

// state returns a digest of this side's versions of some objects, whatever their files are called.
func (f *folder) state(objects map[identity]*manifest.Object, group []identity) string {
	var parts []string
	seen := map[string]bool{}
	for _, id := range group {
		switch o := objects[id]; {
		case o == nil:
		case !o.IsSealed():
			parts = append(parts, canonical(o.Node))
		case !seen[o.Path]:
			seen[o.Path] = true
			parts = append(parts, digest(f.files, o.Path))
		}
	}
	if parts == nil {
		return absent
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// sealedGroups returns the sets of objects that encrypted files tie together.
func sealedGroups(sides trio[map[identity]*manifest.Object]) [][]identity {
	ids := allKeys(sides, compareIdentities)
	// The versions of a file count as one, though they may share no object.
	inFile := map[string][]identity{}
	for _, id := range ids {
		for _, o := range lookup(sides, id) {
			if o != nil && o.IsSealed() {
				inFile[o.Path] = append(inFile[o.Path], id)
			}
		}
	}
	var groups [][]identity
	for _, id := range ids {
		var group []identity
		for queue := []identity{id}; len(queue) > 0; queue = queue[1:] {
			for _, o := range lookup(sides, queue[0]) {
				if o != nil && o.IsSealed() {
					queue = append(queue, inFile[o.Path]...)
					group = append(group, inFile[o.Path]...)
					delete(inFile, o.Path)
				}
			}
		}
		if group != nil {
			slices.SortFunc(group, compareIdentities)
			groups = append(groups, slices.Compact(group))
		}
	}
	return groups
}
