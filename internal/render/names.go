package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// reservedNames are those that Flux drops, that make Flux or Argo CD take the
// folder for a kustomization or a chart, or that Sluice writes itself.
var reservedNames = []string{"cloudbuild.yaml", "kustomization.yaml", "Chart.yaml", lock.FileName}

// droppedEndings can make Flux drop a folder, as it would a file of that name.
var droppedEndings = []string{".jpg", ".jpeg", ".gif", ".png", ".wmv", ".flv", ".tar.gz", ".zip", ".yml"}

// publishedNames gives each of the sorted files a distinct name that every consumer
// reads. If two files would get one name, the file that already has it keeps it.
func (r *run) publishedNames(sources []string) []string {
	names := make([]string, len(sources))
	taken := map[string]bool{}
	for i, source := range sources {
		names[i] = readableName(source)
		for _, dir := range tree.Parents(names[i]) {
			taken[dir] = true
		}
	}
	var renamed []int
	for i, source := range sources {
		if names[i] != source || taken[source] {
			renamed = append(renamed, i)
		} else {
			taken[source] = true
		}
	}
	for _, i := range renamed {
		stem := strings.TrimSuffix(names[i], ".yaml")
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s-%d.yaml", stem, n)
		}
		taken[names[i]] = true
		if names[i] != asYAML(sources[i]) {
			r.warnf("%s: published as %s, so that every consumer reads it", sources[i], names[i])
		}
	}
	return names
}

func asYAML(name string) string {
	if manifest.HasExtension(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name + ".yaml"
}

func readableName(name string) string {
	parts := strings.Split(asYAML(name), "/")
	for i, part := range parts {
		lower := strings.ToLower(part)
		if part[0] == '.' || slices.ContainsFunc(reservedNames, func(reserved string) bool { return strings.EqualFold(part, reserved) }) {
			parts[i] = "_" + strings.TrimPrefix(part, ".")
		}
		if slices.ContainsFunc(droppedEndings, func(ending string) bool { return strings.HasSuffix(lower, ending) }) {
			parts[i] += "_"
		}
	}
	return strings.Join(parts, "/")
}
