package compare_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func crdWith(spec string) *compare.Object {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n"
	return new(compare.Reader).Read("crd.yaml", []byte(head+"spec: {"+spec+"}\n"))[0]
}

func crdWithField(schema string) *compare.Object {
	return crdWith("versions: [{name: v1, schema: {openAPIV3Schema: {properties: {a: {" + schema + "}}}}}]")
}

// said puts a "!" before an effect that can break something.
func said(effects []compare.Effect) (lines []string) {
	for _, e := range effects {
		line := strings.Join(strings.Fields(fmt.Sprintln(e.Version, e.Field, e.What, e.Detail)), " ")
		if e.Breaking {
			line = "! " + line
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEffectsOfASchemasChanges(t *testing.T) {
	const rules, keeps = "x-kubernetes-validations: ", "x-kubernetes-preserve-unknown-fields: true"
	const more, respelled = "v1 a fields that accept more", "v1 a the same rules in another form"
	for _, c := range [][3]string{
		{"type: string", "type: integer", "! v1 a changes its type from string to integer"},
		{"items: {type: string}", "items: {type: object}", "! v1 a[] changes its type from string to object"},
		{"additionalProperties: {}", "additionalProperties: {maxLength: 3}", "! v1 a.* changes its maxLength from none to 3"},
		{"additionalProperties: true", "", "! v1 a.* changes its schema from true to none"},
		{"required: [b], properties: {b: {properties: {c: {}}}}", "", "! v1 a.b is removed"},
		{"", "properties: {b: {required: [c], properties: {c: {}}}}", "v1 a.b new fields"},
		{"required: [b]", "required: [c, b]", "! v1 a.c is now required"},
		{"required: [b, c]", "required: [c]", "v1 a.b no longer required"},
		{"required: [b, c]", "required: [c, b]", respelled},
		{"enum: [p, q]", "enum: [q]", "! v1 a no longer accepts some values (p)"},
		{"enum: [p]", "enum: [q, p]", more},
		{"", "enum: [p]", `! v1 a changes its enum from none to ["p"]`},
		{"maximum: 5", "maximum: 4.5", "! v1 a changes its maximum from 5 to 4.5"},
		{"maximum: 5", "maximum: 6", more},
		{"minItems: 1", "minItems: 2", "! v1 a changes its minItems from 1 to 2"},
		{"minItems: 1", "minItems: 0", more},
		{"pattern: p", "pattern: q", "! v1 a changes its pattern from p to q"},
		{"pattern: p", "", more},
		{"nullable: true", "", "! v1 a changes its nullable from true to false"},
		{"default: 3", `default: "3"`, `! v1 a changes its default from 3 to "3"`},
		{keeps, "", "! v1 a no longer keeps unknown fields"},
		{"", keeps, more},
		{"", "x-kubernetes-list-type: atomic", respelled},
		{"", "x-kubernetes-list-type: set", "! v1 a changes its x-kubernetes-list-type from atomic to set"},
		{rules + "[{rule: p}]", rules + "[{rule: q}, {rule: p}]", "! v1 a must pass a new rule (q)"},
		{rules + "[{rule: p}]", rules + "[{rule: p, optionalOldSelf: true}]", "! v1 a must pass a new rule (p)"},
		{rules + "[{rule: p}]", rules + "[{rule: p, message: m}]", "v1 a new descriptions or messages"},
		{rules + "[{rule: p}]", "", more},
		{"properties: {description: {type: string}}", "properties: {}", "! v1 a.description is removed"},
		{"", "x-future: 1", "! v1 a changes its x-future from none to 1"},
	} {
		if d := cmp.Diff([]string{c[2]}, said(compare.Effects(crdWithField(c[0]), crdWithField(c[1])))); d != "" {
			t.Errorf("from {%s} to {%s}: %s", c[0], c[1], d)
		}
	}
}

func TestEffectsOnVersions(t *testing.T) {
	before := crdWith(`scope: Cluster, versions: [{name: v0}, {name: v1, served: true, storage: true},
		{name: v2, served: true, subresources: {scale: {}}}]`)
	after := crdWith(`scope: Namespaced, conversion: {strategy: Webhook}, versions: [{name: v3}, {name: v1, served: false},
		{name: v2, served: true, storage: true, subresources: {status: {}}}]`)
	want := []string{
		"! the scope changes from Cluster to Namespaced",
		"! the storage version changes from v1 to v2",
		"! the conversion changes from None to Webhook",
		"! v0 the version is removed",
		"! v1 the version is no longer served",
		"! v2 status becomes a subresource, so a write to the object no longer sets it",
		"! v2 the subresource scale is removed",
		"v3 the version is new (0 fields)",
	}
	if d := cmp.Diff(want, said(compare.Effects(before, after))); d != "" {
		t.Error(d)
	}
}

func TestEveryChangeToASchemaHasAnEffect(t *testing.T) {
	keywords := rapid.SampledFrom([]string{"properties", "items", "required", "enum", "maximum", "nullable", "x-kubernetes-validations"})
	values := rapid.SampledFrom([]string{"null", "false", "1", "a", "[]", "[a]", "[{rule: a}]", "{}", "{a: null}", "{a: {}}", "{a: 1}"})
	seeded.Check(t, func(t *rapid.T) {
		draw := func() *compare.Object {
			var fields []string
			for keyword, value := range rapid.MapOfN(keywords, values, 0, 2).Draw(t, "schema") {
				fields = append(fields, keyword+": "+value)
			}
			return crdWithField(strings.Join(fields, ", "))
		}
		before, after := draw(), draw()
		changes, effects := compare.Objects(before, after), compare.Effects(before, after)
		if (len(changes) == 0) != (len(effects) == 0) || len(changes) > 0 && !compare.InSchema(changes[0].Field) {
			t.Fatalf("%v has the effects %v", changes, effects)
		}
	})
}
