package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
)

// runEditor lets the shell read the editor's name, as Git does, so that it can
// have arguments and quotes.
func runEditor(cmd *cobra.Command, file string) error {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("KUBE_EDITOR")), strings.TrimSpace(os.Getenv("EDITOR")))
	args := []string{"sh", "-c", cmp.Or(editor, "vi") + ` "$1"`, "sh", file}
	if runtime.GOOS == "windows" {
		args = append(strings.Fields(cmp.Or(editor, "notepad")), file)
	}
	// Let the editor handle Ctrl-C itself. Killing it would lose the text.
	run := exec.CommandContext(context.WithoutCancel(cmd.Context()), args[0], args[1:]...)
	run.Stdin, run.Stdout, run.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	if err := run.Run(); err != nil {
		return fmt.Errorf("the editor failed, so nothing was stored (set KUBE_EDITOR or EDITOR to choose another): %w", err)
	}
	return nil
}
