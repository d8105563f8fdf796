package compare

import (
	"cmp"
	"regexp"

	"github.com/sluice-gitops/sluice/internal/text"
)

// Effect is what one change to a CRD means for those who use its kind.
type Effect struct {
	// Version is "" for the CRD as a whole. Field is a path within the custom resource, or "" for the version itself.
	Version, Field string
	// What says the effect without its values, as in "changes its type". Detail has those.
	What, Detail string
	// Breaking is set if an object or a client that works now may stop working.
	Breaking bool
}

// IsCRD reports whether o, which may be nil, is a CustomResourceDefinition.
func (o *Object) IsCRD() bool {
	return o != nil && o.ID.Group == "apiextensions.k8s.io" && o.ID.Kind == "CustomResourceDefinition"
}

var schemaField = regexp.MustCompile(`^spec\.versions\[name=[\w-]+\]\.schema\.openAPIV3Schema($|[.\[ ])`)

// InSchema reports whether a CRD's field lies in a version's schema. Effects accounts for every change there.
func InSchema(field string) bool { return schemaField.MatchString(field) }

// Effects says what the changes between two versions of a CRD mean. before is nil for one that is added.
func Effects(before, after *Object) []Effect {
	var e effects
	was, is := valueAt(before.side().value, "spec"), valueAt(after.value, "spec")
	old, oldNames := versionsOf(was)
	next, nextNames := versionsOf(is)
	if before != nil {
		e.setting("the scope changes", valueAt(was, "scope"), valueAt(is, "scope"))
		e.setting("the kind changes", valueAt(was, "names", "kind"), valueAt(is, "names", "kind"))
		e.setting("the storage version changes", storageOf(old, oldNames), storageOf(next, nextNames))
		e.setting("the conversion changes", strategyOf(was), strategyOf(is))
	}
	for _, name := range union(old, next) {
		e.version = name
		e.compareVersions(old[name], next[name])
	}
	return e.all
}

// effects gathers those of one CRD.
type effects struct {
	all []Effect
	// version is the one that is being compared.
	version string
}

func (e *effects) breaks(field, what, detail string) {
	e.all = append(e.all, Effect{Version: e.version, Field: field, What: what, Detail: detail, Breaking: true})
}

func (e *effects) note(field, what string) {
	e.all = append(e.all, Effect{Version: e.version, Field: field, What: what})
}

func (e *effects) setting(what string, before, after any) {
	if !equal(before, after) {
		e.breaks("", what, fromTo(before, after))
	}
}

func (e *effects) compareVersions(before, after any) {
	switch {
	case before == nil:
		fields := countFields(valueAt(after, "schema", "openAPIV3Schema"))
		e.all = append(e.all, Effect{Version: e.version, What: "the version is new", Detail: "(" + text.Count(fields, "field") + ")"})
		return
	case after == nil:
		e.breaks("", "the version is removed", "")
		return
	}
	if valueAt(before, "served") == true && valueAt(after, "served") != true {
		e.breaks("", "the version is no longer served", "")
	}
	for _, name := range []string{"status", "scale"} {
		had, has := valueAt(before, "subresources", name) != nil, valueAt(after, "subresources", name) != nil
		if had && !has {
			e.breaks("", "the subresource "+name+" is removed", "")
		} else if has && !had && name == "status" {
			e.breaks("", "status becomes a subresource, so a write to the object no longer sets it", "")
		}
	}
	known := len(e.all)
	e.compareSchemas("", valueAt(before, "schema", "openAPIV3Schema"), valueAt(after, "schema", "openAPIV3Schema"))
	for i := known; i < len(e.all); i++ {
		e.all[i].Field = cmp.Or(e.all[i].Field, "the object")
	}
}

// valueAt returns nil where a key is missing.
func valueAt(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

func versionsOf(spec any) (map[string]any, []any) {
	list, _ := valueAt(spec, "versions").([]any)
	return byName(list)
}

func storageOf(versions map[string]any, names []any) any {
	for _, name := range names {
		if valueAt(versions[name.(string)], "storage") == true {
			return name
		}
	}
	return nil
}

func strategyOf(spec any) any {
	if strategy := valueAt(spec, "conversion", "strategy"); strategy != nil {
		return strategy
	}
	return "None"
}

func countFields(schema any) int {
	if schema == nil {
		return 0
	}
	properties, _ := valueAt(schema, "properties").(map[string]any)
	n := len(properties) + countFields(valueAt(schema, "items")) + countFields(valueAt(schema, "additionalProperties"))
	for _, property := range properties {
		n += countFields(property)
	}
	return n
}
