package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/internal/report/drift"
	"github.com/sluice-gitops/sluice/internal/text"
)

func newDriftCommand() *cobra.Command {
	var cluster Cluster
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "drift [set/NAME | hydration/NAME]",
		Short: "List the sites that people have edited in Git",
		Long: `List each site whose folder differs from its render, with the commit, author and
time of its last edit. Without an argument, look at the whole namespace.`,
		Example: `  sluice drift
  sluice drift set/upf
  sluice drift -A -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, sites, err := cluster.sitesOf(cmd.Context(), args)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			edits := drift.Edits(sites)
			switch {
			case output.structured():
				return output.encode(out, edits)
			case len(edits) == 0:
				fmt.Fprintf(out, "No edits in the %s of %s.\n", text.Count(len(sites), "site"), place)
				return nil
			default:
				return drift.Print(out, cluster.table(), edits)
			}
		},
	}
	cluster.addListFlags(cmd.Flags())
	output.addTo(cmd)
	return cmd
}
