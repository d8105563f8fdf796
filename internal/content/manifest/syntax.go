package manifest

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"
)

var errSyntax = errors.New("invalid YAML")

var (
	errorLine     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The library's parser counts lines from 0, and its scanner from 1.
	parserProblem = regexp.MustCompile(`^did not find expected (key|node|<|'-'|',')`)
	indentProblem = regexp.MustCompile(`^did not find expected (key|'-')|tab character`)
)

// CheckSyntax says where and why kubectl or Helm cannot read a file, in the words that a manifest
// would get. It returns nil if the syntax is not the cause.
func CheckSyntax(name string, text []byte) error {
	for c := range split(text) {
		if _, err := kubeyaml.YAMLToJSON(c.text); err == nil {
			continue
		}
		p := parser{file: name, offset: c.offset, text: c.text, aliased: new(Budget)}
		if looksLikeJSON(c.text) {
			_, err := p.parseJSON(c.text)
			syntax, broken := errors.AsType[notJSONError](err)
			if !broken {
				continue
			}
			if strings.EqualFold(path.Ext(name), ".json") {
				return p.errorf(syntax.line, "%w", syntax)
			}
		}
		if _, err := p.parse(); err != nil {
			return err
		}
	}
	return nil
}

func splitError(err error) (line int, problem string) {
	parts := errorLine.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	if parserProblem.MatchString(parts[2]) {
		line++
	}
	return line, parts[2]
}

func (p *parser) syntaxError(text []byte, err error) error {
	line, problem := splitError(err)
	// For bad indentation this parser names the start of the enclosing block,
	// which can be pages away. Kubernetes' parser names the line itself.
	if indentProblem.MatchString(problem) {
		if _, err := kubeyaml.YAMLToJSON(text); err != nil {
			if exact, same := splitError(err); same == problem {
				line = exact
			}
		}
	}
	// The library's message would quote a password that starts with a star.
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		line = 1 + bytes.Count(before, []byte("\n"))
		problem = "an alias has no anchor in this document; a value that starts with * needs quotes"
	}
	if strings.HasPrefix(problem, "exceeded max depth") {
		return p.errorf(max(line, 1), "the document is too large: nested more than %d levels deep", MaxDepth)
	}
	// The library's message has no line.
	if at := bytes.IndexFunc(text, isForbidden); at >= 0 && strings.HasPrefix(problem, "control characters") {
		line = lineAt(text, at)
	}
	return p.errorf(max(line, 1), "%w: %s%s", errSyntax, problem, hint(text, max(line, 1)))
}

// hint names the mistakes that are hard to see, at or just before a line.
func hint(text []byte, number int) string {
	if bytes.HasPrefix(text, []byte("//")) {
		return `; "//" on line 1 starts no comment in YAML or JSON`
	}
	var previous []byte
	for line := range bytes.Lines(text) {
		number--
		switch {
		case number > 0:
			previous = line
			continue
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return "; indent with spaces, not tabs"
		case bytes.HasPrefix(line, []byte("```")):
			return "; remove the Markdown fence"
		case bytes.HasPrefix(line, []byte("<<<<<<<")), bytes.HasPrefix(previous, []byte("<<<<<<<")):
			return "; resolve the merge conflict"
		case bytes.ContainsRune(line, '\u00a0'), bytes.ContainsRune(previous, '\u00a0'):
			return "; this line or the one before has a no-break space"
		}
		break
	}
	return ""
}
