// Package cli holds the commands that people type.
package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// NewCommand returns the root command.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Turn one blueprint into every site's manifests, and release what was approved",
		Example: `  # Is the installation sound, and how far is the fleet?
  sluice check
  sluice status

  # Approve a set's plan in the namespace core, and follow it to Git.
  sluice approve set/upf -n core
  sluice status set/upf -n core --watch`,
		Version: thisBuild().Version,
		// main prints the error, and the usage would bury it.
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newDiffCommand(), newApproveCommand(), newRejectCommand(), newExplainCommand(), newUICommand(),
		newStatusCommand(), newHistoryCommand(), newDriftCommand(),
		newSuspendCommand(), newResumeCommand(), newReconcileCommand(),
		newRollbackCommand(), newUnpinCommand(), newEditCommand(), newResolveCommand(),
		newRenderCommand(), newPlanCommand(), newPkgCommand(),
		newCheckCommand(), newBootstrapCommand(), newImportCommand(),
		newVersionCommand(), newCompletionCommand(),
	)
	return conformRoot(root)
}

// AddFunctionsFlag adds --functions, which every command that renders has.
func AddFunctionsFlag(flags *pflag.FlagSet, file *string) {
	flags.StringVar(file, "functions", "", "a `FILE` that maps function images to WebAssembly modules or programs")
}
