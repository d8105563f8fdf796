package controllers_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// command returns sluice with args, as a user whose name may be followed by groups.
func (w *world) command(user, args string) *cobra.Command {
	w.t.Helper()
	identity := strings.Fields(user)
	cfg, err := suite.cluster.User(identity[0], identity[1:]...)
	w.must(err)
	content, err := suite.cluster.Kubeconfig(cfg)
	w.must(err)
	kubeconfig := filepath.Join(w.t.TempDir(), "kubeconfig")
	w.must(os.WriteFile(kubeconfig, content, 0o600))
	cmd := cli.NewCommand()
	cmd.SetArgs(append(strings.Fields(args), "--kubeconfig", kubeconfig, "-n", w.ns))
	return cmd
}

// sluice runs a command as a user who types stdin, and checks for some words in
// its output or error.
func (w *world) sluice(user, stdin, args string, ok bool, words string) {
	w.t.Helper()
	var out strings.Builder
	cmd := w.command(user, args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	err := cmd.ExecuteContext(w.ctx)
	if err != nil {
		out.WriteString(err.Error())
	}
	if (err == nil) != ok || !strings.Contains(out.String(), words) {
		w.t.Errorf("sluice %s: got %q and error %v, want %q", args, out.String(), err, words)
	}
}

func TestApproveCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.sluice("alice", "", "approve upf", false, "set/NAME")
	w.sluice("alice", "", "approve set/upf", false, `no PackageVariantSet "upf"`)
	w.createSet(2)
	w.sluice("alice", "", "approve set/upf", false, "not approved")
	w.sluice("alice", "no\n", "approve set/upf", false, "2 of 2 sites")
	w.sluice("eve", "", "approve set/upf --yes", false, "sluice-approver")
	w.sluice("alice", "", "approve set/upf --yes --digest abc", false, "64 hex digits")
	w.sluice("alice", "", "approve set/upf --yes --digest "+blob.Sum(nil), false, "no stored plan")
	w.assertPushes(0)

	reviewed := w.awaitPlan(2, 2)
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Plan.Digest != reviewed
	})
	w.sluice("alice", "", "approve set/upf --yes --digest "+reviewed, true, "has changed")
	w.awaitPlan(1, 2)
	w.sluice("alice", "y\n", "approve hydration/upf-site-00001", true, "Approved as alice")
	w.awaitPublished(2)
	w.sluice("alice", "", "approve set/upf --yes", true, "Nothing awaits approval")

	w.delete(w.site(1))
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions, "allowDeletions")
	w.sluice("alice", "", "approve set/upf --yes", false, "--allow-deletions")
	w.sluice("alice", "", "approve set/upf --yes --allow-deletions", true, "remove "+sitePath(1))
	w.awaitPublished(1)
}

func TestApproveCommandNarrowsAndRejects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"groups":["noc"]}}}`)
	w.createSites(2)
	w.patch(w.site(0), `{"metadata":{"labels":{"canary":"yes"}}}`)
	w.applySet("v1", "edge")
	w.awaitPlan(2, 2)
	w.sluice("alice", "", "approve set/upf --yes --expires 0s", false, "too soon")
	w.sluice("alice", "", "approve set/upf --yes --selector=", false, "it is empty")
	w.sluice("alice", "", "approve hydration/upf-site-00000 --yes -l canary", false, "is one site")
	w.sluice("alice noc", "", "approve set/upf --yes -l canary=no", false, "withdrawn")
	w.sluice("alice chess", "", "approve set/upf --yes", false, "not in the group noc")

	w.sluice("alice noc chess", "", "approve set/upf --yes -l canary=yes --expires 1h -m CHG-1", true, "Approved as alice")
	w.awaitPlan(1, 2)
	var approvals v1alpha1.ApprovalList
	w.must(suite.cluster.Client.List(w.ctx, &approvals, client.InNamespace(w.ns)))
	if spec := approvals.Items[0].Spec; len(approvals.Items) != 1 || !slices.Equal(spec.Groups, []string{"noc"}) ||
		spec.Comment != "CHG-1" || time.Until(spec.ExpiresAt.Time).Round(time.Hour) != time.Hour {
		t.Errorf("got %+v", approvals.Items)
	}

	w.sluice("bob noc", "no\n", "reject set/upf", false, "not rejected")
	w.sluice("bob noc", "", "reject set/upf --yes --digest "+blob.Sum(nil), false, "withdrawn")
	w.sluice("bob noc", "y\n", "reject set/upf -m leaks", true, "vetoes 1 waiting draft")
	w.sluice("alice noc", "", "approve set/upf --yes", true, "rejected by bob")
	w.assertPushes(1)
}

func TestApproveCommandClaimsTheGroupThatOneSiteAsksFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	w.awaitPlan(2, 2)
	w.patch(w.child(1), `{"spec":{"approval":{"groups":["ran"]}}}`)
	w.eventually("the review names the group", func() error {
		var out strings.Builder
		cmd := w.command("alice", "diff set/upf")
		cmd.SetOut(&out)
		if err := cmd.ExecuteContext(w.ctx); !strings.Contains(out.String(), "in ran") {
			return errors.Join(err, fmt.Errorf("it says %q", out.String()))
		}
		return nil
	})
	w.sluice("alice ran chess", "", "approve set/upf --yes", true, "Approved as alice")
	w.awaitPublished(2)
	var approvals v1alpha1.ApprovalList
	w.must(suite.cluster.Client.List(w.ctx, &approvals, client.InNamespace(w.ns)))
	if len(approvals.Items) != 1 || !slices.Equal(approvals.Items[0].Spec.Groups, []string{"ran"}) {
		t.Errorf("got %+v, want one Approval with the group ran", approvals.Items)
	}
}

func TestEmergencyCommandReleasesScheduledDrafts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.must(suite.cluster.Client.Create(w.ctx, &rbacv1.RoleBinding{
		ObjectMeta: w.meta("on-call"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sluice-emergency"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "bob"}},
	}))
	w.createSet(2)
	w.patch(w.set(), `{"spec":{"rollout":{"freezes":[{"start":"2000-01-01T00:00:00Z","end":"2200-01-01T00:00:00Z"}]}}}`)
	w.sluice("alice", "", "approve set/upf --yes", true, "Approved as alice")
	w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Scheduled: 2})
	w.sluice("bob", "", "approve set/upf --yes", true, "Nothing awaits approval")
	w.sluice("bob", "", "approve set/upf --yes --emergency", false, "--comment")
	w.sluice("alice", "", "approve set/upf --yes --emergency -m INC-7", false, "sluice-emergency")
	w.sluice("bob", "", "approve set/upf --yes --emergency -m INC-7", true, "Approved as bob")
	w.awaitPublished(2)
}

func TestApprovingAgainExtendsAnApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(1)
	w.applyRollout("v1", `{freezes: [{start: "2000-01-01T00:00:00Z", end: "2200-01-01T00:00:00Z"}]}`, "")
	for _, expires := range []string{"1h", "8h"} {
		w.sluice("alice", "", "approve set/upf --yes --expires "+expires, true, "Approved as alice")
		w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 1, Scheduled: 1})
	}
}

func TestRollbackCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	publish := func(pinned int32) string {
		t.Helper()
		w.sluice("alice", "", "approve set/upf --yes", true, "Approved as alice")
		w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: pinned})
		return strings.TrimSpace(w.git("rev-parse", "main"))
	}
	holds := func(site int, version string) {
		t.Helper()
		w.must(w.folderHas(sitePath(site), ":"+testbed.UPFVersions[version])())
	}
	w.createSites(2)
	w.patch(w.site(0), `{"metadata":{"labels":{"canary":"yes"}}}`)
	w.applySet("v1", "edge")
	w.sluice("alice", "", "history set/upf", true, "nothing yet")
	first := publish(0)
	w.sluice("eve", "", "rollback set/upf", false, "nothing to restore for 2 sites")
	w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
	w.sluice("eve", "", "unpin set/upf", true, "is not pinned")
	w.applySet("v2", "edge")
	second := publish(0)
	w.sluice("alice", "", "history set/upf", true, "HEALTHY\n"+second[:12])
	w.sluice("alice", "", "history hydration/upf-site-00000", true, "v1         alice")

	w.sluice("alice", "", "rollback set/upf", false, "the verb patch")
	w.sluice("eve", "", "rollback set/upf --to v1", false, "last-healthy")
	w.sluice("eve", "", "rollback set/upf -l canary=no", false, "matches no site")
	w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
	w.sluice("eve", "", "rollback set/upf -l canary=yes", true, "sluice approve set/upf")
	w.assertPushes(2)
	publish(1)
	holds(0, "v1")
	holds(1, "v2")
	w.sluice("eve", "", "rollback set/upf -l canary=yes", false, "already pinned")
	w.sluice("eve", "", "rollback set/upf --to "+first, false, "a set has one pin")
	w.sluice("eve", "", "unpin hydration/upf-site-00000", false, "pinned by its set")

	w.sluice("eve", "", "rollback hydration/upf-site-00001 --to "+first[:7], true, "sluice approve hydration/upf-site-00001")
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, nil)
	publish(2)
	holds(1, "v1")
	w.sluice("eve", "", "unpin set/upf", true, "A pin of its own holds upf-site-00001")
	publish(1)
	holds(0, "v2")
	holds(1, "v1")
	w.sluice("eve", "", "unpin hydration/upf-site-00001", true, "sluice approve hydration/upf-site-00001")
}

func TestReconcileCommandKeepsAnAutomaticRollback(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(1)
	publish := func(revision, report string) {
		t.Helper()
		w.applyRollout(revision, "{autoRollback: true}", fmt.Sprintf(reportedHealth, "1h"))
		w.sluice("alice", "", "approve set/upf --yes", true, "Approved")
		w.awaitFile(sitePath(0)+"/deployment.yaml", ":"+testbed.UPFVersions[revision])
		w.awaitSiteHealth(0, v1alpha1.HealthPending)
		w.report(0, report)
	}
	publish("v1", "well")
	await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Healthy == 1 })
	publish("v2", "ill")
	await(w, w.set(), v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.Pinned == 1 && s.Status.Counts.Published == 1
	})
	w.sluice("alice", "", "status set/upf", true, "In Git:     v1 (1 site)\n")
	w.sluice("alice", "", "status set/upf --watch", false, "stalled with RolloutStopped")
	w.sluice("eve", "", "reconcile set/upf", false, "would lift the automatic rollback of 1 site")
	w.sluice("eve", "", "suspend set/upf", true, "Suspended")
	w.sluice("eve", "", "resume set/upf", false, "RolloutStopped")
	if w.children()[0].Pin() == nil {
		t.Error("the pin is lifted")
	}
}
