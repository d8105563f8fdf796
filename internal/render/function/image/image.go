// Package image is the function set-image.
package image

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

var containers = func() (paths []field.Path) {
	for _, pod := range field.PodSpecs {
		paths = append(paths, pod.Then(field.Existing("containers/image")), pod.Then(field.Existing("initContainers/image")))
	}
	return paths
}()

type setter struct {
	name                    string
	pattern                 *regexp.Regexp
	newName, newTag, digest string
	additional              field.Specs
}

// Compile takes a ConfigMap or a SetImage.
func Compile(config *manifest.Object) (function.Func, error) {
	key := "image"
	if function.IsConfigMap(config) {
		key = "data"
	} else if !function.IsConfig(config, "SetImage") {
		return nil, function.WrongConfig(config, "a ConfigMap or a SetImage")
	}
	values, err := function.Strings(config, key, "name", "newName", "newTag", "digest")
	if err != nil {
		return nil, err
	}
	s := setter{name: values["name"], newName: values["newName"], newTag: values["newTag"], digest: values["digest"]}
	switch {
	case s.name == "":
		return nil, config.Errorf("the config needs the name of an image")
	case s.newName+s.newTag+s.digest == "":
		return nil, config.Errorf("the config needs newName, newTag or digest")
	case s.newTag != "" && s.digest != "":
		return nil, config.Errorf("the config has both newTag and digest")
	}
	// As in kustomize, the name is a regular expression.
	if s.pattern, err = regexp.Compile("^(?:" + s.name + ")$"); err != nil {
		return nil, config.Errorf("name: %w", err)
	}
	if s.additional, err = field.ReadSpecs(config, "additionalImageFields"); err != nil {
		return nil, err
	}
	return s.run, nil
}

func (s setter) run(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
	found := false
	// Two paths can lead to one field, whose new name might match again.
	done := map[*yaml.Node]bool{}
	var edit field.Edit = func(old *yaml.Node) (*yaml.Node, error) {
		image := manifest.Text(old)
		name, tag, digest := util.SplitImageName(image)
		if done[old] || image == "" || !s.pattern.MatchString(name) && !s.pattern.MatchString(image) {
			return old, nil
		}
		node := manifest.SetText(old, s.reference(name, tag, digest))
		found = true
		done[node] = true
		return node, nil
	}
	result, err := function.Each(ctx, objects, func(o *manifest.Object) (*yaml.Node, error) {
		return field.ApplyAll(append(s.additional.For(o), containers...), o.Node, edit)
	})
	if err == nil && !found {
		message := fmt.Sprintf("no container has the image %q", s.name)
		result.Findings = []function.Finding{{Severity: function.SeverityWarning, Message: message}}
	}
	return result, err
}

func (s setter) reference(name, tag, digest string) string {
	if s.newTag != "" || s.digest != "" {
		tag = s.newTag
		digest = s.digest
	}
	name = cmp.Or(s.newName, name)
	if tag != "" {
		name += ":" + tag
	}
	if digest != "" {
		name += "@" + digest
	}
	return name
}
