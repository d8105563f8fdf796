package forge

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

type giteaHost struct {
	*transport
	// root is the host's address, to which the library adds giteaPath.
	root, owner, name string
}

// api returns a client for one call, since the library keeps the context there.
func (g *giteaHost) api(ctx context.Context) *gitea.Client {
	// With no version to ask for, this cannot fail.
	client, _ := gitea.NewClient(g.root, gitea.SetHTTPClient(g.client()), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

func fromGitea(pr *gitea.PullRequest, _ *gitea.Response, err error) (offer.PullRequest, error) {
	if err != nil {
		return offer.PullRequest{}, err
	}
	out := offer.PullRequest{Number: pr.Index, URL: pr.HTMLURL, Open: pr.State == gitea.StateOpen, Merged: pr.HasMerged}
	if pr.Head != nil && pr.Base != nil {
		// Only the label outlasts the branch.
		out.Branch, out.Head, out.Base = pr.Head.Name, pr.Head.Sha, pr.Base.Name
	}
	if pr.Merged != nil {
		out.MergedAt = *pr.Merged
	}
	return pullRequest(out)
}

func (g *giteaHost) Get(ctx context.Context, number int64) (offer.PullRequest, error) {
	pr, err := fromGitea(g.api(ctx).GetPullRequest(g.owner, g.name, number))
	return pr, missing(err)
}

func (g *giteaHost) Find(ctx context.Context, branch, base string) (offer.PullRequest, error) {
	pr, err := fromGitea(g.api(ctx).GetPullRequestByBaseHead(g.owner, g.name, base, branch))
	return pr, missing(err)
}

func (g *giteaHost) Open(ctx context.Context, p offer.Proposal) (offer.PullRequest, error) {
	options := gitea.CreatePullRequestOption{Head: p.Branch, Base: p.Base, Title: p.Title, Body: p.Description}
	return fromGitea(g.api(ctx).CreatePullRequest(g.owner, g.name, options))
}

func (g *giteaHost) Comment(ctx context.Context, number int64, text string) error {
	_, _, err := g.api(ctx).CreateIssueComment(g.owner, g.name, number, gitea.CreateIssueCommentOption{Body: text})
	return err
}

func (g *giteaHost) Close(ctx context.Context, number int64) error {
	_, _, err := g.api(ctx).EditPullRequest(g.owner, g.name, number, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	return err
}

// Merge never forces, so Gitea holds even an administrator to the branch's protection.
func (g *giteaHost) Merge(ctx context.Context, m offer.Merge) error {
	if m.Method == "" {
		repo, _, err := g.api(ctx).GetRepo(g.owner, g.name)
		if err != nil {
			return err
		}
		m.Method = firstAllowed(repo.AllowMerge, repo.AllowSquash)
	}
	options := gitea.MergePullRequestOption{Style: gitea.MergeStyle(strings.ToLower(string(m.Method))), HeadCommitId: m.Head}
	_, _, err := g.api(ctx).MergePullRequest(g.owner, g.name, m.Number, options)
	return refusal(err)
}

func (g *giteaHost) Check(ctx context.Context, commit string) (v1alpha1.CheckState, error) {
	// The list has every status that was ever set, and they come in no order that can be relied on.
	var latest *gitea.Status
	_, err := search(func(page int) (*gitea.Status, int, error) {
		options := gitea.ListStatusesOption{ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}}
		statuses, resp, err := g.api(ctx).ListStatuses(g.owner, g.name, commit, options)
		if err != nil {
			return nil, 0, err
		}
		for _, status := range statuses {
			if status.Context == v1alpha1.CheckName && (latest == nil || status.ID > latest.ID) {
				latest = status
			}
		}
		return nil, resp.NextPage, nil
	})
	if err != nil || latest == nil {
		return "", err
	}
	return checkState(string(latest.State)), nil
}

func (g *giteaHost) SetCheck(ctx context.Context, _, commit string, state v1alpha1.CheckState) error {
	_, _, err := g.api(ctx).CreateStatus(g.owner, g.name, commit, gitea.CreateStatusOption{
		State: gitea.StatusState(strings.ToLower(string(state))), Context: v1alpha1.CheckName, Description: checkDescriptions[state],
	})
	return err
}

func (g *giteaHost) Rights(ctx context.Context, branch string) (offer.Rights, error) {
	repo, _, err := g.api(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return offer.Rights{}, err
	}
	rights := offer.Rights{Provider: v1alpha1.Gitea, PullRequests: offer.AnswerOf(repo.HasPullRequests)}
	b, _, err := g.api(ctx).GetRepoBranch(g.owner, g.name, branch)
	if access.StatusCode(err) == http.StatusNotFound {
		return rights, nil
	} else if err != nil {
		return rights, err
	}
	rights.Protected = offer.AnswerOf(b.Protected)
	rights.MayPush, rights.MayMerge = offer.AnswerOf(b.UserCanPush), offer.AnswerOf(b.UserCanMerge)
	// Gitea's patterns are globs in which * matches a slash too.
	matches := func(pattern string) bool {
		found, _ := path.Match(strings.ReplaceAll(pattern, "/", "|"), strings.ReplaceAll(v1alpha1.CheckName, "/", "|"))
		return found
	}
	rights.RequiresCheck = offer.AnswerOf(b.EnableStatusCheck && slices.ContainsFunc(b.StatusCheckContexts, matches))
	return rights, nil
}
