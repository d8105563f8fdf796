package subject

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestCommandKeepsTheScope(t *testing.T) {
	parsed, err := Parse("hyd/upf-a")
	if err != nil {
		t.Fatal(err)
	}
	site := Ref{Subject: parsed, Program: "kubectl sluice", Scope: " -n core"}
	got := site.Other(v1alpha1.PackageVariantSetKind, "upf").Command("status", "--watch")
	if want := "`kubectl sluice status set/upf -n core --watch`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnOutdatedStatusOffersNothing(t *testing.T) {
	set := &v1alpha1.PackageVariantSet{}
	set.Status.Plan = &v1alpha1.PlanStatus{Digest: "sha256:1"}
	set.Status.Counts = &v1alpha1.SetCounts{AwaitingApproval: 1, Scheduled: 2, Released: 4}
	if s := StateOf(set); s.Digest != "sha256:1" || s.Waiting != 1 || s.Unpublished != 7 || s.Drafting {
		t.Errorf("a current status gives %+v", s)
	}
	set.Generation++
	if s := StateOf(set); s.Digest != "" || s.Unpublished != 0 || !s.Drafting {
		t.Errorf("an outdated status gives %+v", s)
	}
}
