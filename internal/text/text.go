// Package text makes short, safe messages from what users wrote.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes s one line of at most limit bytes. It escapes control characters, so that
// s is safe in a terminal and in a commit message.
func Line(s string, limit int) string {
	const ellipsis = "..."
	var b strings.Builder
	for _, r := range strings.TrimSpace(s) {
		switch {
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		if b.Len() > limit {
			cut := limit - len(ellipsis)
			for !utf8.RuneStart(b.String()[cut]) {
				cut--
			}
			return b.String()[:cut] + ellipsis
		}
	}
	return b.String()
}

// Escape escapes the control characters of a line, except for tabs.
func Escape(line string) string {
	var b strings.Builder
	for _, r := range line {
		if r == '\t' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Names names the first three of total things and counts the rest.
func Names(names []string, total int) string {
	names = names[:min(3, len(names))]
	if rest := total - len(names); rest > 0 {
		return fmt.Sprintf("%s and %s more", strings.Join(names, ", "), Number(rest))
	}
	return strings.Join(names, ", ")
}

// Count returns "1 draft" or "2 drafts".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", Number(n), noun)
}

// Number writes a count with commas between its thousands.
func Number[N int | int32](n N) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Name shortens a Kubernetes name to at most limit bytes, so that a suffix can
// follow it.
func Name(name string, limit int) string {
	return strings.TrimRight(name[:min(limit, len(name))], ".-")
}
