package controllers_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

// putSecret creates or replaces a Secret.
func (w *world) putSecret(name string, data map[string][]byte) {
	w.t.Helper()
	secret := &corev1.Secret{ObjectMeta: w.meta(name), Data: data}
	if suite.cluster.Client.Update(w.ctx, secret) != nil {
		w.must(suite.cluster.Client.Create(w.ctx, secret))
	}
}

func (w *world) blueprintGit(options []string, args ...string) string {
	w.t.Helper()
	out, err := w.blueprints.Git(slices.Concat(options, args)...)
	w.must(err)
	return out
}

func TestCommitsAreSignedOrNotPushed(t *testing.T) {
	t.Parallel()
	for kind, generate := range keys.Kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w, key := newWorld(t, 0), generate(t)
			w.patch(w.repo("fleet"),
				`{"spec":{"commit":{"authorName":"NOC","authorEmail":"noc@example.com","signingSecretRef":{"name":"key"}}}}`)
			w.createSet(1)
			await(w, w.repo("fleet"), v1alpha1.PushFailedReason, nil, "signing key")
			w.assertPushes(0)
			w.putSecret("key", key.Private)
			w.awaitPublished(1)
			if got := w.git(append(key.Git, "log", "--format=%G? %cn %ce", "main")...); got != "G NOC noc@example.com" {
				t.Errorf("git says %q of the commit", got)
			}
			w.git("fsck", "--strict")
		})
	}
}

func TestOnlySignedBlueprintsAreRendered(t *testing.T) {
	t.Parallel()
	for kind, generate := range keys.Kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w, key, stranger := newWorld(t, 0), generate(t), generate(t)
			w.blueprintGit(nil, "update-ref", "refs/heads/signed",
				w.blueprintGit(key.Git, "commit-tree", "-S", "-m", "Signed", "main^{tree}"))
			w.blueprintGit(key.Git, "tag", "-s", "-m", "Both", "upf/v3", "signed")
			w.blueprintGit(key.Git, "tag", "-s", "-m", "Tag alone", "upf/v4", "main")
			w.blueprintGit(stranger.Git, "tag", "-s", "-m", "Stranger", "upf/v5", "signed")
			w.blueprintGit(nil, "update-ref", "refs/tags/upf/v6", "refs/tags/upf/v3")
			w.createSites(1)
			w.putSecret("keys", key.Public)
			expect := func(mode v1alpha1.VerificationMode, outcomes map[string]string) {
				t.Helper()
				w.patch(w.repo("blueprints"), `{"spec":{"verify":{"mode":%q,"secretRef":{"name":"keys"}}}}`, mode)
				for revision, refusal := range outcomes {
					reason := v1alpha1.VerificationFailedReason
					if refusal == "" {
						reason = v1alpha1.PublishedReason
					}
					await(w, w.applyHydration(revision, "upf", revision, revision+"/upf", "injectors: [{name: site-00000}]"), reason, nil,
						refusal)
				}
			}
			expect(v1alpha1.VerifyCommit, map[string]string{"signed": "", "v1": "is not signed", "v4": "is not signed"})
			expect(v1alpha1.VerifyTag, map[string]string{
				"signed": "is no tag", "v4": "", "v5": "not trusted", "v6": `under the name "upf/v3"`,
			})
			w.reconcile(w.hydration("v1"))
			await(w, w.hydration("v1"), v1alpha1.VerificationFailedReason, nil, "tag upf/v1 is not signed")
			expect(v1alpha1.VerifyTagAndCommit, map[string]string{"v3": "", "v4": "commit"})
			w.blueprintGit(nil, "tag", "-f", "upf/v4", "upf/v1^{commit}")
			moved := func(r *v1alpha1.Repository) bool {
				return slices.ContainsFunc(r.Status.Tags, func(tag v1alpha1.TagStatus) bool { return tag.MovedTo != "" })
			}
			await(w, w.repo("blueprints"), v1alpha1.SyncedReason, moved, "moved while in use: upf/v4")
			w.putSecret("keys", stranger.Public)
			await(w, w.hydration("v3"), v1alpha1.VerificationFailedReason, nil, "not trusted")
			if len(w.folder("v1"))+len(w.folder("v5"))+len(w.folder("v6")) > 0 {
				t.Error("a blueprint that was never trusted is in Git")
			}
		})
	}
}

func TestRemovedKeyStopsItsBlueprintsInAnOutage(t *testing.T) {
	t.Parallel()
	signer, other := keys.SSH(t), keys.SSH(t)
	// both gives each key an entry of its own.
	both := map[string][]byte{}
	for i, pair := range []keys.Pair{signer, other} {
		for name, key := range pair.Public {
			both[fmt.Sprint(i, name)] = key
		}
	}
	for name, c := range map[string]struct {
		code   int
		reason string
		remove func(*world)
	}{
		"one of two": {http.StatusInternalServerError, v1alpha1.FetchFailedReason, func(w *world) { w.putSecret("keys", other.Public) }},
		"the last":   {http.StatusTooManyRequests, v1alpha1.ThrottledReason, func(w *world) { w.putSecret("keys", nil) }},
		"the Secret": {http.StatusInternalServerError, v1alpha1.FetchFailedReason, func(w *world) {
			w.delete(&corev1.Secret{ObjectMeta: w.meta("keys")})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1)
			w.blueprintGit(signer.Git, "tag", "-s", "-m", "Signed", "upf/v3", "main")
			w.createSites(1)
			w.putSecret("keys", signer.Public)
			w.patch(w.repo("blueprints"), `{"spec":{"git":{"url":%q},"verify":{"mode":"Tag","secretRef":{"name":"keys"}}}}`,
				suite.git.AnotherHost()(w.blueprints))
			apply := func(name string) *v1alpha1.Hydration {
				return w.applyHydration(name, "upf", "v3", name+"/upf", "injectors: [{name: site-00000}]")
			}
			waiting := await(w, apply("waiting"), v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest
			w.blueprints.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
				if c.code == http.StatusTooManyRequests {
					rw.Header().Set("Retry-After", "600")
				}
				rw.WriteHeader(c.code)
			})
			await(w, w.repo("blueprints"), c.reason, nil)

			// A key that is added withdraws nothing.
			w.putSecret("keys", both)
			w.patch(w.repo("blueprints"), `{"metadata":{"annotations":{%q:"now"}}}`, v1alpha1.ReconcileRequestAnnotation)
			await(w, w.repo("blueprints"), c.reason, func(r *v1alpha1.Repository) bool { return r.Status.LastHandledReconcileAt == "now" })
			await(w, w.hydration("waiting"), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool {
				return h.Status.Draft.Digest == waiting
			})

			c.remove(w)
			await(w, w.hydration("waiting"), v1alpha1.VerificationFailedReason, func(h *v1alpha1.Hydration) bool {
				return h.Status.Draft == nil
			}, "not trusted")
			await(w, apply("new"), v1alpha1.VerificationFailedReason, nil, "not trusted")
			if c.code != http.StatusTooManyRequests {
				w.putSecret("keys", both)
				w.blueprints.Intercept(nil)
				await(w, w.hydration("new"), v1alpha1.AwaitingApprovalReason, nil)
			}
		})
	}
}

func TestMovedTagIsReportedWhileItIsInUse(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(1)
	w.awaitPlan(1, 1)
	want := []v1alpha1.TagStatus{
		{Name: "upf/v1", Commit: w.blueprintGit(nil, "rev-parse", "upf/v1^{commit}"), MovedTo: w.blueprintGit(nil, "rev-parse", "main")},
	}
	w.blueprintGit(nil, "tag", "-d", "upf/v1")
	await(w, w.child(0), v1alpha1.RevisionNotFoundReason, nil)
	w.blueprintGit(nil, "tag", "upf/v1", "main")
	await(w, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return slices.Equal(r.Status.Tags, want)
	}, "1 tag moved while in use: upf/v1")
	w.awaitEvents("Repository", "Synced", "Synced", "TagMoved")

	w.applySet("v2", "edge")
	await(w, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return slices.Equal(r.Status.Tags, []v1alpha1.TagStatus{{Name: "upf/v2", Commit: want[0].MovedTo}})
	})
}

func TestPushWebhookBringsAFetch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.putSecret("hook", map[string][]byte{"token": []byte("s3cret")})
	w.patch(w.repo("blueprints"), `{"spec":{"interval":"1h","webhookSecretRef":{"name":"hook"}}}`)
	await(w, w.repo("blueprints"), v1alpha1.SyncedReason, nil)
	tip := w.commit(w.blueprints, files("README.md", "News."))
	for repo, want := range map[string]int{"blueprints": http.StatusAccepted, "fleet": http.StatusUnauthorized} {
		req, err := http.NewRequestWithContext(w.ctx, http.MethodPost, "http://"+suite.webhookAddress+"/git/"+w.ns+"/"+repo, nil)
		w.must(err)
		req.Header.Set("X-Gitlab-Token", "s3cret")
		reply, err := http.DefaultClient.Do(req)
		w.must(err)
		if w.must(reply.Body.Close()); reply.StatusCode != want {
			t.Errorf("%s answers %s", repo, reply.Status)
		}
	}
	await(w, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Commit == tip })
}
