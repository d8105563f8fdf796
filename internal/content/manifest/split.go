package manifest

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// chunk is the text of one document. Holding documents apart lets those that
// no function changes keep their bytes beside one that changes.
type chunk struct {
	offset  int    // lines before the text
	text    []byte // without the line that opens it, unless that has content
	comment []byte // a comment on that line
	opener  opener
}

// opener is the kind of line that a document follows.
type opener int

const (
	noOpener     opener = iota
	startMarker         // "---"
	inlineMarker        // "---" and the document's first content
	endMarker           // "..."
	directive           // "%YAML 1.2"
)

var directiveLine = regexp.MustCompile(`^%(YAML|TAG)[ \t]`)

// split cuts at markers and directives, which end a document wherever they stand.
func split(text []byte) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		var current chunk
		start := 0
		end := 0
		number := 0
		for line := range bytes.Lines(text) {
			if kind, comment := classify(line); kind != noOpener {
				current.text = text[start:end]
				if !yield(current) {
					return
				}
				if kind == inlineMarker {
					current = chunk{offset: number, opener: kind}
					start = end
				} else {
					current = chunk{offset: number + 1, opener: kind, comment: comment}
					start = end + len(line)
				}
			}
			end += len(line)
			number++
		}
		current.text = text[start:]
		yield(current)
	}
}

func classify(line []byte) (kind opener, comment []byte) {
	if line[0] == '%' && directiveLine.Match(line) {
		return directive, nil
	}
	if len(line) < 3 || len(line) > 3 && bytes.IndexByte([]byte(" \t\r\n"), line[3]) < 0 {
		return noOpener, nil
	}
	switch string(line[:3]) {
	case "---":
		kind = startMarker
	case "...":
		kind = endMarker
	default:
		return noOpener, nil
	}
	rest := bytes.Trim(line[3:], " \t\r\n")
	switch {
	case len(rest) == 0 || rest[0] == '#' && !bytes.ContainsFunc(rest, isOdd):
		return kind, rest
	case kind == startMarker:
		return inlineMarker, nil
	}
	return noOpener, nil
}

// isForbidden reports whether YAML accepts a character only as an escape.
func isForbidden(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r) || r == 0xfffe || r == 0xffff
}

// isOddBreak reports whether a character ends a line for some YAML readers and not for others.
func isOddBreak(r rune) bool { return r == '\u0085' || r == '\u2028' || r == '\u2029' }

func isOdd(r rune) bool { return isForbidden(r) || isOddBreak(r) }

// hasFalseMarker reports whether a line of a document starts with "---", as
// that of a certificate in quotes can. Flux and kubectl cut the file there.
func (c chunk) hasFalseMarker() bool {
	return bytes.HasPrefix(c.text, []byte("---")) || bytes.Contains(c.text, []byte("\n---"))
}

// RefuseUnmarked fails if a document follows the end marker "..." with no "---" before it.
// That is valid YAML, but kubectl reads no further, and says nothing.
func RefuseUnmarked(name string, text []byte) error {
	ended, number := false, 0
	for line := range bytes.Lines(text) {
		number++
		content := bytes.TrimSpace(line)
		if kind, _ := classify(line); kind != noOpener {
			ended = kind == endMarker
		} else if ended && len(content) > 0 && content[0] != '#' {
			return fmt.Errorf(`%s:%d: kubectl would ignore what follows "...": start the document with "---"`, name, number)
		}
	}
	return nil
}
