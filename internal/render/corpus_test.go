package render_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render"
)

func corpus(t *testing.T) string {
	dir := os.Getenv("SLUICE_CORPUS")
	if dir == "" {
		t.Skip("SLUICE_CORPUS does not name the folder of public packages")
	}
	return dir
}

func TestCymbalBankKeepsItsBytes(t *testing.T) {
	files := collect(t, filepath.Join(corpus(t), "cymbal-bank"))
	output := must(renderFiles(t.Context(), files, render.Variant{}))(t)
	if diff := cmp.Diff(render.Output{Files: files}, output); diff != "" {
		t.Error(diff)
	}
	if ids := must(manifest.IDs(output.Files))(t); len(ids) != 23 {
		t.Errorf("got %d objects, want 23", len(ids))
	}
}

func TestCorpusPackages(t *testing.T) {
	root := filepath.Join(corpus(t), "packages")
	for _, entry := range must(os.ReadDir(root))(t) {
		t.Run(entry.Name(), func(t *testing.T) {
			dir := filepath.Join(root, entry.Name())
			files := collect(t, filepath.Join(dir, "input"))
			var want []map[string]any
			if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "want.json")))(t), &want); err != nil {
				t.Fatal(err)
			}
			got := asKubernetes(t, must(renderFiles(t.Context(), files, render.Variant{}))(t).Files)
			inAnyOrder := cmpopts.SortSlices(func(a, b map[string]any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
			if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
