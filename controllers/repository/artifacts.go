package repository

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/courier"
	"github.com/sluice-gitops/sluice/internal/text"
)

// polledTip is a tip that the branch had at some time after polled.
type polledTip struct {
	gittree.Snapshot
	polled time.Time
}

// mirroring is what one Repository's passes share about its registry. It can be dropped at any time.
type mirroring struct {
	*courier.Courier
	destination artifact.Destination
	since       metav1.MicroTime
	// tip and ledger are the last that were read. They outlast an outage of Git, during which a window can still close.
	tip    polledTip
	ledger *ledger.Ledger
	// assigned is set once the courier has had a job.
	assigned bool
	keys     registryKeys
	pager    blob.Pager[artifact.Site]
}

// syncArtifacts gives the courier its orders, and puts what it has done into the status. It sends nothing itself.
// tip is zero if this pass has not read the branch. again is when a window opens or closes, or 0.
func (r *reconciler) syncArtifacts(
	ctx context.Context, repo *v1alpha1.Repository, tip polledTip,
) (note string, again time.Duration, _ error) {
	if repo.Spec.Artifacts == nil {
		r.stopMirroring(client.ObjectKeyFromObject(repo))
		repo.Status.Artifacts = nil
		return "", 0, nil
	}
	m, err := r.mirroringOf(ctx, repo)
	if err != nil {
		return "", 0, err
	}
	if l, _ := r.Ledger(ctx, repo); l != nil && !tip.polled.IsZero() && l.Tip() == tip.Commit {
		m.tip, m.ledger = tip, l
	}
	if repo.Spec.Suspend || repo.Status.Ledger == nil || m.ledger == nil || m.ledger.Remote != repo.Spec.Git {
		m.Stop()
		return "", 0, nil // The status says why.
	}
	errKeys := m.keys.refresh(ctx, r.remotes, repo)
	if again, err = r.assign(ctx, repo, m, errKeys); err != nil {
		m.Stop()
		return "", 0, err
	}
	report := m.Report()
	if err := r.storeIndex(ctx, repo, m, report); err != nil {
		return "", 0, err
	}
	note, err = describe(report, repo.Status.Ready())
	return note, again, problem.Join(errKeys, err)
}

// mirroringOf starts from the index that the status names, if the store has it and it is about the same place.
func (r *reconciler) mirroringOf(ctx context.Context, repo *v1alpha1.Repository) (*mirroring, error) {
	key, destination := client.ObjectKeyFromObject(repo), artifact.DestinationOf(repo)
	stored, _ := r.mirrorings.Load(key)
	if m, ok := stored.(*mirroring); ok && m.destination == destination {
		return m, nil
	}
	r.stopMirroring(key)
	known, err := r.Artifacts(ctx, repo)
	if err != nil && !errors.Is(err, blob.ErrMissing) {
		return nil, err
	}
	m := &mirroring{destination: destination, since: metav1.NewMicroTime(r.clock.Now().Truncate(time.Microsecond))}
	if status := repo.Status.Artifacts; status != nil && status.Destination == destination.String() {
		m.since = status.Since
	}
	m.Courier = courier.New(known, &r.slots, func(delay time.Duration) { r.queue.AddAfter(reconcile.Request{NamespacedName: key}, delay) })
	r.mirrorings.Store(key, m)
	return m, nil
}

func (r *reconciler) stopMirroring(key client.ObjectKey) {
	stored, _ := r.mirrorings.LoadAndDelete(key)
	if m, ok := stored.(*mirroring); ok {
		m.Stop()
	}
}

// assign returns the time until an order's window opens or closes, or 0. errKeys is why nothing can be sent, or nil.
func (r *reconciler) assign(ctx context.Context, repo *v1alpha1.Repository, m *mirroring, errKeys error) (again time.Duration, _ error) {
	hydrations, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByDownstream, repo.Name)
	if err != nil {
		return 0, err
	}
	left, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByMoved, index.Moved)
	if err != nil {
		return 0, err
	}
	var approvals v1alpha1.ApprovalList
	if err := r.Cache.List(ctx, &approvals, client.InNamespace(repo.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return 0, err
	}
	now := r.clock.Now()
	orders := delivery.Orders(delivery.Input{
		View: delivery.View{Repo: repo, Ledger: m.ledger, Index: m.Report().Index},
		Tip:  m.tip.Snapshot, Get: r.Store.Getter(ctx), Since: m.since.Time, Now: now, Guess: !m.assigned,
		Hydrations: hydrations, Left: left, Hydration: r.HydrationsByName(ctx, repo.Namespace), Sets: r.SetsByName(ctx, repo.Namespace),
		Emergencies: slices.DeleteFunc(approvals.Items, func(a v1alpha1.Approval) bool { return !a.Spec.Emergency || a.Status.Unverified }),
	})
	m.assigned = true
	m.Assign(ctx, &courier.Job{
		Destination: m.destination, Registry: m.keys.registry, Signer: m.keys.signer, Unusable: errKeys,
		Ledger: m.ledger, Commit: m.tip.Commit, Polled: m.tip.polled, Orders: orders,
		Interval: repo.Spec.Interval.Duration, Thorough: conditions.Requested(repo), Clock: r.clock,
	})
	for _, o := range orders {
		if o.Until.After(now) {
			again = requeue.Soonest(again, o.Until.Sub(now))
		}
	}
	return again, nil
}

func (r *reconciler) storeIndex(ctx context.Context, repo *v1alpha1.Repository, m *mirroring, report courier.Report) error {
	if err := store.CheckPages(ctx, r.Store, &m.pager); err != nil {
		return err
	}
	blobs, x := blob.Set{}, report.Index
	x.Sites = m.pager.Add(blobs, x.Sites.Items, func(s *artifact.Site) string { return s.Path })
	status := &v1alpha1.ArtifactsStatus{
		Digest: blobs.AddJSON(x), Destination: m.destination.String(), Since: m.since,
		Sites: int32(report.Sites), Behind: int32(report.Behind), //nolint:gosec // No fleet has 2³¹ sites.
	}
	if m.keys.signer != nil {
		status.PublicKey = m.keys.signer.PublicKey
	}
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	repo.Status.Artifacts = status
	return nil
}

// describe returns the end of a Repository's message, or what has gone wrong. That is no reason for
// another pass, since the courier tries again by itself. last is the Repository's Ready condition so far.
func describe(report courier.Report, last metav1.Condition) (string, error) {
	all, pause := text.Count(report.Sites, "site"), ""
	if until := report.PausedUntil; !until.IsZero() {
		pause = "; the next request is at " + until.UTC().Format(time.RFC3339)
	}
	switch failed := len(report.Failed); {
	// During an outage only a few sites are tried, and those need not be the ones that wait.
	case failed > 0:
		return "", problem.Wait(v1alpha1.MirrorFailedReason, "mirroring fails for %d of %s: %s%s; the registry is behind for %d",
			failed, all, causes(report.Failed), pause, report.Behind)
	case report.Unread != "":
		return "", problem.Wait(v1alpha1.MirrorFailedReason, "mirroring fails: %s%s; the registry is behind for %d",
			report.Unread, pause, report.Behind)
	case report.Untried && last.Reason == v1alpha1.MirrorFailedReason:
		return "", problem.Wait(v1alpha1.MirrorFailedReason, "mirroring has failed, and is being tried again")
	case report.Closed > 0:
		return fmt.Sprintf("; the registry is behind for %d of %s, of which %d wait for a window or the end of a freeze",
			report.Behind, all, report.Closed), nil
	case report.Behind > 0:
		return fmt.Sprintf("; the registry is behind for %d of %s", report.Behind, all), nil
	case report.Sweeping:
		return "; the tags of " + all + " are about to be read again", nil
	}
	return "; the registry has " + all, nil
}

// causes names the first few that differ, each with its sites.
func causes(failed []courier.Failure) string {
	const most = 3
	var distinct []string
	sites := map[string][]string{}
	for _, f := range failed {
		if sites[f.Cause] = append(sites[f.Cause], f.Site); len(sites[f.Cause]) == 1 {
			distinct = append(distinct, f.Cause)
		}
	}
	var parts []string
	for _, cause := range distinct[:min(most, len(distinct))] {
		parts = append(parts, text.Names(sites[cause], len(sites[cause]))+": "+cause)
	}
	return strings.Join(parts, "; ")
}
