// Package usable tells a file or an input that holds something from one that is
// empty, or that is what a failed download left behind.
package usable

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// State is what a file or an input holds.
type State int

// All states but Filled hold nothing usable.
const (
	Filled State = iota
	Empty
	ErrorPage
	NoObjects
)

// String completes a sentence such as "a.yaml now …".
func (s State) String() string {
	return [...]string{
		Filled: "holds something", Empty: "is empty", ErrorPage: "is an error page", NoObjects: "holds no Kubernetes object",
	}[s]
}

// File is a file that a render reads.
type File struct {
	// Name is its path from the package's folder.
	Name  string
	State State
	// HasObjects is set if it is read for its objects, and not for settings or data.
	HasObjects bool
}

// Objects returns the state of a file that is read for its objects, and has n of them.
func Objects(data []byte, n int) State {
	if n > 0 {
		return Filled
	}
	if state := Settings(data); state != Filled {
		return state
	}
	return NoObjects
}

// Settings returns the state of YAML or JSON that need not be an object, such as values or a patch.
func Settings(data []byte) State {
	text := decode(data)
	switch {
	case isErrorPage(text), markup.MatchString(text):
		return ErrorPage
	case slices.Contains([]string{"", "{}", "[]", "null", "~"}, withoutComments(text)):
		return Empty
	}
	return Filled
}

var templateComment = regexp.MustCompile(`(?s)\{\{(- )?/\*.*?\*/( -)?\}\}`)

// Template returns the state of a chart's template, by its text. One that a value switches off
// still has its actions, and so is Filled.
func Template(name string, data []byte) State {
	text := templateComment.ReplaceAllString(decode(data), "")
	if isErrorPage(text) || !strings.Contains(withoutComments(text), "{{") {
		file, _ := manifest.Read(name, []byte(text))
		return Objects([]byte(text), len(file.Objects))
	}
	return Filled
}

// Data returns the state of a file that is embedded as it is. Its name tells its format.
func Data(name string, data []byte) State {
	extension := strings.ToLower(path.Ext(name))
	if manifest.HasExtension(name) || extension == ".env" {
		return Settings(data)
	}
	text := decode(data)
	mayBeMarkup := slices.Contains([]string{".html", ".htm", ".xhtml", ".tmpl", ".tpl", ".gotmpl", ".php"}, extension)
	switch {
	case text == "":
		return Empty
	case isErrorPage(text), !mayBeMarkup && markup.MatchString(text):
		return ErrorPage
	}
	return Filled
}

const statusText = `(bad request|invalid request|unauthori[sz]ed|forbidden|access denied|((page|file|project|commit) )?not found|` +
	`too many requests|internal server error|bad gateway|service (temporarily )?unavailable|gateway time-?out)`

var (
	markup = regexp.MustCompile(`(?is)^(<\?xml.*?\?>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body|h1)\b`)
	// errorPages are what servers and proxies answer in place of a file.
	errorPages = []*regexp.Regexp{
		regexp.MustCompile(`(?i)^(HTTP/\S+ |error:? )?[45]\d\d[: -]+` + statusText + `[.!]?(\r?\n|$)`),
		regexp.MustCompile(`(?i)^(error: )?` + statusText + `[.!]?$`),
		regexp.MustCompile(`(?is)^\{\s*"(message|errors?|detail|status|code|statusCode)"\s*:.{0,200}` + statusText + `.{0,500}\}$`),
		regexp.MustCompile(`(?is)^\{\s*"errors?(_description|_code|_message|Code|Message)?"\s*:\s*` +
			`(\[|"|\{\s*"(code|message|status)").{0,1000}\}$`),
		regexp.MustCompile(`(?s)^\{.{0,200}"kind"\s*:\s*"Status".{0,200}"status"\s*:\s*"Failure"`),
		regexp.MustCompile(`(?i)^(upstream connect error|upstream request timeout|no healthy upstream|` +
			`error code: \d+$|RBAC: access denied$|curl: \(\d+\))`),
		regexp.MustCompile(`(?is)^<.*<title>[^<]*` + statusText + `[^<]*</title>`),
		regexp.MustCompile(`^(<\?xml.*?\?>\s*)?<Error>`),
	}
)

func isErrorPage(text string) bool {
	return slices.ContainsFunc(errorPages, func(page *regexp.Regexp) bool { return page.MatchString(text) })
}

// decode returns a file's text without the space around it.
func decode(data []byte) string { return strings.TrimSpace(string(manifest.ToUTF8(data))) }

// withoutComments also drops blank lines, and the markers between documents.
func withoutComments(text string) string {
	var rest strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "---"))
		if line != "..." && !strings.HasPrefix(line, "#") {
			rest.WriteString(line)
		}
	}
	return rest.String()
}
