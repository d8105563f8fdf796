package sops

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const binaryTag = "!!binary"

// value is a scalar as SOPS encrypts it and hashes it for the MAC.
type value struct{ text, kind string }

// valueOf takes a scalar that is not null.
func valueOf(node *yaml.Node) value {
	var decoded string
	if node.Tag == binaryTag && node.Decode(&decoded) == nil {
		return value{decoded, "str"}
	}
	switch v := manifest.Value(node).(type) {
	case bool:
		if v {
			return value{"True", "bool"}
		}
		return value{"False", "bool"}
	case int64:
		return value{strconv.FormatInt(v, 10), "int"}
	case float64:
		return value{strconv.FormatFloat(v, 'f', -1, 64), "float"}
	}
	return value{node.Value, "str"}
}

// node returns the one spelling of v that every reader of YAML agrees on.
func (v value) node() *yaml.Node {
	switch {
	case v.kind == "bool", v.kind == "int":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!" + v.kind, Value: strings.ToLower(v.text)}
	case v.kind == "float":
		number, _ := strconv.ParseFloat(v.text, 64)
		if node, err := manifest.FromValue(number); err == nil {
			return node
		}
	case !utf8.ValidString(v.text):
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: binaryTag, Value: base64.StdEncoding.EncodeToString([]byte(v.text))}
	}
	return manifest.String(v.text)
}

// mapValues copies a node without its comments and styles, and with what change
// returns for each scalar. path holds the keys that lead to it.
func mapValues(node *yaml.Node, path []string, change func(path []string, v value) value) *yaml.Node {
	var content []*yaml.Node
	switch {
	case manifest.IsNull(node):
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull, Value: "null"}
	case node.Kind == yaml.MappingNode:
		for key, field := range manifest.Fields(node) {
			content = append(content, manifest.String(key.Value), mapValues(field, append(slices.Clip(path), key.Value), change))
		}
		return manifest.Mapping(content...)
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			content = append(content, mapValues(item, path, change))
		}
		return manifest.Sequence(content...)
	}
	return change(path, valueOf(node)).node()
}

// boundTo is the text by which SOPS binds a ciphertext to its place.
func boundTo(path []string) string { return strings.Join(path, ":") + ":" }

var ciphertext = regexp.MustCompile(`^ENC\[AES256_GCM,data:([^,]+),iv:([^,]+),tag:([^,]+),type:(\w+)\]$`)

// IV returns the IV of an encrypted value, or "". In a Secret that Sluice has encrypted,
// it changes when the value does, and stays when only the data key does.
func IV(text string) string {
	if parts := ciphertext.FindStringSubmatch(text); parts != nil {
		return parts[2]
	}
	return ""
}

func newGCM(dataKey, iv []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(dataKey)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithNonceSize(block, len(iv))
}

func encryptValue(dataKey, iv []byte, place string, v value) value {
	gcm, _ := newGCM(dataKey, iv) // Both are derived, or have decrypted a value.
	sealed := gcm.Seal(nil, iv, []byte(v.text), []byte(place))
	data, tag := sealed[:len(v.text)], sealed[len(v.text):]
	encode := base64.StdEncoding.EncodeToString
	text := fmt.Sprintf("%sdata:%s,iv:%s,tag:%s,type:%s]", manifest.CipherPrefix, encode(data), encode(iv), encode(tag), v.kind)
	return value{text, "str"}
}

var errDamaged = errors.New("a ciphertext is damaged, or was moved from another key")

func decryptValue(dataKey []byte, place, text string) (v value, iv []byte, _ error) {
	parts := ciphertext.FindStringSubmatch(text)
	if parts == nil {
		return v, nil, errDamaged
	}
	data, errData := base64.StdEncoding.DecodeString(parts[1])
	iv, errIV := base64.StdEncoding.DecodeString(parts[2])
	tag, errTag := base64.StdEncoding.DecodeString(parts[3])
	gcm, errKey := newGCM(dataKey, iv)
	if errors.Join(errData, errIV, errTag, errKey) != nil {
		return v, nil, errDamaged
	}
	plain, err := gcm.Open(nil, iv, append(data, tag...), []byte(place))
	if err != nil {
		return v, nil, errDamaged
	}
	// Nothing vouches for the type, and Kubernetes takes bytes and dates for strings.
	v = value{string(plain), parts[4]}
	if valueOf(v.node()) != v {
		v.kind = "str"
	}
	return v, iv, nil
}
