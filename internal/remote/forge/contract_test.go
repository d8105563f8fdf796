package forge_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/forge"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/forgeserver"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// place is an empty repository at a host.
type place struct {
	provider v1alpha1.Provider
	url      string
	secret   map[string][]byte
	// protect has main take no push, and no merge without Sluice's status.
	protect func()
	// setStatus is another tool's.
	setStatus func(commit, name string)
	// protected are the rights that the host then reports.
	protected offer.Rights
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func standIn(t *testing.T, provider v1alpha1.Provider) (*forgeserver.Server, place) {
	server := must(gitserver.Start(t.TempDir()))
	t.Cleanup(server.Close)
	name := map[v1alpha1.Provider]string{v1alpha1.GitHub: "acme/fleet", v1alpha1.GitLab: "acme/edge/fleet"}[provider]
	host := forgeserver.Start(provider, must(server.Create(name)))
	t.Cleanup(host.Close)
	return host, place{
		provider: provider, url: host.URL,
		secret:    map[string][]byte{"username": []byte("git"), "password": []byte(forgeserver.Token + "\n")},
		protect:   func() { host.Protect(forgeserver.Rules{NoPushes: true, Check: true}) },
		setStatus: func(commit, name string) { host.SetStatus(commit, name, "success") },
	}
}

func (p place) host(hosts *access.Hosts) forge.Host {
	return must(forge.New(must(git.ParseURL(p.url)), forge.Options{Provider: p.provider, Secret: p.secret, Hosts: hosts}))
}

func TestContractOnGitHubStandIn(t *testing.T) {
	t.Parallel()
	_, p := standIn(t, v1alpha1.GitHub)
	p.protected = offer.Rights{Protected: offer.Yes, RequiresCheck: offer.Yes}
	contract(t, p)
}

func TestContractOnGitLabStandIn(t *testing.T) {
	t.Parallel()
	_, p := standIn(t, v1alpha1.GitLab)
	p.protected = offer.Rights{PullRequests: offer.Yes, Protected: offer.Yes, MayPush: offer.No, RequiresCheck: offer.Yes}
	contract(t, p)
}

func TestContractOnGitea(t *testing.T) {
	t.Parallel()
	need.Server(t)
	program, certs := need.Program(t, "gitea"), keys.TLS(t)
	err := testbed.RunPrograms(t.Context(), func(ctx context.Context, stack *testbed.Stack) error {
		gitea, err := stack.StartGitea(ctx, program, certs.CA, certs.Cert, certs.Key)
		if err != nil {
			return err
		}
		post := func(path, body string) { must(0, gitea.API(ctx, http.MethodPost, path, body)) }
		post("user/repos", `{"name":"fleet","private":true,"default_branch":"main"}`)
		contract(t, place{
			provider: v1alpha1.Gitea, url: gitea.URL("https", "fleet"), secret: gitea.Secret,
			protect: func() {
				post("repos/owner/fleet/branch_protections",
					`{"rule_name":"main","enable_status_check":true,"status_check_contexts":["sluice/*"]}`)
			},
			setStatus: func(commit, name string) {
				post("repos/owner/fleet/statuses/"+commit, fmt.Sprintf(`{"context":%q,"state":"success"}`, name))
			},
			protected: offer.Rights{
				PullRequests: offer.Yes, Protected: offer.Yes, MayPush: offer.No, MayMerge: offer.Yes, RequiresCheck: offer.Yes,
			},
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// merge does as a pass does, and waits out a host that is still checking.
func merge(ctx context.Context, host forge.Host, m offer.Merge) error {
	if pr := must(host.Get(ctx, m.Number)); pr.Blocked != "" {
		return &offer.RefusedError{Why: pr.Blocked}
	}
	return host.Merge(ctx, m)
}

// contract is what the passes count on, from every host.
func contract(t *testing.T, p place) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	host, remote := p.host(nil), must(git.NewRemote(p.url, git.Options{Secret: p.secret}))
	commit := func(base gittree.Snapshot, file string) *gittree.Commit {
		edit := base.Edit()
		must(0, edit.Write(file, []byte(file)))
		return must(edit.Commit("Add "+file+"\n", gittree.Author{When: time.Now()}))
	}
	root := commit(gittree.Snapshot{}, "README.md")
	must(0, remote.Push(ctx, "main", root, nil))
	must(0, testbed.Poll(ctx, "the host to notice its first commit", func() error {
		rights, err := host.Rights(ctx, "main")
		if err == nil && rights.Protected == "" {
			err = errors.New("it has no branch")
		}
		return err
	}))
	open := func(branch string) (offer.PullRequest, *gittree.Commit) {
		c := commit(root.Snapshot, strings.ReplaceAll(branch, "/", "-"))
		must(0, remote.CreateBranch(ctx, branch, c))
		if _, err := host.Find(ctx, branch, "main"); !errors.Is(err, offer.ErrNoPullRequest) {
			t.Fatalf("before it is opened, Find gives %v", err)
		}
		description := strings.Repeat("ä", 65_536)
		return must(host.Open(ctx, offer.Proposal{Branch: branch, Base: "main", Title: "Publish", Description: description})), c
	}
	want := func(when string, number int64, c *gittree.Commit, branch string, isOpen, merged bool) {
		t.Helper()
		for _, got := range []offer.PullRequest{must(host.Get(ctx, number)), must(host.Find(ctx, branch, "main"))} {
			want := offer.PullRequest{
				Number: number, URL: got.URL, Branch: branch, Base: "main", Head: c.Commit, Open: isOpen, Merged: merged,
				MergedAt: got.MergedAt, Blocked: got.Blocked,
			}
			diff := cmp.Diff(want, got)
			if diff != "" || got.MergedAt.IsZero() == merged || !strings.HasSuffix(got.URL, fmt.Sprint("/", number)) {
				t.Errorf("%s it is %+v:\n%s", when, got, diff)
			}
		}
	}
	if _, err := host.Get(ctx, 99); !errors.Is(err, offer.ErrNoPullRequest) {
		t.Errorf("an unknown number gives %v", err)
	}
	checkRights(ctx, t, p)

	const first, second = "sluice/fleet-1/a-1", "sluice/fleet-1/b.c-2"
	pr, c := open(first)
	want("when it is opened", pr.Number, c, first, true, false)
	if _, err := host.Open(ctx, offer.Proposal{Branch: first, Base: "main", Title: "Again"}); err == nil {
		t.Error("a branch got a second pull request")
	}
	checkStatuses(ctx, t, p, first, c.Commit)

	request := offer.Merge{Number: pr.Number, Head: c.Commit}
	must(0, host.SetCheck(ctx, first, c.Commit, v1alpha1.CheckPending))
	if _, refused := errors.AsType[*offer.RefusedError](merge(ctx, host, request)); !refused {
		t.Error("it was not refused while the required status was pending")
	}
	must(0, host.SetCheck(ctx, first, c.Commit, v1alpha1.CheckSuccess))
	if _, refused := errors.AsType[*offer.RefusedError](merge(ctx, host, offer.Merge{Number: pr.Number, Head: root.Commit})); !refused {
		t.Error("another head than the branch's was not refused")
	}
	want("after the refusals", pr.Number, c, first, true, false)
	must(0, testbed.Poll(ctx, "the merge", func() error { return merge(ctx, host, request) }))
	must(0, remote.Delete(ctx, gittree.Refs{Branches: map[string]string{first: c.Commit}}))
	want("after the merge", pr.Number, c, first, false, true)
	if tip := must(remote.Fetch(ctx, must(remote.List(ctx)).Branches["main"], git.Held{})); tip.Root.Hash() != c.Root.Hash() {
		t.Error("main does not hold what was merged")
	}

	pr, c = open(second)
	must(0, host.SetCheck(ctx, second, c.Commit, v1alpha1.CheckFailure))
	must(0, host.Close(ctx, pr.Number))
	must(0, host.Comment(ctx, pr.Number, "Withdrawn."))
	must(0, remote.Delete(ctx, gittree.Refs{Branches: map[string]string{second: root.Commit}}))
	if branches := must(remote.List(ctx)).Branches; branches[second] != c.Commit {
		t.Errorf("a branch that had moved was deleted: %v", branches)
	}
	must(0, remote.Delete(ctx, gittree.Refs{Branches: map[string]string{second: c.Commit}}))
	want("when it is closed and its branch is gone", pr.Number, c, second, false, false)
	if got := must(host.Check(ctx, c.Commit)); got != v1alpha1.CheckFailure {
		t.Errorf("its status is then %q", got)
	}
	if history := must(remote.Ancestry(ctx, c.Commit, 2, git.Held{}, 1<<20)); len(history) != 2 {
		t.Errorf("its commit can then be read with %d ancestors", len(history)-1)
	}

	p.secret = maps.Clone(p.secret)
	p.secret["password"] = []byte("a-wrong-password")
	if _, err := p.host(nil).Get(ctx, pr.Number); !access.Denied(err) || strings.Contains(err.Error(), "a-wrong-password") {
		t.Errorf("a wrong password gives %v", err)
	}
}

// checkRights leaves the branch protected.
func checkRights(ctx context.Context, t *testing.T, p place) {
	host := p.host(nil)
	rights := must(host.Rights(ctx, "main"))
	if rights.Protected != offer.No || rights.MayPush == offer.No || rights.RequiresCheck != offer.No {
		t.Errorf("the rights on an open branch are %+v", rights)
	}
	p.protect()
	p.protected.Provider = p.provider
	if diff := cmp.Diff(p.protected, must(host.Rights(ctx, "main"))); diff != "" {
		t.Errorf("the rights on a protected branch:\n%s", diff)
	}
}

// checkStatuses sets each state, among more statuses of other tools than one page holds.
func checkStatuses(ctx context.Context, t *testing.T, p place, branch, commit string) {
	host := p.host(nil)
	if got := must(host.Check(ctx, commit)); got != "" {
		t.Errorf("a new commit has the status %q", got)
	}
	others := func(name string) {
		for i := range 52 {
			p.setStatus(commit, fmt.Sprint(name, i))
		}
	}
	others("before-")
	states := []v1alpha1.CheckState{v1alpha1.CheckPending, v1alpha1.CheckPending, v1alpha1.CheckFailure, v1alpha1.CheckSuccess}
	for _, state := range states {
		must(0, host.SetCheck(ctx, branch, commit, state))
		if got := must(host.Check(ctx, commit)); got != state {
			t.Errorf("the status %s reads as %q", state, got)
		}
	}
	others("later-")
	if got := must(host.Check(ctx, commit)); got != v1alpha1.CheckSuccess {
		t.Errorf("on a later page, the status reads as %q", got)
	}
}
