package compare

import (
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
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

// readers are the recipients of a Secret that Sluice has encrypted. They show only when they change.
type readers string

// hideValues hides all of a Secret but what describes it, and its keys. One of
// the wrong shape is no less secret.
func hideValues(secret map[string]any) {
	recipients, own := recipientsOfOwn(secret)
	hide := func(value any) any {
		// New recipients give every value a new ciphertext, and only a new value has a new IV.
		if text, _ := value.(string); own && sops.IV(text) != "" {
			return hidden{sops.IV(text)}
		}
		return hidden{value}
	}
	for key, value := range secret {
		fields, isMapping := value.(map[string]any)
		switch {
		case key == "apiVersion", key == "kind", key == "type", key == "immutable":
		case key == "metadata":
			annotations, _ := fields["annotations"].(map[string]any)
			for name, v := range annotations {
				if CopiesObject(name) {
					annotations[name] = hide(v)
				}
			}
		case isMapping:
			for name, v := range fields {
				fields[name] = hide(v)
			}
		default:
			secret[key] = hide(value)
		}
	}
	if own {
		delete(secret, "sops")
		secret["recipients"] = readers(strings.Join(recipients, " "))
	}
}

// recipientsOfOwn reports whether Sluice has encrypted a Secret, and for whom.
func recipientsOfOwn(secret map[string]any) (recipients []string, own bool) {
	if secret["sops"] == nil {
		return nil, false
	}
	node, err := manifest.FromValue(secret)
	o := &manifest.Object{Node: node}
	return sops.RecipientsOf(o), err == nil && sops.IsOwn(o)
}

// masked returns a value with Masked for all that is hidden, which is never in
// a list.
func masked(value any) any {
	switch v := value.(type) {
	case hidden:
		return Masked
	case readers:
		return string(v)
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			if _, ok := field.(readers); !ok {
				fields[key] = masked(field)
			}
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
