package merge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// text merges by line. Each run of conflicting lines is reported on its own,
// so that taking one side there keeps the other's changes elsewhere.
func (m *merger) text(at place, texts trio[string]) string {
	return mergeText(texts, func(line int, lines trio[[]string]) []string {
		values := each(lines, func(lines []string) string {
			if len(lines) == 0 {
				return absent
			}
			return strconv.Quote(strings.Join(lines, "\n"))
		})
		return lines[m.conflict(at.noting(fmt.Sprintf("line %d", line)), values, values)]
	})
}

// cleanText merges by line if nothing conflicts.
func cleanText(texts trio[string]) (merged string, clean bool) {
	clean = true
	merged = mergeText(texts, func(int, trio[[]string]) []string {
		clean = false
		return nil
	})
	return merged, clean
}

// resolver decides a conflict, which starts at the given line of the local text.
type resolver func(line int, lines trio[[]string]) []string

func mergeText(texts trio[string], resolve resolver) string {
	if s, ok := changed(texts); ok {
		return texts[s]
	}
	// Line endings are merged separately, or a switch to CRLF would conflict on every line.
	endings := each(texts, func(text string) string {
		if n := strings.Count(text, "\r\n"); n > 0 && n == strings.Count(text, "\n") {
			return "\r\n"
		}
		return "\n"
	})
	var lines trio[[]string]
	for s, text := range texts {
		if text != "" {
			lines[s] = strings.Split(strings.TrimSuffix(text, endings[s]), endings[s])
		}
	}
	merged := mergeLines(lines, resolve)
	if len(merged) > 0 && latest(each(texts, func(text string) bool { return strings.HasSuffix(text, "\n") })) {
		merged = append(slices.Clip(merged), "")
	}
	return strings.Join(merged, latest(endings))
}

func mergeLines(lines trio[[]string], resolve resolver) []string {
	base := lines[inBase]
	pending := trio[[]lcs.Diff]{nil, hunks(base, lines[inUpstream]), hunks(base, lines[inLocal])}
	var merged []string
	var shift trio[int] // from a position in base to the same on each side
	done, conflicted := 0, false
	for len(pending[inUpstream])+len(pending[inLocal]) > 0 {
		before := shift
		start, end := nextRegion(&pending, &shift)
		var region trio[[]string]
		for s := range region {
			region[s] = lines[s][start+before[s] : end+shift[s]]
		}
		joined := joinRegion(region, func(line int, lines trio[[]string]) []string {
			conflicted = true
			return resolve(start+before[inLocal]+line, lines)
		})
		merged = append(append(merged, base[done:start]...), joined...)
		done = end
	}
	merged = append(merged, base[done:]...)
	if !conflicted && undoneByMove(lines, merged) {
		return resolve(1, lines)
	}
	return merged
}

// nextRegion takes the first hunk off pending, with all that overlap
// it, and returns the lines of base that they cover.
func nextRegion(pending *trio[[]lcs.Diff], shift *trio[int]) (start, end int) {
	var last trio[*lcs.Diff]
	take := func(s side) {
		h := pending[s][0]
		last[s] = &h
		pending[s] = pending[s][1:]
		shift[s] = h.ReplEnd - h.End
		end = max(end, h.End)
	}
	overlaps := func(s side) bool {
		return len(pending[s]) > 0 && last[s.other()] != nil && overlap(*last[s.other()], pending[s][0])
	}
	first := inUpstream
	upstream, local := pending[inUpstream], pending[inLocal]
	if len(upstream) == 0 || len(local) > 0 && comesBefore(local[0], upstream[0]) {
		first = inLocal
	}
	start = pending[first][0].Start
	take(first)
	for {
		switch {
		case overlaps(inUpstream):
			take(inUpstream)
		case overlaps(inLocal):
			take(inLocal)
		default:
			return start, end
		}
	}
}

func comesBefore(a, b lcs.Diff) bool { return a.Start < b.Start || a.Start == b.Start && a.End < b.End }

// overlap reports whether the hunks of two sides need one decision. Adjacent hunks
// do not, if one of them replaces its lines with as many new ones.
func overlap(a, b lcs.Diff) bool {
	inPlace := func(h lcs.Diff) bool { return h.End-h.Start == h.ReplEnd-h.ReplStart }
	return a.Start < b.End && b.Start < a.End || a.Start <= b.End && b.Start <= a.End && !inPlace(a) && !inPlace(b)
}

// joinRegion merges the three versions of one region. It is no conflict if one side
// added the same lines as the other, and more.
func joinRegion(region trio[[]string], resolve resolver) []string {
	if s, ok := changedBy(region, slices.Equal); ok {
		return region[s]
	}
	base := region[inBase]
	upstream := region[inUpstream]
	local := region[inLocal]
	switch {
	case len(base) == 0 && extends(local, upstream):
		return local
	case len(base) == 0 && extends(upstream, local):
		return upstream
	case len(base) != len(upstream) || len(base) != len(local):
		return resolve(1, region)
	}
	// All lines were changed in place, so only a run that both changed can conflict.
	line := func(i int) (side, bool) { return changed(trio[string]{base[i], upstream[i], local[i]}) }
	var joined []string
	for start := 0; start < len(base); {
		if s, ok := line(start); ok {
			joined = append(joined, region[s][start])
			start++
			continue
		}
		end := start + 1
		for ; end < len(base); end++ {
			if _, ok := line(end); ok {
				break
			}
		}
		joined = append(joined, resolve(start+1, each(region, func(lines []string) []string { return lines[start:end] }))...)
		start = end
	}
	return joined
}

func extends(long, short []string) bool {
	return len(long) > len(short) && (slices.Equal(long[:len(short)], short) || slices.Equal(long[len(long)-len(short):], short))
}

// undoneByMove reports whether one side moved a line that the other removed or
// moved elsewhere. Both have taken it from its place, so no hunks conflict.
func undoneByMove(lines trio[[]string], merged []string) bool {
	counts, got := each(lines, count), count(merged)
	for line, n := range counts[inBase] {
		upstream := counts[inUpstream][line]
		local := counts[inLocal][line]
		if n == 1 && max(upstream, local) == 1 && got[line] > min(upstream, local) && strings.TrimSpace(line) != "" {
			return true
		}
	}
	return false
}
