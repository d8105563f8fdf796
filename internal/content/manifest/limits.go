package manifest

import (
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Limits on one YAML document, with its aliases expanded.
const (
	MaxDepth = 200
	MaxNodes = 2_000_000
	MaxBytes = 16 << 20
	// MaxKeys bounds a mapping, since Flux compares each key with every other.
	MaxKeys = 100_000
)

// Limits on all the files that one Reader reads.
const (
	MaxDocuments    = 100_000
	MaxPackageNodes = 5_000_000
	// MaxAliasedNodes bounds what aliases add. Their text has MaxBytes.
	MaxAliasedNodes = 500_000
)

// Budget holds a value that is being built within the limits on a document.
type Budget struct{ nodes, bytes int }

// Spend accounts for one node at a depth, with a text of some length.
func (b *Budget) Spend(depth, length int) error { return b.spend(depth, length, MaxNodes) }

func (b *Budget) spend(depth, length, maxNodes int) error {
	b.nodes++
	b.bytes += length
	switch {
	case depth > MaxDepth:
		return fmt.Errorf("nested more than %d levels deep", MaxDepth)
	case b.nodes > maxNodes:
		return fmt.Errorf("more than %d values", maxNodes)
	case b.bytes > MaxBytes:
		return fmt.Errorf("more than %d MiB of text", MaxBytes>>20)
	}
	return nil
}

// CheckSize reports whether a node has outgrown the limits on a document.
func CheckSize(node *yaml.Node) error { return new(Budget).walk(node, 0) }

func (b *Budget) walk(node *yaml.Node, depth int) error {
	if err := b.Spend(depth, len(node.Value)); err != nil {
		return err
	}
	for _, child := range node.Content {
		if err := b.walk(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// CheckDensity refuses YAML whose punctuation suggests more than limit values.
// The parser cannot be stopped, and builds gigabytes from 16 MiB of "[0,0,0".
func CheckDensity(text []byte, limit int) error {
	if len(text) < limit {
		return nil
	}
	values := 0
	for i, c := range text[:len(text)-1] {
		switch spaced := text[i+1] <= ' '; {
		case c == ',', c == '[', c == '{', c == '-' && spaced:
			values++
		case (c == ':' || c == '?') && spaced:
			values += 2
		}
	}
	if values > limit {
		return fmt.Errorf("more than %d values", limit)
	}
	return nil
}
