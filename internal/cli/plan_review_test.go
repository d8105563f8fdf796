package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlanCountsASiteOnceForAllItsPackages(t *testing.T) {
	object := planApp("p", "q")
	blueprints := planFiles(t, t.TempDir(), "app/app.yaml", object, "dns/dns.yaml", strings.Replace(object, "app", "dns", 1))
	plan := func(sets string, args ...string) planned {
		return runPlan(t, planRepos+sets, append(args, "-f-", "--empty=fleet", "--repo=blueprints="+blueprints)...)
	}
	const sites = "{name: oslo}, {name: rome}"
	app := planSet("app", "v1", sites)
	dns := strings.Replace(planSet("dns", "v1", sites), "package: app", "package: dns", 1)
	for _, format := range [][]string{nil, {"-o", "markdown"}} {
		plan(app+dns, format...).is(0, ": 2 sites change\n", "\nIn all, 2 sites change (4 packages).\n")
	}
	if got := plan(app+dns, "-o", "json").counts(4, 0, 0); got.ChangedSites != 2 {
		t.Errorf("%d sites change, want 2", got.ChangedSites)
	}
	plan(app+strings.Replace(dns, sites, "{name: bern}", 1)).is(0, "!package")

	both := strings.NewReplacer("package: app", `package: "*"`, `"/app"`, `"/" + upstream.package`).Replace(app)
	plan(both).is(0, "set/app: 2 sites change (4 packages)\n", "2 sites (4 packages): add", "!4 sites", "!In all")
}

func TestPlanUnfolds(t *testing.T) {
	plan := func(chart string, args ...string) planned {
		objects := ""
		for i := range 3 {
			objects += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d, labels: {chart: %s}}\n", i, chart)
		}
		blueprints := planFiles(t, t.TempDir(), "app/app.yaml", objects)
		return runPlan(t, planRepos+planSet("app", "v1", "{name: oslo}"), append(args, "-f-", "--repo=blueprints="+blueprints)...)
	}
	out := t.TempDir()
	plan("v1", "--empty=fleet", "--write="+out).is(0)
	fleet := "--repo=fleet=" + filepath.Join(out, "fleet")
	for want, args := range map[int][]string{1: {fleet}, 3: {fleet, "--unfold"}} {
		if got := plan("v2", args...).is(0).out; strings.Count(got, "chart: v1 to v2") != want {
			t.Errorf("want the change %d times, got\n%s", want, got)
		}
	}
}
