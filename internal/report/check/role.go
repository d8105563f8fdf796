package check

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ungranted returns each "verb resource" of the role want that have does not allow.
func ungranted(want, have map[string]any) (lacks []string) {
	granted := rulesOf(have)
	for _, rule := range rulesOf(want) {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					if !slices.ContainsFunc(granted, func(g rbacv1.PolicyRule) bool {
						return names(g.APIGroups, group) && names(g.Resources, resource) && names(g.Verbs, verb) &&
							reaches(g.ResourceNames, rule.ResourceNames)
					}) {
						lacks = append(lacks, verb+" on "+resource)
					}
				}
			}
		}
	}
	return lacks
}

func rulesOf(object map[string]any) []rbacv1.PolicyRule {
	var role rbacv1.ClusterRole
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, &role) // What is no role grants nothing.
	return role.Rules
}

func names(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

// reaches compares resourceNames, where none means all.
func reaches(have, want []string) bool {
	return len(have) == 0 || len(want) > 0 && !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}
