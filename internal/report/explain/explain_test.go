package explain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/report/explain"
)

// site is a folder that was rendered as the manager renders one.
type site struct {
	explain.Folder
	t          *testing.T
	blobs      blob.Set
	configMaps map[string]map[string]any
	files      tree.Files
	history    []explain.Version
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T, source render.Source, spec string, configMaps map[string]map[string]any) *site {
	t.Helper()
	h := &v1alpha1.Hydration{}
	must(t, yaml.UnmarshalStrict([]byte(spec), &h.Spec))
	h.Spec.Downstream.Package = "edge/web"
	recorded := lock.Blueprint{Package: "web", Revision: "v1", Digest: blob.SumJSON(source)}
	s := &site{t: t, blobs: blob.Set{}, configMaps: configMaps}
	s.Folder = explain.Folder{
		Hydration: h, Engine: render.NewEngine(), Get: s.blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing }),
		Current: func() (lock.Blueprint, error) { return recorded, nil },
		Read:    func(lock.Blueprint) (render.Source, error) { return source, nil },
		Objects: func(_ schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
			return &unstructured.Unstructured{Object: map[string]any{"data": s.configMaps[name]}}, nil
		},
		History: func(depth int) ([]explain.Version, bool, error) {
			return s.history[:min(depth, len(s.history))], depth >= len(s.history), nil
		},
	}
	blueprint, err := s.Engine.Load(source)
	must(t, err)
	r, err := recipe.New(&h.Spec, blueprint.Points(), s.Objects)
	must(t, err)
	output, err := blueprint.Render(t.Context(), r.Variant)
	must(t, err)
	s.files = output.Files
	s.Render = s.blobs.AddFiles(output.Files)
	s.Fingerprints = []string{r.Fingerprint(recorded)}
	s.Recorded = new(r.Inputs(recorded))
	s.commit("sluice", "", "", "")
	return s
}

// commit replaces a text in a file of the folder.
func (s *site) commit(author, file, old, next string) {
	s.t.Helper()
	if s.files = maps.Clone(s.files); file != "" {
		if !strings.Contains(string(s.files[file]), old) {
			s.t.Fatalf("%s lacks %q", file, old)
		}
		s.files[file] = []byte(strings.Replace(string(s.files[file]), old, next, 1))
	}
	s.Output = s.blobs.AddFiles(s.files)
	s.history = append([]explain.Version{{Commit: fmt.Sprint("c", len(s.history)), Author: author, Tree: s.Output, Files: s.files}},
		s.history...)
}

func (s *site) ask(object, field string) *explain.Explanation {
	s.t.Helper()
	e, err := explain.Explain(s.t.Context(), s.Folder, object, field)
	must(s.t, err)
	return e
}

// says compares the text below the heading, without its indents.
func (s *site) says(object, field string, want ...string) {
	s.t.Helper()
	e := s.ask(object, field)
	var got []string
	for _, line := range strings.Split(e.Text(false), "\n")[2:] {
		if line = strings.TrimSpace(strings.ReplaceAll(line, " (0001-01-01T00:00:00Z)", "")); line != "" {
			got = append(got, line)
		}
	}
	if difference := cmp.Diff(want, append(got, e.Warnings...)); difference != "" {
		s.t.Errorf("%s %s (-want +got):\n%s", object, field, difference)
	}
}

func (s *site) refuses(object, field, words string) {
	s.t.Helper()
	if _, err := explain.Explain(s.t.Context(), s.Folder, object, field); err == nil || !strings.Contains(err.Error(), words) {
		s.t.Errorf("%s %s: got %v, want %q", object, field, err, words)
	}
}

func collect(t *testing.T, root, dir string) render.Source {
	t.Helper()
	source, err := render.Collect(os.DirFS(root), dir)
	must(t, err)
	return source
}

func upf(t *testing.T, spec string) *site {
	t.Helper()
	return newSite(t, collect(t, "../../../examples/blueprints", "upf"), "injectors: [{name: common}, {name: edge-1, merge: true}]\n"+spec,
		map[string]map[string]any{
			"common": {"region": "north", "mnc": "01", "size": "large", "unused": "private-note"},
			"edge-1": {"id": "edge-1", "n3Address": "198.18.0.1/30", "size": "medium"},
		})
}

func patch(kind, name, operation string) string {
	return fmt.Sprintf("{target: {kind: %s, name: %s}, patch: '[%s]'}", kind, name, operation)
}

var fiveReplicas = patch("Deployment", "upf", "{op: replace, path: /spec/replicas, value: 5}")

func TestChainOfAPackage(t *testing.T) {
	s := upf(t, "patches: ["+patch("Service", "upf", "{op: remove, path: /spec/ports/0}")+"]\nsitePatches: ["+fiveReplicas+"]")
	s.commit("ann", "deployment.yaml", "replicas: 5", "replicas: 7")
	s.commit("bo", "deployment.yaml", "replicas: 7", "replicas: [")
	s.commit("bo", "deployment.yaml", "replicas: [", "replicas: 7")
	for range 4 {
		s.commit("bo", "config.yaml", "retries = ", "retries = 1")
	}
	s.commit("cy", "deployment.yaml", "      serviceAccountName: upf\n", "")

	s.says("Deployment/upf", "spec.replicas", "spec.replicas = 7",
		"1. blueprint deployment.yaml:9 said 1",
		"2. function starlark (Kptfile:13, fn-sizing.yaml) set 3", `from data.size in ConfigMap "edge-1"`,
		"3. patch spec.sitePatches[0] set 5",
		"4. commit c1 by ann set 7")
	s.says("deployment.apps user-plane/upf", "spec.template.spec.nodeSelector",
		`spec.template.spec.nodeSelector["topology.kubernetes.io/region"] = "north"`,
		`1. blueprint deployment.yaml:20 said "example"`,
		`2. function apply-replacements (Kptfile:11, fn-site-values.yaml) set "north"`, `from data.region in ConfigMap "common"`)
	s.says("ConfigMap/upf", "data.mnc", `data.mnc = "01"`, `1. blueprint config.yaml:8 said "01"`,
		`2. function apply-replacements (Kptfile:11, fn-site-values.yaml) kept "01"`, `from data.mnc in ConfigMap "common"`)
	s.says("Deployment/upf", ".spec.template.spec.serviceAccountName", "spec.template.spec.serviceAccountName is removed",
		`1. blueprint deployment.yaml:18 said "upf"`, "2. commit c8 by cy removed it")
	s.says("Service/upf", "spec.ports[0].port", "spec.ports[name=metrics].port = 9090", "1. blueprint service.yaml:14 said 9090")
	s.says("Service/upf", "spec.ports[name=pfcp].port", "spec.ports[name=pfcp].port is removed",
		"1. blueprint service.yaml:11 said 8805", "2. patch spec.patches[0] removed it")
	for _, name := range []string{"Namespace/example", "Namespace/user-plane"} {
		s.says(name, "", `apiVersion = "v1"  # blueprint rbac.yaml:1`, `kind = "Namespace"  # blueprint rbac.yaml:2`,
			`metadata.name = "user-plane"`,
			`1. blueprint rbac.yaml:4 said "example"`, `2. function set-namespace (Kptfile:15, fn-namespace.yaml) set "user-plane"`)
	}

	s.History = func(int) ([]explain.Version, bool, error) { return nil, false, errors.New("no answer") }
	s.says("Deployment/upf", "spec.template.spec.serviceAccountName", "spec.template.spec.serviceAccountName is removed",
		`1. blueprint deployment.yaml:18 said "upf"`, "2. an edit in Git removed it", "the commit of an edit is unknown: no answer")
}

func TestKindsAreSpelledAsForKubectl(t *testing.T) {
	var objects []string
	for _, kind := range []string{
		"apps/v1 Deployment", "v1 ConfigMap", "v1 Service", "v1 Endpoints", "networking.k8s.io/v1 Ingress",
		"networking.k8s.io/v1 NetworkPolicy",
		"example.com/v1 Endpoint", "example.com/v1 Gateway", "example.com/v1 SA", "v1 ServiceAccount",
	} {
		version, kind, _ := strings.Cut(kind, " ")
		objects = append(objects, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: x}\n", version, kind))
	}
	s := newSite(t, render.Source{Dir: ".", Files: tree.Files{"all.yaml": []byte(strings.Join(objects, "---\n"))}}, "", nil)
	for spelling, kind := range map[string]string{
		"deploy": "Deployment", "deployment": "Deployment", "deployments.apps": "Deployment", "cm": "ConfigMap", "SVC": "Service",
		"ingresses": "Ingress", "networkpolicies": "NetworkPolicy", "gateways": "Gateway",
		"ep": "Endpoints", "endpoints": "Endpoints", "endpoint": "Endpoint", "sa": "SA",
	} {
		if got := string(s.ask(spelling+"/x", "kind").Fields[0].Value); got != `"`+kind+`"` {
			t.Errorf("%s: got %s, want %s", spelling, got, kind)
		}
	}
	s.refuses("deploy/y", "", "has no Deployment/y")
	s.refuses("sts/x", "", "has no sts/x")
}

func TestUnknownNamesListWhatThereIs(t *testing.T) {
	s := upf(t, "")
	s.refuses("Deployment/web", "",
		"no Deployment/web; it has ConfigMap/user-plane/upf, Deployment.apps/user-plane/upf, Namespace/user-plane,")
	s.refuses("ConfigMap/site", "data.unused", "has no ConfigMap/site")
	s.refuses("Deployment/upf", "spec.replica", "spec has replicas, selector, template")
	s.refuses("Deployment/upf", "spec.template.spec.containers[name=web].image", "containers has [name=upf]")
	s.refuses("Deployment/upf", "spec.replicas.x", "none below spec.replicas")
	s.refuses("upf", "", "KIND/NAME")
	for _, field := range []string{"spec..replicas", "spec[", `spec["a\q"]`, "spec[-1]", "spec[kind=x]", "spec."} {
		s.refuses("Deployment/upf", field, "cannot read the field")
	}
}

func TestChangedInputsAreNotGuessedAt(t *testing.T) {
	s := upf(t, "")
	want := []string{"spec.replicas = 3", "1. blueprint deployment.yaml:9 said 1",
		"2. function starlark (Kptfile:13, fn-sizing.yaml) set 3", `from data.size in ConfigMap "edge-1"`}
	must(t, yaml.Unmarshal([]byte("sitePatches: ["+fiveReplicas+"]"), &s.Hydration.Spec))
	s.says("Deployment/upf", "spec.replicas", want...)

	s.configMaps["common"]["unused"] = "other"
	s.says("Deployment/upf", "spec.replicas", append(want,
		`these steps give the same objects as the folder's own did, but there have been changes to ConfigMap "common"`)...)

	s.configMaps["edge-1"]["size"] = "small"
	s.says("Deployment/upf", "spec.replicas", "spec.replicas = 3", "1. the render gave 3",
		`rendering again does not give this folder, `+
			`so the steps within the render are unknown: there have been changes to ConfigMap "common", ConfigMap "edge-1"`)
	if s.ask("Deployment/upf", "spec.replicas").Reproduced {
		t.Error("the folder counts as reproduced")
	}
}

func TestSubpackagesAndGeneratedObjects(t *testing.T) {
	s := newSite(t, collect(t, "testdata", "nested"), `
injectors: [{name: edge-1}]
packageContext: {data: {tier: gold}}
sitePatches:
  - `+patch("ConfigMap", "edge-settings", "{op: replace, path: /data/token, value: none}")+`
  - `+patch("Secret", "edge-db", "{op: replace, path: /stringData/password, value: second-password}")+`
  - {patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: edge-old}, $patch: delete}'}
`, map[string]map[string]any{"edge-1": {"zone": "z7", "token": "private-token"}})

	s.says("ConfigMap/edge-db", "data.pool", `data.pool = "20"`, `1. blueprint db/db.yaml:6 said "5"`,
		`2. function apply-setters (db/Kptfile:7) set "20"`)
	s.says("ConfigMap/edge-made-b", "metadata.name", `metadata.name = "edge-made-b"`,
		`1. function starlark (Kptfile:7, make.yaml) set "made-b"`, `2. function ensure-name-substring (Kptfile:9) set "edge-made-b"`)
	s.says("ConfigMap/edge-made-b", "data.tier", `data.tier = "gold"`, `1. function starlark (Kptfile:7, make.yaml) set "gold"`,
		"from data.tier in spec.packageContext")
	s.says("ConfigMap/edge-settings", "data.zone", `data.zone = "z7"`, `1. blueprint settings.yaml:8 said "a"`,
		`2. injecting ConfigMap "edge-1" set "z7"`, `from data.zone in ConfigMap "edge-1"`)
	s.says("ConfigMap/edge-old", "data", "data.a is removed", `1. blueprint settings.yaml:15 said "b"`,
		"2. patch spec.sitePatches[2] removed it")

	s.says("ConfigMap/edge-settings", "data.token", `data.token = "none"`,
		`1. injecting ConfigMap "edge-1" set [redacted]`, `from data.token in ConfigMap "edge-1"`,
		`2. patch spec.sitePatches[0] set "none"`)
	s.says("Secret/edge-db", "stringData", "stringData.password = [redacted]", "1. blueprint db/db.yaml:13 said [redacted]",
		"2. patch spec.sitePatches[1] set [redacted]")
	for _, object := range []string{"Secret/edge-db", "ConfigMap/edge-settings"} {
		data, err := json.Marshal(s.ask(object, ""))
		if must(t, err); strings.Contains(string(data), "-password") || strings.Contains(string(data), "private-token") {
			t.Errorf("a value shows in %s", data)
		}
	}
}

func TestLayersOfAChart(t *testing.T) {
	s := newSite(t, collect(t, "testdata", "chart"), `
helm:
  values: {replicas: 2, image: {tag: "1.0"}}
  valuesFrom: [{name: edge-1}]
  siteValues: {host: public.test, fullname: shop, service: true}
`, map[string]map[string]any{"edge-1": {"values.yaml": "{replicas: 4, host: private.test}"}})
	const configMap = `key "values.yaml" of ConfigMap "edge-1"`
	s.says("Deployment/shop", "spec.replicas", "spec.replicas = 4", "1. template templates/deployment.yaml gave 1",
		"2. values helm.values (templates/deployment.yaml) set 2", "3. values "+configMap+" (templates/deployment.yaml) set 4",
		"from replicas in "+configMap)
	s.says("Deployment/shop", "spec.template.spec.containers[name=shop].image",
		`spec.template.spec.containers[name=shop].image = "web:1.0"`,
		`1. template templates/deployment.yaml gave "web:1.0"`, "from image.tag in helm.values", "from image.name in values.yaml:3")
	s.says("Service/web", "spec.type", `spec.type = "NodePort"`,
		`1. template templates/service.yaml, with the values up to helm.siteValues, gave "NodePort"`)
	s.says("Deployment/shop", "metadata.labels.host", `metadata.labels.host = "public.test"`,
		`1. template templates/deployment.yaml gave "localhost"`,
		"2. values "+configMap+" (templates/deployment.yaml) set [redacted]",
		`3. values helm.siteValues (templates/deployment.yaml) set "public.test"`, "from host in helm.siteValues")
}

func TestRandomChartIsTracedWhereItIsSteady(t *testing.T) {
	s := newSite(t, collect(t, "testdata", "chart"), "helm: {allowRandom: true, values: {random: true}}", nil)
	const warning = "the same inputs now give other objects, as with a random chart or a changed function: ConfigMap/default/dice"
	s.says("Deployment/web", "spec.replicas", "spec.replicas = 1", "1. template templates/deployment.yaml gave 1",
		"from replicas in values.yaml:1", warning)
	if e := s.ask("ConfigMap/dice", "data.roll"); e.Reproduced || len(e.Fields[0].Origins) != 1 ||
		e.Fields[0].Origins[0].Kind != explain.Render {
		t.Errorf("got %+v", e)
	}
}

func TestEntriesOfAnOverlay(t *testing.T) {
	s := newSite(t, collect(t, "testdata", "overlay/edge"), "injectors: [{name: edge-1}]",
		map[string]map[string]any{"edge-1": {"zone": "z7"}})
	s.says("Deployment/edge-web", "spec.replicas", "spec.replicas = 4", "1. blueprint ../base/deployment.yaml:8 said 1",
		"2. kustomize replicas[0] (../base/kustomization.yaml:3) set 2", "3. kustomize patches[0] (kustomization.yaml:4, more.yaml) set 4")
	s.says("Deployment/web", "metadata.name", `metadata.name = "edge-web"`, `1. blueprint ../base/deployment.yaml:4 said "web"`,
		`2. kustomize namePrefix (kustomization.yaml:2) set "edge-web"`)
	s.says("Deployment/edge-web", "metadata.labels.zone", `metadata.labels.zone = "z7"`,
		`1. blueprint ../base/deployment.yaml:6 said "none"`,
		`2. kustomize replacements[0] (kustomization.yaml:8) set "z7"`, `from data.zone in ConfigMap "edge-1"`)
	s.says("ConfigMap/edge-env", "data.level", `data.level = "debug"`,
		`1. kustomize configMapGenerator[0] (../base/kustomization.yaml:5) set "info"`,
		`2. kustomize configMapGenerator[0] (kustomization.yaml:6) set "debug"`)

	s = newSite(t, collect(t, "testdata", "overlay/twice"), "", nil)
	s.says("Deployment/b-web", "metadata.name", `metadata.name = "b-web"`, `1. blueprint ../base/deployment.yaml:4 said "web"`,
		`2. kustomize namePrefix (b/kustomization.yaml:2) set "b-web"`)
}

func TestEveryFieldOfADiffCanBeAskedFor(t *testing.T) {
	s := upf(t, "")
	before := s.files
	s.commit("ann", "deployment.yaml", "app.kubernetes.io/name: upf", `"a \"b\" [c]": d`)
	s.commit("ann", "deployment.yaml", "name: LOG_LEVEL", "name: log.level]")
	s.commit("ann", "deployment.yaml", "NET_ADMIN", "NET_RAW")
	s.commit("ann", "config.yaml", "retries = 3", "retries = 4")
	changes, err := compare.Folders(before, s.files)
	if must(t, err); len(changes) != 6 {
		t.Fatalf("got %v", changes)
	}
	for _, change := range changes {
		for _, f := range s.ask(change.Object.String(), change.Field).Fields {
			if last := f.Origins[len(f.Origins)-1]; !strings.HasPrefix(f.Path, change.Field) || last.Author != "ann" ||
				(f.Value == nil) != (change.Op == compare.Remove) {
				t.Errorf("for %+v, got %+v", change, f)
			}
		}
	}
}
