package draft_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

// A draft is checked again when it is pushed, by which time its Repository may have changed.
func TestDraftIsPushedOnlyForTodaysRecipients(t *testing.T) {
	own, site, leaver := sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t)
	keys, err := sops.ParseKeys(map[string][]byte{"a.agekey": []byte(own.Identity)})
	if err != nil {
		t.Fatal(err)
	}
	plain := tree.Files{"db.yaml": []byte("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}")}
	encryptedFor := func(readers ...string) tree.Files {
		files, err := (&sops.Encrypter{Keys: keys, Readers: readers}).Encrypt(plain)
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	repo := &v1alpha1.Repository{}
	repo.Spec.RefusePlainSecrets = new(false)
	repo.Spec.Encryption = &v1alpha1.Encryption{Sites: map[string]v1alpha1.AgeRecipients{
		"edge": {site.Recipient}, "ed": {leaver.Recipient}, "edge/db/below": {leaver.Recipient},
	}}
	repo.Status.Encryption = &v1alpha1.EncryptionStatus{Recipients: keys.Recipients()}
	for want, files := range map[string]tree.Files{
		"":                               encryptedFor(site.Recipient),
		v1alpha1.InvalidRecipientsReason: encryptedFor(site.Recipient, leaver.Recipient),
		v1alpha1.PlainSecretReason:       plain,
	} {
		blobs := blob.Set{}
		d := &draft.Draft{Write: &draft.Write{Path: "edge/db", Output: blobs.AddFiles(files)}}
		got := ""
		if err := d.CheckSecrets(repo, blobs.Over(nil), nil); err != nil {
			_, got = problem.Of(err)
		}
		if got != want {
			t.Errorf("got the reason %q, want %q", got, want)
		}
	}

	blobs := blob.Set{}
	leaking := &draft.Draft{Write: &draft.Write{Path: "edge/db", Output: blobs.AddFiles(encryptedFor(site.Recipient)), Leak: "a password"}}
	for _, refuses := range []bool{false, true} {
		repo.Spec.RefusePlainSecrets = &refuses
		if err := leaking.CheckSecrets(repo, blobs.Over(nil), nil); problem.IsStalled(err) != refuses {
			t.Errorf("with refusePlainSecrets: %t, a draft with a leak gives %v", refuses, err)
		}
	}

	if _, err := draft.Encrypt(&v1alpha1.Hydration{}, draft.Input{}, encryptedFor(site.Recipient)); !problem.IsStalled(err) {
		t.Errorf("a blueprint has a copy of a site's file, and gives %v", err)
	}
}

func TestValueThatEncryptionWouldLeaveReadableHoldsTheSite(t *testing.T) {
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	e := encrypterFor(own, site)
	repo := &v1alpha1.Repository{}
	repo.Spec.Encryption = &v1alpha1.Encryption{Recipients: e.Recipients()}
	byHand := func(text string, rule ...string) string {
		return string(site.MustRun(t, []byte(text), append([]string{"encrypt", "--age", site.Recipient}, rule...)...))
	}
	added := func(text string) string {
		return strings.Replace(text, "stringData:\n", "stringData:\n    pin: hunter2\n", 1)
	}
	values := byHand(secret("one"), "--encrypted-regex", "^(data|stringData)$")
	for name, c := range map[string]struct{ file, want string }{
		"stringdata":          {secret("one") + "stringdata: {pin: hunter2}\n", `field "stringdata" of Secret db`},
		"Data":                {secret("one") + "Data: {pin: hunter2}\n", `field "Data"`},
		"dedented":            {secret("one") + "pin: hunter2$(\n", `field "pin"`},
		"in a list":           {secret("one") + "spec: [{pin: hunter2}]\n", `field "spec"`},
		"in the metadata":     {strings.Replace(secret("one"), "  name:", "  pin: hunter2\n  name:", 1), `field "metadata.pin"`},
		"beside a person's":   {"pin: hunter2\n" + values, `field "pin"`},
		"added without sops":  {added(values), "Secret db"},
		"under another rule":  {added(byHand(secret("one"), "--unencrypted-regex", "^(apiVersion|kind|metadata)$")), "Secret db"},
		"readable on purpose": {byHand(secret("one")+"  user: admin\n", "--encrypted-regex", "^password$"), ""},
		"all known fields":    {secret("one") + "type: Opaque\nimmutable: true\nstatus: {}\n", ""},
	} {
		blobs := blob.Set{}
		files := must(e.Encrypt(tree.Files{"db.yaml": []byte(c.file)}))
		d := &draft.Draft{Write: &draft.Write{Path: "edge/db", Output: blobs.AddFiles(files)}}
		err := d.CheckSecrets(repo, blobs.Over(nil), nil)
		if c.want == "" && err == nil {
			continue
		}
		_, reason := problem.Of(err)
		if got := fmt.Sprint(err); c.want == "" || reason != v1alpha1.PlainSecretReason || !strings.Contains(got, c.want) ||
			strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
