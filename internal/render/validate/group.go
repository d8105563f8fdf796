package validate

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// minOwnWord keeps a site named "a" from hiding that word in "must be a string".
const minOwnWord = 3

// Site is one Hydration's findings, ready to be compared with those of others.
type Site struct {
	Findings []v1alpha1.Finding
	keys     []groupKey
}

// groupKey is a finding without the names and values that are its site's own.
type groupKey struct {
	outcome                        v1alpha1.Outcome
	check                          v1alpha1.Check
	kind, name, file               string
	field, policy, message, waiver string
	// nth keeps apart the findings of one site that agree in all else.
	nth int
}

// SiteOf takes those of h's findings that have one of the outcomes, or all if none is given.
func SiteOf(h *v1alpha1.Hydration, outcomes ...v1alpha1.Outcome) Site {
	s := Site{Findings: h.Status.Findings}
	if len(outcomes) > 0 {
		isOther := func(f v1alpha1.Finding) bool { return !slices.Contains(outcomes, f.Outcome) }
		s.Findings = slices.DeleteFunc(slices.Clone(s.Findings), isOther)
	}
	if len(s.Findings) == 0 {
		return s
	}
	to := h.Spec.Downstream
	own := strings.Split(h.Annotations[v1alpha1.TargetAnnotation]+"/"+to.Repo+"/"+to.Package, "/")
	// The longest goes first, since it may hold another.
	slices.SortFunc(own, func(a, b string) int { return len(b) - len(a) })
	s.keys = make([]groupKey, len(s.Findings))
	for i, f := range s.Findings {
		s.keys[i] = keyOf(f, own)
	}
	return s
}

func keyOf(f v1alpha1.Finding, own []string) groupKey {
	kind, name, _ := strings.Cut(f.Object, " ")
	k := groupKey{outcome: f.Outcome, check: f.Check, kind: kind, file: f.File, policy: f.Policy, message: f.Message, waiver: f.Waiver}
	if f.Check == v1alpha1.CheckUnchecked {
		return k
	}
	namespace, name, isNamespaced := strings.Cut(name, "/")
	if !isNamespaced {
		namespace, name = "", namespace
	}
	if f.Check == v1alpha1.CheckWrongType {
		k.message, _, _ = strings.Cut(k.message, ", not ")
	}
	k.message = hideWords(hideWords(hideValues(k.message), name, namespace), own...)
	k.field = f.Field
	if strings.Contains(f.Field, "[") {
		k.field = withoutIndexes(f.Field)
	}
	// A line tells the object, whatever a site calls it. But it moves with a list's index.
	file, _, hasLine := strings.Cut(f.File, ":")
	if !hasLine || k.field != f.Field {
		k.file, k.name = file, hideWords(name, own...)
	}
	k.field = hideWords(k.field, own...)
	return k
}

// hideValues puts "?" for what a message quotes, and for each word with a digit or a slash, such as 4Gi or an image.
func hideValues(message string) string {
	var b strings.Builder
	b.Grow(len(message))
	for message != "" {
		end := strings.IndexAny(message, ` "`)
		switch {
		case message[0] == '"':
			end = quoteEnd(message)
		case end == 0:
			end = 1
		case end < 0:
			end = len(message)
		}
		word := message[:end]
		if strings.ContainsAny(word, `"/0123456789`) {
			word = "?"
		}
		b.WriteString(word)
		message = message[end:]
	}
	return b.String()
}

// quoteEnd returns the length of the quotation that text starts with.
func quoteEnd(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// hideWords puts "?" for each of the words, but not inside a longer one.
func hideWords(text string, words ...string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i]|' ' >= 'a' && text[i]|' ' <= 'z')
	}
	for _, word := range words {
		for from := 0; len(word) >= minOwnWord; from++ {
			at := strings.Index(text[from:], word)
			if at < 0 {
				break
			}
			from += at
			if !inWord(from-1) && !inWord(from+len(word)) {
				text = text[:from] + "?" + text[from+len(word):]
			}
		}
	}
	return text
}

// Group numbers the findings of each site, from 0 and in the order in which they first appear. Findings have one
// number if they differ only in their sites' own names and values. No site has a number twice.
func Group(sites []Site) [][]int {
	// An object's name that several sites have is the blueprint's. Any other may be one site's word for any object.
	const several = -1
	owners := map[groupKey]int{}
	for i, s := range sites {
		for _, k := range s.keys {
			if k.name == "" {
				continue
			}
			if owner, taken := owners[k]; !taken {
				owners[k] = i
			} else if owner != i && owner != several {
				owners[k] = several
			}
		}
	}
	numbers := map[groupKey]int{}
	groups := make([][]int, len(sites))
	for i, s := range sites {
		groups[i] = make([]int, 0, len(s.keys))
		for _, k := range s.keys {
			if k.name != "" && owners[k] != several {
				k.name = ""
			}
			number, known := numbers[k]
			for known && slices.Contains(groups[i], number) {
				k.nth++
				number, known = numbers[k]
			}
			if !known {
				number = len(numbers)
				numbers[k] = number
			}
			groups[i] = append(groups[i], number)
		}
	}
	return groups
}
