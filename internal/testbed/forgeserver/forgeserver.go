// Package forgeserver has stand-ins for GitHub and GitLab, which cannot run on loopback. They follow those hosts'
// API documentation for the calls that Sluice makes, and keep the repository with the real Git.
package forgeserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// Token is the only one that the API takes.
const Token = "stand-in-token-0123456789"

// PullRequest is one as the host keeps it.
type PullRequest struct {
	Number                 int
	Branch, Base, Head     string
	Title, Description     string
	Open, Merged, Reviewed bool
	MergedAt               time.Time
	Comments               []string
}

// Rules protect the branch main.
type Rules struct{ NoPushes, Review, Check bool }

// Server is a host with one repository. Its methods are safe for concurrent use.
type Server struct {
	// URL is the repository's Git address.
	URL string
	// Now is the host's clock.
	Now func() time.Time

	repo *gitserver.Repo
	http *httptest.Server
	api  *http.ServeMux

	mu        sync.Mutex
	rules     Rules
	pulls     []*PullRequest
	statuses  map[string][]status
	calls     int
	intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

type status struct{ name, state string }

// Start serves a repository, whose name must have the form OWNER/NAME, with a provider's API beside it.
func Start(provider v1alpha1.Provider, repo *gitserver.Repo) *Server {
	s := &Server{Now: time.Now, repo: repo, api: http.NewServeMux(), statuses: map[string][]status{}}
	backend, _ := url.Parse(repo.URL) // It was built from a listener's address.
	project := strings.TrimSuffix(strings.TrimPrefix(backend.Path, "/"), ".git")
	if provider == v1alpha1.GitHub {
		s.routeGitHub(project)
	} else {
		s.routeGitLab(project)
	}
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: backend.Scheme, Host: backend.Host}))
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.calls++
		intercept := s.intercept
		s.mu.Unlock()
		if intercept != nil {
			intercept(w, r, s.api)
		} else {
			s.api.ServeHTTP(w, r)
		}
	})
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + backend.Path
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Intercept hands every later call of the API to f, which may pass it on to next. A nil f ends that.
func (s *Server) Intercept(f func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Calls counts those of the API.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Protect sets the rules. The API reports NoPushes, and leaves enforcing it to the test.
func (s *Server) Protect(rules Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = rules
}

// PullRequests returns all that there have been, the oldest first.
func (s *Server) PullRequests() (all []PullRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pr := range s.pulls {
		all = append(all, *s.refresh(pr))
	}
	return all
}

// Edit is a person's change of a pull request, such as a review or closing it.
func (s *Server) Edit(number int, edit func(*PullRequest)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.refresh(s.pulls[number-1]))
}

// Check returns the host's word for the state of Sluice's status of a commit, or "".
func (s *Server) Check(commit string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest(commit, v1alpha1.CheckName)
}

// SetStatus is another tool's.
func (s *Server) SetStatus(commit, name, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses[commit] = append(s.statuses[commit], status{name, state})
}

// Merge is a person's, who may pass over the rules. A squash gets that person's own message.
func (s *Server) Merge(number int, method v1alpha1.MergeMethod) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.merge(s.refresh(s.pulls[number-1]), method, "In my own words")
}

func (s *Server) latest(commit, name string) string {
	for _, found := range slices.Backward(s.statuses[commit]) {
		if found.name == name {
			return found.state
		}
	}
	return ""
}

func (s *Server) tip(branch string) string {
	hash, _ := s.repo.Git("rev-parse", "--verify", "--quiet", "refs/heads/"+branch) // A missing branch has none.
	return hash
}

// refresh follows the branch. Both hosts close a pull request whose branch is deleted, and keep its commit.
func (s *Server) refresh(pr *PullRequest) *PullRequest {
	if !pr.Open {
		return pr
	}
	head := s.tip(pr.Branch)
	if head != "" && head != pr.Head {
		_, _ = s.repo.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", pr.Number), head)
	}
	pr.Open, pr.Head = head != "", cmp.Or(head, pr.Head)
	return pr
}

var errInvalid = errors.New("a branch is missing, a pull request for it is open, or the description is too long")

func (s *Server) open(pr PullRequest, maxDescription int) (*PullRequest, error) {
	taken := slices.ContainsFunc(s.pulls, func(other *PullRequest) bool { return other.Open && other.Branch == pr.Branch })
	if taken || s.tip(pr.Branch) == "" || s.tip(pr.Base) == "" || len([]rune(pr.Description)) > maxDescription || len(pr.Title) > 255 {
		return nil, errInvalid
	}
	pr.Number, pr.Open = len(s.pulls)+1, true
	s.pulls = append(s.pulls, &pr)
	return s.refresh(&pr), nil
}

// lacks returns "review" or "check" if the rules want that for a merge.
func (s *Server) lacks(pr *PullRequest) string {
	switch {
	case s.rules.Review && !pr.Reviewed:
		return "review"
	case s.rules.Check && s.latest(pr.Head, v1alpha1.CheckName) != "success":
		return "check"
	}
	return ""
}

func (s *Server) merge(pr *PullRequest, method v1alpha1.MergeMethod, squashMessage string) error {
	if !pr.Open {
		return errors.New("it is not open")
	}
	base := s.tip(pr.Base)
	tree, err := s.repo.Git("merge-tree", "--write-tree", base, pr.Head)
	if err != nil {
		return err
	}
	args := []string{"commit-tree", tree, "-p", base, "-m", squashMessage}
	switch method {
	case v1alpha1.MergeByCommit:
		args = append(args[:4], "-p", pr.Head, "-m", fmt.Sprintf("Merge pull request #%d from %s\n\n%s", pr.Number, pr.Branch, pr.Title))
	case v1alpha1.MergeByRebase:
		if args[5], err = s.repo.Git("log", "-1", "--format=%B", pr.Head); err != nil {
			return err
		}
	}
	commit, err := s.repo.Git(args...)
	if err == nil {
		_, err = s.repo.Git("update-ref", "refs/heads/"+pr.Base, commit, base)
	}
	if err == nil {
		pr.Open, pr.Merged, pr.MergedAt = false, true, s.Now().Truncate(time.Second)
	}
	return err
}

// object is a JSON object.
type object = map[string]any

// call is one request to the API.
type call struct {
	*http.Request
	header http.Header
	body   object
	// pr is the one that the path numbers, if any.
	pr *PullRequest
}

func (c call) text(field string) string {
	value, _ := c.body[field].(string)
	return value
}

func failure(code int, message string) (int, any) { return code, object{"message": message} }

// handle serves a route, with the lock held.
func (s *Server) handle(pattern string, answer func(call) (code int, body any)) {
	s.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		c := call{Request: r, header: w.Header()}
		_ = json.NewDecoder(r.Body).Decode(&c.body) // A read has no body.
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number >= 1 && number <= len(s.pulls) {
			c.pr = s.refresh(s.pulls[number-1])
		}
		code, body := failure(http.StatusNotFound, "Not Found")
		if r.Header.Get("Authorization") != "Bearer "+Token {
			code, body = failure(http.StatusUnauthorized, "Bad credentials: "+r.Header.Get("Authorization"))
		} else if c.pr != nil || r.PathValue("number") == "" {
			code, body = answer(c)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body)
	})
}

// page returns the part of a list that c asks for, and names the next as both hosts do.
func (c call) page(all []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(size, 20), 100)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("X-Next-Page", query.Get("page"))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, all[min(len(all), (number-1)*size):min(len(all), number*size)]...)
}

func timeOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC()
}
