package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// released is a fleet that v0.1.0 has written, with its blueprints and objects.
type released struct {
	t                          *testing.T
	objects, blueprints, fleet string
}

func newReleased(t *testing.T) *released {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v0.1.0")); err != nil {
		t.Fatal(err)
	}
	objects, err := os.ReadFile(filepath.Join(dir, "objects.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return &released{t, string(objects), filepath.Join(dir, "blueprints"), filepath.Join(dir, "fleet")}
}

// publish plans the objects, and takes the result for the fleet.
func (r *released) publish() planned {
	r.t.Helper()
	out := r.t.TempDir()
	result := runPlan(r.t, r.objects,
		"-f", "-", "--repo", "blueprints="+r.blueprints, "--repo", "fleet="+r.fleet, "--write", out, "--exit-code")
	if result.code == 3 {
		r.fleet = filepath.Join(out, "fleet")
	}
	return result
}

// setDB gives the Hydration db, which is the last object, another folder and further lines.
func (r *released) setDB(folder string, lines ...string) {
	before, _, _ := strings.Cut(r.objects, "metadata: {name: db}")
	r.objects = before + "metadata: {name: db}\nspec:\n  upstream: {repo: blueprints, package: db, revision: main}\n" +
		"  downstream: {repo: fleet, package: " + folder + "}\n  " + strings.Join(lines, "\n  ") + "\n"
}

// wantInSite checks the kinds of the objects that the site db has, with a "!" after those that no agent prunes.
func (r *released) wantInSite(want ...string) {
	r.t.Helper()
	files := tree.Files{}
	err := filepath.WalkDir(filepath.Join(r.fleet, "db"), func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && manifest.HasExtension(name) {
			files[name], err = os.ReadFile(name)
		}
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	objects, err := manifest.Objects(files)
	if err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for _, o := range objects {
		kind := o.Kind()
		if o.Annotation("kustomize.toolkit.fluxcd.io/prune") == "disabled" &&
			o.Annotation("argocd.argoproj.io/sync-options") == "Prune=false" {
			kind += "!"
		}
		got = append(got, kind)
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatal(diff)
	}
}

func TestFoldersOfTheFirstReleaseWaitForAChange(t *testing.T) {
	r := newReleased(t)
	r.publish().is(0, "!1 site changes")

	r.objects = strings.NewReplacer("9007199254740993", "9007199254741001", "north", "south").Replace(r.objects)
	for _, chart := range []string{"inflated", "linked", "beside"} {
		planFiles(t, r.blueprints, chart+"/values.yaml", "id: new\n")
	}
	r.publish().is(3, `to "9007199254741001"`, "data.mtu", "update (computed", "update (written)", "update (merged)",
		"update (inflated)", "update (linked)", "update (beside)")
	r.publish().is(0)
}

const keptClaim, keptHook = "PersistentVolumeClaim!", "ServiceAccount!"

func TestKeptObjectsOfTheFirstReleaseStayInGit(t *testing.T) {
	for name, steps := range map[string][]string{
		"dropped at once": {"{dropData: true}", "{dropData: true, id: a}"},
		// A cluster may never see the commit that has the annotations.
		"annotated first": {"{id: a}", "{id: b}", "{dropData: true}"},
		"brought back":    {"{dropData: true}", "{id: a}", "{dropData: true}"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReleased(t)
			for _, values := range steps {
				r.setDB("db/app", "helm: {values: "+values+"}")
				r.publish().is(3)
				r.wantInSite("ConfigMap", keptClaim, keptHook)
			}
			r.publish().is(0)
			r.setDB("db/app", "state: Absent")
			r.publish().is(3)
			r.wantInSite(keptClaim, keptHook)
		})
	}
}

func TestRemovedPackageLeavesItsKeptObjectsAndCanComeBack(t *testing.T) {
	r := newReleased(t)
	r.setDB("db/app", "state: Absent")
	r.publish().is(3, "- Folder db/app", "+ Folder db/app/kept.sluice", "- ConfigMap app", "!- PersistentVolumeClaim")
	r.wantInSite(keptClaim, keptHook)
	r.publish().is(0)

	r.setDB("db/other")
	r.publish().is(4, `"db/app" already has`, "PersistentVolumeClaim default/data")
	r.setDB("db/app")
	r.publish().is(3)
	r.wantInSite("ConfigMap", keptClaim, keptHook)
	if data, err := os.ReadFile(filepath.Join(r.fleet, "db/app/sluice.lock")); !strings.Contains(string(data), `"release": 1,`) {
		t.Errorf("it is no install: %v\n%s", err, data)
	}
}

func TestAnotherPackageTakesTheKeptObjects(t *testing.T) {
	const taker = `---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: taker}
spec:
  upstream: {repo: blueprints, package: db, revision: main}
  downstream: {repo: fleet, package: db/new}
`
	r := newReleased(t)
	r.setDB("db/app", "state: Absent")
	r.objects += taker
	r.publish().is(3, "!kept.sluice")
	r.wantInSite("ConfigMap", keptClaim, keptHook)
}
