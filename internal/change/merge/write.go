package merge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// frame is the comments around an object that belong to none of its fields.
type frame struct{ head, foot string }

func frameOf(o *manifest.Object) frame {
	if o == nil {
		return frame{}
	}
	// Encode a dummy object in o's place, and cut it out again. That cannot fail, and no comment looks like it.
	text, _ := manifest.Encode(o.With(manifest.Mapping(manifest.String("a"), manifest.String("b"))))
	head, foot, _ := strings.Cut("\n"+string(text), "\na: b\n")
	return frame{strings.TrimLeft(head+"\n", "\n"), strings.TrimLeft(foot, "\n")}
}

// write adds the files of objects to files.
func (m *merger) write(files tree.Files, objects map[identity]*outcome) error {
	byFile := map[string][]*outcome{}
	for _, o := range objects {
		byFile[o.file] = append(byFile[o.file], o)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		data, err := m.file(name, inOrder(name, byFile[name]))
		if err != nil {
			return err
		}
		files[m.freeName(files, name)] = data
	}
	return nil
}

// freeName returns name, or a numbered form of it if files already has that name.
func (m *merger) freeName(files tree.Files, name string) string {
	free, ext := name, path.Ext(name)
	for n := 2; has(files, free) || free != name && (has(m.folders[inUpstream].files, free) || has(m.folders[inLocal].files, free)); n++ {
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ext), n, ext)
	}
	return free
}

// inOrder merges the order of a file's objects.
func inOrder(name string, objects []*outcome) []*outcome {
	var orders trio[[]*outcome]
	for s := range orders {
		orders[s] = filter(objects, func(o *outcome) bool { return fileOf(o.versions[s]) == name })
		slices.SortFunc(orders[s], func(a, b *outcome) int { return a.versions[s].Index - b.versions[s].Index })
	}
	lead, _ := changedBy(sharedOrder(orders), slices.Equal)
	return arrange(orders, lead, func(*outcome) bool { return true })
}

// file keeps as many bytes as it can. A merge by line keeps the layout, so that
// is used wherever it reads as the merge by field.
func (m *merger) file(name string, objects []*outcome) ([]byte, error) {
	for _, f := range m.folders[inUpstream:] {
		unmerged := !slices.ContainsFunc(m.folders[:], func(other *folder) bool {
			text := string(other.files[name])
			return text != string(f.files[name]) && text != string(m.folders[inBase].files[name])
		})
		if unmerged && slices.EqualFunc(objects, f.parsed[name], (*outcome).is) {
			return f.files[name], nil
		}
	}
	text, ok := cleanText(each(m.folders, func(f *folder) string { return string(f.files[name]) }))
	// Data alone is no proof here: a comment could land on the next object.
	if ok && readsAs(name, text, objects, (*outcome).is) {
		return []byte(text), nil
	}
	documents := make([][]byte, len(objects))
	for i, o := range objects {
		var err error
		if documents[i], err = o.document(); err != nil {
			return nil, err
		}
	}
	if isJSON(name) {
		return slices.Concat(documents...), nil
	}
	return manifest.Join(documents), nil
}

func isJSON(name string) bool { return strings.EqualFold(path.Ext(name), ".json") }

func (o *outcome) is(read *manifest.Object) bool {
	return identical(o.node, read.Node) && o.frame == frameOf(read)
}

func (o *outcome) hasDataOf(read *manifest.Object) bool {
	return canonical(o.node) == canonical(read.Node)
}

func readsAs(name, text string, objects []*outcome, equal func(*outcome, *manifest.Object) bool) bool {
	file, err := manifest.Read(name, []byte(text))
	return err == nil && slices.EqualFunc(objects, file.Objects, equal)
}

func (o *outcome) document() ([]byte, error) {
	if isJSON(o.file) {
		text, err := json.MarshalIndent(manifest.Value(o.node), "", "  ")
		return append(text, '\n'), o.unwritable(err)
	}
	var texts trio[string]
	for s, version := range o.versions {
		if version != nil {
			text, err := manifest.Encode(version)
			if err != nil {
				return nil, err
			}
			texts[s] = string(text)
		}
	}
	faithful := func(text string) bool { return readsAs(o.file, text, []*outcome{o}, (*outcome).hasDataOf) }
	if text, ok := cleanText(texts); ok && faithful(text) {
		return []byte(text), nil
	}
	indent := yaml.DeriveSeqIndentStyle(cmp.Or(texts[inUpstream], texts[inLocal]))
	body, err := yaml.MarshalWithOptions(o.node, &yaml.EncoderOptions{SeqIndent: yaml.SequenceIndentStyle(indent)})
	text := o.frame.head + string(body) + o.frame.foot
	if err == nil && !faithful(text) {
		err = errUnfaithful
	}
	return []byte(text), o.unwritable(err)
}

var errUnfaithful = errors.New("it would read back as other data; simplify its comments and quoting")

func (o *outcome) unwritable(err error) error {
	if err == nil {
		return nil
	}
	source := cmp.Or(o.versions[inLocal], o.versions[inUpstream])
	return source.Errorf("write the merged %s: %w", source.ID(), err)
}
