package kustomize_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

type patch struct {
	Patch  string
	Target *kustomize.Target
}

func objectsToPatch(t *testing.T) []*manifest.Object {
	t.Helper()
	file, err := manifest.Read("app.yaml", []byte(`
{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {a: b}},
 spec: {ports: [{port: 80, protocol: TCP}, {port: 443, protocol: TCP}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: edge}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: core}}
`))
	if err != nil {
		t.Fatal(err)
	}
	return file.Objects
}

func TestOperationsFindAnElementByItsKey(t *testing.T) {
	for operation, want := range map[string][]string{
		"op: replace, path: '/spec/ports/[port=443]/port', value: 8443": {"80", "8443"},
		"op: add, path: '/spec/ports/[port=80]', value: {port: 81}":     {"81", "443"},
		"op: add, path: '/spec/ports/[port=22]', value: {port: 22}":     {"80", "443", "22"},
		"op: remove, path: '/spec/ports/[port=80]'":                     {"443"},
		"op: remove, path: '/spec/ports/[port=22]'":                     {"80", "443"},
		"op: move, from: '/spec/ports/[port=443]', path: /spec/ports/0": {"443", "80"},
	} {
		patched, err := kustomize.Patch(objectsToPatch(t), "[{"+operation+"}]", &kustomize.Target{Kind: "Service"})
		if err != nil {
			t.Fatal(operation, err)
		}
		var got []string
		for _, port := range manifest.Items(manifest.Get(patched[0].Node, "spec", "ports")) {
			got = append(got, manifest.Text(port, "port"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(operation, diff)
		}
	}
}

func TestPatchedObjectsKeepTheirIndex(t *testing.T) {
	objects := objectsToPatch(t)
	patched, err := kustomize.Patch(objects, `
{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: web}}
---
{$patch: add, apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
`, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(patched) != 4 || patched[0] != nil || patched[1] != objects[1] || patched[2] != objects[2] || objects[0] == nil {
		t.Fatalf("%v became %v", objects, patched)
	}
	if got := fmt.Sprint(patched[3].ID(), " in ", patched[3].File()); got != "ConfigMap new in added.yaml" {
		t.Error(got)
	}
}

func TestBadPatches(t *testing.T) {
	const deploymentHead = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: edge}\n"
	service := &kustomize.Target{Kind: "Service"}
	for want, p := range map[string]patch{
		"the patch is empty":     {Patch: "# nothing"},
		"takes no target":        {Patch: "{$patch: add, apiVersion: v1, kind: Pod}", Target: service},
		"cannot add Service web": {Patch: "{$patch: add, apiVersion: v1, kind: Service, metadata: {name: web}}"},
		"the list has no element [port=1]": {Patch: "[{op: replace, path: '/spec/ports/[port=1]/name', value: a}]",
			Target: service},
		"more than one element [protocol=TCP]":      {Patch: "[{op: remove, path: '/spec/ports/[protocol=TCP]'}]", Target: service},
		"patch:4: invalid YAML":                     {Patch: "a: b\n---\nc: d\ne: f: hunter2"},
		"must be part of an object":                 {Patch: "hunter2"},
		"needs a target":                            {Patch: "[{op: remove, path: /spec}]"},
		"must be one document":                      {Patch: "a: b\n---\nc: d", Target: service},
		`no object matches the target (name "we")`:  {Patch: "a: b", Target: &kustomize.Target{Name: "we"}},
		"no object matches Service other/web of v1": {Patch: "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: other}}"},
		"2 objects match Deployment.apps web":       {Patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"},
		"target: name":                              {Patch: "a: b", Target: &kustomize.Target{Name: "("}},
		"target: labelSelector":                     {Patch: "a: b", Target: &kustomize.Target{LabelSelector: "a b"}},
		"operation 1":                               {Patch: "[{path: /a}]", Target: service},
		"has no kind":                               {Patch: "[{op: remove, path: /kind}]", Target: service},
		`spec: ports: element 1 needs "port"`:       {Patch: "spec: {ports: [{name: http, nodePort: 30000}]}", Target: service},
		`containers: env: element 2 needs "name"`: {Patch: deploymentHead +
			"spec: {template: {spec: {containers: [{name: web, env: [{name: A}, {value: hunter2}]}]}}}"},
		"metadata: annotations: must be a mapping": {Patch: "metadata: {annotations: [hunter2]}", Target: service},
	} {
		_, err := kustomize.Patch(objectsToPatch(t), p.Patch, p.Target)
		wantError(t, err, want)
	}
}
