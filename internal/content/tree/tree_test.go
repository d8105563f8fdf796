package tree

import (
	"slices"
	"strings"
	"testing"
)

func TestCheckPath(t *testing.T) {
	for path, want := range map[string]string{
		"clusters/a/upf":                "",
		".github/a..b/münchen x":        "",
		"":                              "is empty",
		"/etc":                          "must be relative",
		"a/../b":                        `must not contain ".."`,
		"a/./b":                         `must not contain "."`,
		"a/.git/b":                      `must not contain ".git"`,
		"a/.GIT. /b":                    `must not contain ".GIT. "`,
		"GIT~1":                         `must not contain "GIT~1"`,
		".git::$INDEX_ALLOCATION":       "must not contain",
		".g\u200cit":                    "control character",
		"a\nb":                          "control character",
		`a\b`:                           "backslash",
		"a//b":                          "doubled",
		"a/":                            "trailing",
		strings.Repeat("a", 256):        "name longer",
		strings.Repeat("a/", 32) + "a":  "folders deep",
		strings.Repeat("abcdefgh", 129): "longer than 1024",
	} {
		err := CheckPath(path)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("CheckPath(%q) = %v, want %q", path, err, want)
		}
	}
}

func TestParentsAreNearestFirst(t *testing.T) {
	if got := Parents("a/b/c"); !slices.Equal(got, []string{"a/b", "a"}) {
		t.Errorf("got %q", got)
	}
}
