package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Limits on what is printed for people. JSON has it all.
const (
	maxValue  = 160
	maxLine   = 1024
	maxInputs = 6
	shortHash = 12
)

// Text returns the explanation for a terminal, without its warnings.
func (e *Explanation) Text(paint text.Painter) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", paint.Paint(text.Bold, line(e.Object)), paint.Paint(text.Faint, line(e.place())))
	spaced := true
	for _, f := range e.Fields {
		value := paint.Paint(text.Red, "is removed")
		if f.Value != nil {
			value = "= " + paint.Paint(text.Green, show(f.Value))
		}
		// Within a sub-tree, a value that nothing has touched takes one line.
		brief := len(e.Fields) > 1 && len(f.Origins) == 1 && len(f.Origins[0].From) == 0
		if spaced || !brief {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%s %s", cmp.Or(line(f.Path), "The object"), value)
		spaced = !brief
		if brief {
			fmt.Fprintf(&b, "  %s\n", paint.Paint(text.Faint, "# "+strings.TrimSuffix(line(f.Origins[0].subject()), ",")))
			continue
		}
		b.WriteByte('\n')
		for i, o := range f.Origins {
			fmt.Fprintf(&b, "  %d. %s %s\n", i+1, line(o.subject()), o.describeAction())
			for _, in := range o.From[:min(maxInputs, len(o.From))] {
				fmt.Fprintf(&b, "       from %s in %s\n", line(in.Key), line(in.Source))
			}
			if rest := len(o.From) - maxInputs; rest > 0 {
				fmt.Fprintf(&b, "       and %d more\n", rest)
			}
		}
	}
	return b.String()
}

func line(s string) string { return text.Line(s, maxLine) }

func (e *Explanation) place() string {
	s := "in Git at commit " + blob.Short(e.Commit, shortHash)
	if e.Draft != "" {
		s = "in the waiting draft " + blob.Short(e.Draft, shortHash)
	}
	if e.File != "" {
		s = e.File + " " + s
	} else {
		s = "not " + s
	}
	if e.RestoredFrom != "" {
		s += ", rolled back to commit " + blob.Short(e.RestoredFrom, shortHash)
	}
	if b := e.Blueprint; b != nil && b.ConfigMap != "" {
		s += fmt.Sprintf(", from the blueprint in ConfigMap %q", b.ConfigMap)
	} else if b != nil {
		s += ", from blueprint " + b.Package + " " + b.Revision
	}
	return s
}

func (o *Origin) subject() string {
	switch {
	case o.Kind == Blueprint && o.Line > 0:
		return fmt.Sprintf("blueprint %s:%d", o.File, o.Line)
	case o.Kind == Template && o.Name != "":
		return fmt.Sprintf("template %s, with the values up to %s,", o.File, o.Name)
	case o.Kind == Blueprint, o.Kind == Template:
		return string(o.Kind) + " " + o.File
	case o.Kind == Render:
		return "the render"
	case o.Kind == Publish:
		return "publishing (" + o.Name + ")"
	case o.Kind == Injection:
		return "injecting " + o.Name
	case o.Kind == Edit && o.Commit == "":
		return "an edit in Git"
	case o.Kind == Edit:
		return fmt.Sprintf("commit %s by %s (%s)", blob.Short(o.Commit, shortHash), o.Author, o.Time.UTC().Format(time.RFC3339))
	}
	s := strings.TrimSpace(string(o.Kind) + " " + o.Name)
	if places := strings.Trim(o.Declared+", "+o.File, ", "); places != "" {
		s += " (" + places + ")"
	}
	return s
}

func (o *Origin) describeAction() string {
	switch {
	case o.Action == Remove:
		return "removed it"
	case o.Action == Keep:
		return "kept " + show(o.Value)
	case o.Kind == Blueprint:
		return "said " + show(o.Value)
	case o.Kind == Template, o.Kind == Render:
		return "gave " + show(o.Value)
	}
	return "set " + show(o.Value)
}

func show(value json.RawMessage) string {
	var s string
	value = json.RawMessage(strings.TrimSpace(string(value)))
	if !strings.HasPrefix(string(value), `"`) || json.Unmarshal(value, &s) != nil {
		return text.Line(string(value), maxValue)
	} else if s == compare.Masked {
		return s
	}
	return text.Line(strconv.Quote(s), maxValue)
}
