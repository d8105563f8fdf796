package controllers_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const afterBase = ", dependsOn: [{name: base}]"

func (w *world) reportShop(name, state string) {
	w.t.Helper()
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: report-%s}, data: {commit: %q, state: %s}}",
		name, w.git("rev-parse", "main"), state)
}

func TestADraftWaitsForItsDependencyAtItsSite(t *testing.T) {
	t.Parallel()
	w := newShops(t, 1)
	w.releaseObjects("base", "v1", "base")
	w.releaseObjects("app", "v1", "app")
	app := w.applyShopSet("app", "app", "v1", afterBase, "")
	await(w, app, v1alpha1.InvalidDependencyReason, nil, `there is no set "base"`)
	base := w.applyShopSet("base", "base", "v1", ", dependsOn: [{name: app}]", ", "+checked)
	await(w, base, v1alpha1.InvalidDependencyReason, nil, "base needs app needs base")
	w.applyShopSet("base", "base", "v1", "", ", "+checked)

	w.awaitCounts(base, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	w.awaitCounts(app, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	w.sluice("alice", "", "approve set/app --yes", true, "after set/base")
	w.awaitCounts(app, v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Scheduled: 2}, "waits for set/base to be published")
	w.assertPushes(0)
	w.sluice("alice", "", "approve set/base --yes", true, "Approved")
	w.awaitCounts(app, v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Scheduled: 2}, "waits for set/base to be healthy")
	w.sluice("alice", "", "status set/app --site oslo", true, "waits for set/base to be healthy at the site")
	w.reportShop("oslo", "well")
	w.awaitCounts(app, v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1})
	w.assertFolders(w.fleet, "main", "clusters/bergen/base", "clusters/oslo/app", "clusters/oslo/base")

	// An editor cannot take the order away from what was approved with it.
	w.applyShopSet("app", "app", "v1", "", "")
	w.awaitCounts(app, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, Published: 1, AwaitingApproval: 1},
		"dependsOn no longer has base")
	w.applyShopSet("app", "app", "v1", afterBase, "")
	w.reportShop("bergen", "well")
	w.awaitBothShops(app)

	w.setShops(shopsHeader + bergen)
	await(w, app, v1alpha1.AwaitingApprovalReason, hasDeletions)
	await(w, base, v1alpha1.AwaitingApprovalReason, hasDeletions)
	w.sluice("alice", "", "approve set/base --yes --allow-deletions", true, "waits for set/app, which depends on it, to be removed")
	w.assertPushes(3)
	w.sluice("alice", "", "approve set/app --yes --allow-deletions", true, "Approved")
	w.awaitFile("clusters/oslo/.keep", "")
	w.assertFolders(w.fleet, "main~", "clusters/bergen/app", "clusters/bergen/base", "clusters/oslo/base")
}

// newClosingShop publishes base, and then app, which depends on it. It returns base once both have drafted Oslo's removal.
func newClosingShop(t *testing.T) (*world, *v1alpha1.PackageVariantSet) {
	t.Helper()
	w := newShops(t, 0)
	w.releaseObjects("base", "v1", "base")
	w.releaseObjects("app", "v1", "app")
	base := w.applyShopSet("base", "base", "v1", "", "")
	w.awaitBothShops(base)
	w.awaitBothShops(w.applyShopSet("app", "app", "v1", afterBase, ""))
	w.setShops(shopsHeader + bergen)
	await(w, base, v1alpha1.AwaitingApprovalReason, hasDeletions)
	await(w, w.namedSet("app"), v1alpha1.AwaitingApprovalReason, hasDeletions)
	return w, base
}

func TestLosingADependantDoesNotReleaseARemoval(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		approve string
		lose    func(w *world)
	}{
		"a typo":  {"set/base", func(w *world) { w.applyShopSet("app", "app", "v1", ", dependsOn: [{name: bas}]", "") }},
		"deleted": {"set/base", func(w *world) { w.prune(w.namedSet("app")) }},
		"orphans": {"set/base", func(w *world) {
			app := w.applyShopSet("app", "app", "v1", afterBase, ", deletionPolicy: orphan")
			await(w, app, v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool { return !hasDeletions(s) })
			w.sluice("alice", "", "approve set/app --yes", true, "Approved")
		}},
		"one site": {"set/base --site oslo", func(w *world) { w.prune(w.namedSet("app")) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, base := newClosingShop(t)
			w.sluice("alice", "", "approve --yes --allow-deletions "+c.approve, true, "waits for set/app")

			c.lose(w)
			w.awaitCounts(base, v1alpha1.AwaitingApprovalReason,
				v1alpha1.SetCounts{Targets: 1, Lost: 1, Published: 1, AwaitingApproval: 1, Deletions: 1},
				"set/app is gone, no longer depends")
			w.awaitPolls(w.fleet, 3)
			w.must(w.folderHas("clusters/oslo/base", "basev1")())
			w.sluice("alice", "", "approve --yes --allow-deletions "+c.approve, true, "Approved")
			w.eventually("the removal", func() error {
				if len(w.folder("clusters/oslo/base")) > 0 {
					return errors.New("the folder is there")
				}
				return nil
			})
		})
	}
}

func TestARemovalWaitsForADependantThatGitStillHas(t *testing.T) {
	t.Parallel()
	const ownerless = `"clusters/oslo/app" has no Hydration`
	for name, c := range map[string]struct {
		accident func(w *world)
		waitsFor string
	}{
		"its Hydration is deleted": {func(w *world) { w.delete(w.hydration("app-oslo")) }, ownerless},
		"it is renamed": {func(w *world) {
			w.prune(w.namedSet("app"))
			w.applyShopSet("renamed", "app", "v1", afterBase, "")
			// An Approval of the plan from before would not count.
			w.eventually("the new terms", func() error {
				var review struct{ Notes []string }
				if w.sluiceJSON("diff set/base", &review); !slices.Contains(review.Notes, "Terms: removals after those of set/renamed.") {
					return fmt.Errorf("the review says %q", review.Notes)
				}
				return nil
			})
		}, ownerless},
		"it comes back invalid": {func(w *world) {
			w.prune(w.namedSet("app"))
			w.applyShopSet("app", "app", "v1", ", dependsOn: [{name: base}, {name: other}]", "")
		}, "set/app, which depends on it, to have a plan"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, base := newClosingShop(t)
			c.accident(w)
			w.sluice("alice", "", "approve set/base --yes --allow-deletions", true, "Approved")
			await(w, base, v1alpha1.ScheduledReason, func(s *v1alpha1.PackageVariantSet) bool {
				return strings.Contains(s.Status.Ready().Message, c.waitsFor)
			})
			w.assertPushes(2)
			if c.waitsFor == ownerless {
				w.commit(w.fleet, files("clusters/oslo/app/objects.yaml", "", "clusters/oslo/app/sluice.lock", ""))
				w.awaitFile("clusters/oslo/.keep", "")
			}
		})
	}
}

func TestARenamedSetKeepsItsDependants(t *testing.T) {
	t.Parallel()
	w, base := newClosingShop(t)
	w.setShops(shopsHeader + oslo + bergen)
	w.awaitBothShops(base)
	w.awaitBothShops(w.namedSet("app"))
	w.prune(base)
	renamed := w.applyShopSet("renamed", "base", "v1", "", "")
	w.awaitBothShops(renamed)
	w.setShops(shopsHeader + bergen)
	await(w, renamed, v1alpha1.AwaitingApprovalReason, hasDeletions)
	w.sluice("alice", "", "approve set/renamed --yes --allow-deletions", true, "waits for set/app")
	w.assertPushes(2)
}

func TestStoppingADependencyDoesNotReleaseWhatWaitsForIt(t *testing.T) {
	t.Parallel()
	for waitsFor, stop := range map[string]string{
		"to be resumed":       `{"spec":{"paused":true}}`,
		"to end its rollback": `{"spec":{"rollback":{"to":"FIRST"}}}`,
	} {
		t.Run(waitsFor, func(t *testing.T) {
			t.Parallel()
			w := newShops(t, 0)
			for _, version := range []string{"v1", "v2"} {
				w.releaseObjects("base", version, "base")
				w.releaseObjects("app", version, "app")
			}
			w.awaitBothShops(w.applyShopSet("base", "base", "v1", "", ""))
			w.awaitBothShops(w.applyShopSet("app", "app", "v1", afterBase, ""))
			first := w.git("rev-parse", "main")
			base := w.applyShopSet("base", "base", "v2", ", approval: {required: 1}", "")
			w.awaitCounts(base, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
			app := w.applyShopSet("app", "app", "v2", afterBase, "")
			waiting := v1alpha1.SetCounts{Targets: 2, Scheduled: 2}
			w.awaitCounts(app, v1alpha1.ScheduledReason, waiting, "to be published")

			w.patch(base, "%s", strings.Replace(stop, "FIRST", first, 1))
			w.awaitCounts(app, v1alpha1.ScheduledReason, waiting, "waits for set/base "+waitsFor)
			w.assertPushes(2)

			w.patch(base, `{"spec":{"paused":false,"rollback":null}}`)
			w.awaitCounts(base, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
			w.sluice("alice", "", "approve set/base --yes", true, "Approved")
			w.awaitFile("clusters/oslo/app/objects.yaml", "appv2")
		})
	}
}

func TestAFixDoesNotWaitForAHealthCheckThatItBroke(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.setShops(shopsHeader + oslo)
	w.releaseObjects("base", "v1", "base")
	w.releaseObjects("app", "v1", "app")
	w.releaseObjects("app", "v2", "app")
	w.applyShopSet("base", "base", "v1", "", ", "+checked)
	w.applyShopSet("app", "app", "v1", afterBase, ", "+checked)
	w.awaitHealth(w.hydration("base-oslo"), v1alpha1.HealthPending, "")
	w.reportShop("oslo", "well")
	w.awaitHealth(w.hydration("app-oslo"), v1alpha1.HealthPending, "")
	w.reportShop("oslo", "ill")
	w.awaitHealth(w.hydration("base-oslo"), v1alpha1.HealthUnhealthy, "")
	w.applyShopSet("app", "app", "v2", afterBase, ", "+checked)
	w.awaitFile("clusters/oslo/app/objects.yaml", "appv2")
}

func TestADependencyBringsTheNamespaceThatBothAskFor(t *testing.T) {
	t.Parallel()
	w := newShops(t, 1)
	w.release("base", "v1", note("base"))
	w.release("app", "v1", note("app"))
	const helm = ", helm: {namespace: shared, createNamespace: true}"
	// The set that goes second drafts first.
	app := w.applyShopSet("app", "app", "v1", "", helm)
	w.awaitCounts(app, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	w.applyShopSet("app", "app", "v1", afterBase, helm)
	await(w, app, v1alpha1.InvalidDependencyReason, nil)
	w.applyShopSet("base", "base", "v1", "", helm)
	w.deployment("fleet", w.fleet, 0)
	w.awaitBothShops(app)
	w.must(w.folderHas("clusters/oslo/base", "kind: Namespace")())
}

func (w *world) releaseOperator() {
	w.t.Helper()
	w.release("operator", "v1", files("operator/crd.yaml", `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: issuers.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Issuer, plural: issuers}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`))
}

func TestAChartIsToldOfTheCRDsThatItsDependencyBrings(t *testing.T) {
	t.Parallel()
	w := newShops(t, 1)
	w.releaseOperator()
	w.releaseObjects("base", "v1", "base")
	chart := note("app")
	chart["app/templates/issuer.yaml"] = []byte(`{{ if .Capabilities.APIVersions.Has "example.com/v1/Issuer" }}
{apiVersion: example.com/v1, kind: Issuer, metadata: {name: main}}
{{ end }}`)
	w.release("app", "v1", chart)
	waiting := v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2}
	// The chart is drafted before its dependency has the CRD.
	base := w.applyShopSet("base", "base", "v1", "", "")
	app := w.applyShopSet("app", "app", "v1", afterBase, "")
	w.awaitCounts(app, v1alpha1.AwaitingApprovalReason, waiting)
	without := await(w, app, v1alpha1.AwaitingApprovalReason, nil).Status.Plan.Digest
	w.applyShopSet("base", "operator", "v1", "", "")
	await(w, app, v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Plan.Digest != without
	})
	w.awaitCounts(app, v1alpha1.AwaitingApprovalReason, waiting)
	w.awaitCounts(base, v1alpha1.AwaitingApprovalReason, waiting)
	w.deployment("fleet", w.fleet, 0)
	w.awaitBothShops(app)
	w.must(w.folderHas("clusters/oslo/app", "kind: Issuer")())
}

func TestACustomResourceWaitsForItsCRD(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.releaseOperator()
	w.release("issuer", "v1", files("issuer/issuer.yaml", "{apiVersion: example.com/v1, kind: Issuer, metadata: {name: main}}"))
	operator := w.applyHydration("operator", "operator", "v1", "shop/operator")
	await(w, operator, v1alpha1.AwaitingApprovalReason, nil)
	w.approveDraft(w.applyHydration("issuer", "issuer", "v1", "shop/issuer"))
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, "issuers.example.com", "Hydration operator")
	// Another site may have the CRD from elsewhere.
	w.approveDraft(w.applyHydration("alone", "issuer", "v1", "lab/issuer"))
	w.awaitFile("lab/issuer/issuer.yaml", "main")
	w.assertFolders(w.fleet, "main", "lab/issuer")
	w.approveDraft(operator)
	w.awaitFile("shop/issuer/issuer.yaml", "main")
	w.assertPushes(2)
}
