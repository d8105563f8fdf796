package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

type gitlabHost struct {
	*transport
	api     *gitlab.Client
	project string
}

func newGitLab(t *transport, address *url.URL, project string) (Host, error) {
	// The transport logs in and keeps to rate limits. A repeated write could open a second merge request.
	api, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithBaseURL(address.String()), gitlab.WithHTTPClient(t.client()),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	return &gitlabHost{t, api, project}, err
}

func fromGitLab(mr *gitlab.MergeRequest, _ *gitlab.Response, err error) (offer.PullRequest, error) {
	if err != nil {
		return offer.PullRequest{}, err
	}
	out := offer.PullRequest{
		Number: mr.IID, URL: mr.WebURL, Branch: mr.SourceBranch, Head: mr.SHA, Base: mr.TargetBranch,
		// It is locked while it is being merged.
		Open: mr.State == "opened" || mr.State == "locked", Merged: mr.State == "merged",
	}
	if mr.MergedAt != nil {
		out.MergedAt = *mr.MergedAt
	}
	if mr.DetailedMergeStatus != "mergeable" {
		out.Blocked = "its status is " + strings.ReplaceAll(mr.DetailedMergeStatus, "_", " ")
	}
	return pullRequest(out)
}

func (g *gitlabHost) Get(ctx context.Context, number int64) (offer.PullRequest, error) {
	pr, err := fromGitLab(g.api.MergeRequests.GetMergeRequest(g.project, number, nil, gitlab.WithContext(ctx)))
	return pr, missing(err)
}

func (g *gitlabHost) Find(ctx context.Context, branch, _ string) (offer.PullRequest, error) {
	found, err := search(func(page int) (*gitlab.MergeRequest, int, error) {
		list, resp, err := g.api.MergeRequests.ListProjectMergeRequests(g.project, &gitlab.ListProjectMergeRequestsOptions{
			SourceBranch: &branch, Sort: new("asc"), ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: pageSize},
		}, gitlab.WithContext(ctx))
		if err != nil {
			return nil, 0, err
		}
		// A fork can have a branch of the same name.
		isOurs := func(mr *gitlab.BasicMergeRequest) bool { return mr.SourceProjectID == mr.TargetProjectID }
		if i := slices.IndexFunc(list, isOurs); i >= 0 {
			return &gitlab.MergeRequest{BasicMergeRequest: *list[i]}, 0, nil
		}
		return nil, int(resp.NextPage), nil
	})
	if err == nil && found == nil {
		err = offer.ErrNoPullRequest
	}
	return fromGitLab(found, nil, err)
}

func (g *gitlabHost) Open(ctx context.Context, p offer.Proposal) (offer.PullRequest, error) {
	options := &gitlab.CreateMergeRequestOptions{
		Title: &p.Title, Description: &p.Description, SourceBranch: &p.Branch, TargetBranch: &p.Base,
	}
	return fromGitLab(g.api.MergeRequests.CreateMergeRequest(g.project, options, gitlab.WithContext(ctx)))
}

func (g *gitlabHost) Comment(ctx context.Context, number int64, text string) error {
	options := &gitlab.CreateMergeRequestNoteOptions{Body: &text}
	_, _, err := g.api.Notes.CreateMergeRequestNote(g.project, number, options, gitlab.WithContext(ctx))
	return err
}

func (g *gitlabHost) Close(ctx context.Context, number int64) error {
	options := &gitlab.UpdateMergeRequestOptions{StateEvent: new("close")}
	_, _, err := g.api.MergeRequests.UpdateMergeRequest(g.project, number, options, gitlab.WithContext(ctx))
	return err
}

func (g *gitlabHost) Merge(ctx context.Context, m offer.Merge) error {
	options := &gitlab.AcceptMergeRequestOptions{SHA: &m.Head}
	if m.Method != "" {
		options.Squash = new(m.Method == v1alpha1.MergeBySquash)
	}
	_, _, err := g.api.MergeRequests.AcceptMergeRequest(g.project, m.Number, options, gitlab.WithContext(ctx))
	return refusal(err)
}

func (g *gitlabHost) Check(ctx context.Context, commit string) (v1alpha1.CheckState, error) {
	// There is one for each pipeline of the commit.
	var latest *gitlab.CommitStatus
	_, err := search(func(page int) (*gitlab.CommitStatus, int, error) {
		statuses, resp, err := g.api.Commits.GetCommitStatuses(g.project, commit, &gitlab.GetCommitStatusesOptions{
			Name: new(v1alpha1.CheckName), ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: pageSize},
		}, gitlab.WithContext(ctx))
		if err != nil {
			return nil, 0, err
		}
		for _, status := range statuses {
			if latest == nil || status.ID > latest.ID {
				latest = status
			}
		}
		return nil, int(resp.NextPage), nil
	})
	if err != nil || latest == nil {
		return "", err
	}
	return checkState(latest.Status), nil
}

var gitlabStates = map[v1alpha1.CheckState]gitlab.BuildStateValue{
	v1alpha1.CheckSuccess: gitlab.Success, v1alpha1.CheckPending: gitlab.Pending, v1alpha1.CheckFailure: gitlab.Failed,
}

func (g *gitlabHost) SetCheck(ctx context.Context, branch, commit string, state v1alpha1.CheckState) error {
	_, _, err := g.api.Commits.SetCommitStatus(g.project, commit, &gitlab.SetCommitStatusOptions{
		State: gitlabStates[state], Ref: &branch, Name: new(v1alpha1.CheckName), Description: new(checkDescriptions[state]),
	}, gitlab.WithContext(ctx))
	// GitLab refuses to make a pending status pending.
	if access.StatusCode(err) == http.StatusBadRequest {
		if has, _ := g.Check(ctx, commit); has == state {
			return nil
		}
	}
	return err
}

func (g *gitlabHost) Rights(ctx context.Context, branch string) (offer.Rights, error) {
	project, _, err := g.api.Projects.GetProject(g.project, nil, gitlab.WithContext(ctx))
	if err != nil {
		return offer.Rights{}, err
	}
	rights := offer.Rights{
		Provider:     v1alpha1.GitLab,
		PullRequests: offer.AnswerOf(project.MergeRequestsAccessLevel != gitlab.DisabledAccessControl),
		// A commit status is a job of the commit's pipeline.
		RequiresCheck: offer.AnswerOf(project.OnlyAllowMergeIfPipelineSucceeds),
	}
	b, _, err := g.api.Branches.GetBranch(g.project, branch, gitlab.WithContext(ctx))
	if access.StatusCode(err) == http.StatusNotFound {
		return rights, nil
	} else if err != nil {
		return rights, err
	}
	rights.Protected, rights.MayPush = offer.AnswerOf(b.Protected), offer.AnswerOf(b.CanPush)
	return rights, nil
}
