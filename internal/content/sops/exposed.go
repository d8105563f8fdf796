package sops

import (
	"bytes"
	"crypto/md5"  //nolint:gosec // It finds the digests that others have made.
	"crypto/sha1" //nolint:gosec // It finds the digests that others have made.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// MinDigest is the shortest start of a digest that is taken for one, and not for chance.
const MinDigest = 8

// Exposure is something readable that gives away a value of a Secret.
type Exposure struct {
	// Text is what stands readable. It is as secret as the value.
	Text string
	// Message names files and kinds. They are the same for all sites, which names often are not.
	Message string
	// Harmless is set for a name under a key that only looks like a password's, such as CREDENTIAL_USERNAME.
	Harmless bool
}

// Exposed returns the passwords of plain Secrets, and the digests of their values, that encryption would leave readable.
// digests are parts of further ones, which only a render can know since it has seen their inputs.
// files are as Keys.Open returns them.
func Exposed(files tree.Files, digests []string) (found []Exposure) {
	f := finder{files: files, parsed: map[string][]*manifest.Object{}}
	add := func(texts []string, what string, harmless bool, contains matcher) {
		for _, text := range texts {
			for _, place := range f.placesOf(text, contains) {
				found = append(found, Exposure{text, what + " in " + place, harmless})
			}
		}
	}
	secrets := plainSecrets(files)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		for _, secret := range secrets[name] {
			values := valuesOf(secret)
			for _, key := range slices.Sorted(maps.Keys(values)) {
				text := unquoted(strings.TrimSpace(values[key]))
				label := fmt.Sprintf("key %q", key)
				if !manifest.IsDataKey(key) {
					label = "invalid key"
				}
				copied := fmt.Sprintf("%s: the value of the Secret's %s also stands in plain text", name, label)
				digested := fmt.Sprintf("%s: a digest of the Secret's %s, against which it can be guessed, stands", name, label)
				hidden := passwordsIn(key, text)
				for _, password := range hidden {
					add(spellingsOf(password), copied, false, hasPassword)
				}
				switch isName := nameKey.MatchString(key); {
				case isName && len(hidden) == 0 && len(text) >= minPassword && passwordKey.MatchString(key):
					add([]string{text}, copied, true, strings.Contains)
				case !isName && len(text) >= manifest.MinSecretBytes && !IsCertificate(text):
					hidden = append(hidden, text, values[key], base64.StdEncoding.EncodeToString([]byte(values[key])))
				}
				for _, input := range unique(hidden) {
					add(digestsOf(input), digested, false, strings.Contains)
				}
			}
		}
	}
	add(digests, "a digest that a chart has made from a Secret's value, against which it can be guessed, stands", false, hasDigest)
	return found
}

// matcher reports whether a readable text gives away another.
type matcher func(readable, text string) bool

var (
	// plainWord is a password such as "bitnami", which charts have as a default, and use for other things too.
	plainWord = regexp.MustCompile(`^[a-z]{1,12}$`)
	// folders are those of an absolute path, and beforeValue is the name of a setting.
	folders     = regexp.MustCompile(`(^|[\s"'=])(/[\w.-]+)+/`)
	beforeValue = regexp.MustCompile(`(^|[\s"'])[\w.-]+=`)
)

// hasPassword does not take a plain word for a copy where no value can stand.
func hasPassword(readable, password string) bool {
	if strings.Contains(readable, password) && plainWord.MatchString(password) {
		readable = beforeValue.ReplaceAllString(folders.ReplaceAllString(readable, "$1"), " ")
	}
	return strings.Contains(readable, password)
}

// hasDigest takes a short part of a digest for one only where it starts or ends a word. Within a long one it stands by chance.
func hasDigest(readable, part string) bool {
	if !strings.Contains(readable, part) {
		return false
	}
	quoted := regexp.QuoteMeta(part)
	return len(part) >= MinDigest || regexp.MustCompile(`(^|[^[:alnum:]])`+quoted+`|`+quoted+`($|[^[:alnum:]])`).MatchString(readable)
}

// plainSecrets returns those that Sluice would encrypt, by their files.
func plainSecrets(files tree.Files) map[string][]*manifest.Object {
	secrets := map[string][]*manifest.Object{}
	for name, data := range files {
		for _, o := range objectsIn(name, data, "Secret") {
			if isToEncrypt(o) {
				secrets[name] = append(secrets[name], o)
			}
		}
	}
	return secrets
}

func valuesOf(secret *manifest.Object) map[string]string {
	values := map[string]string{}
	for key, encoded := range manifest.TextMap(secret.Node, "data") {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		values[key] = string(decoded)
	}
	maps.Copy(values, manifest.TextMap(secret.Node, "stringData"))
	return values
}

// spellingsOf returns a password as it is, as in a URL, as between quotes, and as in base64 wherever it stands in what is encoded.
func spellingsOf(password string) []string {
	escaped := url.QueryEscape(password)
	spellings := []string{escaped, strings.ReplaceAll(escaped, "+", "%20")}
	for _, quoted := range manifest.Quotings(password) {
		// A file's text is often quoted once more, as JSON is in YAML.
		spellings = append(spellings, manifest.Quotings(quoted)...)
		for offset := range 3 {
			padded := append(make([]byte, offset), quoted...)
			// The characters at either end also depend on the bytes around the password.
			spellings = append(spellings, base64.StdEncoding.EncodeToString(padded)[(offset*8+5)/6:len(padded)*8/6])
		}
	}
	return unique(spellings)
}

// digestsOf returns the starts of the usual digests of a value, in their usual spellings.
func digestsOf(text string) (starts []string) {
	data := []byte(text)
	a, b, c, d := md5.Sum(data), sha1.Sum(data), sha256.Sum256(data), sha512.Sum512(data) //nolint:gosec // See the imports.
	for _, sum := range [][]byte{a[:], b[:], c[:], d[:]} {
		start := hex.EncodeToString(sum)[:MinDigest]
		starts = append(starts, start, strings.ToUpper(start),
			base64.StdEncoding.EncodeToString(sum)[:MinDigest], base64.StdEncoding.EncodeToString([]byte(start))[:MinDigest+2])
	}
	return starts
}

// comment is sought in a file's text, since a parser drops those of a document without an object.
var comment = regexp.MustCompile(`(?m)(^|[ \t\x{feff}])#.*`)

// finder parses a file at most once, and only if it may have a text.
type finder struct {
	files  tree.Files
	parsed map[string][]*manifest.Object
}

func (f *finder) placesOf(text string, contains matcher) (places []string) {
	// Quoting and folding leave a word as it is.
	longest := ""
	for _, w := range word.FindAllString(text, -1) {
		if len(w) > len(longest) {
			longest = w
		}
	}
	for name, data := range f.files {
		if !bytes.Contains(data, []byte(longest)) {
			continue
		}
		if _, ok := f.parsed[name]; !ok {
			f.parsed[name] = objectsIn(name, data, "")
		}
		before := len(places)
		for _, o := range f.parsed[name] {
			if shows(o, text, contains) {
				places = append(places, fmt.Sprintf("a %s of %s", o.Kind(), name))
			}
		}
		isIn := func(line []byte) bool { return contains(string(line), text) }
		switch {
		case len(f.parsed[name]) == 0 && isIn(data):
			places = append(places, name)
		case slices.ContainsFunc(f.parsed[name], isToEncrypt): // Its comments are dropped.
		case len(places) == before && slices.ContainsFunc(comment.FindAll(data, -1), isIn):
			places = append(places, "a comment of "+name)
		}
	}
	slices.Sort(places)
	return places
}

// shows reports whether a text stands in a value of o that encryption leaves readable.
func shows(o *manifest.Object, text string, contains matcher) (found bool) {
	mapValues(o.Node, nil, func(path []string, v value) value {
		found = found || contains(v.text, text) && (!o.IsSecret() || !isEncrypted(path, v))
		return v
	})
	return found
}

// Redactor returns what hides the values of the Secrets among files in a message.
func Redactor(files tree.Files) *manifest.Redactor {
	redactor := &manifest.Redactor{}
	for name, data := range files {
		for _, o := range objectsIn(name, data, "Secret") {
			if o.IsSecret() {
				redactor.AddSecret(o.Node)
			}
		}
	}
	return redactor
}
