package catalog

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestChartRevisions(t *testing.T) {
	c := Catalog{}
	c.AddChart("beta", ChartVersions([]string{"1.0.0-rc.1"}), "")
	c.AddChart("web", ChartVersions([]string{"1.9.0", "v1.10.0", "1.2.0+b.1", "1.2.0+b.2", "2.0.0-rc.1", "latest"}), "")
	for want, outcome := range map[[2]string]string{
		{"web", ""}: "v1.10.0", {"web", "~1.9"}: "1.9.0", {"web", "1.10.0"}: "v1.10.0", {"web", "v1.9.0"}: "1.9.0",
		{"web", "2.0.0-rc.1"}: "2.0.0-rc.1", {"web", "1.2.0+b.2"}: "1.2.0+b.2",
		{"web", "1.2.0_b.2"}: "1.2.0+b.2", {"web", "1.2.0"}: "1.2.0+b.1",
		{"web", "1.2.0+b.3"}: "has no version", {"web", "1.9"}: "has no version", {"web", "latest"}: "has no version",
		{"web", "^3"}: "in the range",
		{"beta", ""}:  "no stable version", {"db", ""}: "has no chart", {".", ""}: "must name a chart",
	} {
		ref, refusal := c.ResolveChart(Want{Package: want[0], Revision: want[1]})
		if ref.Name != outcome && (ref.Name != "" || !strings.Contains(refusal.Message, outcome) || !strings.Contains(outcome, " ")) {
			t.Errorf("%v gives %q %s, want %s", want, ref.Name, refusal.Message, outcome)
		}
	}
}

func TestRevisionOnlyGuardsAnArtifact(t *testing.T) {
	for revision, fits := range map[string]map[string]bool{
		"main@sha1:abc":                 {"": true, "main": true, "abc": true, "main@sha1:abc": true, "dev": false, "^1": false},
		"refs/tags/upf/v1.2.0@sha1:abc": {"v1.2.0": true, "upf/v1.2.0": true, "^1": true, "^2": false, "v1": false},
		"sha256:abc":                    {"": true, "sha256:abc": true, "main": false},
		"1.2.0+3":                       {"1.2.0": true, "1.x": true, "1.3.0": false},
	} {
		a, err := NewArtifact(Origin{}, Stamp{Revision: revision, Digest: "sha256:0"}, tree.Files{"upf/a.yaml": nil})
		if err != nil {
			t.Fatal(err)
		}
		for wanted, want := range fits {
			ref, refusal := a.Resolve(Want{Package: "upf", Revision: wanted})
			if (ref.Hash != "") != want || !want && !strings.Contains(refusal.Message, revision) {
				t.Errorf("%q of %s: %v %s", wanted, revision, ref, refusal.Message)
			}
		}
	}
}
