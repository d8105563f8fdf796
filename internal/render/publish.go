package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

var errNothingDeployable = errors.New("the package has no deployable object, and publishing it would empty its folder")

// publish returns the deployable objects as files that every consumer reads.
func (r *run) publish() (tree.Files, error) {
	byFile := map[string][]*manifest.Object{}
	seen := map[manifest.ID]*manifest.Object{}
	for _, o := range r.objects {
		if !r.deployable(o) {
			continue
		}
		if err := checkDeployable(o); err != nil {
			return nil, err
		}
		id := o.ID()
		if first, ok := seen[id.Key()]; ok {
			return nil, o.Errorf("%s is also defined at %s", id, first.Position())
		}
		seen[id.Key()] = o
		if o.IsPlainSecret() {
			r.secrets = append(r.secrets, fmt.Sprintf("%s (%s)", id, o.Position()))
			r.warnf("%s: %s is not encrypted, so everyone who reads the repository can read it; encrypt it with SOPS", o.Position(), id)
		}
		byFile[o.File()] = append(byFile[o.File()], o)
	}
	if len(byFile) == 0 && !r.onlyHooks {
		return nil, errNothingDeployable
	}
	sources := slices.Sorted(maps.Keys(byFile))
	files := make(tree.Files, len(sources))
	for i, name := range r.publishedNames(sources) {
		err := tree.CheckPath(name)
		if err == nil {
			files[name], err = r.encodeFile(sources[i], byFile[sources[i]])
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r *run) deployable(o *manifest.Object) bool {
	switch {
	case o.IsLocalConfig(), function.IsKptfile(o):
		return false
	case isKustomization(o):
		r.warnf("%s: left out: a kpt package is not built with kustomize", o.Position())
		return false
	case o.Group() == "fn.kpt.dev", slices.Contains(r.configs, o.File()):
		r.warnf("%s: the function config %s will be deployed; annotate it %s: \"true\" to keep it out",
			o.Position(), o.ID(), manifest.LocalConfigAnnotation)
	}
	return true
}

type deployableErr struct{}

func checkDeployable(o *manifest.Object) error {
	check := func() (struct{}, error) {
		// Nodes are shared, so a small object in memory can be vast to walk.
		if err := o.CheckSize(); err != nil {
			return struct{}{}, o.Errorf("%s is too large: %w", o.ID(), err)
		}
		return struct{}{}, manifest.CheckDeployable(o.With(withoutBookkeeping(o.Node)))
	}
	var err error
	if o.Unchanged() {
		_, err = manifest.Memo(o.Origin, deployableErr{}, check)
	} else {
		_, err = check()
	}
	return err
}

func (r *run) encodeFile(name string, objects []*manifest.Object) ([]byte, error) {
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return cmp.Compare(a.Index, b.Index) })
	file := r.blueprint.files[name]
	if len(file.Objects) > 0 && file.Objects[0].IsSealed() {
		return r.sealedText(name, objects)
	}
	asRead := func(o, read *manifest.Object) bool { return withoutBookkeeping(o.Node) == read.Node }
	if file.Text != nil && slices.EqualFunc(objects, file.Objects, asRead) {
		return file.Text, nil
	}
	documents := make([][]byte, len(objects))
	for i, o := range objects {
		var err error
		if documents[i], err = encodeObject(o); err != nil {
			return nil, err
		}
	}
	text := manifest.Join(documents)
	if len(text) > MaxPackageSize {
		return nil, fmt.Errorf("%s: the rendered file is larger than %d MiB", name, MaxPackageSize>>20)
	}
	return text, nil
}

type publishedText struct{}

func encodeObject(o *manifest.Object) ([]byte, error) {
	encode := func() ([]byte, error) { return manifest.EncodeShared(o.With(withoutBookkeeping(o.Node))) }
	if o.Unchanged() {
		return manifest.Memo(o.Origin, publishedText{}, encode)
	}
	return encode()
}

// withoutBookkeeping drops what kpt and functions note for their own use.
func withoutBookkeeping(node *yaml.Node) *yaml.Node {
	node = manifest.WithoutAnnotations(node, isBookkeeping)
	for i, child := range node.Content {
		if strings.HasPrefix(child.LineComment, "# kpt-merge:") {
			bare, content := *child, slices.Clone(node.Content)
			bare.LineComment = ""
			content[i] = &bare
			return manifest.WithContent(node, content)
		}
	}
	return node
}

func isBookkeeping(annotation string) bool {
	switch prefix, _, _ := strings.Cut(annotation, "/"); prefix {
	case "internal.config.kubernetes.io", "internal.config.k8s.io", "internal.kpt.dev":
		return true
	}
	return annotation == "config.kubernetes.io/path" || annotation == "config.kubernetes.io/index" || annotation == "config.k8s.io/id"
}
