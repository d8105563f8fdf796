package search

import (
	"strings"

	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

// pathPattern is a by-path: elements such as "a", "*", "**", "a[1]" and "a[*]".
type pathPattern []string

// matches takes a key with dots for several elements, as kpt does.
func (p pathPattern) matches(at field.Location) bool {
	elements := strings.Split(at.String(), ".")
	// On a mismatch, the last "**" takes one more element.
	star := -1
	taken := 0
	i := 0
	for j := 0; j < len(elements); {
		switch {
		case i < len(p) && p[i] == "**":
			star = i
			taken = j
			i++
		case i < len(p) && elementMatches(p[i], elements[j]):
			i++
			j++
		case star >= 0:
			taken++
			i = star + 1
			j = taken
		default:
			return false
		}
	}
	for i < len(p) && p[i] == "**" {
		i++
	}
	return i == len(p)
}

func elementMatches(pattern, element string) bool {
	if pattern == "*" || pattern == element {
		return true
	}
	wantKey, wantIndex, wantsList := strings.Cut(pattern, "[")
	key, index, inList := strings.Cut(element, "[")
	return wantsList && inList && (wantKey == "*" || wantKey == key) && (wantIndex == "*]" || wantIndex == index)
}

// location returns the one field that the pattern names, if it has no wildcard
// or index. What follows labels or annotations is one key, dots and all.
func (p pathPattern) location() field.Location {
	var at field.Location
	for i, element := range p {
		switch {
		case element == "" || strings.ContainsAny(element, "*["):
			return nil
		case len(at) > 2 && at[len(at)-3].Key == "metadata" && (at[len(at)-2].Key == "labels" || at[len(at)-2].Key == "annotations"):
			at[len(at)-1].Key += "." + p[i]
		default:
			at = append(at, field.Step{Key: element, Index: -1})
		}
	}
	return at
}
