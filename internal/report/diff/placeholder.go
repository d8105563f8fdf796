package diff

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/sluice-gitops/sluice/internal/change/draft"
)

// sitePlaceholder stands in a name or a field for a site's own name.
const sitePlaceholder = "<site>"

// hideOwnWords puts <site> in place of each site's own words, and finishes its parts.
// Those words are the names of the folders and Repositories that no other site has.
// An object's name or key that holds one would give each site a group of its own.
// sites are in the order of drafts.
func hideOwnWords(sites []*site, drafts []*draft.Draft) {
	words, users := make([][]string, len(drafts)), map[string]int{}
	for i, d := range drafts {
		words[i] = strings.Split(strings.Join(append(d.Paths(), d.Repo), "/"), "/")
		words[i] = longestFirst(words[i])
		for _, word := range words[i] {
			users[word]++
		}
	}
	owners, shared := ownersOf(sites)
	for p, owner := range owners {
		if owner >= 0 && p.kind != folderKind {
			p.hide(slices.DeleteFunc(slices.Clone(words[owner]), func(word string) bool { return users[word] > 1 }), shared)
		}
		p.finish()
	}
}

// longestFirst sorts words for replacing, since one may hold another. It drops those that repeat.
func longestFirst(words []string) []string {
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), strings.Compare(a, b)) })
	return slices.Compact(words)
}

// ownWords returns a function that gives the names of a Hydration which no other site has.
func (p Places) ownWords() func(name string) []string {
	wordsOf := func(name string) []string {
		place := p[name]
		paths := slices.Concat(place.Names, []string{name, place.Site.Repo, place.Site.Folder, place.Package})
		return longestFirst(slices.Concat(paths, strings.Split(strings.Join(paths, "/"), "/")))
	}
	// Most reviews never ask.
	shared := sync.OnceValue(func() map[string]bool {
		first, shared := map[string]Site{}, map[string]bool{}
		for name, place := range p {
			for _, word := range wordsOf(name) {
				if site, taken := first[word]; !taken {
					first[word] = place.Site
				} else if site != place.Site {
					shared[word] = true
				}
			}
		}
		return shared
	})
	return func(name string) []string {
		return slices.DeleteFunc(wordsOf(name), func(word string) bool { return shared()[word] })
	}
}

// ownersOf returns the index of each part's site, or -1 for a part of several, and
// a test for a name or field that several sites have.
func ownersOf(sites []*site) (map[*part]int, func(string) bool) {
	parts, texts := map[*part]int{}, map[string]int{}
	for i, s := range sites {
		for _, p := range s.parts {
			if claim(parts, p, i) {
				claim(texts, p.name, parts[p])
				for _, l := range p.lines {
					claim(texts, l.field, parts[p])
				}
			}
		}
	}
	return parts, func(text string) bool { return texts[text] < 0 }
}

// claim gives a key its first owner, and then -1. It reports whether that changed anything.
func claim[K comparable](owners map[K]int, key K, owner int) bool {
	switch first, taken := owners[key]; {
	case !taken:
		owners[key] = owner
	case first != owner && first >= 0:
		owners[key] = -1
	default:
		return false
	}
	return true
}

// hide puts <site> in place of own words, except in a text that other sites have too: a site may be called "metrics".
func (p *part) hide(own []string, shared func(string) bool) {
	hidden := func(text string) string {
		for _, word := range own {
			if strings.Contains(text, word) && !shared(text) {
				text = replaceWord(text, word)
			}
		}
		return text
	}
	p.shown = hidden(p.name)
	for i, l := range p.lines {
		if pattern := hidden(l.field); pattern != l.pattern {
			p.lines[i] = new(*l)
			p.lines[i].pattern = pattern
		}
	}
}

// replaceWord puts the placeholder for a word, but not inside a longer one.
func replaceWord(text, word string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	var b strings.Builder
	for at := 0; at < len(text); {
		if word != "" && strings.HasPrefix(text[at:], word) && !inWord(at-1) && !inWord(at+len(word)) {
			b.WriteString(sitePlaceholder)
			at += len(word)
		} else {
			b.WriteByte(text[at])
			at++
		}
	}
	return b.String()
}
