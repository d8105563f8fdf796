package validate

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestLocateFindsTheBlueprintsLine(t *testing.T) {
	const patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\nspec:\n  paused: 1\n"
	plain := NewBlueprint(tree.Files{"app/all.yml": []byte(web + "---\n" + edited(web, "name: web,", "name: api,"))}, "app")
	overlay := NewBlueprint(tree.Files{"base/web.yaml": []byte(web), "prod/patch.yaml": []byte(patch)}, "prod")
	chart := NewBlueprint(tree.Files{"templates/web.yaml": []byte("kind: Deployment\n{{- if .Values.a }}\n")}, ".")
	for _, c := range []struct {
		in                      *Blueprint
		name, file, field, want string
	}{
		{plain, "web", "all.yaml", "spec.replicas", "all.yml:5"},
		{plain, "api", "all.yaml", container + ".resources.requests[memory]", "all.yml:30"},
		{plain, "edge-api", "all.yaml", "spec.replicas", "all.yml:21"},
		{plain, "web", "all.yaml", container + ".missing", "all.yml:11"},
		{plain, "neither", "all.yaml", "spec.replicas", "all.yml"},
		{plain, "generated", "other.yaml", "spec.replicas", ""},
		{overlay, "prod-web", "web.yaml", "spec.replicas", "../base/web.yaml:5"},
		{overlay, "prod-web", "web.yaml", "spec.paused", "patch.yaml:5"},
		{chart, "web", "templates/web.yaml", "spec.replicas", "templates/web.yaml"},
	} {
		f := Finding{Object: manifest.ID{Group: "apps", Kind: "Deployment", Namespace: "edge", Name: c.name}, File: c.file, Field: c.field}
		if got := c.in.Locate(f); got != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.field, c.name, got, c.want)
		}
	}
}
