package cli

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/report/status"
)

const noSets = "There is no set yet."

// display shows a watch: in place on a terminal, and else as a stream of changes.
type display struct {
	out, errOut io.Writer
	output      *outputFlag
	style       status.Style
	// terminal is nil unless frames can be redrawn.
	terminal *os.File

	// mu guards the rest, since the watch and its probe both draw.
	mu sync.Mutex
	// shown are the objects of the last frame, and doubts say why their states may be old.
	shown  []conditions.Object
	doubts []string
	// frame is the last frame, without any note. drawn counts the lines on the screen.
	frame []string
	drawn int
	// printed is what the stream last printed for each object. It is nil at first.
	printed map[client.ObjectKey]any
	noted   bool
}

func newDisplay(cmd *cobra.Command, output *outputFlag, style status.Style) *display {
	d := &display{out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr(), output: output, style: style}
	if isTerminal(d.out) && os.Getenv("TERM") != "dumb" && !output.structured() {
		d.terminal, _ = d.out.(*os.File)
	}
	return d
}

func (d *display) show(objects []conditions.Object) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.noted, d.shown = false, objects
	if d.terminal != nil {
		d.frame = d.style.Frame(status.Of(objects...))
		if len(objects) == 0 {
			d.frame = []string{noSets}
		}
		return d.draw(d.frame)
	}
	if d.printed == nil && len(objects) == 0 {
		fmt.Fprintln(d.errOut, noSets)
	}
	before := d.printed
	d.printed = map[client.ObjectKey]any{}
	for _, o := range objects {
		key := client.ObjectKeyFromObject(o)
		now := status.Of(o)
		if d.output.structured() {
			d.printed[key] = now
		} else {
			d.printed[key] = d.style.Lines(now)[0]
		}
		if !reflect.DeepEqual(before[key], d.printed[key]) {
			if err := d.print(d.printed[key]); err != nil {
				return err
			}
		}
		delete(before, key)
	}
	for key := range before {
		fmt.Fprintf(d.errOut, "The set %s was deleted.\n", key)
	}
	return nil
}

func (d *display) print(change any) error {
	if !d.output.structured() {
		_, err := fmt.Fprintln(d.out, change)
		return err
	} else if d.output.format == "yaml" {
		fmt.Fprintln(d.out, "---")
	}
	return d.output.encode(d.out, change)
}

// note says once why what is shown may be old.
func (d *display) note(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.terminal != nil {
		_ = d.draw(append([]string{message}, d.frame...)) // The next frame reports a closed terminal.
	} else if !d.noted {
		fmt.Fprintln(d.errOut, message)
	}
	d.noted = true
}

// namespaces returns that of each object that is shown.
func (d *display) namespaces() (all []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range d.shown {
		all = append(all, o.GetNamespace())
	}
	return all
}

// doubt shows notices until it is called with none. A stream says when they begin and end.
func (d *display) doubt(notices []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	had := len(d.doubts) > 0
	d.doubts = notices
	switch {
	case d.terminal != nil && (had || len(notices) > 0):
		_ = d.draw(d.frame) // The next frame reports a closed terminal.
	case !had && len(notices) > 0:
		fmt.Fprintln(d.errOut, strings.Join(notices, "\n"))
	case had && len(notices) == 0:
		fmt.Fprintln(d.errOut, "The states are current again.")
	}
}

// draw replaces the last frame. The cursor finds its way back only if no line has
// wrapped or scrolled away, so the frame is cut to the screen.
func (d *display) draw(lines []string) error {
	const wrapOff, wrapOn, clearBelow = "\x1b[?7l", "\x1b[?7h", "\r\x1b[J"
	lines = slices.Concat(d.doubts, lines)
	if _, height, err := term.GetSize(int(d.terminal.Fd())); err == nil && height > 2 && len(lines) >= height {
		lines = append(lines[:height-2:height-2], fmt.Sprintf("and %d more lines", len(lines)-height+2))
	}
	up := ""
	if d.drawn > 0 {
		up = fmt.Sprintf("\x1b[%dA", d.drawn)
	}
	d.drawn = len(lines)
	_, err := io.WriteString(d.out, up+clearBelow+wrapOff+strings.Join(lines, "\n")+"\n"+wrapOn)
	return err
}
