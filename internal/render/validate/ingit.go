package validate

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// changedFields holds the paths in which two objects differ. A fleet that breaks a policy asks for them in every pass.
var changedFields = newCache(50_000, func(paths [][]string) int { return len(paths) })

// excuseWhatGitHolds lets those findings of next stand that last has too.
func excuseWhatGitHolds(findings []Finding, before *cluster, last, next object) error {
	if !slices.ContainsFunc(findings, Finding.Holds) {
		return nil
	}
	standing, err := before.standing(last)
	if err != nil {
		return err
	}
	for i := range findings {
		f := &findings[i]
		j := slices.IndexFunc(standing, f.cause.sameAs)
		if j < 0 || !f.Holds() {
			continue
		}
		// A policy says only that the object fails it, however many fields do and by how much.
		if rule := f.cause.validation; rule != nil {
			changed, err := before.changes(last, next)
			if err != nil {
				return err
			} else if slices.ContainsFunc(changed, rule.MayRead) {
				continue
			}
		}
		f.Outcome = v1alpha1.OutcomeInGit
		// Each finding of Git's excuses one, so that a mistake which is repeated is new.
		standing = slices.Delete(standing, j, j+1)
	}
	return nil
}

func (c *cluster) changes(last, next object) ([][]string, error) {
	if last.Digest == next.Digest {
		return nil, nil
	}
	return changedFields.get(c.key(last)+c.key(next), func() ([][]string, error) {
		was, err := c.read(last)
		if err != nil {
			return nil, err
		}
		is, err := c.read(next)
		if err != nil {
			return nil, err
		}
		return differingPaths(nil, was.Node, is.Node), nil
	})
}

// differingPaths returns the keys down to each value that differs, with "" for an item of a list. Either node may be nil.
func differingPaths(path []string, last, next *yaml.Node) (paths [][]string) {
	isMapping := func(node *yaml.Node) bool { return node == nil || node.Kind == yaml.MappingNode }
	switch a, b := manifest.Items(last), manifest.Items(next); {
	case summary.Digest(last) == summary.Digest(next):
		return nil
	case isMapping(last) && isMapping(next):
		for _, key := range keysOf(last, next) {
			name := key
			if len(path) == 0 && key == "stringData" {
				name = "data" // A policy sees a Secret as it is stored.
			}
			paths = append(paths, differingPaths(append(slices.Clip(path), name), manifest.Get(last, key), manifest.Get(next, key))...)
		}
	case len(a) == len(b):
		for i := range a {
			paths = append(paths, differingPaths(append(slices.Clip(path), ""), a[i], b[i])...)
		}
	}
	if len(paths) == 0 {
		return [][]string{path}
	}
	return paths
}
