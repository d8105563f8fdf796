package kustomize

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// encryptedFile returns what to publish of a file that SOPS has encrypted. One that the
// build has not changed keeps its bytes, and so its MAC. Flux checks no MAC, so it
// still decrypts one in which only readable metadata has changed.
func (o *Overlay) encryptedFile(name, source string, built manifest.File) (manifest.File, error) {
	saved := o.resources[source].Objects
	if slices.EqualFunc(saved, built.Objects, sameValue) {
		return manifest.Read(name, o.files[source])
	}
	for _, object := range built.Objects {
		if !slices.ContainsFunc(saved, func(was *manifest.Object) bool { return differsInPlainMetadata(was, object) }) {
			return manifest.File{}, fmt.Errorf("%s: the overlay would change a file that SOPS has encrypted, in more than its readable "+
				"metadata; write what it sets into the file, and encrypt it again", name)
		}
	}
	return built, nil
}

// sameValue overlooks the bookkeeping that every build removes.
func sameValue(a, b *manifest.Object) bool {
	removed := func(key string) bool { return slices.Contains(resource.BuildAnnotations, key) }
	value := func(o *manifest.Object) any { return manifest.Value(manifest.WithoutAnnotations(o.Node, removed)) }
	return reflect.DeepEqual(value(a), value(b))
}

func differsInPlainMetadata(was, is *manifest.Object) bool {
	rest := func(o *manifest.Object) any {
		return manifest.Value(manifest.Without(o.Node, func(key string) bool { return key == "metadata" }))
	}
	return reflect.DeepEqual(rest(was), rest(is)) && isDecryptable(manifest.Get(was.Node, "sops"), manifest.Get(was.Node, "metadata"),
		manifest.Get(is.Node, "metadata"), []string{"metadata"})
}

// isDecryptable reports whether each value at or below keys is as it was, or is one that SOPS does not try to decrypt.
func isDecryptable(settings, was, is *yaml.Node, keys []string) bool {
	if is.Kind != yaml.MappingNode {
		return reflect.DeepEqual(manifest.Value(was), manifest.Value(is)) || is.Kind == yaml.ScalarNode && staysPlain(settings, keys)
	}
	for key, value := range manifest.Fields(is) {
		if !isDecryptable(settings, manifest.Get(was, key.Value), value, append(slices.Clip(keys), key.Value)) {
			return false
		}
	}
	return true
}

// staysPlain applies a file's rule to the keys that lead to a value. It says no
// for SOPS's other rules, which manifests rarely use.
func staysPlain(settings *yaml.Node, keys []string) bool {
	for _, field := range []string{"encrypted_regex", "unencrypted_regex"} {
		if rule := manifest.Text(settings, field); rule != "" {
			pattern, err := regexp.Compile(rule)
			return err == nil && slices.ContainsFunc(keys, pattern.MatchString) == (field == "unencrypted_regex")
		}
	}
	return false
}
