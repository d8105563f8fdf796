package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
)

const (
	kptfileName       = "Kptfile"
	kptfileAPIVersion = "kpt.dev/v1"
)

// The fields of a Kptfile. Any other is refused: a misspelt selector would
// otherwise select everything.
var (
	kptfileFields   = []string{"apiVersion", "kind", "metadata", "upstream", "upstreamLock", "info", "pipeline", "inventory", "status"}
	pipelineFields  = []string{"mutators", "validators"}
	functionFields  = []string{"name", "image", "tag", "configPath", "configMap", "configRef", "selectors", "exclude", "when"}
	configRefFields = []string{"apiVersion", "kind", "name", "namespace"}
	selectorFields  = []string{"apiVersion", "kind", "name", "namespace", "labels", "annotations"}
)

// declaration is a function with the fields that only a Kptfile can give it.
type declaration struct {
	Function  `yaml:",inline"`
	Tag       string    `yaml:"tag"`
	ConfigRef *Selector `yaml:"configRef"`
	When      string    `yaml:"when"`
}

var imageTag = regexp.MustCompile(`^[\w.-]+$`)

// image applies the tag field. A range that starts at one version stands for
// that version, and any other for the latest.
func (d declaration) image() string {
	if d.Tag == "" {
		return d.Image
	}
	name := builtin.Unversioned(d.Image)
	if tag := strings.TrimLeft(d.Tag, "~^= "); imageTag.MatchString(tag) {
		return name + ":" + tag
	}
	return name
}

func (b *Blueprint) readPipeline(p *kptPackage) (err error) {
	if p.kptfile == nil {
		return nil
	}
	if err := checkFields(p.kptfile, p.kptfile.Node, kptfileFields); err != nil {
		return err
	}
	if err := checkFields(p.kptfile, manifest.Get(p.kptfile.Node, "pipeline"), pipelineFields); err != nil {
		return err
	}
	if p.mutators, err = b.readSteps(p, "mutators"); err != nil {
		return err
	}
	p.validators, err = b.readSteps(p, "validators")
	return err
}

func (b *Blueprint) readSteps(p *kptPackage, key string) ([]*step, error) {
	list := manifest.Get(p.kptfile.Node, "pipeline", key)
	if !manifest.IsNull(list) && list.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s: %s must be a list", p.kptfile.PositionOf(list), key)
	}
	var steps []*step
	for _, node := range manifest.Items(list) {
		fn, err := readFunction(p.kptfile, node)
		if err != nil {
			return nil, err
		}
		s, err := b.newStep(p, fn, p.kptfile.PositionOf(node))
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func readFunction(kptfile *manifest.Object, node *yaml.Node) (declaration, error) {
	var fn declaration
	if manifest.Get(node, "exec") != nil {
		return fn, fmt.Errorf("%s: exec is refused: a blueprint cannot start a program", kptfile.PositionOf(node))
	}
	if err := checkFields(kptfile, node, functionFields); err != nil {
		return fn, err
	}
	if err := checkFields(kptfile, manifest.Get(node, "configRef"), configRefFields); err != nil {
		return fn, err
	}
	for _, key := range []string{"selectors", "exclude"} {
		for _, selector := range manifest.Items(manifest.Get(node, key)) {
			if err := checkFields(kptfile, selector, selectorFields); err != nil {
				return fn, err
			}
		}
	}
	if err := manifest.Decode(node, &fn); err != nil {
		return fn, fmt.Errorf("%s: %w", kptfile.PositionOf(node), err)
	}
	return fn, nil
}

func checkFields(o *manifest.Object, node *yaml.Node, known []string) error {
	if !manifest.IsNull(node) && node.Kind != yaml.MappingNode {
		return fmt.Errorf("%s: expected a mapping of %s", o.PositionOf(node), strings.Join(known, ", "))
	}
	for key := range manifest.Fields(node) {
		if !slices.Contains(known, key.Value) {
			return fmt.Errorf("%s: unknown field %.100q; the fields are %s", o.PositionOf(key), key.Value, strings.Join(known, ", "))
		}
	}
	return nil
}
