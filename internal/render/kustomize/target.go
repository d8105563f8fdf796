package kustomize

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Target matches the objects that agree with every field it sets. All but the
// selectors are regular expressions for the whole value.
type Target struct {
	Group, Version, Kind, Name, Namespace string
	LabelSelector, AnnotationSelector     string
}

func match(objects []*manifest.Object, document *yaml.Node, target *Target) ([]int, error) {
	if target == nil {
		return matchByName(objects, &manifest.Object{Node: document})
	}
	matches, err := target.compile()
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	found := indexes(objects, matches)
	if len(found) == 0 {
		return nil, fmt.Errorf("no object matches the target (%s)", target)
	}
	return found, nil
}

// matchByName lets a patch leave out the namespace, which often differs from
// site to site, where that leaves no doubt.
func matchByName(objects []*manifest.Object, patch *manifest.Object) ([]int, error) {
	if patch.APIVersion() == "" || patch.Kind() == "" || patch.Name() == "" {
		return nil, errors.New("the patch needs a target, unless it is a strategic merge with apiVersion, kind and metadata.name")
	}
	named := func(o *manifest.Object) bool {
		return o.Is(patch.APIVersion(), patch.Kind()) && o.Name() == patch.Name()
	}
	found := indexes(objects, func(o *manifest.Object) bool { return named(o) && o.ID().Key() == patch.ID().Key() })
	if len(found) == 0 && patch.Namespace() == "" {
		found = indexes(objects, named)
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no object matches %s of %s", patch.ID(), patch.APIVersion())
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%d objects match %s; give the patch a namespace or a target", len(found), patch.ID())
}

func indexes(objects []*manifest.Object, matches func(*manifest.Object) bool) []int {
	var found []int
	for i, o := range objects {
		if o != nil && matches(o) {
			found = append(found, i)
		}
	}
	return found
}

func (t *Target) fields() [][2]string {
	return [][2]string{
		{"group", t.Group}, {"version", t.Version}, {"kind", t.Kind}, {"name", t.Name}, {"namespace", t.Namespace},
		{"labelSelector", t.LabelSelector}, {"annotationSelector", t.AnnotationSelector},
	}
}

// String returns the fields that are set.
func (t *Target) String() string {
	var parts []string
	for _, field := range t.fields() {
		if field[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", field[0], field[1]))
		}
	}
	return strings.Join(parts, ", ")
}

func (t *Target) compile() (func(*manifest.Object) bool, error) {
	var patterns [5]*regexp.Regexp
	for i, field := range t.fields()[:len(patterns)] {
		if field[1] == "" {
			continue
		}
		var err error
		if patterns[i], err = regexp.Compile("^(?:" + field[1] + ")$"); err != nil {
			return nil, fmt.Errorf("%s: %w", field[0], err)
		}
	}
	byLabel, err := labels.Parse(t.LabelSelector)
	if err != nil {
		return nil, fmt.Errorf("labelSelector: %w", err)
	}
	byAnnotation, err := labels.Parse(t.AnnotationSelector)
	if err != nil {
		return nil, fmt.Errorf("annotationSelector: %w", err)
	}
	return func(o *manifest.Object) bool {
		namespace := o.ID().Key().Namespace
		if o.ID().IsClusterScoped() {
			namespace = ""
		}
		version := strings.TrimPrefix(o.APIVersion(), o.Group()+"/")
		for i, value := range []string{o.Group(), version, o.Kind(), o.Name(), namespace} {
			if patterns[i] != nil && !patterns[i].MatchString(value) {
				return false
			}
		}
		return byLabel.Matches(labels.Set(o.Labels())) && byAnnotation.Matches(labels.Set(o.Annotations()))
	}, nil
}
