package publish

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// withoutSecrets hides the values of a package context that a function has
// copied into one of secrets.
func withoutSecrets(context map[string]string, secrets []string) map[string]string {
	out := maps.Clone(context)
	for key, value := range context {
		inSecret := func(secret string) bool { return strings.Contains(secret, value) }
		if len(value) >= manifest.MinSecretBytes && slices.ContainsFunc(secrets, inSecret) {
			out[key] = "[redacted]"
		}
	}
	return out
}
