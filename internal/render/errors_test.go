package render_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\n"
	appFile   = "-- app.yaml --\n" + configMap
	secret    = "-- secret.yaml --\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\n" +
		"data: {token: c3dvcmRmaXNo}\nstringData: {password: hunter2}\n"
)

// withPipeline returns a package whose pipeline's text starts on line 5.
func withPipeline(pipeline string) string {
	return appFile + "-- Kptfile --\napiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: app}\npipeline:\n  " + pipeline + "\n"
}

func withConfig(image, kind, body string) string {
	return withPipeline("mutators: [{image: "+image+", configPath: fn.yaml}]") +
		"-- fn.yaml --\napiVersion: fn.kpt.dev/v1alpha1\nkind: " + kind +
		"\nmetadata: {name: fn, annotations: {config.kubernetes.io/local-config: 'true'}}\n" + body + "\n"
}

// withScript returns a package whose script starts on line 5 of fn.yaml.
func withScript(source string) string {
	return withConfig("starlark", "StarlarkRun", "source: |\n  "+strings.ReplaceAll(strings.TrimSpace(source), "\n", "\n  "))
}

func withReplacement(source, target string) string {
	return withConfig("apply-replacements", "ApplyReplacements", "replacements:\n- source: "+source+"\n  targets: ["+target+"]")
}

func TestBadInputNamesItsCause(t *testing.T) {
	const items = `ctx.resource_list["items"]`
	for name, c := range map[string]struct{ archive, want string }{
		"empty folder":      {"", "no deployable object"},
		"only local config": {appFile + "  annotations: {config.kubernetes.io/local-config: 'true'}", "no deployable object"},
		"all deleted":       {withScript(items + " = []"), "no deployable object"},
		"broken YAML":       {appFile + "data: a: b", "app.yaml:5: invalid YAML"},
		"no name":           {"-- a.yaml --\napiVersion: v1\nkind: Service", "a.yaml:1: Service has no metadata.name"},
		"number as name": {"-- a.yaml --\napiVersion: v1\nkind: Service\nmetadata:\n  name: 1",
			"a.yaml:4: metadata.name must be a string"},
		"one identity twice": {
			appFile + "-- b/c.yml --\n\n" + configMap + "  namespace: default",
			"b/c.yml:2: ConfigMap default/app is also defined at app.yaml:1",
		},
		"chart":         {"-- x/Chart.yaml --\nname: x\n-- x/templates/a.yaml --\n{{ x }}: [", "Chart.yaml: a Helm chart"},
		"kustomization": {appFile + "-- prod/kustomization.yaml --\nresources: []", "prod/kustomization.yaml: a kustomization"},
		"odd point": {appFile + "  annotations: {kpt.dev/config-injection: maybe}",
			"app.yaml:1: kpt.dev/config-injection must be required or optional"},
		"old Kptfile":    {"-- Kptfile --\napiVersion: kpt.dev/v1alpha1\nkind: Kptfile", "Kptfile:1: must hold one Kptfile of kpt.dev/v1"},
		"misspelt list":  {withPipeline("mutator: []"), `Kptfile:5: unknown field "mutator"`},
		"misspelt field": {withPipeline("mutators: [{image: starlark, selectors: [{knid: A}]}]"), `Kptfile:5: unknown field "knid"`},
		"wrong type": {withPipeline("mutators: [{image: starlark, configMap: [a]}]"),
			"Kptfile:5: the value on line 5 has the wrong type"},
		"exec": {withPipeline("mutators: [{exec: ./run}]"), "Kptfile:5: exec is refused"},
		"foreign image": {withPipeline("mutators: [{image: example.com/starlark:v1}]"),
			`Kptfile:5: image "example.com/starlark:v1" is not built in`},
		"no config":      {withPipeline("mutators: [{image: starlark}]"), "Kptfile:5: function starlark: needs a config"},
		"lost config":    {withPipeline("mutators: [{image: starlark, configPath: x.yaml}]"), `the package has no file "x.yaml"`},
		"outside config": {withPipeline("mutators: [{image: starlark, configPath: ../x.yaml}]"), "configPath must stay within the package"},
		"two configs": {withPipeline("mutators: [{image: starlark, configPath: x, configMap: {a: b}}]"),
			"both configPath and configMap"},
		"wrong config": {withConfig("set-namespace", "StarlarkRun", ""), "fn.yaml:1: the config must be a ConfigMap or a SetNamespace"},
		"no namespace": {withConfig("set-namespace", "SetNamespace", ""),
			"function set-namespace: fn.yaml:1: the config names no namespace"},
		"validator": {
			withPipeline(`validators: [{name: policy, image: starlark, configMap: {source: fail("no")}}]`),
			`Kptfile:5: function starlark "policy": configMap: line 1 of the script: fail: no`,
		},
		"script syntax":  {withScript("x = 1\ndef"), "Kptfile:5: function starlark: fn.yaml:"},
		"script name":    {withScript("x = 1\ny = z"), "fn.yaml:6: undefined: z"},
		"script failure": {withScript("def f():\n  return {}['size']\nf()"), `fn.yaml:6: key "size" not in dict`},
		"endless loop":   {withScript("while True:\n  pass"), "passed the limit of 20000000 steps"},
		"endless range":  {withScript("list(range(1 << 40))"), "fn.yaml:5: range: longer than the limit"},
		"endless calls":  {withScript("def f():\n  f()\nf()"), "fn.yaml:6: Starlark stack overflow"},
		"network":        {withScript(`load("http.star", "http")`), "fn.yaml:5: cannot load http.star: a script has no network"},
		"clock":          {withScript(`load("time.star", "time")`), "cannot load time.star"},
		"cycle":          {withScript("r = " + items + "[0]\nr['self'] = r"), "nested more than 200 levels"},
		"no object":      {withScript(items + ".append({'kind': 'A'})"), "item 3 of the script's output: the object has no apiVersion"},
		"path escape": {
			withScript(items + `[1]["metadata"]["annotations"]["config.kubernetes.io/path"] = "../x.yaml"`),
			`cannot write ConfigMap app: path "../x.yaml" must not contain ".."`,
		},
		"secret in failure": {
			withScript("s = "+items+"[-1]\nfail(s['data'], s['stringData'], 'swordfish')") + secret,
			`fail: {"token": "[redacted]"} {"password": "[redacted]"} [redacted]`,
		},
		"no source":   {withReplacement("{kind: Pod}", "{select: {}}"), "fn.yaml:5: the source {kind: Pod} matches no object"},
		"two sources": {withReplacement("{name: app}", "{select: {}}"), "matches both Kptfile:1 and app.yaml:1"},
		"no source field": {withReplacement("{name: db, fieldPath: data.token.x}", "{select: {}}") + secret,
			`Secret db (secret.yaml:1) has no field "data.token.x"`},
		"no target field": {
			withReplacement("{name: fn}", "{select: {kind: ConfigMap}, fieldPaths: [spec.replicas]}"),
			`function apply-replacements: app.yaml:1: ConfigMap app has no field "spec.replicas"`,
		},
		"bad pattern": {withReplacement("{name: fn}", "{select: {}, fieldPaths: ['a.[b=(]']}"), `fn.yaml:5: field path "a.[b=(]"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := renderFiles(t.Context(), parseFiles(c.archive), render.Variant{})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestBadVariantNamesItsCause(t *testing.T) {
	for want, variant := range map[string]render.Variant{
		`key "name" is reserved`:                                 {Context: map[string]string{"name": "x"}},
		`pipeline.mutators[0]: image "x" is not built in`:        {Mutators: []render.Function{{Image: "x"}}},
		"pipeline.validators[0]: function starlark: needs a con": {Validators: []render.Function{{Image: "starlark"}}},
	} {
		if _, err := renderFiles(t.Context(), parseFiles(appFile), variant); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v\nwant %s", err, want)
		}
	}
}

func TestCancelledRenderSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := renderFiles(ctx, parseFiles(withScript("while True:\n  pass")), render.Variant{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
