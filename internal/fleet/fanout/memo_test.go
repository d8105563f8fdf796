package fanout

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const changingTargets = `
  - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
    filter: target.data.size != "0"
    template:
      downstream: {repo: fleet, packageExpr: 'repository.labels.env + "/" + target.data.folder'}
      labelExprs: [{key: half, valueExpr: string(4 / (int(target.data.size) - 1))}]
  - objectSelector: {apiVersion: v1, kind: ConfigMap}
    filter: target.data.size == "0" || target.data.size == "3"
    template: {downstream: {repo: fleet, packageExpr: 'repository.labels.env + "/" + target.name + "/" + target.data.size'}}`

// What is remembered between passes must never show in the result.
func TestALaterPassGivesWhatAFirstOneWould(t *testing.T) {
	set := newSet(t, changingTargets)
	set.Spec.Upstream.Revision = ">=v1"
	base, replacements, renewals := input(t), 0, 0
	seeded.Check(t, func(t *rapid.T) {
		warm, _ := Compile(set)
		var got Expansion
		var members []Member
		var expandedWith []*v1alpha1.Hydration
		objects, children := map[string]*unstructured.Unstructured{}, map[string]*v1alpha1.Hydration{}
		repos, versions := maps.Clone(base.Repositories), []string{"v1"}
		pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
		for range 30 {
			name, change := pick("a", "b", "c"), pick("object", "object", "size", "size", "delete", "repository", "version", "nothing")
			switch change {
			case "size":
				if objects[name] != nil {
					objects[name] = objects[name].DeepCopy()
					objects[name].Object["data"].(map[string]any)["size"] = pick("2", "5")
				}
			case "object":
				objects[name] = &unstructured.Unstructured{Object: map[string]any{
					"metadata": map[string]any{"name": name, "labels": map[string]any{"fleet": pick("edge", "edge", "core")}},
					"data":     map[string]any{"size": pick("0", "1", "2", "3"), "folder": pick(name+"/upf", name, "x/upf")},
				}}
			case "delete":
				delete(objects, name)
			case "repository":
				repos = maps.Clone(repos)
				repos["fleet"] = repos["fleet"].DeepCopy()
				repos["fleet"].Labels["env"] = pick("prod", "test")
			case "version":
				versions = []string{pick("v0", "v1", "v2")}
			}
			in := Input{
				Objects:      map[schema.GroupVersionKind][]*unstructured.Unstructured{{Version: "v1", Kind: "ConfigMap"}: nil},
				Repositories: repos, Ledger: noLedger, Children: slices.Collect(maps.Values(children)),
				Catalog: func() (*catalog.Catalog, error) {
					return &catalog.Catalog{Packages: []v1alpha1.Package{{Name: "core/upf", Versions: versions}}}, nil
				},
			}
			in.Objects[warm.Kinds()[0]] = slices.Collect(maps.Values(objects))
			cold, _ := Compile(set)
			want, errWant := cold.Expand(in)
			var errGot error
			replaced := false
			if got.Variants != nil && change != "repository" && change != "version" {
				_, replaced = warm.Replace(&got, warm.Kinds()[0], name, objects[name])
			}
			if replaced {
				// An expansion also reads the Hydrations, and no change of those alone brings another.
				in.Children = expandedWith
				want, errWant = cold.Expand(in)
				replacements++
			} else {
				got, errGot = warm.Expand(in)
				expandedWith = in.Children
			}
			options := []cmp.Option{
				cmpopts.IgnoreUnexported(Variant{}), cmpopts.EquateEmpty(),
				cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) }),
			}
			if diff := cmp.Diff(want, got, options...); diff != "" || errWant != nil || errGot != nil {
				t.Fatal(diff, errWant, errGot)
			}
			now := slices.Collect(maps.Values(children))
			ns, paired := namespaceWith(), members
			ns.Hydration = func(name string) *v1alpha1.Hydration { return children[name] }
			members = Pair("upf", got.Variants, now, ns)
			if replaced && renew(paired, got.Variants, children, ns) {
				renewals++
				if diff := cmp.Diff(members, paired, options...); diff != "" {
					t.Fatal(diff)
				}
			}
			writeSome(set, members, children, pick)
		}
	})
	if replacements < 100 || renewals < 100 {
		t.Errorf("only %d passes have replaced variants, and %d renewed all members", replacements, renewals)
	}
}

// writeSome does a part of what the members call for.
func writeSome(set *v1alpha1.PackageVariantSet, members []Member, children map[string]*v1alpha1.Hydration, pick func(...string) string) {
	for _, m := range members {
		switch action := pick("write", "publish", "delete", "wait"); {
		case m.Variant == nil && action == "delete":
			delete(children, m.Name)
		case m.Variant != nil && m.Variant.Err == nil && action != "wait":
			children[m.Name] = Desired(set, m, nil)
			if action == "publish" {
				children[m.Name].Status.Published = &v1alpha1.PublishedStatus{}
			}
		}
	}
}

// renew reports whether all members can be kept.
func renew(members []Member, variants []*Variant, children map[string]*v1alpha1.Hydration, ns Namespace) bool {
	unknown := maps.Clone(children)
	for i := range members {
		if i < len(variants) {
			members[i].Variant = variants[i]
		}
		var ok bool
		if members[i], ok = ns.Renew("upf", members[i]); !ok {
			return false
		}
		delete(unknown, members[i].Name)
	}
	return len(unknown) == 0
}

func TestAChangedObjectLeavesTheOtherVariantsTheSame(t *testing.T) {
	p, err := Compile(newSet(t, `[{objectSelector: {apiVersion: v1, kind: ConfigMap}, template: {downstream: {repo: fleet}}}]`))
	if err != nil {
		t.Fatal(err)
	}
	in := input(t)
	before, _ := p.Expand(in)
	objects := in.Objects[p.Kinds()[0]]
	objects[0] = objects[0].DeepCopy()
	in.Repositories = maps.Clone(in.Repositories)
	in.Repositories["fleet"] = in.Repositories["fleet"].DeepCopy()
	in.Repositories["fleet"].Status.Commit = "another"
	after, _ := p.Expand(in)
	if a, b := after.Variants[0] == before.Variants[0], after.Variants[1] == before.Variants[1]; !a || b {
		t.Errorf("the unchanged site is the same: %t, and the changed one: %t", a, b)
	}
}
