package fleet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of a set's status.failures.
const (
	maxFailures = 10
	maxTargets  = 5
	maxMessage  = 1024
)

// rival names the Hydrations that stand in a site's way. Each site has its own.
var rival = regexp.MustCompile(`Hydration [^:]*`)

type cause struct{ reason, pattern string }

// causes groups failures whose messages differ only in the site's own names.
type causes map[cause]*v1alpha1.Failure

func (c causes) add(site Site, reason, message string) {
	own := []string{`"` + site.Target + `"`, "?"}
	if site.Child != nil {
		own = append(own, `"`+site.Child.Spec.Downstream.Package+`"`, "?", `"`+site.Child.Spec.Downstream.SiteFolder()+"/", "?")
	}
	key := cause{reason, strings.NewReplacer(own...).Replace(message)}
	if reason == v1alpha1.PathConflictReason || reason == v1alpha1.NotOwnedReason {
		key.pattern = rival.ReplaceAllString(key.pattern, "?")
	}
	if c[key] == nil {
		c[key] = &v1alpha1.Failure{Reason: reason, Message: text.Line(message, maxMessage)}
	}
	f := c[key]
	f.Count++
	if len(f.Targets) < maxTargets {
		f.Targets = append(f.Targets, text.Line(site.Target, 512))
	}
}

func (c causes) largest() []v1alpha1.Failure {
	sorted := slices.SortedFunc(maps.Values(c), func(a, b *v1alpha1.Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), slices.Compare(a.Targets, b.Targets), strings.Compare(a.Message, b.Message))
	})
	var failures []v1alpha1.Failure
	for _, f := range sorted[:min(maxFailures, len(sorted))] {
		failures = append(failures, *f)
	}
	return failures
}
