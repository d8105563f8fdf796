package check

import (
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
)

// RightsName names the check of what a deployment Repository may do at its host.
func RightsName(repo *v1alpha1.Repository) string {
	return "Rights of Repository " + repo.Namespace + "/" + repo.Name
}

// Rights judges whether a deployment Repository could publish, as far as its host tells.
func Rights(repo *v1alpha1.Repository, rights offer.Rights) Result {
	r := Result{Verdict: Broken, Message: "it may not push: " + rights.GitError, Advice: "Give its credentials write access."}
	if policy, branch := repo.Spec.PullRequest, repo.Spec.Git.Branch; rights.GitError == "" && policy == nil {
		r = pushRights(branch, rights)
	} else if rights.GitError == "" {
		r = pullRequestRights(branch, *policy, rights)
	}
	r.Name = RightsName(repo)
	return r
}

func pushRights(branch string, rights offer.Rights) Result {
	advice := fmt.Sprintf("Publish by pull request with `spec.pullRequest: {provider: %s}`, or let its credentials push there.",
		rights.Provider)
	switch {
	case rights.MayPush == offer.No:
		return Result{Verdict: Broken, Message: "the branch " + branch + " is protected, and takes no push of Sluice's", Advice: advice}
	case rights.Protected == offer.Yes && rights.MayPush == "":
		message := "the branch " + branch + " is protected, and the host does not say whether Sluice may push to it"
		return Result{Verdict: Warning, Message: message, Advice: advice}
	case rights.Protected == "":
		return Result{Verdict: OK, Message: "it may push, and the host names no protection of the branch " + branch}
	}
	return Result{Verdict: OK, Message: "it may push to the branch " + branch}
}

func pullRequestRights(branch string, policy v1alpha1.PullRequestPolicy, rights offer.Rights) Result {
	broken := func(message, advice string) Result { return Result{Verdict: Broken, Message: message, Advice: advice} }
	switch {
	case rights.NoBranch:
		return broken("the branch "+branch+" does not exist, so no pull request can be opened", "Push a first commit to it.")
	case rights.APIError != "":
		return broken(fmt.Sprintf("it cannot use the API of %s: %s", policy.Provider, rights.APIError),
			"Check spec.pullRequest, and that the token's scopes cover pull requests and commit statuses.")
	case rights.PullRequests == offer.No:
		return broken("the repository has pull requests turned off", "Turn them on at the host.")
	case policy.AutoMerge && rights.MayMerge == offer.No:
		return broken("autoMerge is on, but it may not merge into the branch "+branch, "Allow that in the branch's protection.")
	case rights.RequiresCheck == offer.No:
		return Result{
			Verdict: Warning, Message: "the branch " + branch + " does not require the status " + v1alpha1.CheckName +
				", so people can merge out of turn",
			Advice: "Make it a required check of the branch. On GitLab, turn on \"Pipelines must succeed\".",
		}
	}
	return Result{Verdict: OK, Message: "it may open pull requests into the branch " + branch}
}
