package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/internal/text"
)

// listedPackage is one line of `pkg list`.
type listedPackage struct {
	Namespace   string   `json:"namespace"`
	Repo        string   `json:"repo"`
	Name        string   `json:"name"`
	Versions    []string `json:"versions"`
	Description string   `json:"description"`
}

func newPkgListCommand() *cobra.Command {
	var (
		cluster Cluster
		output  outputFlag
		repo    string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "list [SEARCH]",
		Short: "List the packages of Repositories, with versions and descriptions",
		Long: `List the packages of a namespace's Repositories. SEARCH keeps those that have each
of its words in their name, a version or their description, in any case.

It takes the right to read Repositories, and no Git credentials.`,
		Example: `  # All packages of the namespace.
  sluice pkg list

  # Search all namespaces.
  sluice pkg list "user plane" -A

  # Every version of one Repository's packages, for a script.
  sluice pkg list --repo blueprints -o json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := cluster.catalogs(cmd.Context(), repo, timeout)
			if err != nil {
				return err
			}
			for _, s := range l.registries() {
				cmd.PrintErrf("Repository %s is an OCI registry, which has no index: only its charts in use are listed.\n", s.repo.Name)
			}
			found := l.search(strings.Join(args, " "))
			if output.structured() {
				return errors.Join(output.encode(cmd.OutOrStdout(), found), l.unread)
			} else if len(found) == 0 {
				if l.unread == nil {
					cmd.PrintErrln("No package was found.")
				}
				return l.unread
			}
			return errors.Join(printPackages(cmd.OutOrStdout(), cluster.table(), found), l.unread)
		},
	}
	flags := cmd.Flags()
	cluster.addListFlags(flags)
	output.addTo(cmd)
	flags.StringVar(&repo, "repo", "", "list only the Repository of this `NAME`")
	addTimeoutFlag(flags, &timeout)
	return cmd
}

func (l *catalogs) search(search string) []listedPackage {
	words := strings.Fields(strings.ToLower(search))
	found := []listedPackage{}
	for _, s := range l.repos {
		for _, p := range s.Packages {
			all := strings.ToLower(p.Name + " " + strings.Join(p.Versions, " ") + " " + s.Descriptions[p.Name])
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) }) {
				found = append(found, listedPackage{
					Namespace: s.repo.Namespace, Repo: s.repo.Name, Name: p.Name,
					Versions: append([]string{}, p.Versions...), Description: s.Descriptions[p.Name],
				})
			}
		}
	}
	return found
}

func printPackages(out io.Writer, table *text.Table, packages []listedPackage) error {
	table.Row("NAMESPACE", "REPO", "PACKAGE", "VERSIONS", "DESCRIPTION")
	for _, p := range packages {
		table.Row(p.Namespace, p.Repo, p.Name, text.Names(p.Versions, len(p.Versions)), text.Line(p.Description, 100))
	}
	return table.Print(out)
}
