package sops

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha512"
	"encoding/hex"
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

var nameHash = regexp.MustCompile(`-[` + hashAlphabet + `]{10}$`)

// ChartSalt returns the secret that a render gets, from which no key follows.
func (k *Keys) ChartSalt() Salt { return k.Salt().Derive("chart") }

// Checksum returns what stands for a chart's digest: as many hex digits, up to 128, that change when it does.
func (s Salt) Checksum(digest string) string {
	mac := hmac.New(sha512.New, s)
	mac.Write([]byte(digest))
	return hex.EncodeToString(mac.Sum(nil))[:len(digest)]
}

// SaltNames replaces the hash in the name of each plain Secret that a secretGenerator made, and
// in what refers to it. Anyone could test guesses at the Secret's values against that hash.
func (d Digester) SaltNames(files tree.Files) tree.Files {
	return d.saltNames(files, nameHashes(files))
}

// nameHashes returns each hash with the hyphen before it.
func nameHashes(files tree.Files) (hashes []string) {
	for _, name := range files.Paths() {
		// An overlay's render has such a file for each generator.
		if !strings.HasPrefix(path.Base(name), "secret_") {
			continue
		}
		for _, o := range objectsIn(name, files[name], "Secret") {
			if hash := nameHash.FindString(o.Name()); hash != "" && isToEncrypt(o) {
				hashes = append(hashes, hash)
			}
		}
	}
	return hashes
}

func (d Digester) saltNames(files tree.Files, hashes []string) tree.Files {
	out := maps.Clone(files)
	for _, hash := range hashes {
		salted := []byte("-")
		for _, b := range Salt(d).Derive("name", hash[1:])[:len(hash)-1] {
			salted = append(salted, hashAlphabet[int(b)%len(hashAlphabet)])
		}
		for name, data := range out {
			out[name] = bytes.ReplaceAll(data, []byte(hash), salted)
		}
	}
	return out
}

// SaltOld gives a folder from before encryption the names, and if it is a chart's the checksums, that a render
// would give it now. files are render, or render with people's edits. Without a plain Secret in render, nothing changes.
func (k *Keys) SaltOld(files, render tree.Files, hasCharts bool) tree.Files {
	if len(plainSecrets(render)) == 0 {
		return files
	}
	// The pods of a Job cannot change: an agent would fail, or run the Job again.
	inJob := func(digest string) bool { return hasJobWith(render, digest) }
	out := k.Salt().Digester().saltNames(files, slices.DeleteFunc(nameHashes(render), inJob))
	if !hasCharts {
		return out
	}
	for key, digests := range checksumsIn(render) {
		for _, digest := range slices.DeleteFunc(digests, inJob) {
			// Only the annotation changes, since elsewhere a program may need the true digest.
			annotation := regexp.MustCompile(`(` + regexp.QuoteMeta(key) + `["']?:\s+)["']?` + digest + `\b["']?`)
			// The quotes keep one that has only digits a string.
			salted := []byte(`${1}"` + k.ChartSalt().Checksum(digest) + `"`)
			for name, data := range out {
				if bytes.Contains(data, []byte(digest)) {
					out[name] = annotation.ReplaceAll(data, salted)
				}
			}
		}
	}
	return out
}

var (
	checksumKey   = regexp.MustCompile(`(?i)checksum|hash`)
	checksumValue = regexp.MustCompile(`^[0-9a-f]{8,128}$`)
)

// checksumsIn returns what looks like a checksum in an annotation, by its key. Only a render knows for sure.
func checksumsIn(files tree.Files) map[string][]string {
	checksums := map[string][]string{}
	for name, data := range files {
		for _, o := range objectsIn(name, data, "annotations") {
			mapValues(o.Node, nil, func(path []string, v value) value {
				n := len(path)
				isAnnotation := n > 1 && path[n-2] == "annotations" && !o.IsSealed()
				if isAnnotation && checksumKey.MatchString(path[n-1]) && checksumValue.MatchString(v.text) {
					checksums[path[n-1]] = append(checksums[path[n-1]], v.text)
				}
				return v
			})
		}
	}
	return checksums
}

func hasJobWith(files tree.Files, text string) bool {
	isJob := func(o *manifest.Object) bool { return o.Is("batch/v1", "Job") && shows(o, text, strings.Contains) }
	return slices.ContainsFunc(files.Paths(), func(name string) bool {
		return slices.ContainsFunc(objectsIn(name, files[name], text), isJob)
	})
}
