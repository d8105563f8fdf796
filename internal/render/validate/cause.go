package validate

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/admission"
)

// cause is a finding of one object, wherever that stands. Equal objects share their causes.
type cause struct {
	check                  v1alpha1.Check
	field, policy, message string
	// warns is set if a cluster accepts the object, or only the cluster can tell.
	warns bool
	// rule is set for a cause that the strategy has found.
	rule rule
	// validation is set for a policy's.
	validation *admission.Rule
	// mends is set for a change that cannot be applied to what Git holds, but that takes a fault out of it.
	mends bool
}

// sameAs allows for an item that has moved in its list, and for a policy's message that quotes the object.
func (c cause) sameAs(other cause) bool {
	if c.validation != nil {
		isSameRule := other.validation != nil && c.policy == other.policy && c.validation.Number == other.validation.Number
		return isSameRule && c.warns == other.warns
	}
	isAlike := c.check == other.check && c.policy == other.policy && c.message == other.message
	return isAlike && withoutIndexes(c.field) == withoutIndexes(other.field)
}

var secretKeyPath = regexp.MustCompile(`(?s)^(data|stringData)(?:\.(.*)|\[(.*)\])$`)

// withoutInvalidKey returns a cause of a Secret as it may be shown. A key that is not valid is often a line with its value.
func (c cause) withoutInvalidKey() cause {
	if path := secretKeyPath.FindStringSubmatch(c.field); path != nil && !manifest.IsDataKey(path[2]+path[3]) {
		c.field, c.message = path[1], "a key that is not shown, since it may hold a value: "+c.message
		c.rule.field = c.field
	}
	return c
}

// rule is one objection of a strategy, whatever the value.
type rule struct {
	field, detail string
	kind          field.ErrorType
}

// ruleOf keeps only the first line of the detail. The others are a diff of Go values.
func ruleOf(err *field.Error) rule {
	detail, _, _ := strings.Cut(err.Detail, "\n")
	path := err.Field
	if path == "<nil>" || path == "[]" {
		path = ""
	}
	return rule{field: path, detail: strings.TrimSpace(detail), kind: err.Type}
}

func rulesOf(errs field.ErrorList) []rule {
	rules := make([]rule, len(errs))
	for i, err := range errs {
		rules[i] = ruleOf(err)
	}
	return rules
}

// examples matches what follows the rule in Kubernetes' messages on names.
var examples = regexp.MustCompile(` \((e\.g\. |regex used for validation).*\)$`)

// words returns what a rule demands. The parser of a Secret's value would quote it.
func (r rule) words(hide bool) string {
	if hide && r.kind == field.ErrorTypeInvalid && strings.HasPrefix(r.field, "data[.docker") {
		return "must be a JSON object"
	}
	return examples.ReplaceAllString(r.detail, "")
}

// causeOf words an objection. hide leaves out its value.
func causeOf(err *field.Error, hide bool) cause {
	r := ruleOf(err)
	parts := []string{strings.ToLower(err.Type.String())}
	if value := scalarOf(err); value != "" && (!hide || holds("metadata", r.field)) {
		parts[0] += " " + value
	}
	if words := r.words(hide); words != "" {
		parts = append(parts, words)
	}
	return cause{check: v1alpha1.CheckInvalidValue, field: r.field, message: strings.Join(parts, ": "), rule: r}
}

// scalarOf returns the value that an objection is about, unless that is a mapping or a list.
func scalarOf(err *field.Error) string {
	if slices.Contains([]field.ErrorType{field.ErrorTypeRequired, field.ErrorTypeForbidden, field.ErrorTypeTooLong}, err.Type) {
		return ""
	}
	switch value := reflect.Indirect(reflect.ValueOf(err.BadValue)); {
	case value.Kind() == reflect.String:
		return fmt.Sprintf("%.80q", value.String())
	case value.CanInt(), value.CanFloat(), value.Kind() == reflect.Bool:
		return fmt.Sprint(value.Interface())
	}
	return ""
}
