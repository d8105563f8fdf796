package diff

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/internal/text"
)

// Joint is one review of several subjects.
type Joint struct {
	// Changed, Failed and Unchanged count the packages of all Reviews.
	Changed   int `json:"changed"`
	Failed    int `json:"failed"`
	Unchanged int `json:"unchanged"`
	// ChangedSites counts a site once, however many of its packages change.
	ChangedSites int `json:"changedSites"`
	// Digest is what an approval of them all quotes. Offline there is none.
	Digest string `json:"digest,omitempty"`
	// Reviews has one for each set, and then for each Hydration that has none.
	Reviews []*Report `json:"reviews"`
	// Notes say what was left out or stood in for.
	Notes []string `json:"notes,omitempty"`

	sites map[Site]bool
}

// Add adds a review whose sites are counted.
func (all *Joint) Add(r *Report) {
	if all.sites == nil {
		all.sites = map[Site]bool{}
	}
	maps.Copy(all.sites, r.sites)
	all.Reviews = append(all.Reviews, r)
	all.Changed += r.Changed
	all.Failed += r.Failed
	all.Unchanged += r.Unchanged
	all.ChangedSites = len(all.sites)
}

// Total says how many sites and packages change.
func (all *Joint) Total() string { return "In all, " + Changing(all.ChangedSites, all.Changed) + "." }

// WriteText prints the reviews that have anything to say, and their total.
func (all *Joint) WriteText(out io.Writer, painter text.Painter) error {
	return all.write(out, func(r *Report) error { return r.WriteText(out, painter) }, "%s\n")
}

// WriteMarkdown is WriteText for a pull request. The last lines are a block of code, so that they stay text.
func (all *Joint) WriteMarkdown(out io.Writer) error {
	return all.write(out, func(r *Report) error { return r.WriteMarkdown(out) }, "    %s\n")
}

func (all *Joint) write(out io.Writer, report func(*Report) error, format string) error {
	for _, r := range all.Reviews {
		if r.Changed+r.Failed+len(r.Findings) == 0 {
			continue
		}
		if err := report(r); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	for _, line := range slices.Concat(all.Notes, []string{all.Total(), "Digest of all: " + all.Digest}) {
		if _, err := fmt.Fprintf(out, format, text.Line(line, 2048)); err != nil {
			return err
		}
	}
	return nil
}
