package draft_test

import (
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

	if _, err := draft.Encrypt(&v1alpha1.Hydration{}, draft.Input{}, encryptedFor(site.Recipient)); !problem.IsStalled(err) {
		t.Errorf("a blueprint has a copy of a site's file, and gives %v", err)
	}
}
