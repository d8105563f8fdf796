package publish

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of a commit's subject: its bytes, and the names in each of its lists.
const (
	maxHeadline = 120
	maxNames    = 3
)

// headline is a commit's subject. It names what the commit takes away, and counts the other folders.
func headline(changes []Change) string {
	// These are by verb.
	written, taken := map[string]int{}, map[string][]string{}
	blueprints := map[string]bool{}
	for _, c := range changes {
		if names := takenBy(c); len(names) > 0 {
			taken[c.Verb()] = append(taken[c.Verb()], names...)
		} else {
			written[c.Verb()]++
		}
		if c.Write != nil {
			blueprints[strings.TrimSpace(c.Write.Inputs.Blueprint.Package+" "+c.Write.Inputs.Blueprint.Revision)] = true
		}
	}
	lead := ""
	if len(blueprints) > 0 {
		lead = "publish " + text.Names(slices.Sorted(maps.Keys(blueprints)), len(blueprints)) + ": "
	}
	// To fit, give up all names but one, and then the blueprints, which the body has too.
	names := maxNames
	for names > 1 && len(lead+actions(written, taken, names)) > maxHeadline {
		names--
	}
	s := actions(written, taken, names)
	if len(taken) == 0 || len(lead+s) <= maxHeadline {
		s = lead + s
	}
	return text.Line(strings.ToUpper(s[:1])+s[1:], maxHeadline)
}

// takenBy returns the tags that c deletes, or else the folders that it leaves.
func takenBy(c Change) (names []string) {
	if len(c.DeleteTags) > 0 {
		return slices.Collect(maps.Keys(c.DeleteTags))
	}
	for _, leave := range c.Leave {
		names = append(names, leave.Path)
	}
	return names
}

// actions begins with what is taken away, so that a cut at the end spares that.
func actions(written map[string]int, taken map[string][]string, names int) string {
	var clauses, counts []string
	for _, verb := range []string{"remove", "delete", "orphan", "move"} {
		if all := slices.Sorted(slices.Values(taken[verb])); len(all) > 0 {
			clauses = append(clauses, verb+" "+text.Names(all[:min(names, len(all))], len(all)))
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(written)) {
		counts = append(counts, verb+" "+text.Count(written[verb], "folder"))
	}
	if len(counts) > 0 {
		clauses = append(clauses, strings.Join(counts, ", "))
	}
	return strings.Join(clauses, "; ")
}
