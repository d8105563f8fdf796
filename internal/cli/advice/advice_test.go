package advice

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

func TestAdviceOnARefusalFollowsTheFlags(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "upf", errors.New("no"))
	for want, call := range map[string]Call{
		"ask an administrator":          {},
		"choose one with -n":            {AllNamespaces: true},
		"auth can-i --list --as carol`": {Impersonating: true, AllNamespaces: true, Scope: " --as carol"},
	} {
		if got := ForError(forbidden, call); !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want %q", call, got, want)
		}
	}
	if got := ForError(errors.New("no such file"), Call{}); got != "" {
		t.Errorf("another error gives %q", got)
	}
}

func TestApprovalOfARollbackKeepsItsSelector(t *testing.T) {
	upf := subject.Ref{Subject: v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: "upf"}, Program: "sluice"}
	set := &v1alpha1.PackageVariantSet{}
	set.Spec.Rollback = &v1alpha1.SetRollback{Selector: &v1alpha1.LabelSelector{MatchLabels: map[string]string{"region": "west"}}}
	got := AfterEdit(upf, subject.State{Object: set, Digest: "d", Waiting: 1, Unpublished: 1})
	if want := "`sluice approve set/upf --digest d -l 'region=west'`"; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
