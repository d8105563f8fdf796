package starlark

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

// findings reads ctx.resource_list["results"].
func (l *resourceList) findings() ([]function.Finding, error) {
	value, found, _ := l.value.Get(starlark.String("results"))
	if !found {
		return nil, nil
	}
	list, err := new(converter).node(value, 0)
	if err != nil {
		return nil, fmt.Errorf("the script's results: %w", err)
	}
	if !manifest.IsNull(list) && list.Kind != yaml.SequenceNode {
		return nil, errors.New(`ctx.resource_list["results"] must be a list`)
	}
	var findings []function.Finding
	for i, node := range list.Content {
		f := function.ReadFinding(node)
		switch {
		case f.Message == "":
			return nil, fmt.Errorf("result %d of the script must be a dict with a message", i)
		case f.Severity != function.SeverityError && f.Severity != function.SeverityWarning && f.Severity != function.SeverityInfo:
			return nil, fmt.Errorf("result %d of the script: severity must be error, warning or info, not %.100q", i, f.Severity)
		}
		findings = append(findings, f)
	}
	return findings, nil
}
