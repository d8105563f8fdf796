package render_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

func TestEncryptionAdmitsOnlyDrawnValuesThatItHides(t *testing.T) {
	const (
		secret    = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		fixed     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: fixed}}"
	)
	for _, c := range []struct {
		template, patch string
		drawn           int
		refused         bool
	}{
		{template: secret + "stringData: {a: x{{ randAlphaNum 16 }}}", drawn: 1},
		{template: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, annotations: {a: x{{ randAlphaNum 16 }}}}", drawn: 1},
		{template: configMap + `data: {a: {{ (genCAWithKey "a" 1 (genPrivateKey "ecdsa")).Cert | b64enc }}}`, drawn: 1},
		{template: configMap + `data: {a: {{ genPrivateKey "ecdsa" | b64enc }}}`, refused: true},
		{template: configMap + "data: {a: x{{ randAlphaNum 16 }}}", refused: true},
		{template: configMap + "data: {a: x{{ randAlphaNum 16 }}}", patch: fixed},
	} {
		files := tree.Files{"Chart.yaml": []byte("apiVersion: v2\nname: p\nversion: 1.0.0\n"), "templates/a.yaml": []byte(c.template)}
		v := render.Variant{Cluster: render.Cluster{Salt: []byte("salt")}}
		if c.patch != "" {
			v.Patches = []render.Patch{{Patch: c.patch}}
		}
		output, err := must(render.NewEngine().Load(render.Source{Files: files, Dir: "."}))(t).Render(t.Context(), v)
		if (err != nil) != c.refused || len(output.Drawn) != c.drawn ||
			c.refused && !strings.Contains(err.Error(), "only Secrets are encrypted") {
			t.Errorf("%s: %q, %v", c.template, output.Drawn, err)
		}
	}
}
