package draft

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// A cluster would make no Secret of what this file finds. Git would show its values all the same.

// strayFields names the values that a document's Secrets have outside data and stringData, where SOPS leaves them readable.
func strayFields(name string, document []byte) (names []string) {
	file, _ := manifest.Read("document.yaml", document) // The caller has read it.
	for _, o := range file.Objects {
		for _, field := range o.StrayFields() {
			label := "an unknown field"
			if manifest.IsFieldName(field) {
				label = fmt.Sprintf("the unknown field %.64q", field)
			}
			names = append(names, fmt.Sprintf("%s of %s (%s)", label, o.ID(), name))
		}
	}
	return names
}

// hidesSecret reports whether a document has a Secret's values where they do not belong:
// under a misspelt or misplaced key, in a wrong API group, or inside another object.
func hidesSecret(document []byte) bool {
	var root map[string]any
	if yaml.Unmarshal(document, &root) != nil || root["sops"] != nil {
		return false
	}
	if isSecret(root) && root["apiVersion"] == "v1" {
		// These have been judged as a Secret's.
		delete(root, "data")
		delete(root, "stringData")
	}
	return hasValues(root, false)
}

func isSecret(fields map[string]any) bool {
	return fields["kind"] == "Secret" && (fields["apiVersion"] == "v1" || fields["apiVersion"] == "core/v1")
}

func hasValues(node any, inSecret bool) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return hasValues(item, inSecret) })
	case map[string]any:
		inSecret = node["sops"] == nil && (inSecret || isSecret(node))
		for key, value := range node {
			values, _ := value.(map[string]any)
			holdsValues := inSecret && (strings.EqualFold(key, "data") || strings.EqualFold(key, "stringData"))
			if holdsValues && slices.ContainsFunc(slices.Collect(maps.Values(values)), isLiteral) || hasValues(value, inSecret) {
				return true
			}
		}
	}
	return false
}

// isLiteral is false for a value that is encrypted, or that something else fills in.
func isLiteral(value any) bool {
	text, isText := value.(string)
	if !isText {
		return value != nil
	}
	marks := []string{manifest.CipherPrefix, "{{", "${", "$("}
	return text != "" && !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// commentsOutSecret reports whether a file's comments hold a Secret with values.
func commentsOutSecret(data []byte) bool {
	// Editors comment a line out with "#" or with "# ".
	for _, mark := range []string{"#", "# "} {
		var comments []byte
		for line := range bytes.Lines(data) {
			if rest, ok := bytes.CutPrefix(line, []byte(mark)); ok {
				comments = append(comments, rest...)
			}
		}
		for _, document := range manifest.Documents(comments) {
			if secretKind.Match(document) && (hasLiteralValue(document) || inlineValues.Match(document)) {
				return true
			}
		}
	}
	return false
}
