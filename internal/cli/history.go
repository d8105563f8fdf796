package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

func newHistoryCommand() *cobra.Command {
	var cluster Cluster
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "history [set/NAME | hydration/NAME]",
		Short: "List what was published, when, and on whose approval",
		Long: `List the last ten publications of a Hydration, or of each site of a set, the
newest first. Without an argument, look at the whole namespace. "git log" on the
deployment repository has all of them.`,
		Example: `  # One line for each commit, with the number of sites that it changed.
  sluice history set/upf

  # One site.
  sluice history hydration/upf-site-00007

  # Every set and Hydration, for a script.
  sluice history -A -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, sites, err := cluster.sitesOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			subjectOf, table, withSites := ownerOf, cluster.table(), true
			if len(args) > 0 {
				parsed, _ := parseSubject(args[0]) // sitesOf has accepted it.
				subjectOf = func(*v1alpha1.Hydration) string { return place }
				table.Skip, withSites = 2, parsed.Kind == v1alpha1.PackageVariantSetKind
			}
			switch out, commits := cmd.OutOrStdout(), groupByCommit(sites, subjectOf); {
			case output.structured():
				return output.encode(out, listCommits(commits))
			case len(commits) == 0:
				fmt.Fprintf(out, "The sites of %s have published nothing yet.\n", place)
				return nil
			default:
				return printHistory(out, table, commits, withSites)
			}
		},
	}
	cluster.addListFlags(cmd.Flags())
	output.addTo(cmd)
	return cmd
}

// ownerOf spells h's set, or else h.
func ownerOf(h *v1alpha1.Hydration) string {
	if set := h.OwningSet(); set != "" {
		return spellSubject(v1alpha1.PackageVariantSetKind, set)
	}
	return spellSubject(v1alpha1.HydrationKind, h.Name)
}

type commitKey struct{ namespace, subject, hash string }

// commit sums up the publications of one subject in one commit.
type commit struct {
	commitKey
	time time.Time
	// later is the most publications that a site has had since. It orders the
	// commits of one second.
	later                int
	revisions, approvers sets.Set[string]
	// These count sites.
	sites, emergency, rollback, healthy, failed, pending int
}

// groupByCommit returns the newest commit first.
func groupByCommit(sites []v1alpha1.Hydration, subjectOf func(*v1alpha1.Hydration) string) []*commit {
	commits := map[commitKey]*commit{}
	for _, h := range sites {
		subject := subjectOf(&h)
		for i, p := range h.Status.History {
			key := commitKey{h.Namespace, subject, p.Commit}
			if commits[key] == nil {
				commits[key] = &commit{commitKey: key, time: p.Time.Time, revisions: sets.New[string](), approvers: sets.New[string]()}
			}
			commits[key].add(p, i)
		}
	}
	return slices.SortedFunc(maps.Values(commits), func(a, b *commit) int {
		return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.later, b.later),
			slices.Compare([]string{a.hash, a.namespace, a.subject}, []string{b.hash, b.namespace, b.subject}))
	})
}

func (c *commit) add(p v1alpha1.Publication, later int) {
	c.sites++
	c.later = max(c.later, later)
	if p.Time.Time.Before(c.time) {
		c.time = p.Time.Time
	}
	c.revisions.Insert(cmp.Or(p.Revision, "-"))
	if c.approvers.Insert(p.Approvers...); len(p.Approvers) == 0 {
		c.approvers.Insert("automatic")
	}
	if p.Emergency {
		c.emergency++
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
func (c *commit) health() string {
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

// share says for how many of its sites something holds.
func (c *commit) share(n int) string {
	switch n {
	case 0:
		return "-"
	case c.sites:
		return "yes"
	}
	return fmt.Sprintf("%d of %d", n, c.sites)
}

// listedCommit is one line of `history`. Its numbers count sites.
type listedCommit struct {
	Namespace string   `json:"namespace"`
	Subject   string   `json:"subject"`
	Commit    string   `json:"commit"`
	Time      string   `json:"time"`
	Revisions []string `json:"revisions"`
	Approvers []string `json:"approvers"`
	Sites     int      `json:"sites"`
	Emergency int      `json:"emergency"`
	Rollback  int      `json:"rollback"`
	Healthy   int      `json:"healthy"`
	Unhealthy int      `json:"unhealthy"`
}

func listCommits(commits []*commit) []listedCommit {
	listed := []listedCommit{}
	for _, c := range commits {
		listed = append(listed, listedCommit{
			c.namespace, c.subject, c.hash, c.time.UTC().Format(time.RFC3339), sets.List(c.revisions), sets.List(c.approvers),
			c.sites, c.emergency, c.rollback, c.healthy, c.failed,
		})
	}
	return listed
}

func printHistory(out io.Writer, table *text.Table, commits []*commit, withSites bool) error {
	row := func(cells ...string) {
		if !withSites {
			cells = slices.Delete(cells, 4, 5)
		}
		table.Row(cells...)
	}
	row("NAMESPACE", "SUBJECT", "COMMIT", "TIME", "SITES", "REVISION", "APPROVERS", "EMERGENCY", "ROLLBACK", "HEALTHY")
	for _, c := range commits {
		row(c.namespace, c.subject, blob.Short(c.hash, shortCommit), c.time.UTC().Format(time.RFC3339), strconv.Itoa(c.sites),
			text.Names(sets.List(c.revisions), len(c.revisions)), strings.Join(sets.List(c.approvers), ", "),
			c.share(c.emergency), c.share(c.rollback), c.health())
	}
	return table.Print(out)
}
