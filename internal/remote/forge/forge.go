// Package forge reaches the API of a Git host, for pull requests and commit statuses.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// Host is the API for one repository. Its errors hold no credentials.
type Host interface {
	offer.Host
	// Rights returns what the host tells of the repository and one of its branches, which may not exist.
	Rights(ctx context.Context, branch string) (offer.Rights, error)
	// Retry ends the wait that follows a refusal of the credentials.
	Retry()
}

// Options say how to reach a host.
type Options struct {
	Provider v1alpha1.Provider
	// APIURL may be "".
	APIURL string
	// Secret and Proxy are the data of Secrets, with Flux's keys.
	Secret, Proxy map[string][]byte
	// Hosts, if set, holds back calls while the host throttles, or refuses the credentials.
	Hosts *access.Hosts
}

// New returns the API of the repository at a Git address. It makes no connection.
func New(repository *url.URL, o Options) (Host, error) {
	api, project, err := locate(repository, o)
	if err != nil {
		return nil, err
	}
	t, err := newTransport(api, repository.Scheme == "ssh", o)
	if err != nil {
		return nil, err
	}
	owner, name, _ := strings.Cut(project, "/")
	switch o.Provider {
	case v1alpha1.Gitea:
		return &giteaHost{t, strings.TrimSuffix(api.String(), giteaPath), owner, name}, nil
	case v1alpha1.GitHub:
		return newGitHub(t, api, owner, name)
	}
	return newGitLab(t, api, project)
}

// The usual places of the APIs below a host's root.
const (
	giteaPath  = "/api/v1"
	githubPath = "/api/v3"
	gitlabPath = "/api/v4"
)

// locate returns the root of the API, and the repository's name there.
func locate(repository *url.URL, o Options) (api *url.URL, project string, err error) {
	segments := strings.Split(strings.TrimSuffix(strings.Trim(repository.Path, "/"), ".git"), "/")
	if len(segments) < 2 {
		return nil, "", errors.New("spec.git.url must end in the repository's owner and name")
	}
	root := url.URL{Scheme: repository.Scheme, Host: repository.Host}
	if repository.Scheme == "ssh" {
		root = url.URL{Scheme: "https", Host: strings.TrimSuffix(repository.Host, ":"+repository.Port())}
	}
	// Only GitLab has nested groups. Elsewhere, further segments are the host's own folder.
	folder := segments[:len(segments)-2]
	address := strings.TrimRight(o.APIURL, "/")
	switch o.Provider {
	case v1alpha1.Gitea:
		address = cmp.Or(address, root.JoinPath(append(slices.Clip(folder), giteaPath)...).String())
	case v1alpha1.GitHub:
		address = cmp.Or(address, strings.TrimSpace(string(o.Secret["githubAppBaseURL"])), githubAPI(root))
	default:
		address = cmp.Or(address, root.JoinPath(gitlabPath).String())
	}
	if api, err = url.Parse(address); err != nil || api.Hostname() == "" {
		return nil, "", errors.New("the address of the API is not a URL with a host")
	}
	if o.Provider != v1alpha1.GitLab {
		return api, strings.Join(segments[len(folder):], "/"), nil
	}
	project = "/" + strings.Join(segments, "/")
	if repository.Scheme != "ssh" {
		project = strings.TrimPrefix(project, strings.TrimSuffix(api.Path, gitlabPath)+"/")
	}
	return api, strings.TrimPrefix(project, "/"), nil
}

func githubAPI(root url.URL) string {
	host := strings.ToLower(root.Hostname())
	switch {
	case host == "github.com", host == "ssh.github.com", host == "www.github.com":
		return "https://api.github.com"
	case strings.HasSuffix(host, ".ghe.com"):
		return "https://api." + host
	}
	return root.JoinPath(githubPath).String()
}

// checkDescriptions hold no times, since a status is set only when its state changes.
var checkDescriptions = map[v1alpha1.CheckState]string{
	v1alpha1.CheckSuccess: "The release stands, and it is its turn.",
	v1alpha1.CheckPending: "Do not merge now: a window, a freeze or a change of its inputs holds it. `sluice status` has more.",
	v1alpha1.CheckFailure: "Sluice has withdrawn this change.",
}

// Limits on a list. Only a host that is broken gets to the last page.
const (
	pageSize = 50
	maxPages = 200
)

// search goes through the pages of a list, until look finds something or has no next page to name.
func search[T any](look func(page int) (found *T, next int, err error)) (*T, error) {
	page := 1
	for range maxPages {
		found, next, err := look(page)
		if err != nil || found != nil || next == 0 {
			return found, err
		}
		page = next
	}
	return nil, fmt.Errorf("the list has more than %d pages", maxPages)
}

// pullRequest finishes what a host has answered. Its address ends up in links, so only one of the web stays.
func pullRequest(pr offer.PullRequest) (offer.PullRequest, error) {
	u, err := url.Parse(pr.URL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || len(u.String()) > 2048 || pr.Number <= 0 {
		return offer.PullRequest{}, errors.New("the answer is no pull request with a number and a web address")
	}
	u.User = nil
	pr.URL = u.String()
	return pr, nil
}

// missing turns a 404 into offer.ErrNoPullRequest.
func missing(err error) error {
	if access.StatusCode(err) == http.StatusNotFound {
		return offer.ErrNoPullRequest
	}
	return err
}

// refusal tells a host's rules from its faults.
func refusal(err error) error {
	switch access.StatusCode(err) {
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusConflict, http.StatusUnprocessableEntity:
		failed, _ := errors.AsType[*apiError](err)
		return &offer.RefusedError{Why: cmp.Or(failed.message, failed.StatusError.Error())}
	}
	return err
}

// firstAllowed prefers a merge commit, which keeps the signature of Sluice's own.
func firstAllowed(merge, squash bool) v1alpha1.MergeMethod {
	switch {
	case merge:
		return v1alpha1.MergeByCommit
	case squash:
		return v1alpha1.MergeBySquash
	}
	return v1alpha1.MergeByRebase
}

// checkState reads a host's word for a state. Any that Sluice does not set counts as pending.
func checkState(state string) v1alpha1.CheckState {
	switch state {
	case "success":
		return v1alpha1.CheckSuccess
	case "failure", "failed":
		return v1alpha1.CheckFailure
	}
	return v1alpha1.CheckPending
}
