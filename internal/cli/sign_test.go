package cli

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

func TestSitesAreListedForTheirGroupsOnlyIfTheReviewLacksAVerdict(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	site := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: "c", Labels: map[string]string{v1alpha1.SetLabel: "upf"}}}
	site.Spec.Approval.Groups = []string{"listed"}
	s := &subjectClient{
		Ref: subject.Ref{Subject: v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: "upf"}},
		api: fake.NewClientBuilder().WithScheme(scheme).WithObjects(site).Build(),
	}
	asks := func(site string, groups ...[]string) verdict.Waiting {
		return verdict.Waiting{Group: verdict.Group{Verdict: verdict.Verdict{Draft: &gate.Standing{Groups: groups}}, Sites: []string{site}}}
	}
	review := func(verdicts ...verdict.Waiting) *diff.Report {
		return &diff.Report{Groups: []diff.Group{{Sites: []string{"a", "b"}}}, Verdicts: verdicts}
	}
	for name, c := range map[string]struct {
		shown *diff.Report
		want  []string
	}{
		"every verdict":   {review(asks("a"), asks("b", []string{"noc", "sre"}, []string{"ran"})), []string{"noc", "ran", "sre"}},
		"no groups":       {review(asks("a"), asks("b")), nil},
		"one verdict":     {review(asks("a", []string{"noc"})), []string{"listed"}},
		"an empty review": {&diff.Report{}, []string{"listed"}},
		"no review":       {nil, []string{"listed"}},
	} {
		got, err := s.namedGroups(t.Context(), &v1alpha1.PackageVariantSet{}, c.shown)
		if err != nil || !slices.Equal(sets.List(got), c.want) {
			t.Errorf("%s: got %v and the error %v, want %v", name, sets.List(got), err, c.want)
		}
	}
}
