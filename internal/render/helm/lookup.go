package helm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// lookup is the template function. It finds the objects of the folder that Git holds.
func (p *pass) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
	items := []any{}
	for _, o := range p.job.published(kind) {
		// A folder from before objects got the release's namespace has none in it.
		inNamespace := namespace == "" || o.ID().IsClusterScoped() || namespace == cmp.Or(o.Namespace(), p.job.options.Namespace)
		if o.Group() != group || !inNamespace || name != "" && name != o.Name() {
			continue
		}
		if o.IsEncrypted() {
			// Its ciphertext must not pass for a password.
			p.warnf("%s: lookup cannot read this %s, since Sluice has no key for it", o.File(), kind)
			continue
		}
		p.found[o.ID()] = true
		items = append(items, p.job.asServed(o))
	}
	if len(items) == 0 {
		p.missed[manifest.ID{Group: group, Kind: kind, Name: name}] = true
	}
	switch {
	case name == "":
		return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": items}, nil
	case len(items) == 0:
		return map[string]any{}, nil
	}
	return items[0].(map[string]any), nil
}

// published returns the objects of a kind in Git. It parses only the files that name the kind.
func (j *job) published(kind string) []*manifest.Object {
	if objects, ok := j.byKind[kind]; ok {
		return objects
	}
	var objects []*manifest.Object
	for _, name := range j.release.Published.Paths() {
		data := j.release.Published[name]
		if !manifest.HasExtension(name) || !bytes.Contains(data, []byte(kind)) {
			continue
		}
		file, _ := manifest.Read(name, data) // The merge reports a broken edit.
		objects = append(objects, slices.DeleteFunc(file.Objects, func(o *manifest.Object) bool { return o.Kind() != kind })...)
	}
	if j.byKind == nil {
		j.byKind = map[string][]*manifest.Object{}
	}
	j.byKind[kind] = objects
	return objects
}

// asServed returns o with what Helm and the API server would have added, as far as charts rely on it.
func (j *job) asServed(o *manifest.Object) map[string]any {
	fields, _ := manifest.Value(o.Node).(map[string]any)
	served := unstructured.Unstructured{Object: fields}
	if !o.ID().IsClusterScoped() {
		served.SetNamespace(cmp.Or(o.Namespace(), j.options.Namespace))
	}
	labels := map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	maps.Copy(labels, o.Labels())
	served.SetLabels(labels)
	annotations := map[string]string{"meta.helm.sh/release-name": j.options.Name, "meta.helm.sh/release-namespace": j.options.Namespace}
	maps.Copy(annotations, o.Annotations())
	served.SetAnnotations(annotations)
	if !o.IsSecret() {
		return fields
	}
	data := map[string]any{}
	for key, value := range manifest.TextMap(o.Node, "data") {
		data[key] = value
	}
	for key, value := range manifest.TextMap(o.Node, "stringData") {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	fields["data"] = data
	fields["type"] = cmp.Or(manifest.Text(o.Node, "type"), "Opaque")
	delete(fields, "stringData")
	return fields
}

// warnOfMisses names the kinds that the chart has looked for in vain. Its own objects are
// no news: it looks for those to tell an install from an upgrade.
func (p *pass) warnOfMisses(output *Output) {
	for _, file := range output.Files {
		for _, o := range file.Objects {
			delete(p.missed, manifest.ID{Group: o.Group(), Kind: o.Kind(), Name: o.Name()})
		}
	}
	var kinds []string
	for id := range p.missed {
		kinds = append(kinds, id.Kind)
	}
	if len(kinds) > 0 {
		slices.Sort(kinds)
		output.Warnings = append(output.Warnings, oneLine("the chart looks up objects that are not its own, and finds none, "+
			"since lookup sees only its folder: "+summarize(slices.Compact(kinds), ", ")))
	}
}
