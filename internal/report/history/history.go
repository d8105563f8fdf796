// Package history sums up the sites' publications by commit.
package history

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

const shortCommit = 12

type commitKey struct{ namespace, subject, hash string }

// Commit sums up the publications of one subject in one commit.
type Commit struct {
	commitKey
	time time.Time
	// later is the highest number of publications that any of the sites has had since.
	// It orders the commits of one second.
	later                          int
	revisions, approvers, comments sets.Set[string]
	// folders are those of the sites, which can each have several packages.
	folders sets.Set[[2]string]
	// These count packages.
	sites, emergency, outOfTurn, rollback, healthy, failed, pending int
}

// Group returns one Commit for each commit and subject, the newest first. subjectOf
// names the subject that a site is counted under.
func Group(sites []v1alpha1.Hydration, subjectOf func(*v1alpha1.Hydration) string) []*Commit {
	commits := map[commitKey]*Commit{}
	for _, h := range sites {
		subject := subjectOf(&h)
		for i, p := range h.Status.History {
			key := commitKey{h.Namespace, subject, p.Commit}
			if commits[key] == nil {
				commits[key] = &Commit{
					commitKey: key, time: p.Time.Time,
					revisions: sets.New[string](), approvers: sets.New[string](), comments: sets.New[string](),
					folders: sets.New[[2]string](),
				}
			}
			commits[key].add(p, i)
			commits[key].folders.Insert([2]string{h.Spec.Downstream.Repo, h.Spec.Downstream.SiteFolder()})
		}
	}
	return slices.SortedFunc(maps.Values(commits), func(a, b *Commit) int {
		return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.later, b.later),
			slices.Compare([]string{a.hash, a.namespace, a.subject}, []string{b.hash, b.namespace, b.subject}))
	})
}

func (c *Commit) add(p v1alpha1.Publication, later int) {
	c.sites++
	c.later = max(c.later, later)
	if p.Time.Time.Before(c.time) {
		c.time = p.Time.Time
	}
	c.revisions.Insert(cmp.Or(p.Revision, "-"))
	c.approvers.Insert(p.Approvers...)
	c.comments.Insert(p.Comments...)
	if len(p.Approvers) == 0 {
		c.approvers.Insert("automatic")
	}
	if p.Emergency {
		c.emergency++
	}
	if p.OutOfTurn {
		c.outOfTurn++
	}
	if p.Rollback {
		c.rollback++
	}
	switch {
	case p.Health == v1alpha1.HealthHealthy:
		c.healthy++
	case p.Health.Failed():
		c.failed++
	case p.Health == v1alpha1.HealthPending:
		c.pending++
	}
}

// health tells a version that failed from one without a verdict or a check.
func (c *Commit) health() string {
	switch {
	case c.failed == c.sites:
		return "no"
	case c.failed > 0:
		return fmt.Sprintf("%d of %d, %d failed", c.healthy, c.sites, c.failed)
	case c.healthy == 0 && c.pending > 0:
		return "no verdict"
	}
	return c.share(c.healthy)
}

// share says for how many of the commit's sites something holds.
func (c *Commit) share(n int) string {
	switch n {
	case 0:
		return "-"
	case c.sites:
		return "yes"
	}
	return fmt.Sprintf("%d of %d", n, c.sites)
}

// Entry is a Commit as `sluice history -o json` prints it. Its numbers count sites.
type Entry struct {
	Namespace string   `json:"namespace"`
	Subject   string   `json:"subject"`
	Commit    string   `json:"commit"`
	Time      string   `json:"time"`
	Revisions []string `json:"revisions"`
	Approvers []string `json:"approvers"`
	Comments  []string `json:"comments,omitempty"`
	Sites     int      `json:"sites"`
	Emergency int      `json:"emergency"`
	OutOfTurn int      `json:"outOfTurn,omitempty"`
	Rollback  int      `json:"rollback"`
	Healthy   int      `json:"healthy"`
	Unhealthy int      `json:"unhealthy"`
}

// Entries returns the commits for a program to read. The result is never nil.
func Entries(commits []*Commit) []Entry {
	entries := []Entry{}
	for _, c := range commits {
		entries = append(entries, Entry{
			Namespace: c.namespace, Subject: c.subject, Commit: c.hash, Time: c.time.UTC().Format(time.RFC3339),
			Revisions: sets.List(c.revisions), Approvers: sets.List(c.approvers), Comments: sets.List(c.comments),
			Sites: c.sites, Emergency: c.emergency, Rollback: c.rollback, Healthy: c.healthy, Unhealthy: c.failed,
			OutOfTurn: c.outOfTurn,
		})
	}
	return entries
}

// Print prints a row for each commit. withSites adds the column SITES. COMMENT is there if any commit has one.
func Print(out io.Writer, table *text.Table, commits []*Commit, withSites bool) error {
	withComments := slices.ContainsFunc(commits, func(c *Commit) bool { return len(c.comments) > 0 })
	row := func(cells ...string) {
		if !withComments {
			cells = cells[:len(cells)-1]
		}
		if !withSites {
			cells = slices.Delete(cells, 4, 5)
		}
		table.Row(cells...)
	}
	row("NAMESPACE", "SUBJECT", "COMMIT", "TIME", "SITES", "REVISION", "APPROVERS", "EMERGENCY", "ROLLBACK", "HEALTHY", "COMMENT")
	for _, c := range commits {
		sites := strconv.Itoa(c.sites)
		if len(c.folders) < c.sites {
			sites = fmt.Sprintf("%d (%s)", len(c.folders), text.Count(c.sites, "package"))
		}
		approvers := strings.Join(sets.List(c.approvers), ", ")
		if c.outOfTurn > 0 {
			approvers += " (merged out of turn)"
		}
		row(c.namespace, c.subject, blob.Short(c.hash, shortCommit), c.time.UTC().Format(time.RFC3339), sites,
			text.Names(sets.List(c.revisions), len(c.revisions)), approvers,
			c.share(c.emergency), c.share(c.rollback), c.health(), strings.Join(sets.List(c.comments), "; "))
	}
	return table.Print(out)
}
