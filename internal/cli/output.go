package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// outputFlag is -o. Its zero value is text for people.
type outputFlag struct {
	format  string
	formats []string
}

// addTo adds the flag, which takes json, yaml and any further formats.
func (o *outputFlag) addTo(cmd *cobra.Command, further ...string) {
	o.formats = append([]string{"json", "yaml"}, further...)
	cmd.Flags().VarP(o, "output", "o", "print as "+strings.Join(o.formats, " or "))
	completeFlag(cmd, "output", o.formats...)
}

func (o *outputFlag) String() string { return o.format }
func (o *outputFlag) Type() string   { return "FORMAT" }

func (o *outputFlag) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return fmt.Errorf("it is neither %s", strings.Join(o.formats, " nor "))
	}
	o.format = format
	return nil
}

// structured reports whether a program reads the output.
func (o *outputFlag) structured() bool { return o.format == "json" || o.format == "yaml" }

// encode prints v as JSON or YAML.
func (o *outputFlag) encode(out io.Writer, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if o.format == "yaml" {
		if data, err = yaml.JSONToYAML(data); err != nil {
			return err
		}
	}
	_, err = out.Write(data)
	return err
}

func addUnfoldFlag(cmd *cobra.Command, unfold *bool) {
	cmd.Flags().BoolVar(unfold, "unfold", false, "list every change of every object, also shared ones and those of CRD schemas")
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// coloured reports whether out is a terminal whose user wants colour.
func coloured(out io.Writer) bool {
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
