package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// shape is a kind of fleet.
type shape struct {
	// packages are what every site gets, each from a set of the same name. The first is always called upf.
	packages []blueprint
	// spread gives each site a repository of its own.
	spread bool
	// rollout is one more line for the spec of each set.
	rollout string
	// registry has the images to pin. Only SHAPE=fleet has one.
	registry *httptest.Server
}

type blueprint struct {
	name string
	// files returns the folder of that name, whose output has an image called upf with that tag.
	files func(imageTag string) (map[string][]byte, error)
	// template makes each site differ, also by its size.
	template string
}

// single returns a shape with one package.
func single(template string, files func(imageTag string) (map[string][]byte, error)) shape {
	return shape{packages: []blueprint{{name: "upf", files: files, template: template}}}
}

const (
	injected = `injectors: [{nameExpr: target.name}]`
	valued   = `helm: {releaseNameExpr: target.name, valuesExpr: '{"podLabels": {"size": target.data.size}}'}`
	labelled = `pipeline: {mutators: [{image: set-labels, configMapExprs: [` +
		`{key: site, valueExpr: target.name}, {key: size, valueExpr: target.data.size}]}]}`
)

// shapeOf returns the shape of that name. Any other name is a folder of manifests.
func shapeOf(ctx context.Context, name string) (shape, error) {
	switch name {
	case "upf", "repositories":
		s := single(injected, testbed.UPF)
		s.spread = name == "repositories"
		return s, nil
	case "crds":
		return single(injected, withCRDs), nil
	case "chart":
		return single(valued, func(tag string) (map[string][]byte, error) { return chart(ctx, tag) }), nil
	case fleetShape:
		return realFleet(ctx), nil
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return shape{}, fmt.Errorf("the shape %q is none of upf, repositories, chart, crds and fleet, and no folder", name)
	}
	return single(labelled, func(tag string) (map[string][]byte, error) {
		files, err := testbed.ReadPackage(name, "upf")
		if err == nil {
			const release = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: release}\ndata: {image: '%s:%s'}\n"
			files["upf/release.yaml"] = fmt.Appendf(nil, release, testbed.UPFImage, tag)
		}
		return files, err
	}), nil
}

const crdBytes = 5e6

// withCRDs adds crdBytes of copies of one of Sluice's CRDs.
func withCRDs(tag string) (map[string][]byte, error) {
	files, err := testbed.UPF(tag)
	if err != nil {
		return nil, err
	}
	crd, err := os.ReadFile("config/crd/bases/sluice.dev_packagevariantsets.yaml")
	for i := 0; err == nil && i*len(crd) < crdBytes; i++ {
		files[fmt.Sprintf("upf/crds/%d.yaml", i)] = bytes.ReplaceAll(crd, []byte("sluice.dev"), fmt.Appendf(nil, "g%d.example.com", i))
	}
	return files, err
}

// chart is the one that `helm create` makes.
func chart(ctx context.Context, tag string) (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "sluice-chart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := testbed.Run(ctx, os.DevNull, "bin/helm", "create", filepath.Join(dir, "upf")); err != nil {
		return nil, err
	}
	files, err := testbed.ReadPackage(dir, ".")
	if err == nil {
		values := bytes.Replace(files["upf/values.yaml"], []byte("repository: nginx"), []byte("repository: "+testbed.UPFImage), 1)
		files["upf/values.yaml"] = bytes.Replace(values, []byte(`tag: ""`), []byte("tag: "+tag), 1)
	}
	return files, err
}

// set returns a set that gives p to all sites, or to the one that only names.
func (s shape) set(p blueprint, name, revision, only string) []byte {
	repo, root := "repo: fleet", "clusters/"
	if only != "" {
		only, root = ", name: "+only, name+"/"
	}
	if s.spread {
		repo = "repoExpr: target.name"
	}
	return fmt.Appendf(nil, `
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: %s}
spec:
  upstream: {repo: blueprints, package: %s, revision: %s}
  %s
  targets:
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}%s}
      template:
        downstream: {%s, packageExpr: '%q + target.labels.region + "/" + target.name + "/%s"'}
        %s
`, name, p.name, revision, s.rollout, only, repo, root, p.name, p.template)
}
