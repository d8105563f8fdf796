package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// services returns one for each of the labels, named a, b and so on.
func services(labels ...string) string {
	var b strings.Builder
	for i, label := range labels {
		fmt.Fprintf(&b, "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: %c\n  labels:\n", 'a'+i)
		for one := range strings.SplitSeq(label, ", ") {
			fmt.Fprintf(&b, "    %s\n", one)
		}
	}
	return b.String()
}

func same(n int, label string) []string { return slices.Repeat([]string{label}, n) }

func wantPrinted(t *testing.T, r *diff.Report, want string) {
	t.Helper()
	_, got, _ := strings.Cut(printed(r), "\n\n")
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestSharedChangeIsSaidOnceAndSwallowsNoOther(t *testing.T) {
	before := services(append(same(5, "chart: v1"), "chart: v0", "other: v1")...) + "---\n" + deployment
	after := services(append(same(4, "chart: v2"), "chart: v3", "chart: v2", "other: v2")...) + "---\n" + with("1.0.0", "2.0.0")
	r := new(fleet).add(2, before, after).review(t)
	const title, own = "2 sites: update (s00000, s00001)\n", `    Service e
  ~   metadata.labels.chart: v1 to v3
    Service f
  ~   metadata.labels.chart: v0 to v2
    Service g
  ~   metadata.labels.other: v1 to v2
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0
`
	wantPrinted(t, r, title+own+`    Each of 4 objects (Service a, Service b, Service c and 1 more)
  ~   metadata.labels.chart: v1 to v2
  Summed up here: 4 changes. --unfold lists each.
`)
	var markdown strings.Builder
	if err := r.WriteMarkdown(&markdown); err != nil || strings.Count(markdown.String(), "chart: v1 to v2") != 1 {
		t.Errorf("got %v and\n%s", err, &markdown)
	}
	if n := len(r.Groups[0].Changes); n != 8 {
		t.Errorf("a program gets %d changes, want all 8", n)
	}

	r.Unfold()
	each := ""
	for _, name := range "abcd" {
		each += fmt.Sprintf("    Service %c\n  ~   metadata.labels.chart: v1 to v2\n", name)
	}
	wantPrinted(t, r, title+each+own)
}

func TestValuesOfSecretsAreNeverShared(t *testing.T) {
	secrets := func(value string) (all string) {
		for i := range 3 {
			all += fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: s%d}\nstringData: {password: %s%[1]d}\n", i, value)
		}
		return all
	}
	if got := printed(new(fleet).add(1, secrets("a"), secrets("b")).review(t)); strings.Count(got, "[redacted] to [redacted]") != 3 {
		t.Error(got)
	}
}

func TestNewObjectsShareOnlyTheirLabels(t *testing.T) {
	r := new(fleet).add(1, deployment, deployment+services(same(3, "chart: v1")...)).review(t)
	wantPrinted(t, r, `1 site: update (s00000)
  + Service a
  +   apiVersion: v1
  + Service b
  +   apiVersion: v1
  + Service c
  +   apiVersion: v1
    Each of 3 objects (Service a, Service b, Service c)
  +   metadata.labels.chart: v1
  Summed up here: 3 changes. --unfold lists each.
`)
}

func TestObjectsShareAChangeOnlyIfTheyAgreeAtEachSite(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const objects = 6
		f, values := new(fleet), map[string][]string{}
		for i := range rapid.IntRange(1, 3).Draw(t, "sites") {
			labels := rapid.SliceOfN(rapid.SampledFrom([]string{"chart: v2", "chart: v3"}), objects, objects).Draw(t, "labels")
			values[fmt.Sprintf("s%05d", i)] = labels
			f.add(1, services(same(objects, "chart: v1")...), services(labels...))
		}
		for _, g := range f.review(t).Groups {
			agreeing := map[string][]string{}
			for i := range objects {
				key := ""
				for _, site := range g.Sites {
					key += values[site][i]
				}
				agreeing[key] = append(agreeing[key], string(rune('a'+i)))
			}
			var want, got []string
			for _, names := range agreeing {
				if len(names) >= 3 {
					want = append(want, strings.Join(names, ""))
				}
			}
			for _, shared := range g.Shared {
				names := ""
				for _, o := range shared.Objects {
					names += o.Name.Samples[0].Text
				}
				got = append(got, names)
			}
			if d := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); d != "" {
				t.Fatal(d)
			}
			for _, c := range g.Changes {
				if c.Folded != strings.Contains(strings.Join(got, ""), c.Name.Samples[0].Text) {
					t.Fatalf("%+v, but %q are shared", c, got)
				}
			}
		}
	})
}

func widgets(spec string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  versions:
    - name: v1
      schema: {openAPIV3Schema: {properties: {spec: {` + spec + "}}}}\n---\n"
}

func TestSchemaIsSummedUpAfterTheImage(t *testing.T) {
	before := widgets("description: a, properties: {size: {type: string}, old: {type: string}, zone: {default: none}}")
	after := widgets("description: b, required: [owner], properties: {size: {type: integer}, owner: {type: string}, zone: {default: SITE}}")
	r := new(fleet).add(2, before+deployment, after+with("1.0.0", "2.0.0")).review(t)
	const properties = "spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties."
	wantPrinted(t, r, `2 sites: update (s00000, s00001)
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0
    CustomResourceDefinition widgets.example.com
  !   v1: spec.old is removed
  !   v1: spec.size changes its type from string to integer
  !   v1: spec.zone changes its default (the values differ between the sites)
  !   v1: spec.owner is now required
  ~   v1: new descriptions or messages: spec
  ~   v1: new fields: spec.owner
  ~   `+properties+`zone.default: none to s00000 (s00000), none to s00001 (s00001)
  Summed up here: 5 changes. --unfold lists each.
`)
	r.Unfold()
	if got := printed(r); !strings.Contains(got, properties+"size.type: string to integer") || !strings.Contains(got, "is now required") {
		t.Error(got)
	}
}

func TestSameLinesCanBreakOnlySomeSites(t *testing.T) {
	const keeps, field = "x-kubernetes-preserve-unknown-fields: true, ", "properties: {a: {type: string}}"
	r := new(fleet).add(2, widgets(""), widgets(field)).add(1, widgets(keeps), widgets(keeps+field)).review(t)
	if got := printed(r); !strings.Contains(got, "!   v1: spec.a gets a schema, where any value was accepted (in 1 of 3 packages)\n") {
		t.Error(got)
	}
}

func TestSchemaShowsWhatSetsASiteApart(t *testing.T) {
	limit := func(n string) string { return widgets("maximum: " + n) }
	for before, want := range map[string]string{limit("1"): "spec.maximum: 1 to 9000\n", "": "spec.maximum: 9000\n"} {
		if got := printed(new(fleet).add(30, before, limit("2")).add(1, before, limit("9000")).review(t)); !strings.Contains(got, want) {
			t.Errorf("want %q, got\n%s", want, got)
		}
	}
}

func TestSchemaOfANewCRDIsCounted(t *testing.T) {
	r := new(fleet).add(1, deployment, widgets("properties: {a: {type: string}}")+deployment).review(t)
	wantPrinted(t, r, `1 site: update (s00000)
  + CustomResourceDefinition widgets.example.com
  ~   v1: the version is new (2 fields)
  +   apiVersion: apiextensions.k8s.io/v1
  +   spec.versions[name=v1].name: v1
  Summed up here: 1 change. --unfold lists each.
`)
}
