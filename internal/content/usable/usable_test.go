package usable_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/usable"
)

func TestStateDoesNotDependOnHowAFileWasSaved(t *testing.T) {
	asUTF16 := func(ascii string) []byte {
		data := []byte{0xff, 0xfe}
		for _, c := range []byte(ascii) {
			data = append(data, c, 0)
		}
		return data
	}
	for text, want := range map[string]usable.State{
		"a: b\r\n":                       usable.Filled,
		"":                               usable.Empty,
		"# nothing\r\n---\r\n...\r\n":    usable.Empty,
		"{}\n":                           usable.Empty,
		"404: Not Found":                 usable.ErrorPage,
		`{"message": "404 Not Found"}`:   usable.ErrorPage,
		`{"error": "invalid_token"}`:     usable.ErrorPage,
		"no healthy upstream":            usable.ErrorPage,
		"curl: (22) it failed":           usable.ErrorPage,
		"<!DOCTYPE html>\r\n<p>Sign in.": usable.ErrorPage,
	} {
		for _, data := range [][]byte{[]byte(text), []byte("\ufeff" + text), asUTF16(text)} {
			if got := usable.Settings(data); got != want {
				t.Errorf("%q %s, want: %s", data, got, want)
			}
		}
	}
}

func TestEmbeddedFilesMayBeBinaryOrMarkup(t *testing.T) {
	for name, data := range map[string]string{"logo.png": "\x89PNG\r\n\x1a\n\x00", "index.html": "<html>Hello"} {
		if got := usable.Data(name, []byte(data)); got != usable.Filled {
			t.Errorf("%s %s", name, got)
		}
	}
}
