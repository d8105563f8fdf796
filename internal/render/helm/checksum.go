package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
)

// minPart is the length below which a part of a digest stands in any text by chance.
const minPart = 4

// spellings are the forms in which charts write a digest.
var spellings = []func(string) string{
	strings.ToLower, strings.ToUpper, func(digest string) string { return base64.StdEncoding.EncodeToString([]byte(digest)) },
}

// noteDigests makes the digest functions record the input of each result.
func (p *pass) noteDigests(funcs template.FuncMap) {
	for _, name := range []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum", "bcrypt"} {
		sum := sprigFuncs[name].(func(string) string)
		funcs[name] = func(input string) string {
			digest := sum(input)
			p.digests[digest] = input
			return digest
		}
	}
	funcs["htpasswd"] = func(user, password string) string {
		line := sprigFuncs["htpasswd"].(func(string, string) string)(user, password)
		p.digests[strings.TrimPrefix(line, user+":")] = password
		return line
	}
	p.noteCuts(funcs)
}

var precision = regexp.MustCompile(`%-?\d*\.(\d+)[sqv]`)

// noteCuts makes the functions that shorten a text record what they leave of a digest. A search
// for every short part of one would find some by chance.
func (p *pass) noteCuts(funcs template.FuncMap) {
	trunc, substr := sprigFuncs["trunc"].(func(int, string) string), sprigFuncs["substr"].(func(int, int, string) string)
	funcs["trunc"] = func(length int, text string) string { return p.noteCut(text, trunc(length, text)) }
	funcs["substr"] = func(start, end int, text string) string { return p.noteCut(text, substr(start, end, text)) }
	funcs["printf"] = func(format string, args ...any) string {
		for _, match := range precision.FindAllStringSubmatch(format, -1) {
			length, _ := strconv.Atoi(match[1])
			for _, arg := range args {
				if text, ok := arg.(string); ok {
					p.noteCut(text, trunc(length, text))
				}
			}
		}
		return fmt.Sprintf(format, args...)
	}
}

// noteCut records each part of a digest that is left of a text, as a digest of that digest. It returns left.
func (p *pass) noteCut(text, left string) string {
	if left == text {
		return left
	}
	from := strings.Index(text, left)
	for _, digest := range longestFirst(p.digests) {
		for _, spell := range spellings {
			spelt := spell(digest)
			start := strings.Index(text, startOf(spelt))
			if start < 0 || !isChecksum(digest) {
				continue
			}
			end := start
			for end < from+len(left) && end-start < len(spelt) && text[end] == spelt[end-start] {
				end++
			}
			part := text[min(max(start, from), end):end]
			if isChecksum(strings.ToLower(part)) {
				part = strings.ToLower(part)
			}
			// A long start is sought anyway.
			isLongStart := from <= start && len(part) >= sops.MinDigest
			if _, known := p.digests[part]; !known && !isLongStart && len(part) >= minPart {
				p.digests[part] = digest
			}
		}
	}
	return left
}

// startOf returns as much of a digest as tells it from chance.
func startOf(digest string) string { return digest[:min(len(digest), sops.MinDigest)] }

// longestFirst puts a digest before its parts.
func longestFirst(inputs map[string]string) []string {
	return slices.SortedFunc(maps.Keys(inputs), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
}

// saltChecksums replaces the digests in annotations. Charts put a Secret's checksum there so that
// pods restart when it changes, and a reader of Git could test guesses at a password against it.
// Elsewhere a program may need the true digest, so those are left for the check of the draft.
func (p *pass) saltChecksums(output *Output) {
	var secrets, others []*manifest.Object
	for _, file := range output.Files {
		for _, o := range file.Objects {
			if o.IsPlainSecret() {
				secrets = append(secrets, o)
			} else {
				others = append(others, o)
			}
		}
	}
	if len(p.digests) == 0 || len(secrets) == 0 {
		return
	}
	s := salter{salt: p.job.release.Salt, inputs: p.digests}
	for i, d := range output.Drawn {
		if strings.Contains(d.Field, "annotations.") {
			output.Drawn[i].Value = s.text(d.Value)
		}
	}
	for name, file := range output.Files {
		if !s.mentions(p.texts[name]) || file.Objects[0].IsSealed() {
			continue
		}
		file.Objects = slices.Clone(file.Objects)
		for i, o := range file.Objects {
			file.Objects[i] = o.With(s.node(o.Node, false))
			if file.Objects[i] != o {
				file.Text = nil // It would be published in the objects' place.
			}
		}
		output.Files[name] = file
	}
	output.Digests = p.digestsOf(secrets, others)
}

// digestsOf returns the starts of the digests whose input has a value that only secrets show, or such a digest.
func (p *pass) digestsOf(secrets, others []*manifest.Object) (starts []string) {
	var hidden []string
	for _, secret := range secrets {
		hidden = append(hidden, secret.SecretValues()...)
	}
	hidden = append(hidden, p.sourcesOf(hidden, others)...)
	hidden = slices.DeleteFunc(hidden, func(value string) bool { return len(value) < manifest.MinSecretBytes || isPublic("", value) })
	left := maps.Clone(p.digests)
	for i := 0; i < len(hidden); i++ {
		value := hidden[i]
		// The checksum of a ConfigMap that shares a user's name with a Secret gives nothing away.
		isShown := sync.OnceValue(func() bool { return anyHasText(others, value) })
		for digest, input := range left {
			isChance := len(value) < sops.MinDigest && p.digests[value] != "" && input != value
			if len(digest) < minPart || !strings.Contains(input, value) || isChance || p.digests[value] == "" && isShown() {
				continue
			}
			delete(left, digest)
			hidden = append(hidden, digest)
			if !isChecksum(digest) {
				starts = append(starts, digest) // Those of bcrypt all start alike.
				continue
			}
			for _, spell := range spellings {
				starts = append(starts, startOf(spell(digest)))
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// sourcesOf returns the passwords that values were made from: each input of one line that a value has, or whose digest it has.
func (p *pass) sourcesOf(values []string, others []*manifest.Object) (sources []string) {
	for digest, input := range p.digests {
		if isChecksum(digest) {
			digest = startOf(digest)
		}
		isMade := func(value string) bool {
			return strings.Contains(value, input) || len(digest) >= sops.MinDigest && strings.Contains(value, digest)
		}
		isPassword := len(input) >= manifest.MinSecretBytes && !strings.Contains(input, "\n") && p.digests[input] == ""
		if isPassword && slices.ContainsFunc(values, isMade) && !anyHasText(others, input) {
			sources = append(sources, input, base64.StdEncoding.EncodeToString([]byte(input)))
		}
	}
	return sources
}

func anyHasText(objects []*manifest.Object, text string) bool {
	return slices.ContainsFunc(objects, func(o *manifest.Object) bool { return hasText(o.Node, text) })
}

func hasText(node *yaml.Node, text string) bool {
	inChild := func(child *yaml.Node) bool { return hasText(child, text) }
	return strings.Contains(node.Value, text) || slices.ContainsFunc(node.Content, inChild)
}

// isChecksum is false for a hash from bcrypt, which a program checks passwords against.
func isChecksum(digest string) bool {
	return len(digest) >= minPart && strings.Trim(digest, "0123456789abcdef") == ""
}

type salter struct {
	salt sops.Salt
	// inputs are by their digest.
	inputs map[string]string
}

func (s *salter) mentions(text string) bool {
	for digest := range s.inputs {
		for _, spell := range spellings {
			if isChecksum(digest) && strings.Contains(text, startOf(spell(digest))) {
				return true
			}
		}
	}
	return false
}

func (s *salter) node(node *yaml.Node, inAnnotations bool) *yaml.Node {
	if len(node.Content) == 0 {
		if !inAnnotations || !s.mentions(node.Value) {
			return node
		}
		return manifest.Replace(node, manifest.String(s.text(node.Value)))
	}
	content := slices.Clone(node.Content)
	for i, child := range content {
		isAnnotations := node.Kind == yaml.MappingNode && i%2 == 1 && content[i-1].Value == "annotations"
		content[i] = s.node(child, inAnnotations || isAnnotations)
	}
	return manifest.WithContent(node, content)
}

func (s *salter) text(value string) string {
	for _, digest := range longestFirst(s.inputs) {
		for _, spell := range spellings {
			if spelt := spell(digest); isChecksum(digest) && strings.Contains(value, startOf(spelt)) {
				value = replaceStarts(value, spelt, spell(s.salt.Checksum(digest)))
			}
		}
	}
	return value
}

// replaceStarts replaces a digest, and any start of it that a chart has cut off, with as much of another.
func replaceStarts(value, digest, other string) string {
	if len(digest) < sops.MinDigest {
		// Within a longer word it may stand by chance.
		return regexp.MustCompile(`\b`+regexp.QuoteMeta(digest)+`\b`).ReplaceAllLiteralString(value, other)
	}
	for n := len(digest); n >= sops.MinDigest; n-- {
		value = strings.ReplaceAll(value, digest[:n], other[:n])
	}
	return value
}
