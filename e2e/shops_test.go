//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// Helm stands in for helm-controller, which does nothing more once its HelmRelease is suspended.
func TestTheGuidesCutoverUninstallsNothing(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		data, err := os.ReadFile("../" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	guide, set, shops := read("docs/start/from-helmreleases.md"), read("examples/shops/set.yaml"), read("examples/shops/shops.csv")
	if !strings.Contains(guide, set) || !strings.Contains(guide, shops) || strings.Count(set, "\n") > 15 {
		t.Fatal("the guide must show the example's files, and the set must have at most 15 lines")
	}
	run(t, 0, func(w *world) {
		chart, err := testbed.ReadPackage("../examples/blueprints/web", "web")
		w.must(err)
		chart["shops.csv"] = []byte(shops)
		w.must(w.AddBlueprint("web", "v1", chart))
		w.apply(fmt.Sprintf("{apiVersion: sluice.dev/v1alpha1, kind: Repository, metadata: {name: inventory}, spec: {git: {url: %q}}}",
			w.Blueprints.URL))

		// One API server stands in for every shop, so each has a namespace.
		var names []string
		for _, row := range strings.Fields(shops)[1:] {
			cells := strings.Split(row, ",")
			names = append(names, cells[0])
			_, err := testbed.Run(w.ctx, w.AdminKubeconfig, w.path("bin/helm"), "install", "web", "../examples/blueprints/web",
				"--kubeconfig", w.AdminKubeconfig, "-n", cells[0], "--create-namespace",
				"--set", fmt.Sprintf("logLevel=warn,host=%s.example.com,currency=%s,replicas=%s", cells[0], cells[3], cells[4]))
			w.must(err)
		}
		// A Deployment's generation rises with any change of its annotations too, so its spec is compared.
		running := func() (state []string) {
			for _, name := range names {
				state = append(state, w.kubectl("-n", name, "get", "deployment,service", "-o",
					`jsonpath={range .items[*]}{.metadata.uid} {.spec}{"\n"}{end}`))
			}
			return state
		}
		before := running()

		w.manager()
		w.startFlux()
		w.apply(strings.Replace(set, "soak: 30m", "soak: 1s", 1))
		w.must(w.AwaitPlan(w.ctx, "web", len(names)))
		_, err = w.Approve(w.ctx, "set/web")
		w.must(err)
		_, rest, _ := strings.Cut(guide, "sluice bootstrap ")
		args, _, _ := strings.Cut(rest, " >")
		printed := w.kubectl("apply", "--dry-run=server", "-f", w.printBootstrap(strings.Fields(args)...), "-o",
			`jsonpath={range .items[?(@.kind=="Kustomization")]}{.metadata.namespace}/{.metadata.name} {.spec.path} {.spec.wait}{end}`)
		if want := "default/oslo ./clusters/oslo true"; printed != want {
			t.Errorf("the guide's Kustomization is %q, want %q", printed, want)
		}
		for i, name := range names {
			// Each wave has one shop, and waits until the one before has applied its folder.
			w.must(testbed.Poll(w.ctx, name+"'s folder", func() error {
				_, err := w.Deployments.Git("show", "main:clusters/"+name+"/web/sluice.lock")
				return err
			}))
			if got := w.commits(); got != i+1 {
				t.Fatalf("there are %d commits before %s has applied its own", got, name)
			}
			w.sync(name, "clusters/"+name, name)
		}
		for _, name := range names {
			if got := w.awaitApplied(name); len(got) != 2 {
				t.Errorf("Flux manages %q at %s", got, name)
			}
			if out := w.kubectl("-n", name, "delete", "secret", "-l", "owner=helm,name=web"); !strings.Contains(out, "deleted") {
				t.Errorf("Helm's record at %s: %s", name, out)
			}
		}
		if diff := cmp.Diff(before, running()); diff != "" {
			t.Errorf("the cutover has changed what runs (-before +after):\n%s", diff)
		}
	})
}
