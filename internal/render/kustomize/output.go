package kustomize

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func (o *Overlay) sortIntoFiles(built resmap.ResMap) (map[string]manifest.File, error) {
	documents := map[string][][]byte{}
	sources := map[string]string{}
	for _, res := range built.Resources() {
		origin := o.originOf(res)
		name := fileName(res, origin)
		text, err := o.encode(res)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, o.explain(err))
		}
		documents[name] = append(documents[name], text)
		sources[name] = path.Join(o.dir, origin.Path)
	}
	files := map[string]manifest.File{}
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		file, err := manifest.Read(name, manifest.Join(documents[name]))
		if err != nil {
			return nil, fmt.Errorf("%w (lines count in kustomize's output)", err)
		}
		if slices.ContainsFunc(file.Objects, (*manifest.Object).IsEncrypted) {
			if file, err = o.encryptedFile(name, sources[name], file); err != nil {
				return nil, err
			}
		}
		files[name] = file
	}
	return files, nil
}

func (o *Overlay) originOf(res *resource.Resource) *resource.Origin {
	if from := o.sourceOf(res); from != nil {
		return &resource.Origin{Path: from.object.Path}
	}
	origin, err := res.GetOrigin()
	if err != nil || origin == nil { // A patch can replace all annotations.
		return &resource.Origin{}
	}
	return origin
}

// encode returns the text that `kustomize build` would print.
func (o *Overlay) encode(res *resource.Resource) ([]byte, error) {
	var err error
	if !o.keepOrigins {
		err = res.SetOrigin(nil)
	} else if o.sourceOf(res) != nil {
		err = res.SetOrigin(o.originOf(res))
	}
	if err != nil {
		return nil, err
	}
	annotations := res.GetAnnotations()
	count := len(annotations)
	delete(annotations, sourceAnnotation)
	changed := len(annotations) < count
	if value, ok := annotations[keptAnnotation]; ok {
		delete(annotations, keptAnnotation)
		if value != "false" { // For kustomize, even "" and "False" mean true.
			value = "true"
		}
		annotations[manifest.LocalConfigAnnotation] = value
		changed = true
	}
	if changed {
		if err := res.SetAnnotations(annotations); err != nil {
			return nil, err
		}
	}
	return res.AsYAML()
}

var (
	parentSteps = regexp.MustCompile(`^(\.\.(/|$))+`)
	nameHash    = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)
	unsafeName  = regexp.MustCompile(`[^\w.-]`)
)

// fileName is the origin's, without any "../". A generated object's leaves out the
// hash, so that a change to it shows as a change to one file.
func fileName(res *resource.Resource, origin *resource.Origin) string {
	if name := parentSteps.ReplaceAllString(origin.Path, ""); tree.CheckPath(name) == nil {
		return name
	}
	base := strings.ToLower(res.GetKind()) + "_" + nameHash.ReplaceAllString(res.GetName(), "")
	base = unsafeName.ReplaceAllString(base[:min(len(base), 200)], "_") + ".yaml"
	if name := path.Join(parentSteps.ReplaceAllString(path.Dir(origin.ConfiguredIn), ""), base); tree.CheckPath(name) == nil {
		return name
	}
	return base
}
