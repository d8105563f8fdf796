package images

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Write returns files with each image that has one of the pins as
// name:tag@digest.
func Write(policy *v1alpha1.Images, files tree.Files, pins []Ref) (tree.Files, error) {
	answers := map[Ref]string{}
	for _, p := range pins {
		answers[Question(p)] = p.Name + ":" + p.Tag + "@" + p.Digest
	}
	out := maps.Clone(files)
	for _, name := range files.Paths() {
		file, err := survey(name, files[name])
		if err != nil {
			return nil, err
		}
		pinned := map[string]string{}
		for _, image := range file.images {
			if q, ok := question(policy, image); ok && answers[q] != "" {
				pinned[image] = answers[q]
			}
		}
		if len(pinned) > 0 && !file.sealed {
			if out[name], err = rewrite(name, files[name], pinned); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// rewrite replaces the images in the text, so that all other bytes stay. Where
// that would change anything else, as when an image and a label share an anchor,
// it encodes the changed objects anew.
func rewrite(name string, data []byte, pinned map[string]string) ([]byte, error) {
	file, err := manifest.Read(name, data)
	if err != nil {
		return nil, err
	}
	lines := slices.Collect(bytes.Lines(data))
	starts := make([]int, len(lines)+1)
	for i, line := range lines {
		starts[i+1] = starts[i] + len(line)
	}
	edits := map[int]string{}
	for i, o := range file.Objects {
		for _, node := range images(o) {
			if pinned[node.Value] == "" {
				continue
			}
			if n := node.Line - 1; n >= 0 && n < len(lines) {
				from := starts[n] + columnOffset(lines[n], node.Column)
				if at := bytes.Index(data[from:], []byte(node.Value)); at >= 0 {
					edits[from+at] = node.Value
				}
			}
			// No site shares these nodes: they were parsed just now.
			node.Value = pinned[node.Value]
			file.Objects[i] = o.With(new(*o.Node))
		}
	}
	if text := splice(data, edits, pinned); holds(name, text, file.Objects) {
		return text, nil
	}
	return manifest.EncodeAll(file.Objects)
}

// columnOffset turns a column, which counts characters from 1, into bytes.
func columnOffset(line []byte, column int) int {
	for offset := range string(line) {
		column--
		if column <= 0 {
			return offset
		}
	}
	return len(line)
}

// splice replaces the image that edits names at each offset.
func splice(data []byte, edits map[int]string, pinned map[string]string) (text []byte) {
	done := 0
	for _, at := range slices.Sorted(maps.Keys(edits)) {
		if at >= done {
			text = append(append(text, data[done:at]...), pinned[edits[at]]...)
			done = at + len(edits[at])
		}
	}
	return append(text, data[done:]...)
}

func holds(name string, text []byte, want []*manifest.Object) bool {
	file, err := manifest.Read(name, text)
	return err == nil && slices.EqualFunc(file.Objects, want, func(a, b *manifest.Object) bool {
		return reflect.DeepEqual(manifest.Value(a.Node), manifest.Value(b.Node))
	})
}
