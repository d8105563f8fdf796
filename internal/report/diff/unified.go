package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Unified returns all that one draft changes, line by line, without the lock and
// without the values of Secrets.
func Unified(d *draft.Draft, get blob.Getter) (string, error) {
	var out strings.Builder
	for _, tag := range slices.Sorted(maps.Keys(d.DeleteTags)) {
		fmt.Fprintf(&out, "The tag %s is deleted.\n", tag)
	}
	leaves := d.Leave
	var from draft.Leave
	if d.Write != nil {
		from = draft.Leave{Path: d.Write.Path, Base: d.Write.Base}
		if from.Base.Files == "" && len(leaves) > 0 && !d.Orphan {
			from, leaves = leaves[0], leaves[1:]
			fmt.Fprintf(&out, "%s moves to %s.\n", from.Path, d.Write.Path)
			if err := writeFolder(&out, get, from.Path, "", from.Kept); err != nil {
				return "", err
			}
		}
	}
	for _, leave := range leaves {
		if d.Orphan {
			fmt.Fprintf(&out, "%s loses its %s, and keeps its other files.\n", leave.Path, lock.FileName)
		} else if err := writeFolder(&out, get, leave.Path, leave.Base.Files, leave.Kept); err != nil {
			return "", err
		}
	}
	if w := d.Write; w != nil {
		if err := writeFolder(&out, get, w.Path, from.Base.Files, w.Output); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// writeFolder compares two listings, of which either may be "".
func writeFolder(out *strings.Builder, get blob.Getter, folder, was, is string) error {
	before, after, err := listings(get, was, is)
	if err != nil {
		return err
	}
	paths := slices.Concat(changedPaths(before, after), changedPaths(after, before))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		labels := [2]string{"/dev/null", "/dev/null"}
		var data [2][]byte
		for i, listing := range []blob.Listing{before, after} {
			if digest, ok := listing[path]; ok {
				labels[i] = []string{"a/", "b/"}[i] + folder + "/" + path
				if data[i], err = get(digest); err != nil {
					return err
				}
			}
		}
		lines := udiff.Unified(labels[0], labels[1], Masked(path, data[0]), Masked(path, data[1])+hiddenChanges(path, data[0], data[1]))
		out.WriteString(cmp.Or(lines, fmt.Sprintf("--- %s\n+++ %s\nWhat differs is empty or not shown.\n", labels[0], labels[1])))
	}
	return nil
}

// hiddenChanges names the values of Secrets that change, since masking makes them look alike.
func hiddenChanges(path string, before, after []byte) string {
	if before == nil || after == nil || !bytes.Contains(after, []byte("Secret")) {
		return ""
	}
	changes, _ := compare.Folders(tree.Files{path: before}, tree.Files{path: after}) // A broken file is not shown at all.
	var notes strings.Builder
	for _, c := range changes {
		if c.Op == compare.Modify && c.After == compare.Masked {
			fmt.Fprintf(&notes, "# %s: %s has a new value\n", c.Object, c.Field)
		}
	}
	return notes.String()
}

// Masked returns a file as text, without the values of its Secrets.
func Masked(path string, data []byte) string {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Sprintf("(%d bytes that are not UTF-8 text)\n", len(data))
	}
	if !manifest.HasExtension(path) {
		return string(data)
	}
	const withheld = "(not shown: the file may hold a Secret, and cannot be read as objects)\n"
	file, err := manifest.Read(path, data)
	if (err != nil || len(file.Objects) == 0) && bytes.Contains(data, []byte("Secret")) {
		return withheld
	}
	if !slices.ContainsFunc(file.Objects, (*manifest.Object).IsSecret) {
		return string(data)
	}
	documents := make([][]byte, len(file.Objects))
	for i, o := range file.Objects {
		if o.IsSecret() {
			documents[i], err = yaml.Marshal(compare.MaskedSecret(o))
		} else {
			documents[i], err = manifest.Encode(o)
		}
		if err != nil {
			return withheld
		}
	}
	return string(manifest.Join(documents))
}
