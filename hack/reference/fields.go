package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// section is the table of one type, under the path of the first field that has it.
type section struct {
	file, path string
	schema     *schema
}

// fields writes a table for each type below root that has none yet.
func (p *page) fields(root *schema) {
	top := &schema{
		Required:   root.Required,
		Properties: map[string]schema{"spec": root.Properties["spec"], "status": root.Properties["status"]},
	}
	if rules := rules(root); len(rules) > 0 {
		p.printf("\nRules: %s.\n", strings.Join(rules, "; "))
	}
	p.table(section{schema: top})
}

func (p *page) table(s section) {
	if s.path != "" {
		p.printf("\n%s %s\n", strings.Repeat("#", min(3, 2+strings.Count(s.path, "."))), s.path)
	}
	p.header("Field", "Type", "Default", "Bounds", "Description")
	var below []section
	for _, name := range slices.Sorted(maps.Keys(s.schema.Properties)) {
		field := s.schema.Properties[name]
		typeName := p.typeOf(&field, strings.TrimPrefix(s.path+"."+name, "."), &below)
		var byDefault string
		if field.Default != nil {
			byDefault = "`" + string(field.Default.Raw) + "`"
		} else if slices.Contains(s.schema.Required, name) {
			byDefault = "required"
		}
		p.row("`"+name+"`", typeName, byDefault, bounds(&field), plain(field.Description))
	}
	for _, s := range below {
		p.table(s)
	}
}

// typeOf names a field's type, and adds to below the tables that this links to first.
func (p *page) typeOf(s *schema, path string, below *[]section) string {
	switch {
	case s.XIntOrString:
		return "integer or string"
	case s.Items != nil:
		return "list of " + p.typeOf(s.Items.Schema, path, below)
	case s.AdditionalProperties != nil:
		return "map of " + p.typeOf(s.AdditionalProperties.Schema, path, below)
	case s.Format == "date-time":
		return "time"
	case len(s.Properties) == 0:
		return cmp.Or(s.Type, "any")
	}
	// A CRD has no names for its types, so they are told apart by their fields.
	fields, _ := json.Marshal(schema{Properties: s.Properties, Required: s.Required})
	at, ok := p.shown[string(fields)]
	if !ok {
		at = section{p.file, path, s}
		p.shown[string(fields)] = at
		*below = append(*below, at)
	}
	if at.file == p.file {
		at.file = ""
	}
	return fmt.Sprintf("[object](%s#%s)", at.file, strings.ToLower(strings.ReplaceAll(at.path, ".", "")))
}

// bounds says what the API server accepts.
func bounds(s *schema) string {
	var values []string
	for _, value := range s.Enum {
		values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
	}
	parts := []string{
		strings.Join(values, ", "),
		span(s.Minimum, s.Maximum, ""),
		span(s.MinLength, s.MaxLength, " characters"),
		span(s.MinItems, s.MaxItems, " items"),
		span(s.MinProperties, s.MaxProperties, " keys"),
	}
	if s.Pattern != "" {
		parts = append(parts, "`"+s.Pattern+"`")
	}
	parts = append(parts, rules(s)...)
	if element := elementOf(s); element != nil && bounds(element) != "" {
		parts = append(parts, "each: "+bounds(element))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func elementOf(s *schema) *schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

func rules(s *schema) (messages []string) {
	for _, rule := range s.XValidations {
		messages = append(messages, plain(cmp.Or(rule.Message, rule.Rule)))
	}
	return messages
}

func span[T int64 | float64](least, most *T, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf("%d to %d%s", int64(*least), int64(*most), unit)
	case least != nil:
		return fmt.Sprintf("%d or more%s", int64(*least), unit)
	case most != nil:
		return fmt.Sprintf("up to %d%s", int64(*most), unit)
	}
	return ""
}
