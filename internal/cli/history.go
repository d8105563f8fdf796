package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/report/history"
)

func newHistoryCommand() *cobra.Command {
	var cluster Cluster
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "history [set/NAME | hydration/NAME]",
		Short: "List what was published, when, and on whose approval",
		Long: `List the last ten publications of a Hydration, or of each site of a set, the
newest first, with the comments of their Approvals. Without an argument, look at
the whole namespace. "git log" on the deployment repository has all of them.`,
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
			subjectOf := ownerOf
			table := cluster.table()
			withSites := true
			if len(args) > 0 {
				parsed, _ := subject.Parse(args[0]) // sitesOf has accepted it.
				subjectOf = func(*v1alpha1.Hydration) string { return place }
				table.Skip = 2 // The namespace and the subject are the same in every row.
				withSites = parsed.Kind == v1alpha1.PackageVariantSetKind
			}
			out := cmd.OutOrStdout()
			commits := history.Group(sites, subjectOf)
			switch {
			case output.structured():
				return output.encode(out, history.Entries(commits))
			case len(commits) == 0:
				fmt.Fprintf(out, "The sites of %s have published nothing yet.\n", place)
				return nil
			default:
				return history.Print(out, table, commits, withSites)
			}
		},
	}
	cluster.addListFlags(cmd.Flags())
	output.addTo(cmd)
	return cmd
}

// ownerOf names h's set, or h itself if it has none.
func ownerOf(h *v1alpha1.Hydration) string {
	owner := v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: h.Name}
	if set := h.OwningSet(); set != "" {
		owner = v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set}
	}
	return subject.Ref{Subject: owner}.String()
}
