// Package cli holds the commands that people type.
package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-gitops/sluice/internal/sync/worker"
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
		newDiffCommand(), newApproveCommand(), newRejectCommand(), newWithdrawCommand(), newExplainCommand(), newUICommand(),
		newStatusCommand(), newHistoryCommand(), newDriftCommand(), newFindCommand(),
		newPauseCommand(), newSuspendCommand(), newResumeCommand(), newReconcileCommand(),
		newRollbackCommand(), newUnpinCommand(), newEditCommand(), newResolveCommand(),
		newRenderCommand(), newPlanCommand(), newPkgCommand(),
		newCheckCommand(), newBootstrapCommand(), newImportCommand(),
		newVersionCommand(), newCompletionCommand(),
	)
	return conformRoot(root)
}

// AddRenderFlags adds the flags of every command that renders, and sets o to the defaults.
func AddRenderFlags(flags *pflag.FlagSet, o *worker.Options) {
	*o = worker.Defaults()
	flags.StringVar(&o.Functions, "functions", "", "a `FILE` that maps function images to WebAssembly modules or programs")
	flags.DurationVar(&o.Timeout, "render-timeout", o.Timeout, "how long one render may take")
	flags.Var(&o.Memory, "render-memory", "the `SIZE` of memory that a process which renders may take, in Mi or Gi")
}
