package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Drawn is a field that got a random value or the time.
type Drawn struct {
	// Field names it alike for all sites: "data.password of the Secret in templates/db.yaml".
	Field string
	// Value is "" unless the field is a scalar.
	Value string
	// Exposed is set if the value may be a password, and is in no Secret.
	Exposed bool
}

// drawn returns the fields of output, which p gave, that other passes fill otherwise.
func (p *pass) drawn(output Output, others []*pass) (drawn []Drawn) {
	for _, name := range slices.Sorted(maps.Keys(output.Files)) {
		for _, other := range others {
			if other.texts[name] != p.texts[name] {
				drawn = append(drawn, drawnIn(name, output.Files[name].Objects, other.texts[name])...)
			}
		}
	}
	return drawn
}

func drawnIn(name string, objects []*manifest.Object, otherText string) (drawn []Drawn) {
	documents := slices.DeleteFunc(split(withoutLoneCR(otherText)), func(document string) bool { return !hasContent(document) })
	if len(documents) != len(objects) {
		return []Drawn{{Field: "the objects in " + name}}
	}
	for i, o := range objects {
		other, err := manifest.ParseValue(name, withLastKeys(name, documents[i]))
		if err != nil {
			return []Drawn{{Field: "the objects in " + name}}
		}
		eachDifference(o.Node, other, "", func(field string, node *yaml.Node) {
			drawn = append(drawn, Drawn{
				Field: oneLine(fmt.Sprintf("%s of the %s in %s", field, o.Kind(), name)), Value: node.Value,
				Exposed: !o.IsSecret() && !isPublic(field, node.Value),
			})
		})
	}
	return drawn
}

// isPublic reports whether a drawn value is a name, label or annotation, or a certificate without its key.
func isPublic(field, value string) bool {
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		value = string(decoded)
	}
	isCertificate := strings.Contains(value, "-----BEGIN CERTIFICATE-----") && !strings.Contains(value, "PRIVATE KEY-----")
	return isCertificate || strings.HasPrefix(field, "metadata.") || strings.Contains(field, ".metadata.")
}

// eachDifference visits the innermost fields of a in which b, which may be nil, differs.
func eachDifference(a, b *yaml.Node, field string, visit func(field string, node *yaml.Node)) {
	switch {
	case b == nil || a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content):
		visit(field, a)
	case a.Kind == yaml.MappingNode:
		if field != "" {
			field += "."
		}
		for key, value := range manifest.Fields(a) {
			eachDifference(value, manifest.Get(b, key.Value), field+key.Value, visit)
		}
	default:
		for i, item := range a.Content {
			eachDifference(item, b.Content[i], fmt.Sprintf("%s[%d]", field, i), visit)
		}
	}
}
