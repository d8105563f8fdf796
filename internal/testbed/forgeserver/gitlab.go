package forgeserver

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// routeGitLab serves version 4 of the REST API.
func (s *Server) routeGitLab(project string) {
	root := " /api/v4/projects/" + url.PathEscape(project)
	s.handle("GET"+root, func(call) (int, any) {
		return http.StatusOK, object{
			"id": 1, "merge_requests_access_level": "enabled", "only_allow_merge_if_pipeline_succeeds": s.rules.Check,
		}
	})
	s.handle("GET"+root+"/repository/branches/{branch}", func(c call) (int, any) {
		if s.tip(c.PathValue("branch")) == "" {
			return failure(http.StatusNotFound, "404 Branch Not Found")
		}
		return http.StatusOK, object{"name": c.PathValue("branch"), "protected": s.rules != Rules{}, "can_push": !s.rules.NoPushes}
	})
	s.handle("GET"+root+"/merge_requests", func(c call) (int, any) {
		var found []object
		for _, pr := range s.pulls {
			if pr.Branch == c.FormValue("source_branch") {
				found = append(found, s.gitlabRequest(s.refresh(pr)))
			}
		}
		return http.StatusOK, c.page(found)
	})
	s.handle("POST"+root+"/merge_requests", func(c call) (int, any) {
		pr, err := s.open(PullRequest{
			Branch: c.text("source_branch"), Base: c.text("target_branch"), Title: c.text("title"), Description: c.text("description"),
		}, 1_048_576)
		if err != nil {
			return http.StatusConflict, object{"message": []string{err.Error()}}
		}
		// The diff is worked out later, and with it these.
		created := s.gitlabRequest(pr)
		created["sha"], created["detailed_merge_status"] = nil, "preparing"
		return http.StatusCreated, created
	})
	s.handle("GET"+root+"/merge_requests/{number}", func(c call) (int, any) { return http.StatusOK, s.gitlabRequest(c.pr) })
	s.handle("PUT"+root+"/merge_requests/{number}", func(c call) (int, any) {
		c.pr.Open = c.pr.Open && c.text("state_event") != "close"
		return http.StatusOK, s.gitlabRequest(c.pr)
	})
	s.handle("PUT"+root+"/merge_requests/{number}/merge", s.gitlabMerge)
	s.handle("POST"+root+"/merge_requests/{number}/notes", func(c call) (int, any) {
		c.pr.Comments = append(c.pr.Comments, c.text("body"))
		return http.StatusCreated, object{"id": len(c.pr.Comments)}
	})
	s.handle("POST"+root+"/statuses/{sha}", s.gitlabSetStatus)
	s.handle("GET"+root+"/repository/commits/{sha}/statuses", func(c call) (int, any) {
		var found []object
		for i, one := range s.statuses[c.PathValue("sha")] {
			if name := c.FormValue("name"); name == "" || name == one.name {
				found = append(found, object{"id": i + 1, "name": one.name, "status": one.state})
			}
		}
		return http.StatusOK, c.page(found)
	})
}

func (s *Server) gitlabRequest(pr *PullRequest) object {
	state := map[bool]string{true: "opened", false: "closed"}[pr.Open]
	if pr.Merged {
		state = "merged"
	}
	return object{
		"iid": pr.Number, "web_url": fmt.Sprintf("%s/-/merge_requests/%d", strings.TrimSuffix(s.URL, ".git"), pr.Number),
		"state": state, "merged_at": timeOrNull(pr.MergedAt), "sha": pr.Head,
		"source_branch": pr.Branch, "target_branch": pr.Base, "source_project_id": 1, "target_project_id": 1,
		"detailed_merge_status": map[string]string{"": "mergeable", "review": "not_approved", "check": "ci_must_pass"}[s.lacks(pr)],
	}
}

func (s *Server) gitlabMerge(c call) (int, any) {
	method := v1alpha1.MergeByCommit
	if c.body["squash"] == true {
		method = v1alpha1.MergeBySquash
	}
	switch sha := c.text("sha"); {
	case !c.pr.Open || s.lacks(c.pr) != "":
		return failure(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	case sha != "" && sha != c.pr.Head:
		return failure(http.StatusConflict, "SHA does not match HEAD of source branch")
	case s.merge(c.pr, method, c.pr.Title) != nil:
		return failure(http.StatusUnprocessableEntity, "Branch cannot be merged")
	}
	return http.StatusOK, s.gitlabRequest(c.pr)
}

func (s *Server) gitlabSetStatus(c call) (int, any) {
	sha, state := c.PathValue("sha"), c.text("state")
	switch {
	case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, state):
		return http.StatusBadRequest, object{"error": "state does not have a valid value"}
	case state == "pending" && s.latest(sha, c.text("name")) == state:
		return failure(http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
	}
	s.statuses[sha] = append(s.statuses[sha], status{c.text("name"), state})
	return http.StatusCreated, object{"id": len(s.statuses[sha]), "status": state}
}
