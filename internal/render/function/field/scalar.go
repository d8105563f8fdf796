package field

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

var (
	decimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`)
	octal   = regexp.MustCompile(`^0[0-7]{1,20}$`)
	// booleans are the words of YAML 1.1.
	booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

// Put returns the value that text from a ConfigMap gives a field. Old may be nil.
//
// kpt writes the text bare, so that "3" can set replicas. Put does the same only
// where no string is meant and nothing of the text is lost.
func Put(at Location, old *yaml.Node, text string) *yaml.Node {
	if old == nil {
		return typed(at, &yaml.Node{}, text)
	}
	if old.Kind == yaml.ScalarNode && old.Value == text && !at.holdsString() {
		return old
	}
	return manifest.Replace(old, typed(at, old, text))
}

// PutItems returns the elements that a list from a ConfigMap gives a field.
func PutItems(at Location, items []*yaml.Node) []*yaml.Node {
	if !at.holdsString() {
		return items
	}
	items = slices.Clone(items)
	for i, item := range items {
		if item.Kind == yaml.ScalarNode && item.Style == 0 {
			items[i] = manifest.String(item.Value)
		}
	}
	return items
}

func typed(at Location, old *yaml.Node, text string) *yaml.Node {
	bare := func(tag, value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value} }
	truth, isBoolean := booleans[strings.ToLower(text)]
	wasNumber := old.Tag == yaml.NodeTagInt || old.Tag == yaml.NodeTagFloat
	switch {
	case manifest.IsString(old) && old.Style != 0, at.holdsString():
	case text == "true", text == "false", isBoolean && old.Tag == yaml.NodeTagBool:
		return bare(yaml.NodeTagBool, strconv.FormatBool(truth))
	case decimal.MatchString(text) && !strings.Contains(text, "."), wasNumber && octal.MatchString(old.Value) && octal.MatchString(text):
		return bare(yaml.NodeTagInt, text)
	case decimal.MatchString(text) && (wasNumber || !strings.HasSuffix(text, "0")): // 1.10 is a version
		return bare(yaml.NodeTagFloat, text)
	}
	return manifest.String(text)
}

// holdsString reports whether Kubernetes accepts only a string at this location.
func (l Location) holdsString() bool {
	var last, parent string
	for _, step := range l {
		if step.Index < 0 {
			parent = last
			last = step.Key
		}
	}
	return len(l) == 2 && slices.Contains([]string{"data", "stringData", "binaryData"}, parent) ||
		slices.Contains([]string{"labels", "annotations", "matchLabels", "selector", "nodeSelector", "env"}, parent) ||
		last == "value" && slices.Contains([]string{"tolerations", "httpHeaders", "sysctls"}, parent) ||
		last == "values" && parent == "matchExpressions" ||
		slices.Contains([]string{"name", "namespace", "image", "args", "command"}, last) || strings.HasSuffix(last, "Name")
}
