package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v88/github"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

type githubHost struct {
	*transport
	api         *github.Client
	owner, name string
}

func newGitHub(t *transport, address *url.URL, owner, name string) (Host, error) {
	// The transport keeps to rate limits, for all Repositories together.
	api, err := github.NewClient(
		github.WithHTTPClient(t.client()), github.WithURLs(new(address.String()+"/"), nil), github.WithDisableRateLimitCheck(),
	)
	return &githubHost{t, api, owner, name}, err
}

// githubBlocks explains each mergeable_state in which GitHub's rules forbid a merge.
var githubBlocks = map[string]string{
	"blocked": "a review or a required check is missing",
	"behind":  "the branch must be up to date, so close this one and run `sluice reconcile`",
	"dirty":   "it has conflicts",
	"draft":   "it is a draft",
}

func fromGitHub(pr *github.PullRequest, _ *github.Response, err error) (offer.PullRequest, error) {
	if err != nil {
		return offer.PullRequest{}, err
	}
	out := offer.PullRequest{
		Number: int64(pr.GetNumber()), URL: pr.GetHTMLURL(),
		Branch: pr.GetHead().GetRef(), Head: pr.GetHead().GetSHA(), Base: pr.GetBase().GetRef(),
		// A list has merged_at, but not merged.
		Open: pr.GetState() == "open", Merged: pr.MergedAt != nil, MergedAt: pr.GetMergedAt().Time,
	}
	if state := pr.GetMergeableState(); !slices.Contains([]string{"clean", "unstable", "has_hooks"}, state) {
		out.Blocked = "GitHub has yet to check it"
		if why, known := githubBlocks[state]; known {
			out.Blocked = why
		}
	}
	return pullRequest(out)
}

func (g *githubHost) Get(ctx context.Context, number int64) (offer.PullRequest, error) {
	pr, err := fromGitHub(g.api.PullRequests.Get(ctx, g.owner, g.name, int(number)))
	return pr, missing(err)
}

func (g *githubHost) Find(ctx context.Context, branch, _ string) (offer.PullRequest, error) {
	found, err := search(func(page int) (*github.PullRequest, int, error) {
		// The oldest is Sluice's, if someone has opened a second one from the branch.
		list, resp, err := g.api.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
			State: "all", Head: g.owner + ":" + branch, Direction: "asc", ListOptions: github.ListOptions{Page: page, PerPage: pageSize},
		})
		if err != nil {
			return nil, 0, err
		}
		// GitHub ignores a filter whose owner it does not know, as after a rename.
		isOurs := func(pr *github.PullRequest) bool { return pr.GetHead().GetRef() == branch && !isFork(pr) }
		if i := slices.IndexFunc(list, isOurs); i >= 0 {
			return list[i], 0, nil
		}
		return nil, resp.NextPage, nil
	})
	if err == nil && found == nil {
		err = offer.ErrNoPullRequest
	}
	return fromGitHub(found, nil, err)
}

func isFork(pr *github.PullRequest) bool {
	return pr.GetHead().GetRepo().GetID() != pr.GetBase().GetRepo().GetID()
}

func (g *githubHost) Open(ctx context.Context, p offer.Proposal) (offer.PullRequest, error) {
	proposal := &github.NewPullRequest{Title: &p.Title, Head: &p.Branch, Base: &p.Base, Body: &p.Description}
	return fromGitHub(g.api.PullRequests.Create(ctx, g.owner, g.name, proposal))
}

func (g *githubHost) Comment(ctx context.Context, number int64, text string) error {
	_, _, err := g.api.Issues.CreateComment(ctx, g.owner, g.name, int(number), &github.IssueComment{Body: &text})
	return err
}

func (g *githubHost) Close(ctx context.Context, number int64) error {
	_, _, err := g.api.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{State: new("closed")})
	return err
}

func (g *githubHost) Merge(ctx context.Context, m offer.Merge) error {
	if m.Method == "" {
		repo, _, err := g.api.Repositories.Get(ctx, g.owner, g.name)
		if err != nil {
			return err
		}
		// GitHub hides these settings from some tokens.
		m.Method = firstAllowed(repo.AllowMergeCommit == nil || *repo.AllowMergeCommit, repo.GetAllowSquashMerge())
	}
	options := &github.PullRequestOptions{SHA: m.Head, MergeMethod: strings.ToLower(string(m.Method))}
	_, _, err := g.api.PullRequests.Merge(ctx, g.owner, g.name, int(m.Number), "", options)
	return refusal(err)
}

func (g *githubHost) Check(ctx context.Context, commit string) (v1alpha1.CheckState, error) {
	status, err := search(func(page int) (*github.RepoStatus, int, error) {
		options := &github.ListOptions{Page: page, PerPage: pageSize}
		all, resp, err := g.api.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, options)
		if err != nil {
			return nil, 0, err
		}
		if i := slices.IndexFunc(all.Statuses, func(s *github.RepoStatus) bool { return s.GetContext() == v1alpha1.CheckName }); i >= 0 {
			return all.Statuses[i], 0, nil
		}
		return nil, resp.NextPage, nil
	})
	if err != nil || status == nil {
		return "", err
	}
	return checkState(status.GetState()), nil
}

func (g *githubHost) SetCheck(ctx context.Context, _, commit string, state v1alpha1.CheckState) error {
	_, _, err := g.api.Repositories.CreateStatus(ctx, g.owner, g.name, commit, github.RepoStatus{
		State: new(strings.ToLower(string(state))), Context: new(v1alpha1.CheckName), Description: new(checkDescriptions[state]),
	})
	return err
}

// Rights leaves MayPush and MayMerge open for a protected branch: GitHub tells only administrators who may bypass its rules.
func (g *githubHost) Rights(ctx context.Context, branch string) (offer.Rights, error) {
	if _, _, err := g.api.Repositories.Get(ctx, g.owner, g.name); err != nil {
		return offer.Rights{}, err
	}
	rights := offer.Rights{Provider: v1alpha1.GitHub}
	b, _, err := g.api.Repositories.GetBranch(ctx, g.owner, g.name, branch, 0)
	if access.StatusCode(err) == http.StatusNotFound {
		return rights, nil
	} else if err != nil {
		return rights, err
	}
	required := b.GetProtection().GetRequiredStatusChecks().GetContexts()
	protected := b.GetProtected()
	_, err = search(func(page int) (*github.BranchRules, int, error) {
		options := &github.ListOptions{Page: page, PerPage: pageSize}
		rules, resp, err := g.api.Repositories.ListRulesForBranch(ctx, g.owner, g.name, branch, options)
		if err != nil {
			return nil, 0, err
		}
		protected = protected || len(rules.PullRequest)+len(rules.Update)+len(rules.RequiredStatusChecks) > 0
		for _, rule := range rules.RequiredStatusChecks {
			for _, check := range rule.Parameters.RequiredStatusChecks {
				required = append(required, check.Context)
			}
		}
		return nil, resp.NextPage, nil
	})
	// An older server, or a plan without rulesets, has no such list.
	if code := access.StatusCode(err); code == http.StatusNotFound || code == http.StatusForbidden {
		err = nil
	}
	rights.Protected, rights.RequiresCheck = offer.AnswerOf(protected), offer.AnswerOf(slices.Contains(required, v1alpha1.CheckName))
	return rights, err
}
