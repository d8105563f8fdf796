package publish

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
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

var namesSecret = regexp.MustCompile(`\bSecret\b`)

// mayPatchSecret reports whether a patch may reach or add a Secret, whose values no lock may have.
func mayPatchSecret(p v1alpha1.Patch) bool {
	if p.Target != nil {
		if matches, err := regexp.MatchString("^(?:"+cmp.Or(p.Target.Kind, ".*")+")$", "Secret"); matches || err != nil {
			return true
		}
	}
	return namesSecret.MatchString(p.Patch)
}
