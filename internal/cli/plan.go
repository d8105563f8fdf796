package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/internal/cli/plan"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The exit codes of plan, of which render has the second. 1 is any command's error, and 2 is how Go reports a crash.
//
//nolint:errname // They are outcomes.
const (
	exitChanges ExitCode = 3
	exitFailing ExitCode = 4
)

// ExitCode is an outcome that has been printed already, and ends the process with that code.
type ExitCode int //nolint:errname // It need not be a failure.

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// maxPlanRenders bounds the renders of one set at a time, and with them the memory that a runaway blueprint takes.
const maxPlanRenders = 4

type planFlags struct {
	files                   plan.Files
	repos, worktrees, empty []string
	inputKinds              []string
	write, site             string
	render                  worker.Options
	exitCode, unfold        bool
	output                  outputFlag
}

func newPlanCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan -f DIR",
		Short: "Show what files of sets and sites would change in Git, with no cluster",
		Long: `Do the whole fan-out from files: Repositories, sets, Hydrations, the objects that
describe sites, and the Secrets of private remotes. Print each distinct change
to the deployment repositories once. No cluster is needed, and nothing is pushed.

--repo reads something else in place of a Repository's remote. In a checkout, the
files on disk stand for the Repository's branch, and tags are read as committed.
In a plain folder, or with --worktree, they stand for every revision.

The exit code is 1 for an error, 4 if a site fails, as when a cluster would refuse
its objects, and with --exit-code 3 if something would change.`,
		Example: `  # A first rollout of the example, with no network
  sluice plan -f examples/upf --repo blueprints=examples/blueprints --empty fleet --write /tmp/sluice

  # An upgrade of what that wrote
  sluice plan -f examples/upf -f examples/upgrade.yaml --repo blueprints=examples/blueprints --repo fleet=/tmp/sluice/fleet

  # What the blueprint that I am editing would do to one site
  sluice plan -f config --worktree blueprints=../blueprints --site site-00007

  # A comment for a pull request
  sluice plan -f config -o markdown --exit-code > plan.md`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 || len(f.files.Paths) == 0 {
				return errors.New("name each file or folder to plan with -f, as in: sluice plan -f DIR")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := f.run(cmd)
			if _, isOutcome := errors.AsType[ExitCode](err); err == nil || isOutcome {
				return err
			}
			return errors.New(text.Line(err.Error(), 4096)) // It can quote files and servers.
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files.Paths, "filename", "f", nil,
		"a file or folder of objects, or - for standard input; can be repeated, and the last `PATH` wins")
	flags.StringVarP(&f.files.Namespace, "namespace", "n", "default", "the `NAMESPACE` of objects that name none")
	flags.StringArrayVar(&f.repos, "repo", nil,
		"read a Repository from a folder, a checkout or another address, as `NAME=DIR|URL`; can be repeated")
	flags.StringArrayVar(&f.worktrees, "worktree", nil,
		"take a checkout's files for every revision of a Repository, as `NAME=DIR`; can be repeated")
	flags.StringArrayVar(&f.empty, "empty", nil, "take the Repository of this `NAME` for empty; can be repeated")
	flags.StringVar(&f.write, "write", "", "write each deployment Repository, as it would be, to a new folder of its name in `DIR`")
	flags.StringVar(&f.site, "site", "", "print the unified diff of the Hydration, target or folder of this `NAME`")
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 3 if something would change")
	flags.StringSliceVar(&f.inputKinds, "input-kinds", inputs.DefaultKinds,
		"kinds that can be selected and injected, as the manager has them")
	AddRenderFlags(flags, &f.render)
	f.output.addTo(cmd, "markdown")
	addUnfoldFlag(cmd, &f.unfold)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("site", f.completeSite))
	return cmd
}

// completeSite offers nothing with -f -, because standard input belongs to the shell.
func (f *planFlags) completeSite(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	allowed, err := inputs.ParseAllowed(f.inputKinds)
	if err != nil || slices.Contains(f.files.Paths, "-") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return startingWith(typed, plan.SiteNames(cmd.Context(), f.files, allowed)), cobra.ShellCompDirectiveNoFileComp
}

func (f *planFlags) run(cmd *cobra.Command) error {
	if f.site != "" && f.output.format != "" {
		return errors.New("--site prints a unified diff, and -o the whole review: leave one of them out")
	}
	f.files.Stdin = cmd.InOrStdin()
	standIns, err := f.standIns()
	if err != nil {
		return err
	}
	allowed, err := inputs.ParseAllowed(f.inputKinds)
	if err != nil {
		return err
	}
	// One set uses half of the workers.
	f.render.Workers = 2 * min(runtime.GOMAXPROCS(0), maxPlanRenders)
	pool, err := worker.NewPool(f.render)
	if err != nil {
		return err
	}
	defer pool.Close()
	options := plan.Options{Files: f.files, StandIns: standIns, Allowed: allowed, Workers: pool}
	result, err := plan.Run(cmd.Context(), options)
	if err != nil {
		return err
	}
	var folders []string
	if f.write != "" {
		if folders, err = result.Write(cmd.Context(), f.write); err != nil {
			return err
		}
	}
	changed := result.Changed > 0
	failed := result.Failed > 0
	if f.site != "" {
		changed, failed, err = f.printSite(cmd, result)
	} else {
		err = f.print(cmd.OutOrStdout(), result)
	}
	for _, note := range result.Notes {
		cmd.PrintErrln("note:", note)
	}
	for _, folder := range folders {
		cmd.PrintErrln("wrote", folder)
	}
	switch {
	case err != nil:
		return err
	case failed:
		return exitFailing
	case changed && f.exitCode:
		return exitChanges
	}
	return nil
}

func (f *planFlags) standIns() ([]plan.StandIn, error) {
	var all []plan.StandIn
	for i, setting := range slices.Concat(f.repos, f.worktrees) {
		name, where, _ := strings.Cut(setting, "=")
		s := plan.StandIn{Name: name, Dir: where, Everywhere: i >= len(f.repos)}
		if strings.Contains(where, "://") {
			s.Dir, s.URL = "", where
		}
		// The setting is not quoted, since an address can hold a password.
		if name == "" || where == "" || strings.Contains(name, ":") || s.Everywhere && s.URL != "" {
			return nil, errors.New("--repo takes NAME=DIR or NAME=URL, and --worktree NAME=DIR, where NAME is a Repository's")
		}
		all = append(all, s)
	}
	for _, name := range f.empty {
		all = append(all, plan.StandIn{Name: name})
	}
	return all, nil
}

func (f *planFlags) print(out io.Writer, result *plan.Result) error {
	if f.unfold {
		for _, r := range result.Reviews {
			r.Unfold()
		}
	}
	if f.output.structured() {
		return f.output.encode(out, result)
	}
	for i, r := range result.Reviews {
		var err error
		if i > 0 {
			fmt.Fprintln(out)
		}
		if f.output.format == "markdown" {
			err = r.WriteMarkdown(out)
		} else {
			err = r.WriteText(out, text.Painter(coloured(out)))
		}
		if err != nil {
			return err
		}
	}
	// Each review counts its own sites, so their sum would count a site with several packages again.
	if len(result.Reviews) > 1 && result.ChangedSites < result.Changed {
		fmt.Fprintf(out, "\n%s\n", result.Total())
	}
	return nil
}

func (f *planFlags) printSite(cmd *cobra.Command, result *plan.Result) (changed, failed bool, err error) {
	sites, err := result.Sites(cmd.Context(), f.site)
	for _, site := range sites {
		name := text.Line(site.Name, 512)
		for _, warning := range site.Warnings {
			cmd.PrintErrf("warning: %s: %s\n", name, text.Line(warning, maxMessage))
		}
		switch {
		case site.Failure != "":
			failed = true
			cmd.PrintErrf("%s fails: %s\n", name, site.Failure)
		case site.Changed:
			changed = true
			printUnified(cmd.OutOrStdout(), site.Diff)
		default:
			cmd.PrintErrf("%s does not change\n", name)
		}
		err = errors.Join(err, diff.WriteFindings(cmd.ErrOrStderr(), text.Painter(coloured(cmd.ErrOrStderr())), site.Findings))
	}
	return changed, failed, err
}
