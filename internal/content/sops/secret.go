package sops

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha512"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	// encryptedRegex names the keys below which values are encrypted: a Secret's own, and the
	// annotations in which tools keep a copy of them. sops leaves it in a file that a person
	// edits, so it also marks the files that are Sluice's. It must never change.
	encryptedRegex = `^(data|stringData|kubectl\.kubernetes\.io/last-applied-configuration|kapp\.k14s\.io/original)$`
	// lastModified is required by the format. Git knows the real time.
	lastModified = "1970-01-01T00:00:00Z"
	// formatVersion is a release of sops that writes the same format.
	formatVersion = "3.9.0"
)

var encryptedKey = regexp.MustCompile(encryptedRegex)

// IsOwn reports whether Sluice has encrypted an object, whoever has edited it since.
func IsOwn(o *manifest.Object) bool {
	return o.IsSecret() && o.IsEncrypted() && manifest.Text(o.Node, "sops", "encrypted_regex") == encryptedRegex
}

// RecipientsOf returns the age recipients of an encrypted object, sorted.
func RecipientsOf(o *manifest.Object) (recipients []string) {
	for _, entry := range manifest.Items(manifest.Get(o.Node, "sops", "age")) {
		recipients = append(recipients, manifest.Text(entry, "recipient"))
	}
	slices.Sort(recipients)
	return recipients
}

func withoutMetadata(o *manifest.Object) *yaml.Node {
	return manifest.Without(o.Node, func(key string) bool { return key == "sops" })
}

// decrypted is an encrypted object with what is inside.
type decrypted struct {
	encrypted, plain *manifest.Object
	dataKey          []byte
	ivs              map[placedValue][]byte
	// exposed is set if a person has put a value in plain text among the encrypted ones.
	exposed bool
}

type placedValue struct {
	place string
	value
}

var errNoKey = errors.New("none of Sluice's keys is among its recipients")

// decrypt checks no MAC, so that it reads what Flux does. Each value is authenticated by itself.
func (k *Keys) decrypt(o *manifest.Object) (*decrypted, error) {
	d := &decrypted{encrypted: o, ivs: map[placedValue][]byte{}}
	for _, entry := range manifest.Items(manifest.Get(o.Node, "sops", "age")) {
		if k != nil && d.dataKey == nil && slices.Contains(k.recipients, manifest.Text(entry, "recipient")) {
			d.dataKey = k.unwrap(manifest.Text(entry, "enc"))
		}
	}
	if d.dataKey == nil {
		return nil, errNoKey
	}
	var failure error
	d.plain = &manifest.Object{Node: mapValues(withoutMetadata(o), nil, func(path []string, v value) value {
		if !strings.HasPrefix(v.text, manifest.CipherPrefix) {
			d.exposed = d.exposed || isEncrypted(path, v)
			return v
		}
		plain, iv, err := decryptValue(d.dataKey, boundTo(path), v.text)
		failure = cmp.Or(failure, err)
		d.ivs[placedValue{boundTo(path), plain}] = iv
		return plain
	})}
	return d, failure
}

// isEncrypted reports whether a value is one to encrypt. SOPS leaves an empty one as it is.
func isEncrypted(path []string, v value) bool {
	return v.text != "" && slices.ContainsFunc(path, encryptedKey.MatchString)
}

// dataKey differs for each Secret and each list of recipients. So one who joins cannot
// read what Git held before, and one who leaves cannot read what follows.
func (e *Encrypter) dataKey(salt Salt, id manifest.ID, recipients []string) []byte {
	return salt.Derive("data key", e.Owner, id.String()).Derive(recipients...)
}

// ivFor returns the IV that a value had in an earlier version of its Secret, or else a new one.
func (e *Encrypter) ivFor(id manifest.ID, v placedValue, earlier []*decrypted) []byte {
	for _, was := range earlier {
		// Under a data key of their own, someone could choose an IV that another value has.
		isDerived := func(salt Salt) bool { return hmac.Equal(was.dataKey, e.dataKey(salt, id, RecipientsOf(was.encrypted))) }
		if iv := was.ivs[v]; iv != nil && slices.ContainsFunc(e.Keys.salts, isDerived) {
			return iv
		}
	}
	return e.Keys.Salt().Derive("iv", e.Owner, id.String(), v.place, v.kind, v.text)
}

// encrypt returns the file of one Secret.
func (e *Encrypter) encrypt(secret *manifest.Object, earlier []*decrypted) ([]byte, error) {
	id, recipients := secret.ID(), e.Recipients()
	dataKey := e.dataKey(e.Keys.Salt(), id, recipients)
	hash := sha512.New()
	node := mapValues(withoutMetadata(secret), nil, func(path []string, v value) value {
		hash.Write([]byte(v.text))
		if !isEncrypted(path, v) {
			return v
		}
		return encryptValue(dataKey, e.ivFor(id, placedValue{boundTo(path), v}, earlier), boundTo(path), v)
	})
	sum := fmt.Sprintf("%X", hash.Sum(nil))
	mac := encryptValue(dataKey, Salt(dataKey).Derive("mac", sum), lastModified, value{sum, "str"})

	var entries []any
	for _, recipient := range recipients {
		wrapped, err := wrap(dataKey, recipient)
		if err != nil {
			return nil, &RecipientsError{fmt.Errorf("%s %w", recipient, err)}
		}
		entries = append(entries, map[string]any{"recipient": recipient, "enc": wrapped})
	}
	metadata, err := manifest.FromValue(map[string]any{
		"age": entries, "encrypted_regex": encryptedRegex, "lastmodified": lastModified, "mac": mac.text, "version": formatVersion,
	})
	if err != nil {
		return nil, err
	}
	return manifest.Encode(&manifest.Object{Node: manifest.Set(node, metadata, "sops")})
}
