package cli

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

// verdictTimeout is how long the API server and the manager together may take to say how sites stand.
// It is longer than the manager may take to begin an answer, whose own error says more.
const verdictTimeout = 12 * time.Second

// verdictsFunc is one of a serve.Client's methods.
type verdictsFunc func(ctx context.Context, namespace string, subjects ...client.Object) ([]verdict.Verdicts, error)

// askVerdicts returns those of some subjects. Since a status does not show that its manager has
// stopped, the error is also what says that states may be old.
func askVerdicts(ctx context.Context, ask verdictsFunc, namespace string, subjects ...client.Object) ([]verdict.Verdicts, error) {
	ctx, cancel := context.WithTimeout(ctx, verdictTimeout)
	defer cancel()
	all, err := ask(ctx, namespace, subjects...)
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, serve.ErrUnreachable) {
		err = errors.New("the API server does not answer")
	}
	return all, err
}

// staleNotice says that the states of a namespace may be old, and why.
func staleNotice(err error) string { return "States may be old: " + text.Line(err.Error(), maxMessage) }

// addVerdicts says in a review why its sites wait. A review is of use without that.
func addVerdicts(ctx context.Context, files *serve.Client, o client.Object, r *diff.Report) {
	shown := map[string]bool{}
	for _, g := range r.Groups {
		for _, site := range g.Sites {
			shown[site] = true
		}
	}
	_, isSet := o.(*v1alpha1.PackageVariantSet)
	if isSet && len(shown) == 0 {
		return // The manager has just served its plan.
	}
	all, err := askVerdicts(ctx, files.WaitingVerdicts, o.GetNamespace(), o)
	if err != nil && len(shown) == 0 {
		r.Notes = append(r.Notes, staleNotice(err))
		return
	} else if err != nil {
		r.Notes = append(r.Notes, "Who has approved or rejected this is not known: "+err.Error())
		return
	}
	if !isSet && len(all[0].Failed) > 0 {
		r.Notes = append(r.Notes, "This site fails: "+all[0].Failed[0].Explain())
	}
	r.Verdicts = all[0].Waiting(time.Now(), func(site string) bool { return shown[site] })
}

// siteVerdict returns a line that says why h's draft waits, or "" if it does not.
func siteVerdict(ctx context.Context, files *serve.Client, h *v1alpha1.Hydration) string {
	all, err := askVerdicts(ctx, files.Verdicts, h.Namespace, h)
	if err != nil {
		return "Who has approved or rejected this is not known: " + err.Error()
	}
	for _, w := range all[0].Waiting(time.Now(), nil) {
		return "Waiting: " + w.Message
	}
	return ""
}
