package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	crdKind     = "CustomResourceDefinition"
	bindingKind = "ValidatingAdmissionPolicyBinding"
)

// Part is an object that installs Sluice, as this binary has it.
type Part struct {
	*unstructured.Unstructured
	// Optional is set for the manager's role, since a manager outside the cluster may get its rights another way.
	Optional bool
	apply    string
}

// Parts reads the manifests of the folder config.
func Parts(config fs.FS) ([]Part, error) {
	var parts []Part
	for _, source := range []struct {
		files string
		Part
	}{
		{"crd/bases/*.yaml", Part{apply: "-k config/crd"}},
		{"admission/policy.yaml", Part{apply: "-k config/admission"}},
		{"admission/*_role.yaml", Part{apply: "-k config/admission"}},
		{"rbac/role.yaml", Part{apply: "-f config/rbac/role.yaml", Optional: true}},
	} {
		names, _ := fs.Glob(config, source.files) // The patterns are valid.
		for _, name := range names {
			content, err := fs.ReadFile(config, name)
			for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(content)); err == nil; {
				part := source.Part
				err = decoder.Decode(&part.Unstructured)
				if err == nil && part.Unstructured != nil {
					parts = append(parts, part)
				}
			}
			if !errors.Is(err, io.EOF) {
				return nil, fmt.Errorf("read config/%s: %w", name, err)
			}
		}
	}
	return parts, nil
}

// Defines returns the kind that a CRD is for, and "" for any other part.
func (p Part) Defines() string {
	kind, _, _ := unstructured.NestedString(p.Object, "spec", "names", "kind")
	return kind
}

// Result returns a verdict on p, with the way to install it if that would help.
func (p Part) Result(verdict Verdict, message string) Result {
	labels := strings.NewReplacer(crdKind, "CRD", bindingKind, "Policy binding", "ValidatingAdmissionPolicy", "Admission policy")
	r := Result{Name: labels.Replace(p.GetKind()) + " " + p.GetName(), Verdict: verdict, Message: message}
	if verdict == Broken || verdict == Warning {
		r.Advice = fmt.Sprintf("In a checkout of this version, run `helm upgrade --force-conflicts` if the chart installed it, "+
			"and else `kubectl apply --server-side --force-conflicts %s`.", p.apply)
	}
	return r
}

// Compare judges the object that a cluster has for p.
func (p Part) Compare(live *unstructured.Unstructured) Result {
	switch p.GetKind() {
	case crdKind:
		return p.compareCRD(live)
	case "ClusterRole":
		if lacks := ungranted(p.Object, live.Object); len(lacks) > 0 {
			return p.Result(Broken, "it does not grant "+text.Names(lacks, len(lacks)))
		}
		return p.Result(OK, "it grants what this version needs")
	}
	if !covers(live.Object["spec"], p.Object["spec"]) {
		r := p.Result(Broken, "it differs from this version's, so Approvals may go unchecked")
		if p.GetKind() == bindingKind {
			// An apply would merge the actions, and Warn cannot stand beside Deny.
			r.Advice = "Delete it first. " + r.Advice
		}
		return r
	}
	for _, field := range []string{
		"matchConditions", "matchResources",
		"matchConstraints.excludeResourceRules", "matchConstraints.namespaceSelector", "matchConstraints.objectSelector",
	} {
		if value, _, _ := unstructured.NestedFieldNoCopy(live.Object, strings.Split("spec."+field, ".")...); !isEmpty(value) {
			r := p.Result(Warning, "spec."+field+" narrows it, so some Approvals may go unchecked")
			r.Advice = "Remove that field."
			return r
		}
	}
	return p.Result(OK, "it is this version's")
}

// covers reports whether have has all of want. The API server adds defaults.
func covers(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for key, value := range want {
			if !covers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		return !slices.ContainsFunc(want, func(wanted any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return covers(item, wanted) })
		})
	}
	return have == want
}

func isEmpty(value any) bool {
	fields, ok := value.(map[string]any)
	for key, field := range fields {
		// matchPolicy is a default, and excludes nothing.
		if key != "matchPolicy" && !isEmpty(field) {
			return false
		}
	}
	return ok || value == nil
}
