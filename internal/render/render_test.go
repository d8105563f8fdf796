package render_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

var update = flag.Bool("update", false, "rewrite the golden folders")

const upfDir = "../../examples/blueprints/upf"

type testingT interface {
	Helper()
	Fatal(args ...any)
}

func must[T any](value T, err error) func(testingT) T {
	return func(t testingT) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func collect(t testingT, dir string) tree.Files {
	t.Helper()
	return must(render.Collect(os.DirFS(dir), "."))(t).Files
}

func load(files tree.Files) (*render.Blueprint, error) {
	return render.NewEngine().Load(render.Source{Files: files, Dir: "."})
}

func renderFiles(ctx context.Context, files tree.Files, v render.Variant) (render.Output, error) {
	blueprint, err := load(files)
	if err != nil {
		return render.Output{}, err
	}
	return blueprint.Render(ctx, v)
}

func parseFiles(archive string) tree.Files {
	files := tree.Files{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = file.Data
	}
	return files
}

// asKubernetes reads files with kubectl's reader, which speaks YAML 1.1.
func asKubernetes(t testingT, files tree.Files) []map[string]any {
	t.Helper()
	var objects []map[string]any
	for _, name := range files.Paths() {
		documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(files[name])))
		for {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			var object map[string]any
			if err := errors.Join(err, yaml.UnmarshalStrict(document, &object)); err != nil {
				t.Fatal(name, err, string(document))
			}
			if object != nil {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func site(i int) render.Variant {
	name := fmt.Sprintf("site-%05d", i)
	return render.Variant{Name: "upf", Injections: []render.Injection{{
		APIVersion: "v1", Kind: "ConfigMap", Name: name,
		Content: map[string]any{
			"id":        name,
			"region":    fmt.Sprintf("region-%02d", i%20),
			"mnc":       fmt.Sprintf("%02d", i%90+1),
			"n3Address": fmt.Sprintf("198.18.%d.%d/30", i/64, i%64*4+1),
			"size":      []string{"small", "medium", "large"}[i%3],
		},
	}}}
}

// Each archive holds a package under in/, a variant, and the folder and
// warnings that they must give.
func TestGoldenFolders(t *testing.T) {
	for _, name := range must(filepath.Glob("testdata/*.txtar"))(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive := must(txtar.ParseFile(name))(t)
			files := parseFiles(string(txtar.Format(archive)))
			var variant render.Variant
			if err := yaml.UnmarshalStrict(files["variant"], &variant); err != nil {
				t.Fatal(err)
			}
			blueprint := must(render.NewEngine().Load(render.Source{Files: files, Dir: "in"}))(t)
			output := must(blueprint.Render(t.Context(), variant))(t)
			asKubernetes(t, output.Files)
			checkGolden(t, name, archive, output)
		})
	}
}

func checkGolden(t *testing.T, name string, archive *txtar.Archive, output render.Output) {
	want := string(txtar.Format(archive))
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool {
		return strings.HasPrefix(f.Name, "out/") || f.Name == "warnings"
	})
	for _, path := range output.Files.Paths() {
		archive.Files = append(archive.Files, txtar.File{Name: "out/" + path, Data: output.Files[path]})
	}
	archive.Files = append(archive.Files, txtar.File{Name: "warnings", Data: []byte(strings.Join(output.Warnings, "\n"))})
	got := txtar.Format(archive)
	if *update {
		if err := os.WriteFile(name, got, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestUPFSite(t *testing.T) {
	const name = "testdata/upf.golden"
	blueprint := must(load(collect(t, upfDir)))(t)
	keys := []string{"id", "region", "mnc", "n3Address", "size"}
	want := []render.Point{{APIVersion: "v1", Kind: "ConfigMap", Name: "site", Required: true, Keys: keys}}
	if diff := cmp.Diff(want, blueprint.Points()); diff != "" {
		t.Error(diff)
	}
	checkGolden(t, name, must(txtar.ParseFile(name))(t), must(blueprint.Render(t.Context(), site(7)))(t))
}

func TestSitesDoNotLeakIntoEachOther(t *testing.T) {
	files := withCRDs(collect(t, upfDir), 50_000)
	shared := must(load(files))(t)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			got, errShared := shared.Render(t.Context(), site(i))
			want, errFresh := renderFiles(t.Context(), files, site(i))
			if err := errors.Join(errShared, errFresh); err != nil || !reflect.DeepEqual(want, got) {
				t.Errorf("site %d: error %v, diff %s", i, err, cmp.Diff(want, got))
			}
		})
	}
	group.Wait()
}

func TestScriptChangesALargeObjectForOneSiteOnly(t *testing.T) {
	files := withCRDs(parseFiles(withScript(`
def label(items):
  name = [r for r in items if r["kind"] == "Kptfile"][0]["metadata"]["name"]
  for r in items:
    if r["kind"] == "CustomResourceDefinition" and name != "plain":
      r["spec"]["group"] += "." + name
label(ctx.resource_list["items"])`)), 1)
	blueprint := must(load(files))(t)
	for _, name := range []string{"plain", "a", "b", "plain"} {
		want := string(files["crds.yaml"])
		if name != "plain" {
			want = strings.Replace(want, "group: example.com", "group: example.com."+name, 1)
		}
		output := must(blueprint.Render(t.Context(), render.Variant{Name: name}))(t)
		if diff := cmp.Diff(want, string(output.Files["crds.yaml"])); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEmptyVariantHasAnEmptyFingerprint(t *testing.T) {
	if got := must(json.Marshal(render.Variant{Context: map[string]string{}, Mutators: []render.Function{}}))(t); string(got) != "{}" {
		t.Errorf("got %s", got)
	}
}
