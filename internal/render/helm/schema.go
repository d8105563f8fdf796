package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

const schemaFile = "values.schema.json"

// schemas compiles each schema once, by its text, and only if its chart is used.
type schemas map[string]func() (*jsonschema.Schema, error)

func (s schemas) add(text []byte) {
	if text != nil {
		s[string(text)] = sync.OnceValues(func() (*jsonschema.Schema, error) { return compileSchema(text) })
	}
}

func compileSchema(text []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	const url = "file:///" + schemaFile
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noFetch{})
	if err := compiler.AddResource(url, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(url)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("refers to %.200q, and Sluice fetches nothing; copy that schema into this one, "+
			"or set helm.skipSchemaValidation: true (--skip-schema-validation for sluice render)", outside.URL)
	}
	return schema, err
}

type noFetch struct{}

// Load takes a URN for a schema that allows everything, as Helm does.
func (noFetch) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil
	}
	return nil, errors.ErrUnsupported
}

// validate checks the values of a chart and of its subcharts.
func (s schemas) validate(ch *chart.Chart, values map[string]any) error {
	if ch.Schema != nil {
		schema, err := s[string(ch.Schema)]()
		if err == nil {
			err = schema.Validate(values)
		}
		if invalid, ok := err.(*jsonschema.ValidationError); ok { //nolint:errorlint // A wrapped one is about the schema itself.
			problems := violations(invalid)
			slices.Sort(problems)
			err = fmt.Errorf("the values do not fit: %s", summarize(slices.Compact(problems), "; "))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path.Join(ch.ChartFullPath(), schemaFile), err)
		}
	}
	for _, sub := range ch.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			if err := s.validate(sub, own); err != nil {
				return err
			}
		}
	}
	return nil
}

// violations describes each violation without quoting the value, which may be a password.
func violations(e *jsonschema.ValidationError) []string {
	var problems []string
	for _, cause := range e.Causes {
		problems = append(problems, violations(cause)...)
	}
	if len(problems) > 0 {
		return problems
	}
	if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	var problem string
	switch k := e.ErrorKind.(type) {
	case *kind.Pattern:
		problem = fmt.Sprintf("does not match the pattern %q", k.Want)
	case *kind.Format:
		problem = "is not a valid " + k.Want
	default:
		problem = k.LocalizedString(message.NewPrinter(language.English))
	}
	return []string{cmp.Or(strings.Join(e.InstanceLocation, "."), "top level") + ": " + problem}
}
