package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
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
			switch out, edits := cmd.OutOrStdout(), editsOf(sites); {
			case output.structured():
				return output.encode(out, edits)
			case len(edits) == 0:
				fmt.Fprintf(out, "No edits in the %s of %s.\n", text.Count(len(sites), "site"), place)
				return nil
			default:
				return printDrift(out, cluster.table(), edits)
			}
		},
	}
	cluster.addListFlags(cmd.Flags())
	output.addTo(cmd)
	return cmd
}

// listedEdit is one line of `drift`.
type listedEdit struct {
	Namespace string `json:"namespace"`
	Hydration string `json:"hydration"`
	Repo      string `json:"repo"`
	Path      string `json:"path"`
	Commit    string `json:"commit,omitempty"`
	Author    string `json:"author,omitempty"`
	Time      string `json:"time,omitempty"`
	Reason    string `json:"reason"`
}

func editsOf(sites []v1alpha1.Hydration) []listedEdit {
	edits := []listedEdit{}
	for _, h := range where(sites, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil }) {
		drift, to, when := h.Status.Drift, h.Spec.Downstream, ""
		if drift.Time != nil {
			when = drift.Time.UTC().Format(time.RFC3339)
		}
		edits = append(edits, listedEdit{h.Namespace, h.Name, to.Repo, to.Package, drift.Commit, drift.Author, when, h.Status.Ready().Reason})
	}
	return edits
}

func printDrift(out io.Writer, table *text.Table, edits []listedEdit) error {
	table.Row("NAMESPACE", "HYDRATION", "REPO", "PATH", "COMMIT", "AUTHOR", "TIME", "STATUS")
	for _, e := range edits {
		table.Row(e.Namespace, e.Hydration, e.Repo, e.Path, blob.Short(e.Commit, shortCommit), e.Author, e.Time, e.Reason)
	}
	return table.Print(out)
}
