package summary

import (
	"crypto/sha256"
	"encoding/binary"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// WithoutLabels keeps of a CRD's metadata what its own rules read.
func WithoutLabels(o *manifest.Object) *manifest.Object {
	node := manifest.WithoutAnnotations(o.Node, func(key string) bool { return key != "api-approved.kubernetes.io" })
	metadata := manifest.Without(manifest.Get(node, "metadata"), func(key string) bool { return key == "labels" })
	return o.With(manifest.Set(node, metadata, "metadata"))
}

// Digest returns a short digest of a node's content. The node may be nil.
func Digest(node *yaml.Node) string {
	sum := sha256.Sum256(appendNode(make([]byte, 0, 2048), node))
	return string(sum[:16])
}

func appendNode(out []byte, node *yaml.Node) []byte {
	if node == nil {
		return out
	}
	tag := node.Tag
	if manifest.IsBareWord(node) {
		tag = yaml.NodeTagBool
	}
	out = binary.AppendUvarint(out, uint64(node.Kind))
	for _, text := range []string{tag, node.Value} {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	out = binary.AppendUvarint(out, uint64(len(node.Content)))
	for _, child := range node.Content {
		out = appendNode(out, child)
	}
	return out
}
