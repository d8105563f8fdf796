package compare

import (
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Masked stands for a value of a Secret.
const Masked = "[redacted]"

// CopiesObject reports whether an annotation is one in which a tool, such as kubectl
// or kapp, keeps a copy of the whole object.
func CopiesObject(annotation string) bool {
	return strings.Contains(annotation, "applied") || strings.Contains(annotation, "original")
}

// hidden is a value that is compared, but never shown.
type hidden struct{ value any }

// hideValues hides all of a Secret but what describes it, and its keys. One of
// the wrong shape is no less secret.
func hideValues(secret map[string]any) {
	for key, value := range secret {
		fields, isMapping := value.(map[string]any)
		switch {
		case key == "apiVersion", key == "kind", key == "type", key == "immutable":
		case key == "metadata":
			annotations, _ := fields["annotations"].(map[string]any)
			for name, v := range annotations {
				if CopiesObject(name) {
					annotations[name] = hidden{v}
				}
			}
		case isMapping:
			for name, v := range fields {
				fields[name] = hidden{v}
			}
		default:
			secret[key] = hidden{value}
		}
	}
}

// masked returns a value with Masked for all that is hidden, which is never in
// a list.
func masked(value any) any {
	switch v := value.(type) {
	case hidden:
		return Masked
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = masked(field)
		}
		return fields
	default:
		return value
	}
}

// MaskedSecret returns a Secret as plain data, with Masked for its values.
func MaskedSecret(secret *manifest.Object) any {
	fields, _ := manifest.Value(secret.Node).(map[string]any)
	hideValues(fields)
	return masked(fields)
}
