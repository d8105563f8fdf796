package manifest_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func TestDecodeTextKeepsEveryCharacter(t *testing.T) {
	for name, c := range map[string]struct{ saved, want string }{
		"empty":                {"", ""},
		"only a mark":          {"\xff\xfe", ""},
		"CRLF":                 {"a\r\nb\r\n", "a\r\nb\r\n"},
		"UTF-8 with a mark":    {"\ufeffé\n", "é\n"},
		"UTF-16 LE":            {"\xff\xfe\xe9\x00\x3d\xd8\x00\xde\r\x00\n\x00", "é😀\r\n"},
		"UTF-16 BE":            {"\xfe\xff\x00\xe9", "é"},
		"the author's U+FFFD":  {"a: \ufffd", "a: \ufffd"},
		"a mark within a line": {"a: b\ufeffc", "a: b\ufeffc"},
	} {
		got, err := manifest.DecodeText("f.yaml", []byte(c.saved))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestDecodeTextNamesWhatItCannotRead(t *testing.T) {
	for name, c := range map[string]struct{ saved, want string }{
		"Latin-1":                {"a\ncaf\xe9", "f.yaml:2: the text is not UTF-8"},
		"Latin-1 after a mark":   {"\ufeffa\ncaf\xe9", "f.yaml:2: the text is not UTF-8"},
		"UTF-16 without a mark":  {"a\x00\n\x00", "f.yaml:1: the text is not UTF-8"},
		"UTF-32 LE":              {"\xff\xfe\x00\x00a\x00\x00\x00", "f.yaml:1: the text is not UTF-8"},
		"UTF-32 BE":              {"\x00\x00\xfe\xff\x00\x00\x00a", "f.yaml:1: the text is not UTF-8"},
		"UTF-16 cut short":       {"\xff\xfea\x00\n\x00b", "f.yaml:2: the text is damaged"},
		"half a surrogate pair":  {"\xff\xfe\x3d\xd8a\x00", "f.yaml:1: the text is damaged"},
		"joined files":           {"\ufeffa: b\n\ufeff---\n", "f.yaml:2: the line starts with a byte order mark"},
		"CR":                     {"a: b\r---\rc: d\r", "f.yaml:1: the line has a CR with no LF"},
		"CR before CRLF":         {"a: b\r\nc: d\r\r\n", "f.yaml:2: the line has a CR with no LF"},
		"a pointer into Git LFS": {"\ufeffversion https://git-lfs.github.com/spec/v1\r\n", "f.yaml: this is a Git LFS pointer"},
	} {
		_, err := manifest.DecodeText("f.yaml", []byte(c.saved))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}
