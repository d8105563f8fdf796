package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

// helpGroups order the root's help. A command that is in none comes last.
var helpGroups = []struct {
	title    string
	commands []string
}{
	{"Review and approve:", []string{"diff", "approve", "reject", "withdraw", "explain", "ui"}},
	{"See the fleet:", []string{"status", "history", "drift", "find"}},
	{"Steer the fleet:", []string{"pause", "suspend", "resume", "reconcile", "rollback", "unpin", "edit", "resolve"}},
	{"Work on blueprints:", []string{"render", "plan", "pkg"}},
	{"Set up:", []string{"manager", "check", "bootstrap", "import"}},
}

// conformRoot applies kubectl's conventions to the whole tree, so that no command
// has to set them up itself.
func conformRoot(root *cobra.Command) *cobra.Command {
	for _, group := range helpGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
	}
	// These let the flags stand before a command, whose own flags then take the values.
	var unused Cluster
	unused.addNamespacedFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = false })

	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Long, help.Example = "", "  sluice help status\n  sluice help pkg list"
	}
	printHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		// A leaf command ignores the flags that it only inherits, so its help hides them.
		root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = !cmd.HasSubCommands() })
		cmd.Long = adaptCommands(root, cmd.Long)
		cmd.Example = adaptCommands(root, cmd.Example)
		printHelp(cmd, args)
	})
	root.SetFlagErrorFunc(flagError)
	adaptToKubectl(root)
	return Conform(root)
}

// Conform gives cmd and its subcommands a help group, completion, and errors that
// say what to do next. NewCommand calls it for the commands of this package.
func Conform(cmd *cobra.Command) *cobra.Command {
	for _, child := range cmd.Commands() {
		Conform(child)
	}
	for _, group := range helpGroups {
		if (!cmd.HasParent() || cmd.Parent() == cmd.Root()) && slices.Contains(group.commands, cmd.Name()) {
			cmd.GroupID = group.title
		}
	}
	if slices.Contains(subjectKinds(cmd), v1alpha1.HydrationKind) && cmd.Flags().Lookup("site") == nil {
		addSiteFlag(cmd)
	}
	addCompletion(cmd)
	if cmd.HasSubCommands() {
		conformParent(cmd)
	} else if cmd.RunE != nil {
		conformLeaf(cmd)
	}
	return cmd
}

// conformParent refuses a mistyped command, for which cobra would print the help and succeed.
func conformParent(cmd *cobra.Command) {
	cmd.Args = unknownCommand
	cmd.SuggestionsMinimumDistance = 2
	if !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if cmd.Example == "" {
		var examples []string
		for _, child := range cmd.Commands() {
			first, _, _ := strings.Cut(child.Example, "\n\n")
			examples = append(examples, first)
		}
		cmd.Example = strings.Join(examples, "\n\n")
	}
}

func conformLeaf(cmd *cobra.Command) {
	validate, run := cmd.Args, cmd.RunE
	if validate != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := validate(cmd, joinSubject(cmd, args))
			if err == nil {
				err = cmd.ValidateRequiredFlags()
			}
			if err == nil {
				return nil
			}
			// Cobra's own words are "accepts 1 arg(s)", or "unknown command" where none is taken.
			if message := err.Error(); strings.Contains(message, "arg(s)") || strings.HasPrefix(message, "unknown command") {
				err = fmt.Errorf("wrong number of arguments: got %d", len(args))
			}
			return usageError(cmd, err)
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return advise(cmd, run(cmd, joinSubject(cmd, args))) }
}

// subjectKinds returns the kinds that cmd's usage line offers as KIND/NAME.
func subjectKinds(cmd *cobra.Command) (kinds []string) {
	for kind, prefix := range subject.Prefixes {
		if strings.Contains(cmd.Use, prefix+"/NAME") {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// joinSubject reads "set upf" as "set/upf", as kubectl does.
func joinSubject(cmd *cobra.Command, args []string) []string {
	kinds := subjectKinds(cmd)
	if slices.Contains(kinds, v1alpha1.HydrationKind) {
		kinds = append(kinds, v1alpha1.PackageVariantSetKind) // With --site, a set names a Hydration.
	}
	if len(args) < 2 || !slices.Contains(kinds, subject.ParseKind(args[0])) {
		return args
	}
	return append([]string{args[0] + "/" + args[1]}, args[2:]...)
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	guess := ""
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		guess = ": did you mean " + strings.Join(similar, " or ") + "?"
	}
	return fmt.Errorf("unknown command %q%s\n`%s --help` lists the commands", args[0], guess, cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if !cmd.HasSubCommands() {
		return usageError(cmd, err)
	} else if unknown := unknownCommand(cmd, cmd.Flags().Args()); unknown != nil {
		return unknown
	}
	const hint = "Only the flags that choose a cluster, a namespace and a user can stand before a command"
	return fmt.Errorf("%w\n%s: see `%s --help`", err, hint, cmd.CommandPath())
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\n`%s --help` has examples", err, cmd.UseLine(), cmd.CommandPath())
}
