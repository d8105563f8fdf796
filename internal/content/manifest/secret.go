package manifest

import (
	"bytes"
	"encoding/base64"
	"fmt"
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
	plain := false
	for _, field := range []string{"data", "stringData"} {
		for _, value := range Fields(Get(o.Node, field)) {
			if o.IsEncrypted() && isCipher(value) {
				return false // which keys stay readable is the author's choice
			}
			// SOPS leaves an empty value as it is.
			empty := o.IsEncrypted() && Text(value) == "" && len(value.Content) == 0
			plain = plain || !empty && (field != "data" || !holdsEncryptedFile(value))
		}
	}
	return plain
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
