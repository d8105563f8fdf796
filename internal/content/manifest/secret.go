package manifest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// CipherPrefix starts every value that SOPS has encrypted.
const CipherPrefix = "ENC[AES256_GCM,"

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// IsSecret reports whether the object is a Secret of Kubernetes.
func (o *Object) IsSecret() bool { return o.Kind() == "Secret" && o.Group() == "" }

// IsEncrypted reports whether the object has the metadata by which Flux knows
// the work of SOPS.
func (o *Object) IsEncrypted() bool { return Text(o.Node, "sops", "mac") != "" }

// IsSealed reports whether the object was read from a file that SOPS encrypted.
// One MAC covers all its documents, and the values that stay readable too.
func (o *Object) IsSealed() bool { return o.Origin != nil && o.Origin.sealed }

// IsPlainSecret reports whether the object is a Secret with values that anyone
// who reads the repository can read.
func (o *Object) IsPlainSecret() bool {
	if !o.IsSecret() {
		return false
	}
	// A Secret that was exported from a cluster has its values here a second time.
	if applied := o.Annotation(lastApplied); strings.Contains(applied, `"data":{"`) || strings.Contains(applied, `"stringData":{"`) {
		return true
	}
	anyCipher, anyPlain := false, false
	for _, field := range []string{"data", "stringData"} {
		for key, value := range Fields(Get(o.Node, field)) {
			switch {
			case o.IsEncrypted() && isCipher(value):
				anyCipher = true
			case o.IsEncrypted() && Text(value) == "" && len(value.Content) == 0: // SOPS leaves an empty value as it is.
			case field == "data" && holdsEncryptedFile(value):
			case o.IsEncrypted() && sopsEncrypts(Get(o.Node, "sops"), field, key.Value) && hasPlainText(value):
				return true // Someone has added it without sops.
			default:
				anyPlain = true
			}
		}
	}
	// Which keys stay readable beside encrypted ones is the author's choice.
	return anyPlain && !anyCipher
}

// sopsEncrypts reports whether a file's SOPS settings say that the value below some keys is encrypted.
func sopsEncrypts(settings *yaml.Node, keys ...string) bool {
	matches := func(setting string) bool {
		pattern, err := regexp.Compile(Text(settings, setting))
		return err == nil && slices.ContainsFunc(keys, pattern.MatchString)
	}
	endsIn := func(suffix string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(key, suffix) })
	}
	switch {
	case Text(settings, "encrypted_regex") != "":
		return matches("encrypted_regex")
	case Text(settings, "unencrypted_regex") != "":
		return !matches("unencrypted_regex")
	case Text(settings, "encrypted_suffix") != "":
		return endsIn(Text(settings, "encrypted_suffix"))
	case Text(settings, "encrypted_comment_regex") != "", Text(settings, "unencrypted_comment_regex") != "":
		return false // Comments decide, and the keys say nothing.
	}
	return !endsIn(cmp.Or(Text(settings, "unencrypted_suffix"), "_unencrypted"))
}

var (
	secretFields   = []string{"apiVersion", "kind", "metadata", "data", "stringData", "type", "immutable", "sops"}
	metadataFields = []string{
		"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "managedFields", "selfLink",
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "clusterName",
	}
)

// StrayFields names the fields that no Secret has, and in which this one has a value in plain
// text. A misspelt stringData is one, and so is a key that has lost its indentation.
func (o *Object) StrayFields() (names []string) {
	if !o.IsSecret() {
		return nil
	}
	find := func(prefix string, node *yaml.Node, known []string) {
		for key, value := range Fields(node) {
			if !slices.Contains(known, key.Value) && hasPlainText(value) {
				names = append(names, prefix+key.Value)
			}
		}
	}
	find("", o.Node, secretFields)
	find("metadata.", Get(o.Node, "metadata"), metadataFields)
	return names
}

// hasPlainText reports whether any value at or below node is neither empty nor encrypted.
func hasPlainText(node *yaml.Node) bool {
	for _, value := range Fields(node) {
		if hasPlainText(value) {
			return true
		}
	}
	return slices.ContainsFunc(Items(node), hasPlainText) || Text(node) != "" && !isCipher(node)
}

// EmbedsEncryptedFile reports whether a value of a Secret is a file that SOPS has encrypted.
func (o *Object) EmbedsEncryptedFile() bool {
	for _, value := range Fields(Get(o.Node, "data")) {
		if holdsEncryptedFile(value) {
			return true
		}
	}
	return false
}

// MinSecretBytes keeps a value such as "1" from being found in any text.
const MinSecretBytes = 4

// SecretValues returns a Secret's values, those of data both encoded and decoded.
func (o *Object) SecretValues() (values []string) {
	for _, value := range TextMap(o.Node, "stringData") {
		values = append(values, strings.TrimSpace(value))
	}
	for _, value := range TextMap(o.Node, "data") {
		decoded, _ := base64.StdEncoding.DecodeString(value)
		values = append(values, value, strings.TrimSpace(string(decoded)))
	}
	return values
}

func isCipher(node *yaml.Node) bool { return strings.HasPrefix(Text(node), CipherPrefix) }

// holdsEncryptedFile reports whether a value is an encrypted file, as a secretGenerator
// embeds it. Flux decrypts those too.
func holdsEncryptedFile(node *yaml.Node) bool {
	file, err := base64.StdEncoding.DecodeString(node.Value)
	return err == nil && bytes.Contains(file, []byte(CipherPrefix)) && bytes.Contains(file, []byte("sops"))
}

// seal returns the text to publish for an encrypted file: its bytes, or else
// the same text in an encoding that Flux reads.
func (r *fileReader) seal(data, text []byte) ([]byte, error) {
	var nodes []*yaml.Node
	for _, o := range r.objects {
		o.Origin.sealed = true
		nodes = append(nodes, o.Node)
	}
	if r.verbatim && bytes.Equal(data, text) {
		return data, nil
	}
	candidates := slices.DeleteFunc([][]byte{data, text}, func(candidate []byte) bool { return !utf8.Valid(candidate) })
	for _, candidate := range candidates {
		if readAlike(candidate, nodes...) {
			return candidate, nil
		}
	}
	if r.verbatim {
		return text, nil
	}
	return nil, fmt.Errorf("%s:1: Flux cannot read this file as it stands, and SOPS has encrypted it, so it cannot be rewritten; "+
		`encrypt it as plain YAML documents between "---" lines`, r.name)
}
