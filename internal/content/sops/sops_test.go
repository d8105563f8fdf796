package sops_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const oddSecret = `# the old password was hunter0
apiVersion: v1
kind: Secret
metadata:
  name: db # hunter1
  namespace: edge
  creationTimestamp: 2024-01-02T03:04:05Z
  generation: 0x10
  finalizers: [a.example/b, c.example/d]
  labels: {data: hunter2, empty: "", "on": "yes"}
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"stringData":{"password":"hunter3"}}
immutable: true
data:
  binary: AP8Ahunter4=
  empty: ""
  blank:
stringData:
  # hunter5
  password: hunter6
  lines: "  hunter7\n\n---\nlast \n"
  number: 5432
  quoted: "5432"
  fraction: 0.25
  truth: false
  date: 2024-01-02
  text: "grüß 🙂"
  tagged: !!binary aHVudGVyOA==
  cipher: ENC[AES256_GCM,data:hunter9]
  "a:b": colon
`

func secret(name, password string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\nstringData:\n  user: admin\n  password: " + password + "\n"
}

const configMap = "# kept\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}\n"

func encrypter(t *testing.T, own sopscli.Key, readers ...sopscli.Key) *sops.Encrypter {
	t.Helper()
	e := &sops.Encrypter{Keys: keys(t, own), Owner: "fleet/db"}
	for _, reader := range readers {
		e.Readers = append(e.Readers, reader.Recipient)
	}
	return e
}

func keys(t *testing.T, own ...sopscli.Key) *sops.Keys {
	t.Helper()
	data := map[string][]byte{"README": []byte("no key")}
	for i, key := range own {
		data[string(rune('a'+i))+".agekey"] = []byte("# created today\n" + key.Identity + "\n")
	}
	k, err := sops.ParseKeys(data)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func encrypt(t *testing.T, e *sops.Encrypter, text string, earlier ...tree.Files) tree.Files {
	t.Helper()
	files, err := e.Encrypt(tree.Files{"db.yaml": []byte(text)}, earlier...)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func values(t *testing.T, text []byte) (all []any) {
	t.Helper()
	file, err := manifest.Read("any.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range file.Objects {
		all = append(all, manifest.Value(o.Node))
	}
	return all
}

func field(files tree.Files, key string) string {
	return manifest.Text(sops.Own(files)["db.yaml"].Node, "stringData", key)
}

func TestSopsDecryptsWhatSluiceEncrypts(t *testing.T) {
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	files := encrypt(t, encrypter(t, own, site), oddSecret)
	if bytes.Contains(files["db.yaml"], []byte("hunter")) {
		t.Fatalf("a value or a comment is readable:\n%s", files["db.yaml"])
	}
	want := values(t, []byte(strings.Replace(oddSecret, "!!binary aHVudGVyOA==", "hunter8", 1)))
	for _, key := range []sopscli.Key{own, site} {
		if diff := cmp.Diff(want, values(t, key.MustRun(t, files["db.yaml"], "decrypt"))); diff != "" {
			t.Error(diff)
		}
	}
	opened, err := keys(t, own).Open(files)
	if diff := cmp.Diff(want, values(t, opened["db.yaml"])); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := sopscli.NewKey(t).Run(t, files["db.yaml"], "decrypt"); err == nil {
		t.Error("a stranger's key decrypts it")
	}
	renamed := bytes.Replace(files["db.yaml"], []byte("namespace: edge"), []byte("namespace: core"), 1)
	if _, err := site.Run(t, renamed, "decrypt"); err == nil || !strings.Contains(err.Error(), "MAC mismatch") {
		t.Errorf("sops has not checked the MAC: %v", err)
	}
}

func TestSluiceDecryptsWhatSopsEncrypts(t *testing.T) {
	own := sopscli.NewKey(t)
	plain := oddSecret + "---\n" + configMap
	encrypted := own.MustRun(t, []byte(plain), "encrypt", "--age", own.Recipient, "--encrypted-regex", "^(data|stringData)$")
	files := tree.Files{"db.yaml": encrypted}
	decrypted, err := keys(t, own).Decrypt(files)
	if diff := cmp.Diff(values(t, own.MustRun(t, encrypted, "decrypt")), values(t, decrypted["db.yaml"])); err != nil || diff != "" {
		t.Error(err, diff)
	}
	// It is a person's file, so it is neither an error without its key nor ever encrypted again.
	if same, err := keys(t, sopscli.NewKey(t)).Decrypt(files); err != nil || !maps.EqualFunc(same, files, bytes.Equal) {
		t.Errorf("without the key: %v", err)
	}
	if same, err := encrypter(t, own, sopscli.NewKey(t)).Reencrypt(files); err != nil || !maps.EqualFunc(same, files, bytes.Equal) {
		t.Errorf("it was encrypted again: %v", err)
	}
}

func TestEachSecretGetsAFileOfItsOwn(t *testing.T) {
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	const list = "apiVersion: v1\nkind: List\nitems:\n" +
		"- {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: other}, stringData: {password: hunter2}}\n" +
		"- {apiVersion: v1, kind: Secret, metadata: {name: empty}, stringData: {password: ''}}\n"
	const token = "apiVersion: v1\nkind: Secret\nmetadata: {name: token}\n"
	files := encrypt(t, encrypter(t, own, site), strings.Join([]string{secret("a", "hunter1"), configMap, list, token}, "---\n"))
	if diff := cmp.Diff([]string{"db.secret-a-2.yaml", "db.secret-a.yaml", "db.secret-empty.yaml", "db.yaml"}, files.Paths()); diff != "" {
		t.Fatal(diff)
	}
	if got := string(files["db.yaml"]); got != configMap+"---\n"+token {
		t.Errorf("the other objects have changed:\n%s", got)
	}
	passwords := map[string]string{"db.secret-a.yaml": "hunter1", "db.secret-a-2.yaml": "hunter2", "db.secret-empty.yaml": `""`}
	for name, want := range passwords {
		if got := site.MustRun(t, files[name], "decrypt"); !bytes.Contains(got, []byte("password: "+want)) {
			t.Errorf("%s holds:\n%s", name, got)
		}
	}
	if plain, err := manifest.PlainSecrets(files); err != nil || len(plain) > 0 {
		t.Errorf("still plain: %v, %v", plain, err)
	}
}

func TestOnlyWhatChangesGetsNewBytes(t *testing.T) {
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	e := encrypter(t, own, site)
	first := encrypt(t, e, secret("db", "one"))
	if again := encrypt(t, encrypter(t, own, site), "# a comment\n"+secret("db", `"one"`)); !maps.EqualFunc(first, again, bytes.Equal) {
		t.Error("the same Secret gives other bytes")
	}
	next := encrypt(t, e, secret("db", "two"), first)
	if field(next, "user") != field(first, "user") || sops.IV(field(next, "password")) == sops.IV(field(first, "password")) {
		t.Errorf("want only the password to change:\n%s\n%s", first["db.yaml"], next["db.yaml"])
	}
	other := *e
	other.Owner = "fleet/other"
	if sops.IV(field(encrypt(t, &other, secret("db", "one")), "password")) == sops.IV(field(first, "password")) {
		t.Error("two sites show that they share a password")
	}

	edited := tree.Files{"db.yaml": site.Set(t, first["db.yaml"], `["stringData"]["password"]`, `"mine"`)}
	if same := encrypt(t, e, secret("db", "mine"), first, edited); !maps.EqualFunc(edited, same, bytes.Equal) {
		t.Error("what a person has set with sops gets other bytes")
	}
	if merged := encrypt(t, e, secret("db", "mine")+"  more: x\n", edited); field(merged, "password") != field(edited, "password") {
		t.Error("the value that a person has set gets another ciphertext")
	}
}

func TestRemovedRecipientCannotReadWhatFollows(t *testing.T) {
	old, own, site, leaver := sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t)
	before := encrypt(t, encrypter(t, old, site, leaver), secret("db", "one"))
	after := before
	// Sluice's own key is rotated on the way.
	for _, k := range []*sops.Keys{keys(t, old, own), keys(t, own)} {
		e := encrypter(t, own, site)
		e.Keys = k
		var err error
		if after, err = e.Reencrypt(after); err != nil {
			t.Fatal(err)
		}
	}
	site.MustRun(t, after["db.yaml"], "decrypt")
	if sops.IV(field(after, "password")) != sops.IV(field(before, "password")) {
		t.Error("a review would call the password changed")
	}
	// The old data key must not open the new value.
	spliced := bytes.Replace(before["db.yaml"], []byte(field(before, "password")), []byte(field(after, "password")), 1)
	for _, key := range []sopscli.Key{leaver, old} {
		for _, text := range [][]byte{after["db.yaml"], spliced} {
			if _, err := key.Run(t, text, "decrypt", "--ignore-mac"); err == nil {
				t.Errorf("a removed key reads:\n%s", text)
			}
		}
	}
}

func TestWhatCannotBeEncryptedOrDecryptedIsAnError(t *testing.T) {
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	plain := tree.Files{"db.yaml": []byte(secret("db", "one"))}
	typo := sopscli.Key{Recipient: "age1" + strings.Repeat("q", 58)}
	for _, e := range []*sops.Encrypter{encrypter(t, own), encrypter(t, own, own), encrypter(t, own, site, typo)} {
		if _, err := e.Encrypt(plain); !errors.As(err, new(*sops.RecipientsError)) {
			t.Errorf("for %v: %v", e.Readers, err)
		}
	}
	if _, err := encrypter(t, own, site, typo).Encrypt(plain); err == nil || !strings.HasPrefix(err.Error(), typo.Recipient) {
		t.Errorf("the message does not start with the typo: %v", err)
	}
	if _, err := encrypter(t, own).Encrypt(tree.Files{"a.yaml": []byte(configMap)}); err != nil {
		t.Errorf("a folder without a Secret needs no recipient: %v", err)
	}

	files := encrypt(t, encrypter(t, own, site), secret("db", "one"))
	embedding := secret("db", "one") + "data: {file: " + base64.StdEncoding.EncodeToString(files["db.yaml"]) + "}\n"
	if _, err := encrypter(t, own, site).Encrypt(tree.Files{"a.yaml": []byte(embedding)}); err == nil {
		t.Error("Flux would leave the embedded file encrypted")
	}
	moved := tree.Files{"db.yaml": bytes.Replace(files["db.yaml"], []byte("password:"), []byte("passwort:"), 1)}
	for k, files := range map[*sops.Keys]tree.Files{nil: files, keys(t, sopscli.NewKey(t)): files, keys(t, own): moved} {
		_, errDecrypt := k.Decrypt(files)
		_, errOpen := k.Open(files)
		for _, err := range []error{errDecrypt, errOpen} {
			if _, ok := errors.AsType[*sops.UndecryptableError](err); !ok {
				t.Errorf("got %v", err)
			}
		}
	}

	for _, data := range []map[string][]byte{nil, {"key": []byte(own.Identity)}, {"a.agekey": []byte(own.Identity[:70])}} {
		if _, err := sops.ParseKeys(data); err == nil || strings.Contains(err.Error(), own.Identity[20:40]) {
			t.Errorf("got %v", err)
		}
	}
}

func TestGeneratedNameIsSalted(t *testing.T) {
	e := encrypter(t, sopscli.NewKey(t))
	files := e.Digester().SaltNames(tree.Files{
		"secret_db.yaml": []byte(secret("db-7t8f9g2b4c", "one")),
		"pod.yaml":       []byte("secretName: db-7t8f9g2b4c\n"),
	})
	objects, _ := manifest.Objects(files)
	if name := objects[0].Name(); name == "db-7t8f9g2b4c" || string(files["pod.yaml"]) != "secretName: "+name+"\n" {
		t.Errorf("got %s", files)
	}
}
