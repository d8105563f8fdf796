package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func siteWith(i int, phase v1alpha1.Phase, reason string, findings ...v1alpha1.Finding) Site {
	h := &v1alpha1.Hydration{}
	h.Name = fmt.Sprint("site-", i)
	h.Spec.Downstream.Package = "sites/" + h.Name + "/web"
	h.Status.Phase, h.Status.Findings = phase, findings
	h.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Reason: reason, Message: fmt.Sprint(findings)}}
	return Site{Target: h.Name, Child: h, Last: h}
}

func TestHeldSitesAreGroupedByTheirFindings(t *testing.T) {
	var sites []Site
	for i := range 30 {
		findings := []v1alpha1.Finding{
			{Outcome: v1alpha1.OutcomeHeld, Object: fmt.Sprintf("Pod tenant%d/web", i), Message: fmt.Sprintf("invalid value %d", i)},
			{Outcome: v1alpha1.OutcomeWarned, Object: "Pod db", Field: fmt.Sprint("field", i)},
		}
		if i%10 == 0 {
			findings[1].Outcome, findings[1].Field = v1alpha1.OutcomeHeld, "spec"
		}
		sites = append(sites, siteWith(i, v1alpha1.PhaseFailed, v1alpha1.InvalidOutputReason, findings...))
	}
	var counts []int32
	for _, f := range RosterOf(sites, nil).Summarize(nil).Failures {
		counts = append(counts, f.Count)
	}
	if want := []int32{27, 3}; !slices.Equal(counts, want) {
		t.Errorf("got causes of %v sites, want %v", counts, want)
	}
}

func TestInvalidFoldersAreCountedAndLeaveASetReady(t *testing.T) {
	inGit, waived := v1alpha1.Finding{Outcome: v1alpha1.OutcomeInGit}, v1alpha1.Finding{Outcome: v1alpha1.OutcomeWaived}
	s := RosterOf([]Site{
		siteWith(0, v1alpha1.PhasePublished, v1alpha1.PublishedReason, inGit, inGit),
		siteWith(1, v1alpha1.PhasePublished, v1alpha1.PublishedReason, waived),
	}, nil).Summarize(nil)
	_, message, err := s.Ready(Notes{})
	if s.Counts.Invalid != 1 || err != nil || !strings.Contains(message, "for 1 site breaks a schema or a policy") {
		t.Errorf("got %d invalid, %q and %v", s.Counts.Invalid, message, err)
	}
}
