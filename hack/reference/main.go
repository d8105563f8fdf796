// Reference writes a page for each kind into docs/reference, from the CRDs and the
// comments of api/v1alpha1. `make generate` runs it at the root of the checkout.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const (
	repository = "Repository"
	hydration  = "Hydration"
	set        = "PackageVariantSet"
	approval   = "Approval"
)

// kinds are in the order in which their pages claim the types that they share.
var kinds = []struct{ name, plural string }{
	{repository, "repositories"}, {hydration, "hydrations"}, {set, "packagevariantsets"}, {approval, "approvals"},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func run() error {
	pages, err := generate(".")
	if err != nil {
		return err
	}
	for path, content := range pages {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each page by its path.
func generate(root string) (map[string]string, error) {
	reasons, err := readReasons(filepath.Join(root, "api", "v1alpha1"))
	if err != nil {
		return nil, err
	}
	pages, shown := map[string]string{}, map[string]section{}
	for _, kind := range kinds {
		crd, err := readCRD(filepath.Join(root, "config", "crd", "bases", "sluice.dev_"+kind.plural+".yaml"))
		if err != nil {
			return nil, err
		}
		version := crd.Spec.Versions[0]
		schema := version.Schema.OpenAPIV3Schema
		p := &page{file: strings.ToLower(kind.name) + ".md", shown: shown}
		p.printf("<!-- Written by `make generate`, from api/v1alpha1. -->\n\n")
		p.printf("# %s reference\n\n%s\n\n", kind.name, oneLine(schema.Description))
		p.printf("Its `apiVersion` is `%s/%s`. [The guide](../concepts/%s) has examples. The [reasons](#reasons) are at the end.\n",
			crd.Spec.Group, version.Name, p.file)
		p.printf("A type that several fields share is shown once, under the first one's name.\n")
		p.fields(schema)
		p.reasons(kind.name, reasons)
		pages[filepath.Join(root, "docs", "reference", p.file)] = p.text.String()
	}
	return pages, nil
}

func readCRD(path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(content, crd); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return crd, nil
}
