package function

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const dependsOn = "config.kubernetes.io/depends-on"

// FollowDependencies returns an object's node with each entry of its depends-on
// annotation pointing where moved says. An entry is "group/kind/name" or
// "group/namespaces/namespace/kind/name".
func FollowDependencies(node *yaml.Node, moved func(manifest.ID) manifest.ID) *yaml.Node {
	old := manifest.Text(node, "metadata", "annotations", dependsOn)
	if old == "" {
		return node
	}
	entries := strings.Split(old, ",")
	for i, entry := range entries {
		bare := strings.TrimSpace(entry)
		switch parts := strings.Split(bare, "/"); {
		case len(parts) == 3:
			parts[2] = moved(manifest.ID{Group: parts[0], Kind: parts[1], Name: parts[2]}).Name
			entries[i] = strings.Replace(entry, bare, strings.Join(parts, "/"), 1)
		case len(parts) == 5 && parts[1] == "namespaces":
			id := moved(manifest.ID{Group: parts[0], Namespace: parts[2], Kind: parts[3], Name: parts[4]})
			parts[2] = id.Namespace
			parts[4] = id.Name
			entries[i] = strings.Replace(entry, bare, strings.Join(parts, "/"), 1)
		}
	}
	return manifest.SetText(node, strings.Join(entries, ","), "metadata", "annotations", dependsOn)
}
