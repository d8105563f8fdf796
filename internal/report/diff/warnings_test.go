package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

func warned(name string, warnings ...string) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{}
	h.Name = name
	h.Status.Warnings = warnings
	return h
}

func TestEachWarningIsSaidOnce(t *testing.T) {
	a := warned("a", "shared")
	a.Status.Draft = &v1alpha1.DraftStatus{Warnings: []string{"large"}}
	finding := v1alpha1.FunctionResult{Function: "check", Severity: "warning", Object: "Pod a", Message: "no limits."}
	a.Status.Results = []v1alpha1.FunctionResult{finding, finding, {Function: "check", Severity: "info", Message: "done"}}
	removed, pinned := warned("removed", "shared"), warned("pinned", "shared")
	removed.Spec.State = v1alpha1.Absent
	pinned.Spec.Rollback = &v1alpha1.Rollback{}
	w := Warnings{}
	for _, h := range []*v1alpha1.Hydration{warned("b", "shared"), a, removed, pinned} {
		w.Add(h)
	}
	want := []string{"Warning for a, b: shared.", "Warning for a: function check: Pod a: no limits.", "Warning for a: large."}
	if diff := cmp.Diff(want, w.Notes(nil)); diff != "" {
		t.Error(diff)
	}
	w.Add(warned("failed", "shared"))
	plan := &gate.Plan{Entries: []gate.Entry{{Hydration: "a"}, {Hydration: "b"}}}
	if diff := cmp.Diff([]string{"Warning for b, failed: shared."}, w.Among([]Group{{Sites: []string{"b"}}}, plan).Notes(nil)); diff != "" {
		t.Error(diff)
	}
}

func TestWarningsThatDifferInASitesOwnNameAreOne(t *testing.T) {
	w, places := Warnings{}, Places{}
	for _, site := range []string{"oslo", "rome", "metrics"} {
		h := warned("app-"+site, "Secret ns-"+site+"/key is plain", "metrics.yaml is left out")
		h.Spec.Downstream = v1alpha1.Downstream{Repo: "fleet", Package: "clusters/" + site + "/app"}
		if site == "oslo" {
			h.Status.Warnings = append(h.Status.Warnings, "Secret ns-oslo/other is plain", "Secret ns-rome/key is big")
		}
		w.Add(h)
		places.Add(h)
	}
	want := []string{
		"Warning for app-metrics, app-oslo, app-rome: Secret ns-<site>/key is plain.",
		"Warning for app-metrics, app-oslo, app-rome: metrics.yaml is left out.",
		"Warning for app-oslo: Secret ns-oslo/other is plain.",
		"Warning for app-oslo: Secret ns-rome/key is big.",
	}
	if diff := cmp.Diff(want, w.Notes(places)); diff != "" {
		t.Error(diff)
	}
}

func TestManyWarningsAreCounted(t *testing.T) {
	w := Warnings{}
	for i := range 30 {
		w.Add(warned(fmt.Sprintf("s%02d", i), "shared", fmt.Sprintf("own %02d", i)))
	}
	notes := w.Notes(nil)
	if len(notes) != 21 || !strings.HasSuffix(notes[0], "27 more: shared.") ||
		!strings.Contains(notes[20], "11 more warnings, for s19, s20, s21 and 8 more") {
		t.Errorf("got %q", notes)
	}
}

func TestWarningsStayText(t *testing.T) {
	r := &Report{Subject: "set/a", Warnings: []string{"\x1b[2J\n```\n<img>"}}
	var plain, markdown strings.Builder
	if err := r.WriteText(&plain, false); err != nil || !strings.Contains(plain.String(), "\\x1b[2J ``` <img>\n") {
		t.Errorf("got %q and %v", &plain, err)
	}
	if err := r.WriteMarkdown(&markdown); err != nil || !strings.HasSuffix(markdown.String(), "\n! \\x1b[2J ``` <img>\n````\n") {
		t.Errorf("got %q and %v", &markdown, err)
	}
}
