package porch

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

type repositorySpec struct {
	Description string `json:"description"`
	Deployment  bool   `json:"deployment"`
	Type        string `json:"type"`
	Content     string `json:"content"`
	Sync        struct {
		Schedule  string `json:"schedule"`
		RunOnceAt string `json:"runOnceAt"`
	} `json:"sync"`
	Git struct {
		Repo      string                   `json:"repo"`
		Branch    string                   `json:"branch"`
		Directory string                   `json:"directory"`
		SecretRef v1alpha1.SecretReference `json:"secretRef"`
		Author    string                   `json:"author"`
		Email     string                   `json:"email"`
		// Sluice always creates a missing branch.
		CreateBranch bool `json:"createBranch"`
	} `json:"git"`
	OCI map[string]any `json:"oci"`
}

func (c *converter) repository() *v1alpha1.Repository {
	from := decode[repositorySpec](c)
	spec, git := from.Spec, from.Spec.Git
	switch {
	case spec.Content != "" && spec.Content != "Package":
		c.fail("spec.content", "Sluice has no repositories of this content: functions are built in, or supplied with --functions")
	case spec.Type != "git" && (spec.Type != "" || spec.OCI != nil):
		c.fail("spec.type", "Sluice reads kpt packages from Git or a Flux source: move them to Git, or name an OCIRepository in sourceRef")
	case spec.OCI != nil:
		c.note("spec.oci", "dropped: the type is git")
	}
	to := &v1alpha1.Repository{TypeMeta: typeMeta(RepositoryKind.Kind), ObjectMeta: c.metadata(from.Metadata)}
	to.Spec = v1alpha1.RepositorySpec{
		Git:        v1alpha1.GitRemote{URL: c.address(git.Repo), Branch: git.Branch, Directory: strings.Trim(git.Directory, "/")},
		Deployment: spec.Deployment,
	}
	if spec.Description != "" {
		to.Annotations["kubernetes.io/description"] = spec.Description
	}
	if git.SecretRef.Name != "" {
		to.Spec.SecretRef = &git.SecretRef
	}
	if author := (v1alpha1.CommitPolicy{AuthorName: git.Author, AuthorEmail: git.Email}); spec.Deployment {
		to.Spec.Commit = author
	} else if author != (v1alpha1.CommitPolicy{}) {
		c.note("spec.git", "dropped: author and email, since Sluice commits only where deployment is true")
	}
	to.Spec.Interval.Duration = interval(spec.Sync.Schedule)
	if to.Spec.Interval.Duration == 0 && spec.Sync.Schedule != "" {
		c.note("spec.sync.schedule", "dropped: it is no plain interval; Sluice polls every minute, or as spec.interval says")
	}
	if spec.Sync.RunOnceAt != "" {
		c.note("spec.sync.runOnceAt", `dropped: "sluice reconcile" polls at once`)
	}
	return to
}

var scpAddress = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)

// address quotes nothing in its messages, since an address can hold a password.
func (c *converter) address(repo string) string {
	const field = "spec.git.repo"
	c.require(field, repo)
	repo = scpAddress.ReplaceAllString(repo, "ssh://$1/$2")
	if text.HasSlashedLogin(repo) {
		c.fail(field, "must hold no credentials: put username and password into a Secret, and write an @ of the path as %s", "%40")
		return ""
	}
	u, err := url.Parse(repo)
	if err != nil || u.Host == "" || strings.Contains(repo, "?") || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh" {
		c.fail(field, "must start with https://, http:// or ssh://, and have no query")
		return ""
	}
	if _, hasPassword := u.User.Password(); hasPassword || u.User != nil && u.Scheme != "ssh" {
		c.note(field, "dropped: the login in the address; put username and password into a Secret, and name it in secretRef")
		u.User = url.User(u.User.Username())
		if u.Scheme != "ssh" {
			u.User = nil
		}
	}
	if u.Scheme == "ssh" {
		c.note(field, "over SSH, the Secret needs the keys identity and known_hosts")
	}
	return u.String()
}

var (
	everyMinutes = regexp.MustCompile(`^\*(?:/(\d{1,2}))? \* \* \* \*$`)
	everyHours   = regexp.MustCompile(`^\d+ \*(?:/(\d{1,2}))? \* \* \*$`)
)

// interval returns the time between the runs of a cron schedule, or 0 if it has
// none of the usual forms.
func interval(schedule string) time.Duration {
	schedule = strings.Join(strings.Fields(schedule), " ")
	if every, ok := strings.CutPrefix(schedule, "@every "); ok {
		d, _ := time.ParseDuration(every) // It is 0 if that fails.
		return max(d, 0)
	} else if schedule == "@hourly" {
		return time.Hour
	}
	for unit, form := range map[time.Duration]*regexp.Regexp{time.Minute: everyMinutes, time.Hour: everyHours} {
		if match := form.FindStringSubmatch(schedule); match != nil {
			n, _ := strconv.Atoi(cmp.Or(match[1], "1")) // It has two digits at most.
			return time.Duration(n) * unit
		}
	}
	return 0
}
