package chartrepo

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// Limits on an index.yaml.
const (
	maxIndexSize   = 64 << 20
	maxIndexValues = 8_000_000
	// maxFields bounds what is read of one version, which an alias can repeat.
	maxFields = 100
)

// Index is a parsed index.yaml. It is immutable.
type Index struct {
	charts map[string]chart
	// sum is the file's digest, and err is why it does not parse.
	sum string
	err error
	// etag and modified make the next request conditional.
	etag, modified string
}

type chart struct {
	// versions are sorted from the highest down.
	versions []string
	entries  map[string]entry
}

// entry is one version of a chart.
type entry struct{ url, digest, created, description string }

// Charts returns the names of the charts, sorted.
func (x *Index) Charts() []string { return slices.Sorted(maps.Keys(x.charts)) }

// Description returns what a chart's highest version says of itself.
func (x *Index) Description(name string) string {
	if c, ok := x.charts[name]; ok {
		return c.entries[c.versions[0]].description
	}
	return ""
}

// parsing takes one index at a time, since that needs over ten times its size.
var parsing sync.Mutex

// parseIndex leaves out what is no valid version of a chart, as Helm does.
func parseIndex(data []byte) (map[string]chart, error) {
	if err := manifest.CheckDensity(data, maxIndexValues); err != nil {
		return nil, fmt.Errorf("it has %w", err)
	}
	parsing.Lock()
	defer parsing.Unlock()
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("it is no index of charts: %w", err)
	}
	var top map[string]*yaml.Node
	if len(document.Content) > 0 {
		top = maps.Collect(fields(document.Content[0]))
	}
	entries := top["entries"]
	if top["apiVersion"] == nil || entries == nil || entries.Kind != yaml.MappingNode && entries.Tag != yaml.NodeTagNull {
		return nil, errors.New("it is no index of charts: it lacks apiVersion or entries")
	}
	charts, total := map[string]chart{}, 0
	for name, list := range fields(entries) {
		if list.Kind != yaml.SequenceNode || tree.CheckPath(name) != nil {
			continue
		}
		total += len(list.Content)
		if total > maxVersions {
			return nil, fmt.Errorf("it lists more than %d versions", maxVersions)
		}
		if c := parseChart(list); len(c.versions) > 0 {
			charts[name] = c
		}
	}
	return charts, nil
}

func parseChart(list *yaml.Node) chart {
	c := chart{entries: map[string]entry{}}
	for _, item := range list.Content {
		version, e := parseEntry(unalias(item))
		if _, twice := c.entries[version]; !twice && e.url != "" {
			c.entries[version] = e
		}
	}
	c.versions = catalog.ChartVersions(slices.Collect(maps.Keys(c.entries)))
	return c
}

func parseEntry(node *yaml.Node) (version string, e entry) {
	if len(node.Content) > 2*maxFields {
		return "", entry{}
	}
	for key, value := range fields(node) {
		if value.Tag == yaml.NodeTagNull {
			continue
		}
		switch key {
		case "version":
			version = value.Value
		case "digest":
			if value.Value != "" {
				e.digest = "sha256:" + strings.TrimPrefix(strings.ToLower(value.Value[:min(140, len(value.Value))]), "sha256:")
			}
		case "created":
			e.created = value.Value
		case "description":
			e.description = value.Value
		case "urls":
			if len(value.Content) > 0 {
				e.url = unalias(value.Content[0]).Value
			}
		case "removed":
			if value.Value == "true" {
				return "", entry{}
			}
		}
	}
	return version, e
}

// fields walks a mapping. Decoding it would compare each key with every other.
func fields(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i].Value, unalias(node.Content[i+1])) {
				return
			}
		}
	}
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
