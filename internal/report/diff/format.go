package diff

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	// linesMark follows the field of a longer text.
	linesMark = " lines"
	// Of a value longer than this, a step has only the parts that differ.
	maxWhole = 120
	// around is how many tokens stay on each side of a difference.
	around = 4
	// maxTraits bounds the work on a long value.
	maxTraits = 200
)

// formatValue returns a value as text, in which 3 differs from "3".
func formatValue(value any) string {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "\n") {
			return textLines(strings.Split(strings.TrimSuffix(v, "\n"), "\n"))
		} else if v != strings.TrimSpace(v) || hasUnseen(v) || manifest.String(v).Style != 0 {
			return strconv.Quote(v)
		}
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	}
	if data, err := json.Marshal(value); err == nil {
		return string(data)
	}
	return fmt.Sprint(value)
}

// hasUnseen reports whether a line has something that only quotes would show.
func hasUnseen(line string) bool {
	return line == "" || strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) })
}

// textLines joins some lines of a text, and quotes those that hide something. It returns "" only for no lines.
func textLines(lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if hasUnseen(line) {
			lines[i] = strconv.Quote(line)
		}
	}
	return strings.Join(lines, "\n")
}

// heading says where a line of a text stands: under the nearest one that is
// indented less, or that opens a section.
func heading(lines []string, at int) string {
	indent := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " \t")) }
	for i := at - 1; i >= 0 && at < len(lines); i-- {
		if line := strings.TrimSpace(lines[i]); line != "" && (indent(i) < indent(at) || lines[i][0] == '[') {
			return fmt.Sprintf(" under %.80q", line)
		}
	}
	return ""
}

var token = regexp.MustCompile(`(?s)[\pL\pN._-]{1,40}|.`)

// step says how one text becomes another.
func step(before, after string) string {
	if max(len(before), len(after)) <= maxWhole {
		return before + " to " + after
	}
	was, is := token.FindAllString(before, -1), token.FindAllString(after, -1)
	excerpt := func(tokens []string, start, end int) string {
		return "..." + strings.Join(tokens[max(0, start-around):min(len(tokens), end+around)], "") + "..."
	}
	var hunks []lcs.Diff
	for _, h := range lcs.DiffLines(was, is) {
		// Excerpts that overlap, as an image's tag and digest do, would say the same twice.
		if last := len(hunks) - 1; last >= 0 && h.Start-hunks[last].End <= around {
			hunks[last].End, hunks[last].ReplEnd = h.End, h.ReplEnd
		} else {
			hunks = append(hunks, h)
		}
	}
	var steps []string
	for _, h := range hunks {
		steps = append(steps, excerpt(was, h.Start, h.End)+" to "+excerpt(is, h.ReplStart, h.ReplEnd))
	}
	return strings.Join(steps, "; ")
}

// traitsOf returns what a text is built from: its parts between punctuation, their
// number, and the words and numbers within them.
func traitsOf(text string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`/:@=,;?&"`, r) })
	traits := append(make([]string, 0, 3*len(parts)+1), " "+strconv.Itoa(len(parts)))
	for _, part := range parts[:min(maxTraits, len(parts))] {
		traits = append(traits, "="+part)
		for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return !unicode.IsLetter(r) }) {
			traits = append(traits, word)
		}
		for number := range strings.FieldsFuncSeq(part, func(r rune) bool { return r != '.' && !unicode.IsDigit(r) }) {
			number = strings.Trim(number, ".")
			if strings.Contains(number, ".") {
				traits = append(traits, number)
			}
		}
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}
