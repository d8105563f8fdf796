package manifest

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// MaxMessageLength bounds, in bytes, a message that Sluice passes on.
const MaxMessageLength = 2000

const (
	// minSecretLength keeps a value such as "1" from blanking out line numbers.
	minSecretLength = 4
	// A long value is known by its pieces, so that it is found in a message
	// that cuts it short or wraps it.
	pieceLength = 12
)

// Redactor hides secret values in messages. The zero value knows none.
type Redactor struct {
	read   map[*yaml.Node]bool
	pieces map[string]piece
	public []string
}

// piece is where a short text stands in one spelling of a value.
type piece struct {
	spelling string
	offset   int
}

// Line makes a message fit for a condition or a terminal: one bounded line,
// with the values redacted.
func (d *Redactor) Line(message string) string {
	// Values before the cut shrink, and make room for what follows them.
	const maxScanned = 64 << 10
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, d.redact(message, maxScanned, MaxMessageLength))
}

// Hide returns the whole message, with the values redacted.
func (d *Redactor) Hide(message string) string { return d.redact(message, len(message), math.MaxInt) }

// redact reads at most maxScanned bytes, and returns about limit at most.
func (d *Redactor) redact(message string, maxScanned, limit int) string {
	hidden := d.find(message, min(len(message), maxScanned))
	d.showPublic(message, hidden)
	var out strings.Builder
	for i := range len(message) {
		switch {
		case out.Len() >= limit || i == maxScanned:
			return strings.ToValidUTF8(out.String(), "") + "…"
		case !hidden[i]:
			out.WriteByte(message[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString("[redacted]")
		}
	}
	return strings.ToValidUTF8(out.String(), "\ufffd")
}

// find marks the bytes of values among the first n of a message.
func (d *Redactor) find(message string, n int) []bool {
	hidden := make([]bool, n)
	for at := 0; at < n && len(d.pieces) > 0; at++ {
		// No need to look again in the middle of what is hidden.
		if at+pieceLength < n && !slices.Contains(hidden[at:at+pieceLength+1], false) {
			continue
		}
		for end := at + minSecretLength; end <= min(at+pieceLength, len(message)); end++ {
			if p, ok := d.pieces[message[at:end]]; ok {
				p.mark(hidden, message, at)
			}
		}
	}
	return hidden
}

// AddPublic adds texts that hold no secret, such as a program's own words. A value that is
// only a part of one is not redacted there: the gap would garble the text and betray the value.
func (d *Redactor) AddPublic(texts ...string) { d.public = append(d.public, texts...) }

// showPublic unmarks each run of hidden bytes that lies within a longer public text.
func (d *Redactor) showPublic(message string, hidden []bool) {
	containing := map[string][]piece{}
	for start := 0; start < len(hidden) && len(d.public) > 0; start++ {
		end := start
		for end < len(hidden) && hidden[end] {
			end++
		}
		if end == start {
			continue
		}
		run := message[start:end]
		if _, ok := containing[run]; !ok {
			containing[run] = d.publicAround(run)
		}
		standsHere := func(p piece) bool {
			return p.offset <= start && strings.HasPrefix(message[start-p.offset:], p.spelling)
		}
		if slices.ContainsFunc(containing[run], standsHere) {
			clear(hidden[start:end])
		}
		start = end
	}
}

// publicAround returns each place of a run in a longer public text.
func (d *Redactor) publicAround(run string) (places []piece) {
	for _, text := range d.public {
		for at := range len(text) - len(run) + 1 {
			if text != run && strings.HasPrefix(text[at:], run) {
				places = append(places, piece{text, at})
			}
		}
	}
	return places
}

// mark hides the piece found at an offset, and as much of the text around it as matches its value.
func (p piece) mark(hidden []bool, message string, at int) {
	for i, j := at, p.offset; i < len(hidden) && j < len(p.spelling) && message[i] == p.spelling[j]; i, j = i+1, j+1 {
		hidden[i] = true
	}
	for i, j := at-1, p.offset-1; i >= 0 && j >= 0 && !hidden[i] && message[i] == p.spelling[j]; i, j = i-1, j-1 {
		hidden[i] = true
	}
}

// AddSecret adds the values of a Secret, or of a patch to one.
func (d *Redactor) AddSecret(secret *yaml.Node) {
	d.readValues(Get(secret, "data"), true)
	d.readValues(Get(secret, "stringData"), false)
}

// readValues goes to any depth: a Secret of the wrong shape is no less secret.
func (d *Redactor) readValues(node *yaml.Node, encoded bool) {
	if IsNull(node) || d.read[node] {
		return
	}
	if d.read == nil {
		d.read = map[*yaml.Node]bool{}
	}
	d.read[node] = true
	for _, value := range Fields(node) {
		d.readValues(value, encoded)
	}
	for _, item := range Items(node) {
		d.readValues(item, encoded)
	}
	d.Add(node.Value)
	if decoded, err := base64.StdEncoding.DecodeString(node.Value); encoded && err == nil {
		d.Add(string(decoded))
	}
}

// Add adds one value.
func (d *Redactor) Add(value string) {
	if len(strings.TrimSpace(value)) < minSecretLength {
		return
	}
	spellings := []string{
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
		url.QueryEscape(value),
	}
	for line := range strings.Lines(value) {
		spellings = append(spellings, Quotings(strings.TrimSpace(line))...)
	}
	for _, spelling := range spellings {
		d.addSpelling(spelling)
	}
}

// Quotings returns a text as it stands between the quotes of Go, Starlark, JSON
// and YAML.
func Quotings(text string) []string {
	asJSON, _ := json.Marshal(text)
	all := []string{text, strings.ReplaceAll(text, "'", "''")}
	for _, quoted := range []string{strconv.Quote(text), strconv.QuoteToASCII(text), string(asJSON)} {
		all = append(all, quoted[1:len(quoted)-1])
	}
	return slices.Compact(all)
}

func (d *Redactor) addSpelling(spelling string) {
	if len(spelling) < minSecretLength {
		return
	}
	if d.pieces == nil {
		d.pieces = map[string]piece{}
	}
	length := min(pieceLength, len(spelling))
	for offset := 0; offset < len(spelling); offset += length {
		// The last piece overlaps the one before it.
		start := min(offset, len(spelling)-length)
		d.pieces[spelling[start:start+length]] = piece{spelling, start}
	}
}

// IsDataKey reports whether a Secret may have a key. One that it may not is often a mistyped line with its value, so no message quotes it.
func IsDataKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

// fieldName matches stringdata, apiVersion, DB_PASSWORD and tls.key.
var fieldName = regexp.MustCompile(`^(([A-Z]?[a-z]+([A-Z][a-z]{2,})*|[A-Z]+)([_.-]|$))+$`)

// IsFieldName reports whether a message may quote an unknown field of a Secret. Anything but words may be a value.
func IsFieldName(name string) bool { return fieldName.MatchString(name) }
