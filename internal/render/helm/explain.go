package helm

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const quotedText = `"(?:[^"\\]|\\.)*"`

// rewordings bring Helm's several forms of error to "file:line: cause", and
// drop the parts that quote a value.
var rewordings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`^(?:parse|execution) error (?:at|in) \((.*?)\): `), "$1: "},
	{regexp.MustCompile(`(?:error during tpl function execution for|cannot parse template) ` + quotedText + `: `), ""},
	{regexp.MustCompile(`(:\d+)(?::\d+)?:? executing ` + quotedText + ` `), "$1: "},
	{regexp.MustCompile(`^(\S+:\d+):\d+`), "$1"},
	{regexp.MustCompile(`(^| )template: `), "$1"},
	{regexp.MustCompile(`(type mismatch on \S+): .*`), "$1: a subchart's values must be a mapping"},
}

// explain makes an error of Helm's fit for a condition or a terminal.
func (j *job) explain(err error) error {
	var secrets manifest.Redactor
	source := sourceText(j.chart.root)
	secrets.AddPublic(phrases(source)...)
	j.chart.secrets.collect(secrets.Add, j.values, false)
	j.chart.secrets.collectDefaults(func(value string) {
		// A default that the templates spell out, such as the key "token" of a Secret, is one of their words.
		if !strings.Contains(source, value) {
			secrets.Add(value)
		}
	}, j.chart.root)
	// A password that is also the chart's name must not hide the file's.
	inChart := regexp.MustCompile(`(^|[\s("])` + regexp.QuoteMeta(j.chart.Name()) + `/(templates/|charts/|` + schemaFile + `)`)
	text := inChart.ReplaceAllString(err.Error(), "$1$2")
	text = oneLine(secrets.Hide(text))
	for _, r := range rewordings {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	if half := manifest.MaxMessageLength / 2; len(text) > 2*half { // The place comes first, and the cause last.
		text = strings.ToValidUTF8(text[:half]+" … "+text[len(text)-half:], "")
	}
	return errors.New(text)
}

// sourceText joins the schemas and the templates, with their names, of a chart and its subcharts.
func sourceText(ch *chart.Chart) string {
	parts := []string{string(ch.Schema)}
	for _, template := range ch.Templates {
		parts = append(parts, template.Name, string(template.Data))
	}
	for _, sub := range ch.Dependencies() {
		parts = append(parts, "charts/"+sub.Name()+"/", sourceText(sub))
	}
	return strings.Join(parts, "\n")
}

var (
	// phraseEnd matches a quote, an escape or a verb of printf: a message has the text between them as it is written.
	phraseEnd = regexp.MustCompile("[\"`\r\n]|\\\\.|%[a-z]")
	fieldName = regexp.MustCompile(`\.\w+`)
)

// phrases returns the parts of a chart's source that an error can quote.
func phrases(source string) []string {
	all := slices.Concat(phraseEnd.Split(source, -1), fieldName.FindAllString(source, -1))
	slices.Sort(all)
	return slices.Compact(all)
}

// quotesValue matches the errors in which the YAML parser quotes a value, such as
// a password that starts with a star or a brace.
var quotesValue = regexp.MustCompile(`(?:yaml: )?(unknown anchor|cannot decode|invalid map key|unsupported map key).*`)

const quotingAdvice = `; put a value that starts with "*", "!" or "{" in quotes`

// explainParsing is for values that could not be read, and so cannot be redacted.
func explainParsing(err error) error {
	return errors.New(quotesValue.ReplaceAllString(oneLine(err.Error()), "$1"+quotingAdvice))
}

// explainSyntax says in words why Helm has refused a text. It returns nil if the syntax is not the cause.
func explainSyntax(name string, text []byte, refusal error) error {
	cause := manifest.CheckSyntax(name, text)
	if cause != nil && quotesValue.MatchString(refusal.Error()) {
		problem, _, _ := strings.Cut(cause.Error(), "; ") // The rest is narrower advice.
		return errors.New(problem + quotingAdvice)
	}
	return cause
}

var settingsFile = regexp.MustCompile(`^(charts/[^/]+/)*(Chart|values|requirements)\.yaml$`)

// explainLoading is for a chart that Helm's loader has refused.
func explainLoading(files []*archive.BufferedFile, refusal error) error {
	for _, file := range files {
		if settingsFile.MatchString(file.Name) && strings.Contains(refusal.Error(), path.Base(file.Name)) {
			if cause := explainSyntax(file.Name, file.Data, refusal); cause != nil {
				return cause
			}
		}
	}
	return fmt.Errorf("load the chart: %w", explainParsing(refusal))
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || unicode.IsControl(c) }), " ")
}

// summarize names three items and counts the rest.
func summarize(items []string, separator string) string {
	if len(items) <= 3 {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:3], separator), len(items)-3)
}

// secretKeys are the keys of the values that templates of Secrets read. A failed
// render has no Secret to look into, so this is how its values are known.
type secretKeys map[string]bool

var (
	secretTemplate = regexp.MustCompile(`(?m)^kind: *["']?Secret\b`)
	valuesPath     = regexp.MustCompile(`\.Values(?:\.\w+)*\.(\w+)`)
	secretWord     = regexp.MustCompile(`(?i)pass|secret|token|credential|key$`)
)

func (k secretKeys) add(template []byte) {
	if secretTemplate.Match(template) {
		for _, match := range valuesPath.FindAllSubmatch(template, -1) {
			k[string(match[1])] = true
		}
	}
}

func (k secretKeys) collectDefaults(add func(string), ch *chart.Chart) {
	k.collect(add, ch.Values, false)
	for _, sub := range ch.Dependencies() {
		k.collectDefaults(add, sub)
	}
}

// collect adds the strings and numbers below secret keys.
func (k secretKeys) collect(add func(string), value any, secret bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			k.collect(add, child, secret || k[key] || secretWord.MatchString(key))
		}
	case []any:
		for _, child := range value {
			k.collect(add, child, secret)
		}
	case string:
		if secret {
			add(value)
		}
	case int64:
		if secret {
			add(strconv.FormatInt(value, 10))
		}
	case float64:
		if secret { // A template prints a long number with an exponent, and toYaml without.
			add(fmt.Sprint(value))
			add(strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
}
