package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// readYAML reads a list of mappings. The first one's keys are the columns.
func (b *builder) readYAML(text string) error {
	list, err := manifest.ParseValue(b.file, text)
	switch {
	case err != nil:
		return err
	case manifest.IsNull(list):
		return nil
	case list.Kind != yaml.SequenceNode:
		return b.errorAt(list.Line, errors.New(`this is no list: write each site as "- name: …", with its other keys below`))
	}
	for _, item := range list.Content {
		if err := b.addMapping(item); err != nil {
			return b.errorAt(item.Line, err)
		}
	}
	return nil
}

func (b *builder) addMapping(item *yaml.Node) error {
	if item.Kind != yaml.MappingNode {
		return errors.New("the row is no mapping, or the file is cut off")
	}
	var columns []string
	values := map[string]string{}
	for key, value := range manifest.Fields(item) {
		column := Column(key.Value)
		if value.Kind != yaml.ScalarNode || strings.Contains(column+value.Value, separator) {
			return fmt.Errorf("the value of %.80q is no text: write a list or a mapping as a block after |", column)
		}
		columns = append(columns, column)
		values[column] = ""
		if !manifest.IsNull(value) {
			values[column] = value.Value
		}
	}
	if b.Columns == nil || len(values) < len(columns) {
		if err := b.setColumns(columns); err != nil {
			return err
		}
	}
	cells := make([]string, len(b.Columns))
	for i, column := range b.Columns {
		var found bool
		if cells[i], found = values[column]; !found {
			return fmt.Errorf("the row lacks %.80q, which the first has: it is short, or the file is cut off", column)
		}
	}
	if i := slices.IndexFunc(columns, func(column string) bool { return !slices.Contains(b.Columns, column) }); i >= 0 {
		return fmt.Errorf("the row has %.80q, which the first lacks: give every row the same keys", columns[i])
	}
	return b.add(item.Line, cells)
}
