package fanout

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	if err := yaml.UnmarshalStrict([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func newSet(t *testing.T, targets string) *v1alpha1.PackageVariantSet {
	t.Helper()
	return decode[*v1alpha1.PackageVariantSet](t, `
metadata: {name: upf, namespace: ns, uid: uid}
spec:
  upstream: {repo: blueprints, package: core/upf, revision: v1}
  targets: `+targets)
}

func noLedger(string) *ledger.Ledger { return nil }

func input(t *testing.T) Input {
	t.Helper()
	in := Input{Ledger: noLedger, Repositories: decode[map[string]*v1alpha1.Repository](t, `
fleet: {metadata: {name: fleet, labels: {env: prod}}}
edge-1: {metadata: {name: edge-1, labels: {cluster: "yes"}}}
edge-2: {metadata: {name: edge-2, labels: {cluster: "yes"}}}`)}
	configMaps := schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	in.Objects = map[schema.GroupVersionKind][]*unstructured.Unstructured{configMaps: decode[[]*unstructured.Unstructured](t, `
- {kind: ConfigMap, metadata: {name: b, labels: {region: south}}, data: {size: "2"}}
- {kind: ConfigMap, metadata: {name: a, labels: {region: north}}, data: {size: "1", net: 10.0.0.0/24}, status: {vlan: 7}}`)}
	return in
}

func expand(t *testing.T, targets string) []*Variant {
	t.Helper()
	p, err := Compile(newSet(t, targets))
	if err != nil {
		t.Fatal(err)
	}
	expansion, err := p.Expand(input(t))
	if err != nil {
		t.Fatal(err)
	}
	return expansion.Variants
}

func TestEveryTemplateField(t *testing.T) {
	got := expand(t, `
  - objectSelector: {apiVersion: v1, kind: ConfigMap, matchExpressions: [{key: region, operator: In, values: [north]}]}
    template:
      downstream: {repoExpr: '"fl" + "eet"', packageExpr: '[repository.labels.env, repoDefault, packageDefault].join("/")'}
      adoptionPolicy: adoptExisting
      deletionPolicy: orphan
      labels: {plain: kept, both: plain}
      labelExprs: [{key: both, valueExpr: target.labels.region.upperAscii()}, {keyExpr: target.name, value: x}]
      annotationExprs: [{key: from, valueExpr: upstream.repo + "@" + upstream.revision}]
      packageContext:
        data: {a: b}
        dataExprs: [{key: vlan, valueExpr: string(target.status.vlan)}, {key: ip, valueExpr: string(cidr(target.data.net).ip())}]
        removeKeys: [old]
        removeKeyExprs: [target.name]
      injectors: [{kind: ConfigMap, nameExpr: target.name}, {name: global}]
      pipeline:
        mutators: [{image: set-labels, configMap: {a: b}, configMapExprs: [{key: size, valueExpr: target.data.size}]}]
        validators: [{image: starlark, configPath: check.yaml}]`)
	want := decode[[]*Variant](t, `
- Target: a
  Labels: {plain: kept, both: NORTH, a: x}
  SiteLabels: {region: north, plain: kept, both: NORTH, a: x}
  Annotations: {from: blueprints@v1}
  Spec:
    upstream: {repo: blueprints, package: core/upf, revision: v1}
    downstream: {repo: fleet, package: prod/a/core/upf}
    state: Present
    adoptionPolicy: adoptExisting
    deletionPolicy: orphan
    packageContext: {data: {a: b, vlan: "7", ip: 10.0.0.0}, removeKeys: [old, a]}
    injectors: [{kind: ConfigMap, name: a}, {name: global}]
    pipeline:
      mutators: [{image: set-labels, configMap: {a: b, size: "1"}}]
      validators: [{image: starlark, configPath: check.yaml}]`)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Variant{})); diff != "" {
		t.Error(diff)
	}
}

func TestFailingExpressionHoldsItsTargetAlone(t *testing.T) {
	for expr, want := range map[string]string{
		`target.data.net`:                     "packageExpr: no such key: net",
		`target.name == "a" ? "a" : dyn(1)`:   "gives int, not string",
		`target.name == "a" ? "a" : ""`:       "empty string",
		`target.name == "a" ? "a" : "x/.git"`: `".git"`,
		`target.name == "a" ? "a" : string(lists.range(2000).map(x, lists.range(2000).map(y, y)).size())`: "cost limit",
	} {
		got := expand(t,
			`[{objectSelector: {apiVersion: v1, kind: ConfigMap}, template: {downstream: {repo: fleet, packageExpr: '`+expr+`'}}}]`)
		if got[0].Err != nil || got[1].Err == nil || !strings.Contains(got[1].Err.Error(), want) {
			t.Errorf("%s: got %v and %v, want %q for the second", expr, got[0].Err, got[1].Err, want)
		}
	}
}

func TestChildNamesAreLegalAndDistinct(t *testing.T) {
	name := rapid.OneOf(
		rapid.StringMatching(`[ab]([-.]?[ab]){0,2}`),
		rapid.StringMatching(`[aA_/ ü.-]{1,3}`).Filter(func(s string) bool { return s != "" }),
		rapid.Map(rapid.StringMatching(`[-.]?[ab]{1,9}`), func(s string) string { return strings.Repeat("a", 240) + s }),
	)
	set := name.Filter(func(s string) bool { return len(validation.IsDNS1123Subdomain(s)) == 0 })
	seen := map[string][2]string{}
	seeded.Check(t, func(t *rapid.T) {
		for range 20 {
			key := [2]string{set.Draw(t, "set"), name.Draw(t, "target")}
			got := UsualName(key[0], key[1])
			if errs := append(validation.IsDNS1123Subdomain(got), validation.IsValidLabelValue(SetLabel(key[0]))...); len(errs) > 0 {
				t.Fatal(got, errs)
			}
			if other, ok := seen[got]; ok && other != key {
				t.Fatalf("%q and %q are both %s", key, other, got)
			}
			seen[got] = key
		}
	})
}

func TestEditsKeepTheirHydrations(t *testing.T) {
	set := &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Name: "upf"}}
	var children []*v1alpha1.Hydration
	// Each step gives "target:path" pairs, and wants each one's name, then the lost.
	one := childName("upf", "a", v1alpha1.Downstream{Package: "one"}, 0)
	two := childName("upf", "a", v1alpha1.Downstream{Package: "two"}, 0)
	taken := childName("upf", "taken", v1alpha1.Downstream{}, 1)
	for _, step := range []struct{ variants, want string }{
		{"a:one a:two b:three taken:four", one + " " + two + " upf-b " + taken},
		{"a:two a:one b:moved renamed:four", two + " " + one + " upf-b " + taken},
		{"a:two b:", two + " upf-b lost:" + one + " lost:" + taken},
	} {
		var variants []*Variant
		for pair := range strings.FieldsSeq(step.variants) {
			target, path, _ := strings.Cut(pair, ":")
			variants = append(variants, &Variant{
				Target: target, Spec: v1alpha1.HydrationSpec{Downstream: v1alpha1.Downstream{Package: path}},
			})
		}
		members := Pair("upf", variants, children, namespaceWith("upf-taken"))
		var got []string
		children = nil
		for _, m := range members {
			child := Desired(set, m, nil)
			child.Status.Published = &v1alpha1.PublishedStatus{}
			if children = append(children, child); m.Variant == nil {
				m.Name = "lost:" + m.Name
			}
			got = append(got, m.Name)
		}
		if diff := cmp.Diff(strings.Fields(step.want), got); diff != "" {
			t.Errorf("%s: %s", step.variants, diff)
		}
	}
}

// namespaceWith has some Hydrations of no set, and nothing in Git.
func namespaceWith(names ...string) Namespace {
	return Namespace{
		Ledger: func(string) *ledger.Ledger { return nil },
		Hydration: func(name string) *v1alpha1.Hydration {
			if !slices.Contains(names, name) {
				return nil
			}
			return &v1alpha1.Hydration{}
		},
	}
}
