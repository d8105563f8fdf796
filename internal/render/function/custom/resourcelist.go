package custom

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

func encodeList(objects []*manifest.Object, config *manifest.Object) ([]byte, error) {
	items := make([]*yaml.Node, len(objects))
	for i, o := range objects {
		items[i] = function.WithPlace(o, i)
	}
	list := manifest.SetText(nil, "config.kubernetes.io/v1", "apiVersion")
	list = manifest.SetText(list, "ResourceList", "kind")
	list = manifest.Set(list, manifest.Sequence(items...), "items")
	if config != nil {
		list = manifest.Set(list, config.Node, "functionConfig")
	}
	return yaml.Marshal(list)
}

// decodeList insists on a ResourceList, so that a function which says nothing
// does not pass for one which removed everything.
func decodeList(output string, inputs []*manifest.Object) (result function.Result, err error) {
	list, err := manifest.ParseValue("its output", output)
	if err != nil {
		return result, err
	}
	if manifest.Text(list, "kind") != "ResourceList" {
		return result, errors.New("its output is not a ResourceList")
	}
	result.Findings = findings(manifest.Get(list, "results"))
	items := manifest.Get(list, "items")
	if !manifest.IsNull(items) && items.Kind != yaml.SequenceNode {
		return result, errors.New("the items of its output are not a list")
	}
	for i, item := range manifest.Items(items) {
		if err := manifest.CheckShape(item); err != nil {
			return result, fmt.Errorf("item %d of its output: %w", i, err)
		}
		function.ForgetLines(item)
		result.Objects = append(result.Objects, function.Restore(function.Input(inputs, item), item))
	}
	return result, nil
}

func findings(results *yaml.Node) []function.Finding {
	// Older SDKs wrap the list.
	if wrapped := manifest.Get(results, "items"); wrapped != nil {
		results = wrapped
	}
	var out []function.Finding
	for _, r := range manifest.Items(results) {
		f := function.ReadFinding(r)
		if f.Severity != function.SeverityError && f.Severity != function.SeverityWarning {
			f.Severity = function.SeverityInfo
		}
		out = append(out, f)
	}
	return out
}
