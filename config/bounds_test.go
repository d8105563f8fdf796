package config_test

import (
	"io/fs"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/config"
)

func TestEveryFieldIsBoundedAndDescribed(t *testing.T) {
	names, err := fs.Glob(config.Manifests, "crd/bases/*.yaml")
	if err != nil || len(names) != 4 {
		t.Fatalf("found the CRDs %v: %v", names, err)
	}
	for _, name := range names {
		var crd apiextensionsv1.CustomResourceDefinition
		data, err := config.Manifests.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(data, &crd)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range []string{"spec", "status"} {
			checkBounds(t, crd.Spec.Names.Kind+"."+part, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[part])
		}
	}
}

func checkBounds(t *testing.T, path string, s apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	switch {
	case s.Type == "array" && s.MaxItems == nil,
		s.AdditionalProperties != nil && s.MaxProperties == nil,
		s.Type == "string" && s.MaxLength == nil && len(s.Enum) == 0 && s.Format != "date-time":
		t.Errorf("%s has no bound", path)
	}
	if s.Items != nil {
		checkBounds(t, path+"[]", *s.Items.Schema)
	}
	for name, field := range s.Properties {
		if field.Description == "" {
			t.Errorf("%s.%s has no description", path, name)
		}
		checkBounds(t, path+"."+name, field)
	}
}
