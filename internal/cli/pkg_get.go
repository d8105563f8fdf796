package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/text"
)

// shortCommit is how many digits of a commit's hash are printed.
const shortCommit = 12

func newPkgGetCommand() *cobra.Command {
	var (
		cluster Cluster
		repo    string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "get PACKAGE[@VERSION] [DIR]",
		Short: "Fetch a package's files into a new folder",
		Long: `Fetch a package into DIR, which must be missing or empty, and defaults to the
last element of the package's name. VERSION is what an upstream's revision can be:
a tag, a range, a branch or a commit. Without it, the Repository's branch is read,
or a chart's highest stable version, or what a Flux source has now.

It takes the right to read Repositories, and no Git credentials.`,
		Example: `  # Fetch a version, and see what it deploys.
  sluice pkg get upf@v2
  sluice render upf

  # The highest version 1, from one of several Repositories that have the package.
  sluice pkg get core/amf@1.x work/amf --repo vendor`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := cluster.catalogs(cmd.Context(), repo, timeout)
			if err != nil {
				return err
			}
			s, want, err := l.find(args[0])
			if err != nil {
				return err
			} else if l.unread != nil {
				cmd.PrintErrln("warning:", l.unread)
			}
			dir := path.Base(want.Package)
			if len(args) > 1 {
				dir = args[1]
			} else if dir == "." {
				dir = s.repo.Name
			}
			source, from, err := l.files.Package(cmd.Context(), s.repo, want)
			if err != nil {
				return err
			}
			if err := writeNewFolder(dir, source.Files); err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fetched := s.Record(from)
			content := "commit"
			if fetched.Commit == "" {
				content = "digest"
			}
			hash := blob.Short(cmp.Or(fetched.Commit, fetched.Artifact), shortCommit)
			summary := fmt.Sprintf("Fetched %s@%s (%s %s) from Repository %s into %s: %s.",
				want.Package, fetched.Revision, content, hash, s.repo.Name, dir, text.Count(len(source.Files), "file"))
			fmt.Fprintln(out, text.Line(summary, maxMessage))
			if source.Dir != "." {
				inside := text.Line(filepath.Join(dir, source.Dir), maxMessage)
				fmt.Fprintf(out, "The package is in %s, beside the files that it refers to.\n", inside)
			}
			return nil
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	cmd.Flags().StringVar(&repo, "repo", "", "the Repository's `NAME` (default: the one that has the package)")
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

// find returns the one Repository that has PACKAGE[@VERSION]. Either part may hold an @.
func (l *catalogs) find(arg string) (repoCatalog, catalog.Want, error) {
	for end := len(arg); end > 0; end = strings.LastIndexByte(arg[:end], '@') {
		want := catalog.Want{Package: path.Clean(arg[:end]), Revision: strings.TrimPrefix(arg[end:], "@")}
		having := slices.DeleteFunc(slices.Clone(l.repos), func(s repoCatalog) bool { return !s.Has(want.Package) })
		var names []string
		for _, s := range having {
			names = append(names, s.repo.Name)
		}
		if len(having) == 1 {
			return having[0], want, nil
		} else if len(having) > 1 {
			return repoCatalog{}, want, fmt.Errorf("%d Repositories have the package %q (%s): choose one with --repo",
				len(names), want.Package, text.Names(names, len(names)))
		}
	}
	name, revision, _ := strings.Cut(arg, "@")
	// A registry lists only the charts that are in use.
	switch registries := l.registries(); {
	case len(registries) == 1:
		return registries[0], catalog.Want{Package: path.Clean(name), Revision: revision}, nil
	case len(registries) > 1:
		err := fmt.Errorf("no package %q is listed: if an OCI registry has it, choose that with --repo", name)
		return repoCatalog{}, catalog.Want{}, err
	}
	notFound := fmt.Errorf("no package %q was found: `sluice pkg list` shows those that there are", name)
	return repoCatalog{}, catalog.Want{}, errors.Join(notFound, l.unread)
}

func (l *catalogs) registries() []repoCatalog {
	return slices.DeleteFunc(slices.Clone(l.repos), func(s repoCatalog) bool { return !s.Helm.IsOCI() })
}
