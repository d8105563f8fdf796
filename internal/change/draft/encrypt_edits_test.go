package draft_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

func encrypterFor(own, reader sopscli.Key) *sops.Encrypter {
	keys := must(sops.ParseKeys(map[string][]byte{"a.agekey": []byte(own.Identity)}))
	return &sops.Encrypter{Keys: keys, Readers: []string{reader.Recipient}}
}

// publishEncrypted returns the files that it has published, and what their review says of the readers.
func (w *world) publishEncrypted(e *sops.Encrypter) (tree.Files, string) {
	w.t.Helper()
	want, rendered, err := w.want()
	must(0, err)
	want.Fingerprint = e.Digester().Fingerprint(want.Fingerprint, e.Recipients())
	want.Inputs = want.Inputs.Keyed(e.Digester().Digest, e.Recipients())
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": w.ledger()}, Get: w.get(), Want: want, Encrypter: e}
	rendered.Files = must(draft.Encrypt(w.h, in, rendered.Files))
	decision, err := w.decideWith(in, rendered)
	maps.Copy(w.blobs, decision.Blobs)
	if err != nil || decision.Draft == nil || !w.push(decision.Draft) {
		w.t.Fatalf("it is not published: %v", err)
	}
	return must(w.get().Files(decision.Draft.Write.Output)), strings.Join(must(decision.Draft.ReaderChanges(w.get())), "\n")
}

func TestSecretThatAPersonEncryptedAnewFollowsTheRecipients(t *testing.T) {
	own, leaver, site := sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t)
	byHand := func(text, keys string) string {
		return string(own.MustRun(t, []byte(text), "encrypt", "--age", own.Recipient+","+leaver.Recipient, "--encrypted-regex", keys))
	}
	named := func(name, text string) string { return strings.Replace(text, "name: db", "name: "+name, 1) }
	theirs := map[string]string{
		"added.yaml":  byHand(named("added", secret("two")), "^stringData$"),
		"hidden.yaml": byHand(named("hidden\n  annotations: {note: x}", secret("two")), "^(stringData|note)$"),
	}
	w := newWorld(t, map[string]string{"db.yaml": secret("one"), "hidden.yaml": named("hidden", secret("one"))})
	w.publishEncrypted(encrypterFor(own, leaver))
	w.edit("site/app/db.yaml", byHand(secret("mine"), "^stringData$"))
	for name, text := range theirs {
		w.edit("site/app/"+name, text)
	}

	files, review := w.publishEncrypted(encrypterFor(own, site))
	if got := string(site.MustRun(t, files["db.yaml"], "decrypt")); !strings.Contains(got, "password: mine") {
		t.Errorf("the edit is lost:\n%s", got)
	}
	if _, err := leaver.Run(t, files["db.yaml"], "decrypt"); err == nil || !strings.Contains(review, leaver.Recipient+" loses access") {
		t.Errorf("the removed recipient gets %v, and the review says %q", err, review)
	}
	for name, text := range theirs {
		if string(files[name]) != text {
			t.Errorf("%s is a person's, and has changed", name)
		}
	}
}

func TestEditOfAPlainSecretOutlastsALostStoreAndEncryption(t *testing.T) {
	styled := strings.Replace(secret("'hunter2' # to be changed"), "kind: Secret", `kind: "Secret"`, 1)
	for name, blueprint := range map[string]string{"alone": secret("hunter2"), "shared": configMap("b", "one") + "---\n" + styled} {
		t.Run(name, func(t *testing.T) {
			own, site := sopscli.NewKey(t), sopscli.NewKey(t)
			w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "db.yaml": blueprint})
			w.publish()
			w.edit("site/app/db.yaml", strings.Replace(blueprint, "hunter2", "mine", 1))
			w.set("a.yaml", configMap("a", "two"))
			w.publish()
			w.forget()

			files, _ := w.publishEncrypted(encrypterFor(own, site))
			got := ""
			for file := range sops.Own(files) {
				got += string(site.MustRun(t, files[file], "decrypt"))
			}
			if !strings.Contains(got, "password: mine") || strings.Contains(w.inGit(), "hunter2") {
				t.Errorf("the Secret is %q, and Git holds %s", got, w.inGit())
			}
		})
	}
}

func TestConflictedRenderLastsWhileItsInputsAndFolderDo(t *testing.T) {
	s := newSite()
	s.publish(t)
	input := func() draft.Input {
		return draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": s.ledger()}, Get: s.get(), Want: &draft.Want{Fingerprint: s.input}}
	}
	for name, change := range map[string]func(){
		"the inputs": func() { s.input += "more" },
		"the folder": func() { s.edit("site/app/b.yaml", configMap("b", "one")) },
		"the policy": func() { s.h.Spec.DriftPolicy = v1alpha1.DriftRevert },
	} {
		in := input()
		in.Render = renderOf("drawn")
		in.Render.Release, in.Render.Drawn = 2, []string{"data.v"}
		digest, blobs := draft.KeepConflicted(s.h, in)
		maps.Copy(s.blobs, blobs)
		s.h.Status.ConflictedRender = digest
		if got := draft.ConflictedRender(s.h, input()); !reflect.DeepEqual(got, in.Render) {
			t.Errorf("got %+v", got)
		}
		change()
		if draft.ConflictedRender(s.h, input()) != nil {
			t.Errorf("it has outlasted a change of %s", name)
		}
	}
}
