package helm

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// minChecksum is the shortest start of a digest that is taken for one, and not for chance.
const minChecksum = 8

var hexRun = regexp.MustCompile(`[0-9a-f]{8,}`)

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
			output.Warnings = append(output.Warnings, name+": has a digest of a Secret's value outside the Secret, so a weak one can be guessed")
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

// input returns what a digest, which may be cut short, was made from.
func (s *salter) input(digest string) (string, bool) {
	for whole, input := range s.inputs {
		if strings.HasPrefix(whole, digest) {
			return input, true
		}
	}
	return "", false
}

func (s *salter) mentions(text string) bool {
	for digest := range s.inputs {
		if strings.Contains(text, digest[:min(len(digest), minChecksum)]) {
			return true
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
	return hexRun.ReplaceAllStringFunc(value, func(run string) string { return s.digest(run, inAnnotations) })
}

func (s *salter) digest(run string, inAnnotations bool) string {
	input, isDigest := s.input(run)
	if isDigest && inAnnotations {
		mac := hmac.New(sha512.New, s.salt)
		mac.Write([]byte(run))
		return hex.EncodeToString(mac.Sum(nil))[:len(run)]
	}
	isIn := func(secret string) bool {
		return len(secret) >= manifest.MinSecretBytes && strings.Contains(input, secret)
	}
	s.exposed = s.exposed || isDigest && !s.inSecret && slices.ContainsFunc(s.secrets, isIn)
	return run
}
