package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The effects of a schema's changes that break nothing.
const (
	newField  = "new fields"
	optional  = "no longer required"
	loosened  = "fields that accept more"
	described = "new descriptions or messages"
	respelled = "the same rules in another form"
)

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

// implied is what a schema means by leaving a keyword out.
var implied = map[string]any{
	"x-kubernetes-list-type": "atomic", "x-kubernetes-map-type": "granular", keepsUnknown: false,
	"nullable": false, "exclusiveMinimum": false, "exclusiveMaximum": false, "uniqueItems": false,
}

// compareSchemas gives every difference at least one effect, since a review shows those in place of the lines.
func (e *effects) compareSchemas(field string, before, after any) {
	if equal(before, after) {
		return
	}
	was, wasSchema := before.(map[string]any)
	is, isSchema := after.(map[string]any)
	if !wasSchema || !isSchema {
		e.breaks(field, "changes its schema", fromTo(before, after))
		return
	}
	known := len(e.all)
	for _, keyword := range union(was, is) {
		if !equal(was[keyword], is[keyword]) {
			e.compareKeyword(field, keyword, was, is)
		}
	}
	if len(e.all) == known {
		e.note(field, respelled)
	}
}

// compareKeyword takes a change for breaking unless it is known to be harmless.
func (e *effects) compareKeyword(field, keyword string, was, is map[string]any) {
	before, after := orImplied(keyword, was), orImplied(keyword, is)
	switch {
	case equal(before, after):
	case keyword == "description", keyword == "title", keyword == "example", keyword == "externalDocs":
		e.note(field, described)
	case keyword == "properties":
		e.compareProperties(field, was, is)
	case keyword == "items":
		e.compareSchemas(field+"[]", before, after)
	case keyword == "additionalProperties":
		e.compareSchemas(field+".*", before, after)
	case keyword == "required":
		e.compareRequired(field, was, is)
	case keyword == "x-kubernetes-validations":
		e.compareRules(field, before, after)
	case loosens(keyword, before, after):
		e.note(field, loosened)
	case keyword == "enum" && before != nil:
		e.compareEnums(field, before, after)
	case keyword == keepsUnknown:
		e.breaks(field, "no longer keeps unknown fields", "")
	default:
		e.breaks(field, "changes its "+Quoted(keyword), fromTo(before, after))
	}
}

func orImplied(keyword string, schema map[string]any) any {
	if value := schema[keyword]; value != nil {
		return value
	}
	return implied[keyword]
}

// loosens reports whether a keyword's new value accepts all that the old one did.
func loosens(keyword string, before, after any) bool {
	was, wasNumber := number(before)
	is, isNumber := number(after)
	switch keyword {
	case "maximum", "maxLength", "maxItems", "maxProperties":
		return after == nil || wasNumber && isNumber && is > was
	case "minimum", "minLength", "minItems", "minProperties":
		return after == nil || wasNumber && isNumber && is < was
	case "enum", "pattern", "format", "multipleOf", "allOf", "anyOf", "oneOf", "not":
		return after == nil
	case "nullable", keepsUnknown:
		return after == true
	case "exclusiveMinimum", "exclusiveMaximum", "uniqueItems":
		return after == false
	}
	return false
}

func number(value any) (float64, bool) {
	if n, ok := value.(int64); ok {
		return float64(n), true
	}
	n, ok := value.(float64)
	return n, ok
}

func (e *effects) compareProperties(field string, was, is map[string]any) {
	before, _ := was["properties"].(map[string]any)
	after, _ := is["properties"].(map[string]any)
	for _, name := range union(before, after) {
		child := place{path: field}.field(name).path
		switch {
		case after[name] == nil:
			e.breaks(child, "is removed", "")
		case before[name] == nil && was[keepsUnknown] == true:
			e.breaks(child, "gets a schema, where any value was accepted", "")
		case before[name] == nil:
			e.note(child, newField)
		default:
			e.compareSchemas(child, before[name], after[name])
		}
	}
}

func (e *effects) compareRequired(field string, was, is map[string]any) {
	for _, name := range missingFrom(was["required"], is["required"]) {
		e.breaks(place{path: field}.field(fmt.Sprint(name)).path, "is now required", "")
	}
	for _, name := range missingFrom(is["required"], was["required"]) {
		key := fmt.Sprint(name)
		isRemoved := valueAt(was, "properties", key) != nil && valueAt(is, "properties", key) == nil
		if !isRemoved {
			e.note(place{path: field}.field(key).path, optional)
		}
	}
}

func (e *effects) compareEnums(field string, before, after any) {
	var refused []string
	for _, value := range missingFrom(after, before) {
		refused = append(refused, shown(value))
	}
	if len(refused) > 0 {
		e.breaks(field, "no longer accepts some values", "("+strings.Join(refused, ", ")+")")
	}
	if len(missingFrom(before, after)) > 0 {
		e.note(field, loosened)
	}
}

// compareRules compares the CEL rules of a field.
func (e *effects) compareRules(field string, before, after any) {
	was, is := checksOf(before), checksOf(after)
	var added []string
	for _, check := range missingFrom(was, is) {
		added = append(added, shown(valueAt(check, "rule")))
	}
	switch {
	case len(added) > 0:
		e.breaks(field, "must pass a new rule", "("+strings.Join(added, "; ")+")")
	case len(missingFrom(is, was)) > 0:
		e.note(field, loosened)
	default:
		e.note(field, described)
	}
}

// checksOf returns of each rule what decides whether an object passes.
func checksOf(rules any) (checks []any) {
	list, _ := rules.([]any)
	for _, rule := range list {
		checks = append(checks, map[string]any{"rule": valueAt(rule, "rule"), "always": valueAt(rule, "optionalOldSelf") == true})
	}
	return checks
}

// missingFrom returns the items that list lacks.
func missingFrom(list, items any) (missing []any) {
	has, _ := list.([]any)
	all, _ := items.([]any)
	for _, item := range all {
		if !slices.ContainsFunc(has, func(other any) bool { return equal(item, other) }) {
			missing = append(missing, item)
		}
	}
	return missing
}

func fromTo(before, after any) string {
	was, is := shown(before), shown(after)
	if was == is {
		// Only quotes tell "3" from 3.
		return fmt.Sprintf("from %#v to %#v", before, after)
	}
	return "from " + was + " to " + is
}

func shown(value any) string {
	switch v := value.(type) {
	case nil:
		return "none"
	case string:
		return cmp.Or(v, `""`)
	}
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}
