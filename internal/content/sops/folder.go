package sops

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// RecipientsError says why a Secret cannot be encrypted for a folder's readers.
type RecipientsError struct{ Err error }

func (e *RecipientsError) Error() string { return e.Err.Error() }

// Encrypter encrypts the Secrets of one folder.
type Encrypter struct {
	Keys *Keys
	// Owner names the folder's Hydration. No two owners share a data key, or show that they share a value.
	Owner string
	// Readers are the recipients of the folder's cluster and of people.
	Readers []string
	// Incomplete says why Readers may lack someone, or is nil. With it, no Secret is encrypted.
	Incomplete error
}

// Recipients returns the Readers and Sluice's own, sorted.
func (e *Encrypter) Recipients() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Readers, e.Keys.recipients))))
}

// Digester returns the one for all that is written now.
func (e *Encrypter) Digester() Digester { return e.Keys.Salt().Digester() }

// Encrypt returns files with each plain Secret encrypted, in a file of its own. A Secret that
// an earlier version of the folder has, for the same recipients, keeps those bytes.
func (e *Encrypter) Encrypt(files tree.Files, earlier ...tree.Files) (tree.Files, error) {
	files, secrets, err := isolate(files)
	if err != nil || len(secrets) == 0 {
		return files, err
	}
	if err := e.checkReaders(); err != nil {
		return nil, err
	}
	versions, texts := map[manifest.ID][]*decrypted{}, map[*decrypted][]byte{}
	for _, folder := range earlier {
		own := Own(folder)
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if was, err := e.Keys.decrypt(own[name]); err == nil {
				versions[was.plain.ID()] = append(versions[was.plain.ID()], was)
				texts[was] = folder[name]
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		secret := secrets[name]
		was := versions[secret.ID()]
		if i := slices.IndexFunc(was, func(d *decrypted) bool { return e.standsFor(d, secret) }); i >= 0 {
			files[name] = texts[was[i]]
			continue
		}
		if secret.EmbedsEncryptedFile() {
			return nil, fmt.Errorf("%s has both plain values and files that SOPS has encrypted, and Flux would not decrypt it twice: "+
				"make two Secrets of it", secret.ID())
		}
		if files[name], err = e.encrypt(secret, was); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (e *Encrypter) checkReaders() error {
	if e.Incomplete != nil {
		return &RecipientsError{e.Incomplete}
	}
	for _, reader := range e.Readers {
		if err := CheckRecipient(reader); err != nil {
			return &RecipientsError{fmt.Errorf("%s %w", reader, err)}
		}
	}
	if len(e.Recipients()) == len(e.Keys.recipients) {
		return &RecipientsError{errors.New("only Sluice could read the Secrets: add the public key of its cluster")}
	}
	return nil
}

func (e *Encrypter) standsFor(d *decrypted, secret *manifest.Object) bool {
	same := reflect.DeepEqual(manifest.Value(d.plain.Node), manifest.Value(secret.Node))
	return same && !d.exposed && slices.Equal(RecipientsOf(d.encrypted), e.Recipients())
}

// Reencrypt returns files with Sluice's own Secrets, and any plain ones, encrypted for today's recipients.
func (e *Encrypter) Reencrypt(files tree.Files) (tree.Files, error) {
	plain, err := e.Keys.Open(files)
	if err != nil {
		return nil, err
	}
	return e.Encrypt(plain, files)
}

// UndecryptableError says that Sluice cannot read a file that it has encrypted.
type UndecryptableError struct {
	File string
	Err  error
}

func (e *UndecryptableError) Error() string {
	return fmt.Sprintf("cannot decrypt %s: %v", e.File, e.Err)
}

// Open returns files as Encrypt sees them: with Sluice's own Secrets decrypted, and each plain
// Secret in a file of its own. If one cannot be decrypted, it also returns an UndecryptableError.
func (k *Keys) Open(files tree.Files) (_ tree.Files, failure error) {
	own := Own(files)
	files, _, err := isolate(files)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		d, err := k.decrypt(own[name])
		if err != nil {
			failure = &UndecryptableError{name, err}
		} else if files[name], err = manifest.Encode(d.plain); err != nil {
			return nil, err
		}
	}
	return files, failure
}

// Reclaim returns files with each Secret decrypted that Sluice has encrypted in render, and that a person has
// encrypted anew for one of these keys. It leaves one with encrypted metadata, which Sluice would expose.
func (k *Keys) Reclaim(files, render tree.Files) tree.Files {
	rendered := map[manifest.ID]bool{}
	for _, o := range Own(render) {
		rendered[o.ID()] = true
	}
	isTheirs := func(o *manifest.Object) bool { return !rendered[o.ID()] || hidesMetadata(o) }
	out := maps.Clone(files)
	for name, data := range files {
		objects := objectsIn(name, data, "sops")
		if !slices.ContainsFunc(objects, (*manifest.Object).IsEncrypted) || isOwnFile(objects) || slices.ContainsFunc(objects, isTheirs) {
			continue
		}
		if text, err := k.decryptFile(objects); err == nil {
			out[name] = text
		}
	}
	return out
}

func hidesMetadata(o *manifest.Object) (hides bool) {
	mapValues(manifest.Get(o.Node, "metadata"), nil, func(path []string, v value) value {
		hides = hides || strings.HasPrefix(v.text, manifest.CipherPrefix) && !isEncrypted(path, v)
		return v
	})
	return hides
}

// Decrypt returns files as a cluster with these keys would read them, whoever encrypted them.
// A file of others stays as it is if no key opens it. One of Sluice's own is an UndecryptableError.
func (k *Keys) Decrypt(files tree.Files) (tree.Files, error) {
	out := maps.Clone(files)
	for _, name := range files.Paths() {
		objects := objectsIn(name, files[name], "sops")
		if !slices.ContainsFunc(objects, (*manifest.Object).IsEncrypted) {
			continue
		}
		text, err := k.decryptFile(objects)
		if err == nil {
			out[name] = text
		} else if isOwnFile(objects) {
			return nil, &UndecryptableError{name, err}
		}
	}
	return out, nil
}

func (k *Keys) decryptFile(objects []*manifest.Object) ([]byte, error) {
	plain := slices.Clone(objects)
	for i, o := range objects {
		if !o.IsEncrypted() {
			continue
		}
		d, err := k.decrypt(o)
		if err != nil {
			return nil, err
		}
		plain[i] = d.plain
	}
	return manifest.EncodeAll(plain)
}

// RecipientsBefore returns all who could read, in earlier, a Secret that Sluice has encrypted there or in files.
func RecipientsBefore(files, earlier tree.Files) (recipients []string) {
	own := map[manifest.ID]bool{}
	for _, o := range Own(files) {
		own[o.ID()] = true
	}
	for name, data := range earlier {
		for _, o := range objectsIn(name, data, "sops") {
			if IsOwn(o) || own[o.ID()] {
				recipients = append(recipients, RecipientsOf(o)...)
			}
		}
	}
	slices.Sort(recipients)
	return slices.Compact(recipients)
}

// Own returns the Secrets that Sluice has encrypted, by their files.
func Own(files tree.Files) map[string]*manifest.Object {
	own := map[string]*manifest.Object{}
	for name, data := range files {
		if objects := objectsIn(name, data, "encrypted_regex"); isOwnFile(objects) {
			own[name] = objects[0]
		}
	}
	return own
}

// isOwnFile is false once a person has added an object, which Sluice would not encrypt again.
func isOwnFile(objects []*manifest.Object) bool { return len(objects) == 1 && IsOwn(objects[0]) }

// objectsIn parses only a file that may have a word. It returns nothing for one that does
// not parse, which is for the merge and the check of a draft to report.
func objectsIn(name string, data []byte, word string) []*manifest.Object {
	if !manifest.HasExtension(name) || !bytes.Contains(manifest.ToUTF8(data), []byte(word)) {
		return nil
	}
	file, _ := manifest.Read(name, data)
	return file.Objects
}

// isolate gives each plain Secret a file of its own, since sops reads no file that is encrypted
// in part. It drops the Secrets' comments, which may tell of their values, and returns them by file.
func isolate(files tree.Files) (tree.Files, map[string]*manifest.Object, error) {
	out, secrets := maps.Clone(files), map[string]*manifest.Object{}
	for _, name := range files.Paths() {
		objects := objectsIn(name, files[name], "Secret")
		others := slices.DeleteFunc(slices.Clone(objects), isToEncrypt)
		if len(others) == len(objects) || manifest.HasWithheld(tree.Files{name: files[name]}) {
			continue
		}
		var err error
		if len(others) == 0 {
			delete(out, name)
		} else if out[name], err = manifest.EncodeAll(others); err != nil {
			return nil, nil, err
		}
		for _, o := range objects {
			if !isToEncrypt(o) {
				continue
			}
			own := name
			if len(objects) > 1 {
				own = freeName(out, name, o)
			}
			secrets[own] = &manifest.Object{Node: mapValues(o.Node, nil, func(_ []string, v value) value { return v })}
			if out[own], err = manifest.Encode(secrets[own]); err != nil {
				return nil, nil, err
			}
		}
	}
	return out, secrets, nil
}

func isToEncrypt(o *manifest.Object) bool { return o.IsPlainSecret() && !o.IsSealed() }

var unsafeInName = regexp.MustCompile(`[^\w.-]`)

// freeName names the file of a Secret that shared one: db.yaml gives db.secret-NAME.yaml.
func freeName(files tree.Files, shared string, secret *manifest.Object) string {
	const maxStem = 200
	stem := strings.TrimSuffix(path.Base(shared), path.Ext(shared)) + ".secret-" + secret.Name()
	stem = unsafeInName.ReplaceAllString(stem, "_")
	stem = path.Join(path.Dir(shared), stem[:min(len(stem), maxStem)])
	name := stem + ".yaml"
	for n := 2; files[name] != nil; n++ {
		name = fmt.Sprintf("%s-%d.yaml", stem, n)
	}
	return name
}
