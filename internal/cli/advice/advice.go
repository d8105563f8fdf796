// Package advice tells the user what to do next.
package advice

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// Call describes how a failed command has called the cluster.
type Call struct {
	Impersonating, AllNamespaces bool
	// Scope holds the flags that a suggested command repeats, as in subject.Ref.
	Scope string
	// Unreachable is set if the error says that the API server did not answer.
	Unreachable bool
}

// ForError returns "" for an error that does not come from the cluster, or that holds advice already.
func ForError(err error, call Call) string {
	message := err.Error()
	switch {
	case errors.Is(err, context.Canceled):
	case meta.IsNoMatchError(err) && strings.Contains(message, v1alpha1.GroupVersion.Group) && !strings.Contains(message, "config/crd"):
		return "This cluster lacks Sluice's CRDs: install them with `kubectl apply --server-side -k config/crd`, " +
			"or choose another with --context"
	case apierrors.IsUnauthorized(err):
		return "The cluster refuses the kubeconfig's credentials: log in again, or choose another --context"
	case apierrors.IsForbidden(err) && call.Impersonating:
		return "--as takes the verb impersonate, and then has only the rights of that user and of each --as-group: " +
			"`kubectl auth can-i --list" + call.Scope + "` shows them. The role sluice-viewer allows reading, and sluice-approver approving"
	case apierrors.IsForbidden(err) && call.AllNamespaces:
		return "-A takes that right in every namespace: choose one with -n, or ask for a ClusterRoleBinding to sluice-viewer"
	case apierrors.IsForbidden(err) && !strings.Contains(message, "sluice-approver"):
		return "Check -n and --context, or ask an administrator for that right: " +
			"the role sluice-viewer allows reading Sluice's objects, and sluice-approver approving"
	case call.Unreachable:
		return "The cluster does not answer: check that it runs and can be reached from here, or choose another with --context"
	}
	return ""
}

// NextStep returns the command that o waits for, in a sentence, or "" if it needs no person.
func NextStep(s subject.Ref, o conditions.Object, awaitsApproval bool) string {
	site, _ := o.(*v1alpha1.Hydration)
	switch {
	case o.Summary().ObservedGeneration != o.GetGeneration():
		return fmt.Sprintf("If that lasts, run `%s check%s`.", s.Program, s.Scope)
	case *subject.SuspendField(o):
		return fmt.Sprintf("Go on with %s.", s.Command("resume"))
	case awaitsApproval && !o.Summary().Stalled():
		return fmt.Sprintf("Review and approve with %s.", s.Command("approve"))
	case hasConflicts(o):
		return fmt.Sprintf("See the conflicts with %s.", s.Command("resolve"))
	case failsWith(o, v1alpha1.InvalidRulesReason):
		return "Mend the folders that the deployment Repository's spec.validation names, or that field."
	case site == nil && failsWith(o, v1alpha1.InvalidOutputReason):
		return fmt.Sprintf("See all that a cluster would refuse with %s.", s.Command("diff"))
	}
	return ""
}

func hasConflicts(o conditions.Object) bool {
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		return len(o.Status.Conflicts) > 0
	case *v1alpha1.PackageVariantSet:
		return failsWith(o, v1alpha1.MergeConflictReason)
	}
	return false
}

// failsWith reports whether o, or a site of it, has the reason. No decision may read a reason, but this only chooses a hint.
func failsWith(o conditions.Object, reason string) bool {
	if set, ok := o.(*v1alpha1.PackageVariantSet); ok {
		return slices.ContainsFunc(set.Status.Failures, func(f v1alpha1.Failure) bool { return f.Reason == reason })
	}
	return o.Summary().Ready().Reason == reason
}

// AfterEdit returns lines that say what state an edit has left the subject in, and how to approve its drafts.
func AfterEdit(s subject.Ref, now subject.State) string {
	state := fmt.Sprintf("%s: %s\n", s, now.Message)
	if now.Waiting == 0 {
		return state
	}
	flags := []string{"--digest", now.Digest}
	if set, ok := now.Object.(*v1alpha1.PackageVariantSet); ok && set.Spec.Rollback != nil && set.Spec.Rollback.Selector != nil {
		// The plan may also hold other sites' drafts of what is being rolled back.
		flags = append(flags, "-l", "'"+subject.FormatSelector(set.Spec.Rollback.Selector)+"'")
	}
	if now.OnlyDeletions() {
		flags = append(flags, "--allow-deletions")
	}
	return fmt.Sprintf("%sGit changes once this is approved: %s\n", state, s.Command("approve", flags...))
}
