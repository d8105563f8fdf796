package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// kubectl looks for programs of these names on the PATH.
const (
	pluginName    = "kubectl-sluice"
	completerName = "kubectl_complete-sluice"
)

func calledAs() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// program returns what the user types to run this binary.
func program() string {
	if name := calledAs(); name == pluginName || name == completerName {
		return "kubectl sluice"
	}
	return "sluice"
}

func adaptToKubectl(root *cobra.Command) {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: program()}
	if calledAs() == completerName {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
}

var mention = regexp.MustCompile("(?:^|[\\s\"`(])(?:kubectl )?sluice [a-z]+")

// adaptCommands writes "kubectl sluice" for each "sluice" command in a text, if the program runs as a plugin.
func adaptCommands(root *cobra.Command, s string) string {
	return mention.ReplaceAllStringFunc(s, func(found string) string {
		before, name, _ := strings.Cut(found, "sluice ")
		if _, rest, _ := root.Find([]string{name}); len(rest) > 0 || strings.HasSuffix(before, "kubectl ") {
			return found
		}
		return before + program() + " " + name
	})
}
