package helm

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
)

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
	hidden = slices.DeleteFunc(hidden, func(value string) bool { return len(value) < manifest.MinSecretBytes || isPublic("", value) })
	left := maps.Clone(p.digests)
	for i := 0; i < len(hidden); i++ {
		value := hidden[i]
		// The checksum of a ConfigMap that shares a user's name with a Secret gives nothing away.
		isShown := sync.OnceValue(func() bool {
			return slices.ContainsFunc(others, func(o *manifest.Object) bool { return hasText(o.Node, value) })
		})
		for digest, input := range left {
			if len(digest) < sops.MinDigest || !strings.Contains(input, value) || p.digests[value] == "" && isShown() {
				continue
			}
			delete(left, digest)
			hidden = append(hidden, digest)
			if !isChecksum(digest) {
				starts = append(starts, digest) // Those of bcrypt all start alike.
				continue
			}
			for _, spell := range spellings {
				starts = append(starts, spell(digest)[:sops.MinDigest])
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func hasText(node *yaml.Node, text string) bool {
	inChild := func(child *yaml.Node) bool { return hasText(child, text) }
	return strings.Contains(node.Value, text) || slices.ContainsFunc(node.Content, inChild)
}

// isChecksum is false for a hash from bcrypt, which a program checks passwords against.
func isChecksum(digest string) bool {
	return len(digest) >= sops.MinDigest && strings.Trim(digest, "0123456789abcdef") == ""
}

type salter struct {
	salt sops.Salt
	// inputs are by their digest.
	inputs map[string]string
}

func (s *salter) mentions(text string) bool {
	for digest := range s.inputs {
		for _, spell := range spellings {
			if isChecksum(digest) && strings.Contains(text, spell(digest)[:sops.MinDigest]) {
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
	for digest := range s.inputs {
		for _, spell := range spellings {
			if spelt := spell(digest); isChecksum(digest) && strings.Contains(value, spelt[:sops.MinDigest]) {
				value = replaceStarts(value, spelt, spell(s.salt.Checksum(digest)))
			}
		}
	}
	return value
}

// replaceStarts replaces a digest, and any start of it that a chart has cut off, with as much of another.
func replaceStarts(value, digest, other string) string {
	for n := len(digest); n >= sops.MinDigest; n-- {
		value = strings.ReplaceAll(value, digest[:n], other[:n])
	}
	return value
}
