package conflict

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func siteWith(name string, status v1alpha1.HydrationStatus) v1alpha1.Hydration {
	return v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: status}
}

func TestConflictsAreGroupedAndStayText(t *testing.T) {
	rare := v1alpha1.Conflict{ConflictReference: v1alpha1.ConflictReference{ID: "aa", Object: "NOTES.md"}, Base: "a:\n  b: 1\n",
		Upstream: "\x1b[2J", Local: "c"}
	common := v1alpha1.Conflict{ConflictReference: v1alpha1.ConflictReference{ID: "bb", Object: "Widget w"}, Field: "spec.n", Base: "1",
		Upstream: "2", Local: "3"}
	var out strings.Builder
	Print(&out, Groups([]v1alpha1.Hydration{
		siteWith("one", v1alpha1.HydrationStatus{Conflicts: []v1alpha1.Conflict{rare, common}}),
		siteWith("two", v1alpha1.HydrationStatus{Conflicts: []v1alpha1.Conflict{common}}),
	}, ""))
	if diff := cmp.Diff(`Conflict bb at 2 sites: one, two
  object:   Widget w
  field:    spec.n
  base:     1
  upstream: 2
  local:    3

Conflict aa at 1 site: one
  object:   NOTES.md
  base:     a:
              b: 1
  upstream: \x1b[2J
  local:    c

`, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestResolutionsStayBounded(t *testing.T) {
	var list []v1alpha1.Resolution
	for i := range maxResolutions {
		list = Resolve(list, []v1alpha1.ConflictReference{{ID: strconv.Itoa(i)}}, v1alpha1.TakeLocal)
	}
	list = Resolve(list, []v1alpha1.ConflictReference{{ID: "0"}, {ID: "new"}}, v1alpha1.TakeUpstream)
	changed := v1alpha1.Resolution{ConflictReference: v1alpha1.ConflictReference{ID: "0"}, Take: v1alpha1.TakeUpstream}
	if len(list) != maxResolutions || list[0].ID != "2" || list[maxResolutions-2] != changed {
		t.Errorf("got %v", list)
	}
}
