package render

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func (s *step) selects(o *manifest.Object) bool {
	matches := func(selector Selector) bool { return selector.matches(o) }
	excludes := func(selector Selector) bool { return !selector.empty() && selector.matches(o) }
	return (len(s.Selectors) == 0 || slices.ContainsFunc(s.Selectors, matches)) && !slices.ContainsFunc(s.Exclude, excludes)
}

func (s Selector) empty() bool {
	return s.APIVersion+s.Kind+s.Name+s.Namespace == "" && len(s.Labels)+len(s.Annotations) == 0
}

func (s Selector) matches(o *manifest.Object) bool {
	agrees := func(want, got string) bool { return want == "" || want == got }
	return agrees(s.APIVersion, o.APIVersion()) && agrees(s.Kind, o.Kind()) &&
		agrees(s.Name, o.Name()) && agrees(s.Namespace, o.Namespace()) &&
		(len(s.Labels) == 0 || isSubset(s.Labels, o.Labels())) &&
		(len(s.Annotations) == 0 || isSubset(s.Annotations, o.Annotations()))
}

func isSubset(part, whole map[string]string) bool {
	for key, want := range part {
		if got, ok := whole[key]; !ok || got != want {
			return false
		}
	}
	return true
}
