package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPlanHoldsASiteWhoseFileWasEmptied(t *testing.T) {
	t.Parallel()
	dir := planFiles(t, t.TempDir(), "app/app.yaml", planApp("x", "x"), "app/db.yaml", strings.Replace(planApp("x", "x"), "app", "db", 1))
	objects := planRepos + planSet("app", "", "{name: a}")
	out := t.TempDir()
	runPlan(t, objects, "-f-", "--repo=blueprints="+dir, "--empty=fleet", "--write", out).is(0)

	args := []string{"-f-", "--repo=blueprints=" + dir, "--repo=fleet=" + filepath.Join(out, "fleet")}
	planFiles(t, dir, "app/db.yaml", "")
	runPlan(t, objects, args...).is(4, "Emptied", "db.yaml held something")
}
