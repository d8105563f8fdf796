package check

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// compareCRD compares the schemas themselves, so it needs no version number that someone could forget to raise.
func (p Part) compareCRD(live *unstructured.Unstructured) Result {
	want, have := fieldsOf(p.Object), fieldsOf(live.Object)
	established := map[string]any{"conditions": []any{map[string]any{"type": "Established", "status": "True"}}}
	lacks, extra := without(want, have), without(have, want)
	switch {
	case len(have) == 0:
		return p.Result(Broken, "it does not serve "+v1alpha1.GroupVersion.String())
	case len(lacks) > 0:
		return p.Result(Broken, "it is older than this binary, and the API server drops or refuses "+text.Names(lacks, len(lacks)))
	case !covers(live.Object["status"], established):
		r := p.Result(Broken, "the API server has not established it")
		r.Advice = fmt.Sprintf("`kubectl describe crd %s` says why.", p.GetName())
		return r
	case len(extra) > 0:
		r := p.Result(Warning, "it is newer than this binary, which does not know "+text.Names(extra, len(extra)))
		r.Advice = "Upgrade this binary."
		return r
	}
	var differ []string
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if !reflect.DeepEqual(want[path], have[path]) {
			differ = append(differ, path)
		}
	}
	if len(differ) > 0 {
		return p.Result(Warning, "it has other rules than this binary for "+text.Names(differ, len(differ)))
	}
	return p.Result(OK, "it is this version's")
}

// fields has the rules of each field by its path. A value of an enum counts as a field.
type fields map[string]map[string]any

func fieldsOf(crd map[string]any) fields {
	found := fields{}
	versions, _, _ := unstructured.NestedSlice(crd, "spec", "versions")
	for _, item := range versions {
		if v, _ := item.(map[string]any); v["name"] == v1alpha1.GroupVersion.Version && v["served"] == true {
			schema, _, _ := unstructured.NestedFieldNoCopy(v, "schema", "openAPIV3Schema")
			found.add("", schema)
		}
	}
	return found
}

func (f fields) add(path string, node any) {
	schema, ok := node.(map[string]any)
	if !ok {
		return
	}
	rules := map[string]any{}
	for keyword, value := range schema {
		switch keyword {
		case "description":
		case "properties":
			properties, _ := value.(map[string]any)
			for name, property := range properties {
				f.add(path+"."+name, property)
			}
		case "items", "additionalProperties":
			f.add(path+".*", value)
		case "enum":
			values, _ := value.([]any)
			for _, v := range values {
				f[fmt.Sprintf("%s=%v", path, v)] = nil
			}
		default:
			rules[keyword] = value
		}
	}
	f[path] = rules
}

// without returns the paths of a that b lacks, though none below another.
func without(a, b fields) (paths []string) {
	for path := range a {
		_, has := b[path]
		if _, hasParent := b[path[:max(0, strings.LastIndexAny(path, ".="))]]; !has && hasParent {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
