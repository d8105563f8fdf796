// Package crd defaults and checks custom resources with no API server, by the
// API server's own code.
package crd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/config"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Schemas holds the kinds that have a CRD. Each is compiled when it is first used.
type Schemas map[schema.GroupVersionKind]func() (*compiled, error)

type compiled struct {
	shape   *structural.Structural
	openAPI validation.SchemaValidator
	rules   *cel.Validator
}

// New returns the schemas of Sluice's kinds.
func New() (Schemas, error) {
	s := Schemas{}
	return s, fs.WalkDir(config.Manifests, "crd", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var definition apiextensionsv1.CustomResourceDefinition
		data, err := config.Manifests.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(data, &definition)
		}
		s.Add(&definition)
		return err
	})
}

// Add adds the versions of a CRD that s does not have yet.
func (s Schemas) Add(definition *apiextensionsv1.CustomResourceDefinition) {
	for _, v := range definition.Spec.Versions {
		kind := schema.GroupVersionKind{Group: definition.Spec.Group, Version: v.Name, Kind: definition.Spec.Names.Kind}
		if s[kind] == nil && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			s[kind] = sync.OnceValues(func() (*compiled, error) { return compile(v.Schema.OpenAPIV3Schema) })
		}
	}
}

func compile(external *apiextensionsv1.JSONSchemaProps) (c *compiled, err error) {
	c = &compiled{}
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, props, nil); err != nil {
		return nil, err
	}
	if c.shape, err = structural.NewStructural(props); err != nil {
		return nil, err
	} else if err := describe(structural.ValidateStructural(nil, c.shape)); err != nil {
		return nil, err
	}
	c.rules = cel.NewValidator(c.shape, true, celconfig.PerCallLimit)
	c.openAPI, _, err = validation.NewSchemaValidator(props)
	return c, err
}

// Validate gives a namespaced object its defaults, or says why kubectl could not apply
// it. Of a kind without a schema, it checks the metadata alone.
func (s Schemas) Validate(ctx context.Context, o *unstructured.Unstructured) error {
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(o.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return fmt.Errorf("metadata: %w", err)
	} else if !found {
		return errors.New("metadata.name is required")
	}
	problems := metavalidation.ValidateObjectMeta(meta, true, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	if get := s[o.GroupVersionKind()]; get != nil {
		c, err := get()
		if err != nil {
			return fmt.Errorf("its CustomResourceDefinition cannot be used: %w", err)
		}
		options := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
		unknown = append(unknown, pruning.PruneWithOptions(o.Object, c.shape, true, options)...)
		problems = append(problems, c.validate(ctx, o.Object)...)
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown field %s", text.Names(unknown, len(unknown)))
	}
	return describe(problems)
}

func (c *compiled) validate(ctx context.Context, o map[string]any) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(o, c.shape)
	defaulting.Default(o, c.shape)
	problems := append(validation.ValidateCustomResource(nil, o, c.openAPI), listtype.ValidateListSetsAndMaps(nil, c.shape, o)...)
	if len(problems) == 0 && c.rules != nil {
		problems, _ = c.rules.Validate(ctx, nil, c.shape, o, nil, celconfig.RuntimeCELCostBudget)
	}
	return problems
}

// describe leaves out the values: an address can hold a password.
func describe(problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	lines := make([]string, len(problems))
	for i, p := range problems {
		lines[i] = strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", p.Field, p.Type, p.Detail), ": ")
	}
	slices.Sort(lines)
	return errors.New(text.Names(lines, len(lines)))
}
