package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/find"
	"github.com/sluice-gitops/sluice/internal/text"
)

type findOptions struct {
	choice
	query   find.Query
	output  outputFlag
	timeout time.Duration
}

func newFindCommand() *cobra.Command {
	o := findOptions{choice: choice{searches: true}}
	cmd := &cobra.Command{
		Use:   "find [set/NAME... | hydration/NAME...] [-l SELECTOR | --site SITE]",
		Short: "Say which sites have an image, an object or a value",
		Long: `Search the sites of every set, or of those that you name. Each line says whether Git
holds the match, what a waiting draft does to it, and whether the site is known to
have applied it, which takes a health check.

A match must fit all flags that you give, and * stands for any text. The values of
Secrets are neither searched nor shown.`,
		Example: `  # Which sites have this image, in any version or in one?
  sluice find --image ingress-nginx/controller
  sluice find --image 'ingress-nginx/controller:v1.11.*'

  # Which have this object?
  sluice find --object ClusterIssuer/letsencrypt

  # Where does one region run a single replica?
  sluice find -l region=west --object deploy --field spec.replicas --value 1 -o json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	o.addTo(cmd, "search")
	// Unlike a decision, a search is about the whole namespace unless it names less.
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		o.all = o.all || len(args) == 0
		return checkArgs(cmd, args)
	}
	flags.StringVar(&o.query.Image, "image", "", "an image's `NAME`, with or without its registry, tag and digest")
	flags.StringVar(&o.query.Object, "object", "", "a `KIND`, or KIND/NAME")
	flags.StringVar(&o.query.Field, "field", "", "a `PATH` as sluice diff prints it, with [*] for any item of a list")
	flags.StringVar(&o.query.Value, "value", "", "a field's whole `VALUE`")
	o.output.addTo(cmd)
	addTimeoutFlag(flags, &o.timeout)
	return cmd
}

func (o *findOptions) run(ctx context.Context, args []string, out, errOut io.Writer) error {
	if _, err := find.Compile(o.query); err != nil {
		return err
	}
	subjects, states, files, err := o.openToRead(ctx, args, o.timeout)
	if err != nil {
		return err
	}
	// An answer that leaves something out must not pass for the whole one.
	if err := errors.Join(o.leftOut...); err != nil {
		return err
	}
	if len(args) == 0 {
		noteOwnerless(ctx, subjects[0], errOut)
	}
	matches := []find.Match{}
	for i, s := range subjects {
		found, err := files.Find(ctx, states[i].Object, o.query, o.selector.selector)
		if err != nil {
			return fmt.Errorf("search %s: %w", s, err)
		}
		matches = append(matches, found...)
	}
	slices.SortFunc(matches, find.Compare)
	if o.output.structured() {
		return o.output.encode(out, map[string]any{"matches": matches})
	}
	return printMatches(out, matches)
}

// noteOwnerless says which folders of a namespace no search reaches.
func noteOwnerless(ctx context.Context, s *subjectClient, errOut io.Writer) {
	var repos v1alpha1.RepositoryList
	_ = s.api.List(ctx, &repos, client.InNamespace(s.namespace)) // The matches are of use without the note.
	for _, repo := range repos.Items {
		if l := repo.Status.Ledger; l != nil && l.Ownerless > 0 {
			fmt.Fprintf(errOut, "Not searched: %s of Repository %q that no Hydration owns: %s\n",
				text.Count(l.Ownerless, "folder"), repo.Name, text.Line(text.Names(l.OwnerlessPaths, int(l.Ownerless)), maxMessage))
		}
	}
}

func printMatches(out io.Writer, matches []find.Match) error {
	if len(matches) == 0 {
		_, err := fmt.Fprintln(out, "No site has that.")
		return err
	}
	table := &text.Table{}
	table.Row("SITE", "SET", "IN GIT", "WAITING", "APPLIED", "OBJECT", "VALUE", "FIELD")
	for _, m := range matches {
		inGit := "no"
		if m.InGit {
			inGit = "yes"
		}
		table.Row(m.Site, m.Set, inGit, m.Waiting, m.Applied, m.Object, m.Value, m.Field)
	}
	return table.Print(out)
}
