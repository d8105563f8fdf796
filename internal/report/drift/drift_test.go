package drift

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

func siteWith(name string, status v1alpha1.HydrationStatus) v1alpha1.Hydration {
	return v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: status}
}

func TestDriftOfAnUnknownOrOddAuthor(t *testing.T) {
	var out strings.Builder
	err := Print(&out, &text.Table{Skip: 1}, Edits([]v1alpha1.Hydration{
		siteWith("clean", v1alpha1.HydrationStatus{}),
		siteWith("old", v1alpha1.HydrationStatus{Drift: &v1alpha1.DriftStatus{}}),
		siteWith("odd", v1alpha1.HydrationStatus{Drift: &v1alpha1.DriftStatus{Commit: strings.Repeat("a", 40), Author: "a\t\x1b"}}),
	}))
	if diff := cmp.Diff(`HYDRATION   REPO   PATH   COMMIT         AUTHOR   TIME   STATUS
old         -      -      -              -        -      -
odd         -      -      aaaaaaaaaaaa   a \x1b   -      -
`, out.String()); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
