// Package tree holds a folder's files in memory and checks the paths that
// users give them.
package tree

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a path. A segment's is what file systems hold.
const (
	MaxPathLength    = 1024
	MaxSegmentLength = 255
	MaxDepth         = 32
)

// Files maps slash-separated relative paths to their content. The bytes are
// shared between sites and must never be changed in place.
type Files map[string][]byte

// Paths returns the paths in sorted order.
func (f Files) Paths() []string {
	return slices.Sorted(maps.Keys(f))
}

// CheckPath reports why p cannot name a file or folder inside a Git checkout.
func CheckPath(p string) error {
	if err := checkPath(p); err != nil {
		return fmt.Errorf("path %.200q %w", p, err)
	}
	return nil
}

func checkPath(p string) error {
	switch {
	case p == "":
		return errors.New("is empty")
	case len(p) > MaxPathLength:
		return fmt.Errorf("is longer than %d bytes", MaxPathLength)
	case strings.Count(p, "/") >= MaxDepth:
		return fmt.Errorf("is more than %d folders deep", MaxDepth)
	case strings.HasPrefix(p, "/"):
		return errors.New("must be relative")
	case !utf8.ValidString(p), strings.ContainsFunc(p, invisible):
		return errors.New("holds a control character")
	case strings.Contains(p, `\`):
		return errors.New(`must separate folders with "/", not a backslash`)
	}
	for segment := range strings.SplitSeq(p, "/") {
		switch {
		case segment == "":
			return errors.New(`has a doubled or trailing "/"`)
		case segment == ".", segment == "..", isGitDir(segment):
			return fmt.Errorf("must not contain %q", segment)
		case len(segment) > MaxSegmentLength:
			return fmt.Errorf("has a name longer than %d bytes", MaxSegmentLength)
		}
	}
	return nil
}

// invisible includes the format characters that macOS skips in a file name,
// which could hide a ".git".
func invisible(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

// shortGitName is how Windows may shorten ".git", ".gitmodules" and their like.
var shortGitName = regexp.MustCompile(`^gi[a-z0-9]{1,4}~[0-9]+$`)

// isGitDir reports whether some file system takes a name for ".git".
func isGitDir(segment string) bool {
	name, _, _ := strings.Cut(segment, ":")
	name = strings.ToLower(strings.TrimRight(name, ". "))
	return name == ".git" || strings.Contains(name, "~") && shortGitName.MatchString(name)
}

// Nested reports whether one path is at or below the other. "." is the root.
func Nested(a, b string) bool {
	return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// Parents returns the folders above p, nearest first, without the root.
func Parents(p string) []string {
	var parents []string
	for i := strings.LastIndexByte(p, '/'); i > 0; i = strings.LastIndexByte(p, '/') {
		p = p[:i]
		parents = append(parents, p)
	}
	return parents
}
