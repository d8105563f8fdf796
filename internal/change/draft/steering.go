package draft

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

// steering names a file by which Flux may build other objects than the folder's
// files hold, or returns "". Sluice publishes no such file.
func steering(found tree.Files) string {
	for _, name := range found.Paths() {
		switch {
		case isKustomization(name) && !onlyLists(found[name], objectFiles(found, path.Dir(name))),
			path.Base(name) == ".sourceignore" && mayIgnore(found[name], objectFiles(found, path.Dir(name))):
			return name
		}
	}
	return ""
}

func isKustomization(name string) bool { return kustomize.IsKustomization(path.Base(name)) }

// objectFiles returns the files below dir that deploy something, in order and
// as paths from there.
func objectFiles(found tree.Files, dir string) (names []string) {
	for _, name := range found.Paths() {
		inside, below := strings.CutPrefix(name, dir+"/")
		if !below && dir != "." || !manifest.HasExtension(name) || isKustomization(name) {
			continue
		}
		if file, err := manifest.Read(name, found[name]); err != nil || slices.ContainsFunc(file.Objects, isDeployed) {
			names = append(names, inside)
		}
	}
	return names
}

func isDeployed(o *manifest.Object) bool { return !o.IsLocalConfig() }

// onlyLists reports whether a kustomization names exactly these files, and does
// nothing else.
func onlyLists(kustomization []byte, files []string) bool {
	var k struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Metadata   any      `json:"metadata"`
		Resources  []string `json:"resources"`
	}
	if yaml.UnmarshalStrict(kustomization, &k) != nil {
		return false
	}
	for i, name := range k.Resources {
		k.Resources[i] = path.Clean(name)
	}
	slices.Sort(k.Resources)
	return slices.Equal(k.Resources, files)
}

// mayIgnore errs towards yes: it tries the last part of each pattern on every
// part of each path.
func mayIgnore(patterns []byte, files []string) bool {
	parts := strings.FieldsFunc(strings.Join(files, "/"), func(r rune) bool { return r == '/' })
	for line := range strings.Lines(string(patterns)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		last := path.Base(strings.TrimPrefix(line, "!"))
		if slices.ContainsFunc(parts, func(part string) bool {
			matches, err := path.Match(last, part)
			return matches || err != nil
		}) {
			return true
		}
	}
	return false
}
