package cli

import "testing"

func TestMergedInjectionKeepsTheBlueprintsDefaults(t *testing.T) {
	t.Parallel()
	point := func(name, data string) string {
		return "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name +
			"\n  annotations: {kpt.dev/config-injection: required}\ndata:\n  zone: none\n" + data
	}
	blueprints := planFiles(t, t.TempDir(), "app/app.yaml", point("link", "  mtu: '1400' # the default\n")+point("cell", "  band: n78\n"))
	const inputs = `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: lab}, data: {zone: north}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: global}, data: {owner: ops}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: empty}}
`
	kept := []string{"mtu: '1400' # the default", "band: n78"}
	for injectors, want := range map[string][]string{
		"{name: lab, merge: true}":                              append(kept, "zone: north", "!zone: none"),
		"{name: ghost}, {name: lab, merge: true}":               append(kept, "zone: north"),
		"{name: global, merge: true}, {name: lab, merge: true}": append(kept, "zone: north", "owner: ops"),
		"{name: empty, merge: true}":                            append(kept, "zone: none"),
		"{name: global}, {name: lab, merge: true}":              {"zone: north", "owner: ops", "!mtu"},
		"{name: lab}": {"zone: north", "!mtu"},
	} {
		objects := planRepos + planSet("app", "", "{name: a}", "injectors: ["+injectors+"]") + inputs
		runPlan(t, objects, "-f-", "--empty=fleet", "--repo=blueprints="+blueprints, "--site=a").is(0, want...)
	}
}
