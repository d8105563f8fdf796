//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// examplePlans has the arguments of `sluice plan` for each example, and the number of
// folders that it gives. Every Repository needs a stand-in, since its address is made up.
var examplePlans = map[string]int{
	"-f examples/upf --repo blueprints=examples/blueprints --empty fleet":                                           12,
	"-f examples/upf -f examples/upgrade.yaml --repo blueprints=examples/blueprints --empty fleet":                  12,
	"-f examples/edge --repo blueprints=examples/blueprints --empty fleet":                                          6,
	"-f examples/chart --repo blueprints=examples/blueprints --empty fleet":                                         3,
	"-f examples/environments --repo blueprints=examples/blueprints --empty dev --empty staging --empty production": 4,

	"-f examples/shops --repo blueprints=examples/blueprints --repo inventory=examples/shops --empty fleet": 3,

	"-f examples/upf/repositories.yaml -f examples/upf/site.yaml -f examples/bootstrap/flux-set.yaml " +
		"-f examples/bootstrap/argocd-set.yaml " +
		"--repo blueprints=examples/bootstrap --empty fleet": 2,
}

// exampleFiles returns the files that one would apply. Blueprints lie deeper.
func exampleFiles() []string {
	top, _ := filepath.Glob("examples/*.yaml")
	below, _ := filepath.Glob("examples/*/*.yaml")
	return append(top, below...)
}

func TestExamplesAreAccepted(t *testing.T) {
	t.Chdir("..")
	// No manager runs, and nothing is stored.
	run(t, 0, func(w *world) {
		for _, file := range exampleFiles() {
			content, err := os.ReadFile(file)
			w.must(err)
			objects, err := testbed.Decode(content)
			if err != nil || len(objects) == 0 {
				t.Errorf("%s has %d objects: %v", file, len(objects), err)
			}
			for _, o := range objects {
				o.SetNamespace(testbed.Namespace)
				err := w.Client.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"),
					client.ForceOwnership, client.DryRunAll)
				if err != nil {
					t.Errorf("%s: %v", file, err)
				}
			}
		}
	})
}

func TestExamplesRender(t *testing.T) {
	t.Chdir("..")
	sluice, err := testbed.Sluice()
	if err != nil {
		t.Fatal(err)
	}
	var planned []string
	for args, folders := range examplePlans {
		planned = append(planned, strings.Fields(args)...)
		var notes strings.Builder
		cmd := exec.CommandContext(t.Context(), sluice, strings.Fields("plan -o json "+args)...)
		cmd.Stderr = &notes
		out, err := cmd.Output()
		var plan struct{ Changed, Failed int }
		if err != nil || json.Unmarshal(out, &plan) != nil || plan.Changed != folders || plan.Failed > 0 {
			t.Errorf("sluice plan %s: want %d folders and no failure: %v\n%s%s", args, folders, err, &notes, out)
		}
	}
	for _, file := range exampleFiles() {
		// That one needs its controller, and is run in vlan_test.go.
		if dir := filepath.Dir(file); dir != "examples/vlan" && !slices.Contains(planned, dir) && !slices.Contains(planned, file) {
			t.Errorf("examplePlans lacks %s", file)
		}
	}
	readmes, _ := filepath.Glob("examples/*/README.md")
	for _, readme := range readmes {
		content, err := os.ReadFile(readme)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			if args, ok := strings.CutPrefix(strings.TrimSpace(line), "sluice plan "); ok && examplePlans[args] == 0 {
				t.Errorf("%s has a command that examplePlans lacks: %s", readme, line)
			}
		}
	}
}
