package helm

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// minChecksum is the shortest start of a digest that is taken for one, and not for chance.
const minChecksum = 8

// spellings are the forms in which charts write a digest.
var spellings = []func(string) string{
	strings.ToLower, strings.ToUpper, func(digest string) string { return base64.StdEncoding.EncodeToString([]byte(digest)) },
}

// noteDigests makes the digest functions record the input of each result.
func (p *pass) noteDigests(funcs template.FuncMap) {
	for _, name := range []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum"} {
		sum := sprigFuncs[name].(func(string) string)
		funcs[name] = func(input string) string {
			digest := sum(input)
			p.digests[digest] = input
			return digest
		}
	}
}

// saltChecksums replaces the digests in annotations. Charts put a Secret's checksum there so that
// pods restart when it changes, and a reader of Git could test guesses at a password against it.
// Elsewhere a program may need the true digest, so there it only warns.
func (p *pass) saltChecksums(output *Output) {
	s := salter{salt: p.job.release.Salt, inputs: p.digests}
	for _, file := range output.Files {
		for _, o := range file.Objects {
			if o.IsPlainSecret() {
				s.secrets = append(s.secrets, o.SecretValues()...)
			}
		}
	}
	if len(s.inputs) == 0 || len(s.secrets) == 0 {
		return
	}
	for i, d := range output.Drawn {
		output.Drawn[i].Value = s.text(d.Value, strings.Contains(d.Field, "annotations."))
	}
	for _, name := range slices.Sorted(maps.Keys(output.Files)) {
		file := output.Files[name]
		if !s.mentions(p.texts[name]) || file.Objects[0].IsSealed() {
			continue
		}
		s.exposed = false
		file.Objects = slices.Clone(file.Objects)
		for i, o := range file.Objects {
			s.inSecret = o.IsSecret()
			file.Objects[i] = o.With(s.node(o.Node, false))
		}
		output.Files[name] = file
		if s.exposed {
			output.Warnings = append(output.Warnings,
				name+": has a digest of a Secret's value outside the Secret, so a weak one can be guessed")
		}
	}
}

type salter struct {
	salt []byte
	// inputs are by their digest.
	inputs  map[string]string
	secrets []string
	// inSecret is set while the object is one that will be encrypted.
	inSecret bool
	// exposed is set once a digest of one of secrets has been left as it is.
	exposed bool
}

func (s *salter) mentions(text string) bool {
	for digest := range s.inputs {
		for _, spell := range spellings {
			if len(digest) >= minChecksum && strings.Contains(text, spell(digest)[:minChecksum]) {
				return true
			}
		}
	}
	return false
}

func (s *salter) node(node *yaml.Node, inAnnotations bool) *yaml.Node {
	if len(node.Content) == 0 {
		salted := s.text(node.Value, inAnnotations)
		if salted == node.Value {
			return node
		}
		return manifest.Replace(node, manifest.String(salted))
	}
	content := slices.Clone(node.Content)
	for i, child := range content {
		isAnnotations := node.Kind == yaml.MappingNode && i%2 == 1 && content[i-1].Value == "annotations"
		content[i] = s.node(child, inAnnotations || isAnnotations)
	}
	return manifest.WithContent(node, content)
}

func (s *salter) text(value string, inAnnotations bool) string {
	for digest, input := range s.inputs {
		for _, spell := range spellings {
			spelt := spell(digest)
			if len(digest) < minChecksum || !strings.Contains(value, spelt[:minChecksum]) {
				continue
			}
			if inAnnotations {
				value = replaceStarts(value, spelt, spell(s.salted(digest)))
				continue
			}
			isIn := func(secret string) bool {
				return len(secret) >= manifest.MinSecretBytes && strings.Contains(input, secret)
			}
			s.exposed = s.exposed || !s.inSecret && slices.ContainsFunc(s.secrets, isIn)
		}
	}
	return value
}

func (s *salter) salted(digest string) string {
	mac := hmac.New(sha512.New, s.salt)
	mac.Write([]byte(digest))
	return hex.EncodeToString(mac.Sum(nil))[:len(digest)]
}

// replaceStarts replaces a digest, and any start of it that a chart has cut off, with as much of another.
func replaceStarts(value, digest, other string) string {
	for n := len(digest); n >= minChecksum; n-- {
		value = strings.ReplaceAll(value, digest[:n], other[:n])
	}
	return value
}
