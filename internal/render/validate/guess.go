package validate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// guess gives stand-ins for the values that only the cluster knows: encrypted ones, and Flux's variables.
// A mistake is real only if it shows with both the low and the high guess.
type guess struct {
	high bool
	// number, unless it is 0, stands in for every number.
	number int64
	// defaults takes a variable's default, if it has one.
	defaults bool
	// asWritten leaves the variables in strings. A policy must not pass a value because a stand-in happens to please it.
	asWritten bool
	// literal is set for an object in which Flux substitutes nothing.
	literal bool
}

// variable matches ${name}, with any operator, and the escape $${name}.
var variable = regexp.MustCompile(`\$?\$\{#?[_a-zA-Z][^}]*\}`)

// defaulted matches a variable with a default: ${name:=value}.
var defaulted = regexp.MustCompile(`\$\{\w+:?[=-]([^}]*)\}`)

func substitutes(o *manifest.Object) bool { return summary.FluxSetting(o, "substitute") != "disabled" }

// variablesIn returns the variables of a text, in order.
func variablesIn(text string) (found []string) {
	if !strings.Contains(text, "${") {
		return nil
	}
	for _, match := range variable.FindAllString(text, -1) {
		if !strings.HasPrefix(match, "$$") {
			found = append(found, match)
		}
	}
	return found
}

func isCipher(text string) bool { return strings.HasPrefix(text, manifest.CipherPrefix) }

// isWhollyHidden reports whether not even the type of a value is known.
func isWhollyHidden(text string) bool { return isCipher(text) || variable.FindString(text) == text }

func (g guess) hides(node *yaml.Node) bool {
	return isCipher(node.Value) || !g.literal && len(variablesIn(node.Value)) > 0
}

// fallback returns what a node becomes if the cluster sets none of its variables, or nil.
func (g guess) fallback(node *yaml.Node, want valueType) *yaml.Node {
	if !g.defaults || !defaulted.MatchString(node.Value) {
		return nil
	}
	text := defaulted.ReplaceAllString(node.Value, "$1")
	// Flux substitutes in the text of the YAML, so 8080 becomes a number even in a field for a string.
	parsed, err := manifest.ParseValue("default", text)
	if err == nil && parsed != nil && (want != stringType || !g.asWritten) && isWhollyHidden(node.Value) {
		return parsed
	}
	return manifest.String(text)
}

// text replaces each variable with a word that is a valid name. The same variable gets the same word.
func (g guess) text(text string) string {
	word := func(name string) string {
		letter := "a"
		if g.high {
			letter = "b"
		}
		return fmt.Sprintf("%s%03x", letter, crc32.ChecksumIEEE([]byte(name))%0x1000)
	}
	switch {
	case isCipher(text):
		return word("")
	case g.asWritten:
		return text
	}
	return variable.ReplaceAllStringFunc(text, word)
}

// value returns a stand-in of the wanted type, or nil for a mapping, a list or a time.
func (g guess) value(text string, want valueType) any {
	if isCipher(text) {
		text = manifest.CipherPrefix // Encrypting a value again changes nothing.
	}
	number := int64(1 + crc32.ChecksumIEEE([]byte(text))%64)
	if g.high {
		number += 30000
	}
	switch want {
	case stringType, anyType:
		return g.text(text)
	case bytesType:
		return base64.StdEncoding.EncodeToString([]byte(g.text(text)))
	case integerType, numberType, intOrStringType, quantityType:
		return cmp.Or(g.number, number)
	case booleanType:
		return g.high
	}
	return nil
}
