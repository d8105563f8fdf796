package controllers_test

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

func TestOnlyALeakThatIsNewToGitHoldsASite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	site := sopscli.NewKey(t)
	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", site)
	w.commit(w.blueprints, files("db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"db/templates/secret.yaml", plainSecret("admin", "{{ .Values.password }}"),
		"db/templates/a.yaml", configMap("a", `x{{ if .Values.digest }}{{ print "salt" .Values.password | sha256sum }}{{ end }}`),
		"db/templates/b.yaml", configMap("b", "x{{ .Values.note }}")))
	apply := func(values string, more ...string) *v1alpha1.Hydration {
		return w.applyHydration("one", "db", "main", "edge/db", append(more, "helm: {values: {"+values+"}}")...)
	}
	refuse := func(refuses bool) { w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":%t}}`, refuses) }
	const digested = "a digest that a chart has made"

	h := await(w, apply("password: hunter-one, digest: true"), v1alpha1.PlainSecretReason, nil, digested, "a ConfigMap of templates/a.yaml")
	refuse(false)
	await(w, h, v1alpha1.AwaitingApprovalReason, nil)
	refuse(true)
	await(w, h, v1alpha1.PlainSecretReason, func(h *v1alpha1.Hydration) bool { return h.Status.Draft == nil }, digested)
	refuse(false)
	w.assertSays(w.publishNextDraft("one"), digested)
	leaking := w.git("rev-parse", "main")

	refuse(true)
	await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return !h.Status.Inputs.PlainSecrets })
	apply("password: hunter-one, digest: true, note: next")
	w.assertSays(w.publishNextDraft("one"), digested)
	await(w, apply("password: hunter-two, digest: true"), v1alpha1.PlainSecretReason, nil, digested)
	apply("password: hunter-two")
	w.publishNextDraft("one")

	// Neither a person's password in a merge, nor a conflict's message, gives one away.
	const secret = "edge/db/templates/secret.yaml"
	edited := files("edge/db/templates/b.yaml", configMap("b", "mine"))
	edited[secret] = site.Set(t, w.folder("")[secret], `["stringData"]["token"]`, `"hunter-mine"`)
	w.commit(w.fleet, edited)
	await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	h = await(w, apply("password: hunter-two, note: hunter-two"), v1alpha1.PlainSecretReason, nil, `key "password"`)
	w.assertNowhere(h, "", "hunter-two")
	w.commit(w.blueprints, files("db/templates/c.yaml", configMap("c", "hunter-mine")))
	await(w, apply("password: hunter-two"), v1alpha1.PlainSecretReason, nil, `key "token"`, "templates/c.yaml")

	apply("password: hunter-two", "rollback: {to: "+leaking+"}")
	w.publishNextDraft("one")
	if got := w.decrypt(site, secret)["password"]; got != "hunter-one" {
		t.Errorf("the rollback gives %q", got)
	}
}

func TestTurningEncryptionOnSaltsChecksums(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	const secret, pods = "edge/db/templates/secret.yaml", "edge/db/templates/pods.yaml"
	site := sopscli.NewKey(t)
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	w.commit(w.blueprints, files("db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"db/templates/secret.yaml", plainSecret("admin", "{{ .Values.password }}")+"  token: x{{ randAlphaNum 16 }}\n",
		"db/templates/pods.yaml", `apiVersion: v1
kind: PodTemplate
metadata: {name: db, namespace: db}
template:
  metadata:
    annotations:
      checksum/secret: {{ sha256sum .Values.password }}
  spec: {containers: [{name: db, image: db}]}
`))
	apply := func(password string, more ...string) {
		w.applyHydration("one", "db", "main", "edge/db", append(more, "helm: {allowRandom: true, values: {password: "+password+"}}")...)
	}
	checksum := func() string { return string(regexp.MustCompile(`[0-9a-f]{64}`).Find(w.folder("")[pods])) }
	apply("hunter-one")
	w.publishNextDraft("one")
	plain, before := w.git("rev-parse", "main"), string(w.folder("")[secret])
	guessable := []string{fmt.Sprintf("%x", sha256.Sum256([]byte("hunter-one"))), w.lock("edge/db").Inputs.Charts.Shape}
	assertSalted := func() {
		t.Helper()
		if token := w.decrypt(site, secret)["token"]; token == "" || !strings.Contains(before, token) {
			t.Errorf("the token %q is drawn anew", token)
		}
		for _, digest := range guessable {
			if all := fmt.Sprintf("%s", w.folder("")); strings.Contains(all, digest) {
				t.Errorf("Git has %q:\n%s", digest, all)
			}
		}
	}

	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", site)
	w.publishNextDraft("one")
	assertSalted()
	salted := checksum()
	// The next render gives the same checksum, so the pods restart only once.
	w.commit(w.blueprints, files("db/templates/more.yaml", configMap("more", "one")))
	w.publishNextDraft("one")
	if got := checksum(); got != salted {
		t.Errorf("the checksum has changed from %s to %s", salted, got)
	}

	apply("hunter-two", "rollback: {to: "+plain+"}")
	w.publishNextDraft("one")
	assertSalted()
	if h := await(w, w.hydration("one"), v1alpha1.PublishedReason, nil); checksum() != salted || h.Status.Drift != nil {
		t.Errorf("the rollback has the checksum %s and the edits %+v", checksum(), h.Status.Drift)
	}
}
