package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Long: `Print this program's version, and what it was built from. No cluster is needed.
"sluice check" tells whether a cluster's CRDs fit this version.`,
		Example: `  sluice version
  sluice version -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output.structured() {
				return output.encode(cmd.OutOrStdout(), thisBuild())
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "sluice", thisBuild())
			return err
		},
	}
	output.addTo(cmd)
	return cmd
}
