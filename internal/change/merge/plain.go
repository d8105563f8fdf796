package merge

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// secretTemplate finds a Secret in a file that is not read as objects.
var secretTemplate = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b|secretGenerator`)

// plainFiles merges the files that hold no object.
func (m *merger) plainFiles() tree.Files {
	sides := each(m.folders, func(f *folder) map[string][]byte {
		files := maps.Clone(f.files)
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return has(f.parsed, name) })
		return files
	})
	merged := tree.Files{}
	for _, name := range allKeys(sides, strings.Compare) {
		digests := each(sides, func(files map[string][]byte) string { return digest(files, name) })
		s, ok := changed(digests)
		if !ok {
			at := filePlace(name)
			texts := each(lookup(sides, name), func(data []byte) string { return string(data) })
			at.secret = path.Ext(name) == ".env" || slices.ContainsFunc(texts[:], secretTemplate.MatchString)
			if !slices.Contains(digests[:], absent) {
				if text, ok := m.plainText(at, texts); ok {
					merged[name] = []byte(text)
					continue
				}
			}
			s = m.conflict(at, digests, digests)
		}
		if data, ok := sides[s][name]; ok {
			merged[name] = data
		}
	}
	return merged
}

// plainText merges a file by line. It fails for binary and encrypted files, and if the
// result would no longer parse.
func (m *merger) plainText(at place, texts trio[string]) (string, bool) {
	if anyHas(texts, "\x00") || anyHas(texts, manifest.CipherPrefix) || !utf8.ValidString(strings.Join(texts[:], "\n")) {
		return "", false
	}
	known := len(m.conflicts)
	merged := m.text(at, texts)
	if len(m.conflicts) > known || m.folders[inLocal].isText(at.object) {
		return merged, true
	}
	// Two sides that add one key on different lines break a file without a conflict.
	parses := func(text string) bool {
		_, err := manifest.Read(at.object, []byte(text))
		return err == nil
	}
	return merged, parses(merged) || !parses(texts[inUpstream]) || !parses(texts[inLocal])
}

// digest stands for the whole of a file.
func digest(files tree.Files, name string) string {
	data, ok := files[name]
	if !ok {
		return absent
	}
	return fmt.Sprintf("%d bytes, sha256:%x", len(data), sha256.Sum256(data))
}

// filesAgainstFolders finds the names that one side gave to a file and the
// other to a folder.
func (m *merger) filesAgainstFolders(files tree.Files) {
	below := map[string][]string{}
	for _, name := range files.Paths() {
		for _, dir := range tree.Parents(name) {
			if has(files, dir) {
				below[dir] = append(below[dir], name)
			}
		}
	}
	for name, inside := range below {
		values := each(m.folders, func(f *folder) string {
			if slices.ContainsFunc(inside, func(name string) bool { return has(f.files, name) }) {
				return "a folder"
			}
			return digest(f.files, name)
		})
		if !has(m.folders[m.conflict(filePlace(name), values, values)].files, name) {
			inside = []string{name}
		}
		for _, loser := range inside {
			delete(files, loser)
		}
	}
}
