package sops

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// hashAlphabet is that of the hashes which kustomize appends to names.
const hashAlphabet = "2456789bcdfghkmt"

var nameHash = regexp.MustCompile(`-([` + hashAlphabet + `]{10})$`)

// SaltNames replaces the hash in the name of each plain Secret that a secretGenerator made, and
// in what refers to it. Anyone could test guesses at the Secret's values against that hash.
func (d Digester) SaltNames(files tree.Files) tree.Files {
	out := maps.Clone(files)
	for _, name := range files.Paths() {
		// An overlay's render has such a file for each generator.
		if !strings.HasPrefix(path.Base(name), "secret_") {
			continue
		}
		for _, o := range objectsIn(name, files[name], "Secret") {
			hash := nameHash.FindStringSubmatch(o.Name())
			if hash == nil || !isToEncrypt(o) {
				continue
			}
			salted := []byte("-")
			for _, b := range Salt(d).Derive("name", hash[1])[:len(hash[1])] {
				salted = append(salted, hashAlphabet[int(b)%len(hashAlphabet)])
			}
			for other, data := range out {
				out[other] = bytes.ReplaceAll(data, []byte(hash[0]), salted)
			}
		}
	}
	return out
}

// passwordKey leaves out user names, hosts and certificates, which other objects have for good reasons.
var passwordKey = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|cookie`)

// minPassword is the length below which a value is found by chance.
const minPassword = 6

// userKey matches a key such as CREDENTIAL_USERNAME, which only looks like a password's.
var userKey = regexp.MustCompile(`(?i)user(name)?$`)

// urlPassword matches a URL with a login, which is a password under any key.
var urlPassword = regexp.MustCompile(`://[^/\s:@]*:[^/\s@]+@`)

// Exposed says which passwords of plain Secrets also stand in objects that are not encrypted.
// leaks are those of the warnings that are not about a user's name.
func Exposed(files tree.Files) (warnings, leaks []string) {
	for _, name := range files.Paths() {
		for _, secret := range objectsIn(name, files[name], "Secret") {
			if !isToEncrypt(secret) {
				continue
			}
			passwords := passwordsOf(secret)
			for _, key := range slices.Sorted(maps.Keys(passwords)) {
				for _, place := range placesOf(files, passwords[key]) {
					// File and kind are the same for all sites, which names often are not.
					warning := fmt.Sprintf("%s: the value of the Secret's key %q also stands in plain text in %s", name, key, place)
					warnings = append(warnings, warning)
					if !userKey.MatchString(key) {
						leaks = append(leaks, warning)
					}
				}
			}
		}
	}
	return slices.Compact(warnings), slices.Compact(leaks)
}

func passwordsOf(secret *manifest.Object) map[string]string {
	values := map[string]string{}
	for key, encoded := range manifest.TextMap(secret.Node, "data") {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		values[key] = strings.TrimSpace(string(decoded))
	}
	for key, text := range manifest.TextMap(secret.Node, "stringData") {
		values[key] = strings.TrimSpace(text)
	}
	maps.DeleteFunc(values, func(key, text string) bool {
		return len(text) < minPassword || !passwordKey.MatchString(key) && !urlPassword.MatchString(text)
	})
	return values
}

func placesOf(files tree.Files, password string) (places []string) {
	firstLine, _, _ := strings.Cut(password, "\n")
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	for _, name := range files.Paths() {
		for _, o := range slices.Concat(objectsIn(name, files[name], firstLine), objectsIn(name, files[name], encoded)) {
			found := false
			mapValues(o.Node, nil, func(path []string, v value) value {
				hidden := o.IsSecret() && isEncrypted(path, v)
				found = found || !hidden && (strings.Contains(v.text, password) || strings.Contains(v.text, encoded))
				return v
			})
			if found {
				places = append(places, fmt.Sprintf("a %s of %s", o.Kind(), name))
			}
		}
	}
	return places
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
