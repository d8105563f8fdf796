package sops

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// CheckEdit reports why Flux could not decrypt an object that was changed without a key. originals are
// the objects of the file that it comes from. Flux checks no MAC, so whatever is not encrypted may change.
func CheckEdit(originals []*manifest.Object, edited *manifest.Object) error {
	metadata := manifest.Value(manifest.Get(edited.Node, "sops"))
	known := map[placedValue]bool{}
	for _, o := range originals {
		if reflect.DeepEqual(manifest.Value(manifest.Get(o.Node, "sops")), metadata) {
			mapValues(withoutMetadata(o), nil, func(path []string, v value) value {
				known[placedValue{boundTo(path), v}] = true
				return v
			})
		}
	}
	if len(known) == 0 {
		return fmt.Errorf("the field sops of %s", edited.ID())
	}
	var err error
	mapValues(withoutMetadata(edited), nil, func(path []string, v value) value {
		needsKey := strings.HasPrefix(v.text, manifest.CipherPrefix) || v.text != "" && covers(edited, path)
		if needsKey && !known[placedValue{boundTo(path), v}] {
			err = cmp.Or(err, fmt.Errorf("%s of %s", strings.Join(path[:min(len(path), 3)], "."), edited.ID()))
		}
		return v
	})
	return err
}

// covers reports whether the settings in o's metadata say that the value at path is encrypted.
func covers(o *manifest.Object, path []string) bool {
	setting := func(name string) string { return manifest.Text(o.Node, "sops", name) }
	endsIn := func(suffix string) bool {
		return slices.ContainsFunc(path, func(key string) bool { return strings.HasSuffix(key, suffix) })
	}
	matches := func(pattern string) bool {
		re, err := regexp.Compile(pattern)
		return err == nil && slices.ContainsFunc(path, re.MatchString)
	}
	switch {
	case setting("encrypted_regex") != "":
		return matches(setting("encrypted_regex"))
	case setting("unencrypted_regex") != "":
		return !matches(setting("unencrypted_regex"))
	case setting("encrypted_suffix") != "":
		return endsIn(setting("encrypted_suffix"))
	}
	return !endsIn(cmp.Or(setting("unencrypted_suffix"), "_unencrypted"))
}
