package find

import (
	"strings"
	"testing"
)

const objects = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {app.kubernetes.io/name: front}}
spec:
  replicas: 1000000
  template:
    spec:
      initContainers: [{name: init, image: "busybox"}]
      containers:
        - {name: web, image: "docker.io/library/nginx:1.27@sha256:abc"}
        - {name: side, image: "registry.example.com:5000/shop/my-nginx:1.2"}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
stringData: {password: hunter2}
`

func TestQueries(t *testing.T) {
	const nginx, side = "docker.io/library/nginx:1.27@sha256:abc", "registry.example.com:5000/shop/my-nginx:1.2"
	for q, want := range map[Query]string{
		{Image: "nginx"}:                     nginx,
		{Image: "nginx:1.27"}:                nginx,
		{Image: "nginx:1.2"}:                 "",
		{Image: "*nginx:1.2*"}:               nginx + " " + side,
		{Image: "nginx@sha256:abc"}:          nginx,
		{Image: "sha256:abc"}:                nginx,
		{Image: "shop/my-nginx"}:             side,
		{Image: "registry.example.com"}:      "",
		{Image: "docker.io/library/busybox"}: "busybox",
		{Image: "nginx", Object: "sts"}:      "",

		{Object: "deploy/web"}:            "Deployment.apps shop/web",
		{Object: "secrets/shop/login"}:    "Secret shop/login",
		{Object: "Deployment.apps/other"}: "",

		{Field: ".spec.replicas", Value: "1000000"}:          "1000000",
		{Field: "spec.replica"}:                              "",
		{Field: "spec.template.spec.containers[*].name"}:     "web side",
		{Field: "spec.template.spec.containers[name=side]"}:  side + " side",
		{Field: "metadata.labels.app.kubernetes.io/name"}:    "front",
		{Field: `metadata.labels["app.kubernetes.io/name"]`}: "front",
		{Value: "fro*"}:    "front",
		{Value: "hunter2"}: "",
		{Object: "Secret", Field: "stringData", Value: "hun*"}: "",
		{Field: "stringData"}: "[redacted]",
	} {
		m, err := Compile(q)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, hit := range m.File("all.yaml", []byte(objects)) {
			if hit.Field == "" {
				hit.Value = hit.Object
			}
			got = append(got, hit.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v finds %q, want %q", q, got, want)
		}
	}
	for _, q := range []Query{{}, {Field: "spec.containers[0]"}, {Value: strings.Repeat("x", maxPattern+1)}} {
		if _, err := Compile(q); err == nil {
			t.Errorf("%+v is taken", q)
		}
	}
}
