package forgeserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// routeGitHub serves the REST API where GitHub Enterprise Server has it. The token is an
// administrator's, so a merge is not held to the rules, and only mergeable_state tells of them.
func (s *Server) routeGitHub(project string) {
	root := " /api/v3/repos/" + project
	s.handle("GET"+root, func(call) (int, any) {
		return http.StatusOK, object{"id": 1, "full_name": project, "allow_merge_commit": false, "allow_squash_merge": true}
	})
	s.handle("GET"+root+"/branches/{branch}", s.githubBranch)
	s.handle("GET"+root+"/rules/branches/{branch}", func(c call) (int, any) {
		var rules []object
		if s.rules.Check {
			checks := object{"required_status_checks": []object{{"context": v1alpha1.CheckName}}}
			rules = append(rules, object{"type": "required_status_checks", "parameters": checks})
		}
		return http.StatusOK, c.page(rules)
	})
	s.handle("GET"+root+"/pulls", func(c call) (int, any) {
		var found []object
		_, branch, _ := strings.Cut(c.FormValue("head"), ":")
		for _, pr := range s.pulls {
			if pr.Branch == branch && (s.refresh(pr).Open || c.FormValue("state") == "all") {
				found = append(found, s.githubSummary(pr))
			}
		}
		return http.StatusOK, c.page(found)
	})
	s.handle("POST"+root+"/pulls", func(c call) (int, any) {
		proposal := PullRequest{Branch: c.text("head"), Base: c.text("base"), Title: c.text("title"), Description: c.text("body")}
		pr, err := s.open(proposal, 65_536)
		if err != nil {
			return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"message": err.Error()}}}
		}
		return http.StatusCreated, s.githubPull(pr)
	})
	s.handle("GET"+root+"/pulls/{number}", func(c call) (int, any) { return http.StatusOK, s.githubPull(c.pr) })
	s.handle("PATCH"+root+"/pulls/{number}", func(c call) (int, any) {
		c.pr.Open = c.pr.Open && c.text("state") != "closed"
		return http.StatusOK, s.githubPull(c.pr)
	})
	s.handle("PUT"+root+"/pulls/{number}/merge", s.githubMerge)
	s.handle("POST"+root+"/issues/{number}/comments", func(c call) (int, any) {
		c.pr.Comments = append(c.pr.Comments, c.text("body"))
		return http.StatusCreated, object{"id": len(c.pr.Comments)}
	})
	s.handle("POST"+root+"/statuses/{sha}", func(c call) (int, any) {
		if !slices.Contains([]string{"error", "failure", "pending", "success"}, c.text("state")) || len(c.text("description")) > 140 {
			return failure(http.StatusUnprocessableEntity, "Validation Failed")
		}
		s.statuses[c.PathValue("sha")] = append(s.statuses[c.PathValue("sha")], status{c.text("context"), c.text("state")})
		return http.StatusCreated, c.body
	})
	s.handle("GET"+root+"/commits/{sha}/status", func(c call) (int, any) {
		var latest []object
		seen := map[string]bool{}
		for _, found := range slices.Backward(s.statuses[c.PathValue("sha")]) {
			if !seen[found.name] {
				latest = append(latest, object{"context": found.name, "state": found.state})
			}
			seen[found.name] = true
		}
		return http.StatusOK, object{"total_count": len(latest), "statuses": c.page(latest)}
	})
}

func (s *Server) githubBranch(c call) (int, any) {
	if s.tip(c.PathValue("branch")) == "" {
		return failure(http.StatusNotFound, "Branch not found")
	}
	return http.StatusOK, object{"name": c.PathValue("branch"), "protected": s.rules != Rules{}}
}

// githubSummary is a pull request as a list has it.
func (s *Server) githubSummary(pr *PullRequest) object {
	return object{
		"number": pr.Number, "html_url": fmt.Sprintf("%s/pull/%d", strings.TrimSuffix(s.URL, ".git"), pr.Number),
		"state": map[bool]string{true: "open", false: "closed"}[pr.Open], "merged_at": timeOrNull(pr.MergedAt),
		"head": object{"ref": pr.Branch, "sha": pr.Head, "repo": object{"id": 1}}, "base": object{"ref": pr.Base, "repo": object{"id": 1}},
	}
}

func (s *Server) githubPull(pr *PullRequest) object {
	o := s.githubSummary(pr)
	o["merged"], o["mergeable_state"] = pr.Merged, "clean"
	if s.lacks(pr) != "" {
		o["mergeable_state"] = "blocked"
	}
	return o
}

func (s *Server) githubMerge(c call) (int, any) {
	method := map[string]v1alpha1.MergeMethod{"squash": v1alpha1.MergeBySquash, "rebase": v1alpha1.MergeByRebase}[c.text("merge_method")]
	switch sha := c.text("sha"); {
	case sha != "" && sha != c.pr.Head:
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case method == "":
		return failure(http.StatusMethodNotAllowed, "Merge commits are not allowed on this repository.")
	case s.merge(c.pr, method, fmt.Sprintf("%s (#%d)", c.pr.Title, c.pr.Number)) != nil:
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	return http.StatusOK, object{"merged": true, "sha": s.tip(c.pr.Base)}
}
