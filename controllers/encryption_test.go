package controllers_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

// passwordChart keeps its password as public charts do. Its token is drawn in every render.
var passwordChart = files("db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n",
	"db/values.yaml", "user: admin\n",
	"db/templates/secret.yaml", `{{- $old := (lookup "v1" "Secret" .Release.Namespace "db").data | default dict }}
{{- if .Values.tell }}{{ fail (printf "it is %s" ($old.password | b64dec)) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  user: {{ .Values.user | b64enc }}
  password: {{ $old.password | default (randAlphaNum 16 | b64enc) }}
  {{- if .Values.token }}
  token: {{ randAlphaNum 16 | b64enc }}
  {{- end }}
`, "db/templates/release.yaml", configMap("release", "revision-{{ .Release.Revision }}"))

func plainSecret(user, password string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  user: %s\n  password: %s\n", user, password)
}

// ownKeys makes these the identities of Sluice. The last is the one that it writes with.
func (w *world) ownKeys(keys ...sopscli.Key) {
	w.t.Helper()
	data := map[string][]byte{}
	for i, key := range keys {
		data[fmt.Sprintf("%d.agekey", i)] = []byte(key.Identity)
	}
	encoded, err := json.Marshal(data)
	w.must(err)
	w.apply("{apiVersion: v1, kind: Secret, metadata: {name: age}, data: %s}", encoded)
}

// encryptFor makes these the readers of one folder of the Repository "fleet".
func (w *world) encryptFor(folder string, readers ...sopscli.Key) {
	w.t.Helper()
	recipients := []string{}
	for _, reader := range readers {
		recipients = append(recipients, reader.Recipient)
	}
	encoded, err := json.Marshal(recipients)
	w.must(err)
	w.patch(w.repo("fleet"), `{"spec":{"encryption":{"secretRef":{"name":"age"},"sites":{%q:%s}}}}`, folder, encoded)
}

// decrypt returns the values of a published Secret, as the real sops reads them with a key.
func (w *world) decrypt(key sopscli.Key, name string) map[string]string {
	w.t.Helper()
	file, err := manifest.Read(name, key.MustRun(w.t, w.folder("")[name], "decrypt"))
	w.must(err)
	values := manifest.TextMap(file.Objects[0].Node, "stringData")
	for key, encoded := range manifest.TextMap(file.Objects[0].Node, "data") {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		w.must(err)
		values[key] = string(decoded)
	}
	return values
}

// publishNextDraft approves the next draft, and returns its review.
func (w *world) publishNextDraft(name string) string {
	w.t.Helper()
	h := await(w, w.hydration(name), v1alpha1.AwaitingApprovalReason, nil)
	review := w.printed("diff hydration/" + name)
	w.vote("alice", h, h.Status.Draft.Digest)
	await(w, h, v1alpha1.PublishedReason, nil)
	return review
}

func (w *world) printed(args string) string {
	w.t.Helper()
	var out strings.Builder
	cmd := w.command("alice", args)
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	w.must(cmd.ExecuteContext(w.ctx))
	return out.String()
}

// assertNowhere checks that neither all of Git's objects, nor the status of h, nor some reviews have any of the texts.
func (w *world) assertNowhere(h *v1alpha1.Hydration, reviews string, texts ...string) {
	w.t.Helper()
	status, err := json.Marshal(h.Status)
	w.must(err)
	objects := w.git("cat-file", "--batch-all-objects", "--batch")
	places := map[string]string{"Git": objects, "the status": string(status), "a review": reviews}
	for place, all := range places {
		for _, text := range texts {
			if strings.Contains(all, text) {
				w.t.Errorf("%s has %q", place, text)
			}
		}
	}
}

// asFiles returns the namespace's objects of some kinds, for `sluice plan`.
func (w *world) asFiles(kinds ...string) string {
	w.t.Helper()
	var text strings.Builder
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if kind == "ConfigMap" {
			list.SetAPIVersion("v1")
		}
		w.must(suite.cluster.Client.List(w.ctx, list, client.InNamespace(w.ns)))
		w.must(json.NewEncoder(&text).Encode(list))
	}
	return text.String()
}

func spellings(value string) []string {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	return []string{value, encoded, blob.Short(blob.Sum([]byte(value)), 16), blob.Short(blob.Sum([]byte(encoded)), 16)}
}

func TestEncryptedSetIsReviewedOnceAndPlannedAlike(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	own, sites := sopscli.NewKey(t), []sopscli.Key{sopscli.NewKey(t), sopscli.NewKey(t)}
	w.ownKeys(own)
	for i, key := range sites {
		w.encryptFor(strings.TrimSuffix(sitePath(i), "/upf"), key)
	}
	w.release("upf", "v3", files("upf/db.yaml", plainSecret("admin", "hunter-one")))
	w.release("upf", "v4", files("upf/db.yaml", plainSecret("admin", "hunter-two")))
	w.createSites(2)
	for _, version := range []string{"v3", "v4"} {
		w.applySet(version, "edge")
		digest := w.awaitPlan(2, 2)
		planned, review := w.planOffline(false), w.printed("diff set/upf")
		if found := regexp.MustCompile(`ENC\[|sops|age1|hunter|not encrypted`).FindString(review); found != "" {
			t.Errorf("the review has %q:\n%s", found, review)
		}
		if version == "v4" && (strings.Count(review, "stringData.password") != 1 || strings.Contains(review, "user:")) {
			t.Errorf("want the review to name the password once, and no other key:\n%s", review)
		}
		w.vote("alice", w.set(), digest)
		w.awaitPublished(2)
		w.assertPublished(planned)
	}
	for i, key := range sites {
		if got := w.decrypt(key, sitePath(i)+"/db.yaml")["password"]; got != "hunter-two" {
			t.Errorf("site %d reads %q", i, got)
		}
		if _, err := key.Run(t, w.folder(sitePath(1 - i))["db.yaml"], "decrypt"); err == nil {
			t.Errorf("site %d reads the other's Secret", i)
		}
	}

	// One site's new recipient is a plan for that site alone.
	w.encryptFor(strings.TrimSuffix(sitePath(0), "/upf"), sites...)
	w.awaitPlan(1, 2)

	w.delete(&corev1.Secret{ObjectMeta: w.meta("age")})
	await(w, w.repo("fleet"), v1alpha1.KeyUnavailableReason, nil, `"age"`)
	await(w, w.set(), v1alpha1.KeyUnavailableReason, nil)
	w.sluice("alice", w.asFiles("Repository", "PackageVariantSet", "ConfigMap"), "plan -f - -o json", false, `"unchanged": 0`)
	w.sluice("alice", w.asFiles("Repository", "PackageVariantSet", "ConfigMap"), "plan -f -", false, "is not among the files")
	w.ownKeys(own)
	w.awaitPlan(1, 2)
}

func TestNoValueOrPlainDigestLeavesAnEncryptedFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	site := sopscli.NewKey(t)
	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", site)
	second := w.remote("second")
	w.deployment("second", second, 0)
	w.patch(w.repo("second"), `{"spec":{"encryption":{"secretRef":{"name":"age"},"recipients":[%q]}}}`, site.Recipient)
	open := w.remote("open")
	w.deployment("open", open, 0)
	w.patch(w.repo("open"), `{"spec":{"refusePlainSecrets":false}}`)
	w.commit(w.blueprints, files("db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"db/templates/secret.yaml", plainSecret("{{ .Values.user }}", "{{ .Values.password }}")))
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "password: hunter-injected"}}`)
	for name, repo := range map[string]string{"one": "fleet", "two": "second", "twin": "open"} {
		w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: %s}
spec:
  upstream: {repo: blueprints, package: db, revision: main}
  downstream: {repo: %s, package: edge/db}
  helm: {values: {user: hunter-inline}, valuesFrom: [{name: values}]}
  packageContext: {data: {pin: hunter-context}}
  patches: [{patch: "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {patched: hunter-patch}}"}]
  pipeline:
    mutators: [{image: gcr.io/kpt-fn/search-replace:v0.2, configMap: {by-value: hunter-inline, put-value: hunter-function}}]
`, name, repo)
	}
	reviews := w.publishNextDraft("one") + w.printed("explain hydration/one Secret/db")
	want := map[string]string{"user": "hunter-function", "password": "hunter-injected", "patched": "hunter-patch"}
	if got := w.decrypt(site, "edge/db/templates/secret.yaml"); !maps.Equal(got, want) {
		t.Errorf("the site reads %v", got)
	}
	w.assertSays(w.printed("explain hydration/one Secret/db -o json"), `"reproduced": true`)
	if strings.Contains(reviews, "warning") {
		t.Errorf("nothing is amiss, but:\n%s", reviews)
	}

	// The twin has the same inputs and no encryption, so it shows each digest that a guess would give.
	twin := await(w, w.hydration("twin"), v1alpha1.PublishedReason, nil)
	published, err := open.Files("main", "edge/db")
	w.must(err)
	l, err := lock.Decode(published[lock.FileName])
	w.must(err)
	guessable := l.Inputs.Parts()
	for _, digest := range []string{
		l.Fingerprint, l.Output, l.Inputs.Helm.Values, l.Inputs.Injected[0].Digest, l.Inputs.Patches[0], l.Inputs.Functions[0].Digest,
		twin.Status.Inputs.Objects, blob.Sum(published["templates/secret.yaml"]),
	} {
		guessable = append(guessable, blob.Short(digest, 12))
	}
	for _, value := range []string{"inline", "injected", "context", "patch", "function"} {
		guessable = append(guessable, spellings("hunter-"+value)...)
	}
	w.assertNowhere(await(w, w.hydration("one"), v1alpha1.PublishedReason, nil), reviews, guessable...)
	if parts := w.lock("edge/db").Inputs.Parts(); slices.ContainsFunc(parts, func(p string) bool { return slices.Contains(guessable, p) }) {
		t.Errorf("the parts %v can be guessed against", parts)
	}

	// A rollout's proof takes the same inputs to have the same parts, also in another Repository with this key.
	await(w, w.hydration("two"), v1alpha1.PublishedReason, nil)
	published, err = second.Files("main", "edge/db")
	w.must(err)
	l, err = lock.Decode(published[lock.FileName])
	w.must(err)
	if got, want := l.Inputs.Parts(), w.lock("edge/db").Inputs.Parts(); !slices.Equal(got, want) {
		t.Errorf("the parts are %v and %v", got, want)
	}
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "password: hunter-next"}}`)
	if h := await(w, w.hydration("one"), v1alpha1.AwaitingApprovalReason, nil); len(h.Status.Draft.Brings) != 2 {
		t.Errorf("want the draft to bring the ConfigMap and the values, got %v", h.Status.Draft.Brings)
	}
}

func TestNewRecipientsKeepAChartsPasswordsAndRevision(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	const secret = "edge/db/templates/secret.yaml"
	old, own, leaver, site := sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t), sopscli.NewKey(t)
	w.commit(w.blueprints, passwordChart)
	w.ownKeys(old)
	w.encryptFor("other", leaver)
	apply := func(values string) { w.applyHydration("one", "db", "main", "edge/db", "helm: {values: {"+values+"}}") }
	apply("token: true")
	await(w, w.hydration("one"), v1alpha1.InvalidRecipientsReason, nil, "edge/db", "only Sluice")
	w.encryptFor("edge", sopscli.Key{Recipient: "age1" + strings.Repeat("q", 58)})
	w.reconcile(w.repo("fleet"), w.hydration("one"))
	await(w, w.repo("fleet"), v1alpha1.InvalidRecipientsReason, nil, `sites["edge"]`, "typo")
	await(w, w.hydration("one"), v1alpha1.InvalidRecipientsReason, nil, "typo")
	w.encryptFor("edge", leaver)
	reviews := w.publishNextDraft("one")
	first := w.decrypt(leaver, secret)

	for _, step := range []struct {
		change func()
		says   []string
	}{
		{func() { w.encryptFor("edge", site) }, []string{site.Recipient + " gains", leaver.Recipient + " loses"}},
		{func() { w.ownKeys(old, own) }, []string{own.Recipient + " gains"}},
		{func() { w.ownKeys(own) }, []string{old.Recipient + " loses"}},
	} {
		step.change()
		review := w.publishNextDraft("one")
		w.assertSays(review, step.says...)
		if got := w.decrypt(site, secret); !maps.Equal(got, first) || strings.Contains(review, "data.") {
			t.Errorf("new recipients have changed %v to %v:\n%s", first, got, review)
		}
		w.awaitFile("edge/db/templates/release.yaml", "revision-1")
		reviews += review
	}
	if _, err := leaver.Run(t, w.folder("")[secret], "decrypt"); err == nil {
		t.Error("the removed recipient still reads the Secret")
	}

	// An upgrade looks the password up, and leaves its ciphertext alone. Other inputs with that result cause no commit.
	passwordLine := regexp.MustCompile(`password: .*`)
	before := passwordLine.Find(w.folder("")[secret])
	apply("user: root")
	reviews += w.publishNextDraft("one")
	if got := w.decrypt(site, secret); got["user"] != "root" || !bytes.Equal(passwordLine.Find(w.folder("")[secret]), before) {
		t.Errorf("the upgrade has changed %v to %v", first, got)
	}
	w.assertSays(w.printed("explain hydration/one ConfigMap/release -o json"), `"reproduced": true`)
	apply("user: root, unused: 1")
	await(w, w.hydration("one"), v1alpha1.PublishedReason, nil)
	apply("tell: true")
	h := await(w, w.hydration("one"), v1alpha1.RenderFailedReason, nil, "it is [redacted]")
	w.assertNowhere(h, reviews, spellings(first["password"])...)

	// Neither a wrong key nor none looks like an empty folder.
	apply("user: root")
	w.ownKeys(sopscli.NewKey(t))
	await(w, w.hydration("one"), v1alpha1.KeyUnavailableReason, nil, "templates/secret.yaml", "put the key")
	w.patch(w.repo("fleet"), `{"spec":{"encryption":null,"refusePlainSecrets":false}}`)
	await(w, w.hydration("one"), v1alpha1.KeyUnavailableReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Inputs.Encryption == ""
	}, "no spec.encryption")
	w.assertPushes(5)
}

func TestMergeSeesThroughEncryption(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	const secret = "edge/db/db.secret-db.yaml"
	site := sopscli.NewKey(t)
	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", site)
	blueprint := func(user, password string) {
		w.commit(w.blueprints, files("db/db.yaml", configMap("a", "one")+"---\n"+plainSecret(user, password)))
	}
	blueprint("admin", "hunter-one")
	w.applyHydration("one", "db", "main", "edge/db")
	reviews := w.publishNextDraft("one")

	w.commit(w.fleet, map[string][]byte{secret: site.Set(t, w.folder("")[secret], `["stringData"]["password"]`, `"hunter-mine"`)})
	await(w, w.hydration("one"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	blueprint("root", "hunter-one")
	review := w.publishNextDraft("one")
	if got := w.decrypt(site, secret); got["user"] != "root" || got["password"] != "hunter-mine" || strings.Contains(review, ".password") {
		t.Errorf("the merge gives %v:\n%s", got, review)
	}

	blueprint("root", "hunter-two")
	h := await(w, w.hydration("one"), v1alpha1.MergeConflictReason, nil, "stringData.password", "[redacted]")
	w.assertNowhere(h, reviews+review, slices.Concat(spellings("hunter-one"), spellings("hunter-two"), spellings("hunter-mine"))...)

	// The same conflict under other keys has another reference, so that tells nothing of the values.
	next := sopscli.NewKey(t)
	w.patch(&corev1.Secret{ObjectMeta: w.meta("age")}, `{"stringData":{"1.agekey":%q}}`, next.Identity)
	was := h.Status.Conflicts[0]
	h = await(w, h, v1alpha1.MergeConflictReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Conflicts[0].ID != was.ID && h.Status.Conflicts[0].From != was.From
	})
	c := h.Status.Conflicts[0]
	w.patch(h, `{"spec":{"resolutions":[{"id":%q,"object":%q,"from":%q,"take":%q}]}}`, c.ID, c.Object, c.From, v1alpha1.TakeUpstream)
	w.publishNextDraft("one")
	if got := w.decrypt(next, secret); got["password"] != "hunter-two" {
		t.Errorf("the resolution gives %v", got)
	}
}

func TestEncryptionReachesOldFoldersAndRollbacks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	const secret = "edge/db/db.yaml"
	leaver, site := sopscli.NewKey(t), sopscli.NewKey(t)
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	w.commit(w.blueprints, files("db/db.yaml", plainSecret("admin", "hunter-one"), "app/a.yaml", configMap("a", "one")))
	revision := "main"
	apply := func(more ...string) {
		w.applyHydration("one", "db", revision, "edge/db", append(more, "packageContext: {data: {pin: hunter-context}}")...)
	}
	apply()
	w.publishNextDraft("one")
	w.applyHydration("app", "app", "main", "core/app")
	w.publishNextDraft("app")
	plain := w.commit(w.fleet, files(secret, plainSecret("root", "hunter-one")))
	await(w, w.hydration("one"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	want := func(key sopscli.Key, password string) {
		t.Helper()
		if got := w.decrypt(key, secret); got["user"] != "root" || got["password"] != password {
			t.Errorf("got %v", got)
		}
		if all := fmt.Sprintf("%s", w.folder("")); strings.Contains(all, "hunter") || strings.Contains(all, "admin") {
			t.Errorf("Git holds %s", all)
		}
	}

	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", leaver)
	w.publishNextDraft("one")
	want(leaver, "hunter-one")
	encrypted := w.git("rev-parse", "main")
	// A folder without a Secret needs no recipient, and no commit.
	await(w, w.hydration("app"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Inputs.Encryption != "" })
	w.encryptFor("edge", site)
	w.publishNextDraft("one")

	for _, commit := range []string{plain, encrypted} {
		revision = w.commit(w.blueprints, files("db/db.yaml", plainSecret("admin", "hunter-x"+commit)))
		apply()
		w.publishNextDraft("one")
		want(site, "hunter-x"+commit)
		apply("rollback: {to: " + commit + "}")
		w.publishNextDraft("one")
		want(site, "hunter-one")
		if strings.Contains(fmt.Sprintf("%s", w.folder("edge/db")), leaver.Recipient) {
			t.Errorf("the rollback to %s has brought back a removed recipient", commit)
		}
	}
}

func TestEncryptionServesAllSitesAndSaysWhatItCannotHide(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	key := sopscli.NewKey(t)
	sites := map[string][]string{}
	for i := range 10_000 {
		sites[fmt.Sprintf("clusters/europe/store-%05d", i)] = []string{key.Recipient}
	}
	encoded, err := json.Marshal(sites)
	w.must(err)
	w.ownKeys(sopscli.NewKey(t))
	w.patch(w.repo("fleet"), `{"spec":{"interval":"5s","encryption":{"secretRef":{"name":"age"},"sites":%s}}}`, encoded)
	w.commit(w.blueprints, files("db/db.yaml", plainSecret("admin", "hunter-one"), "db/url.yaml", configMap("url", "admin:hunter-one@db")))
	const folder = "clusters/europe/store-09999/db"
	await(w, w.applyHydration("one", "db", "main", folder), v1alpha1.PlainSecretReason, nil, "a ConfigMap of url.yaml")
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	w.assertSays(w.publishNextDraft("one"), `key "password" also stands in plain text in a ConfigMap of url.yaml`)
	w.decrypt(key, folder+"/db.yaml")
}

func TestWavesNeedOneKeyOfSluices(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.deployment("other", w.remote("other"), 1)
	own, site := sopscli.NewKey(t), sopscli.NewKey(t)
	encrypt := func(repo, secret string) {
		w.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {a.agekey: %q}}", secret, own.Identity)
		w.patch(w.repo(repo), `{"spec":{"encryption":{"secretRef":{"name":%q},"recipients":[%q]}}}`, secret, site.Recipient)
	}
	encrypt("fleet", "one")
	encrypt("other", "two")
	w.release("app", "v1", files("app/a.yaml", configMap("a", "one")))
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: app, revision: v1}
  targets: [{repositories: [{name: fleet}, {name: other}]}]
  rollout: {waves: [{count: 1}]}
`)
	if set := await(w, w.set(), v1alpha1.InvalidRecipientsReason, nil, "encryption.secretRef"); set.Status.Plan != nil {
		t.Errorf("there is a plan: %+v", set.Status.Plan)
	}
	encrypt("other", "one")
	w.awaitPlan(2, 2)
}

func TestConflictWithADrawnValueIsResolved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	const secret = "edge/db/templates/secret.yaml"
	site := sopscli.NewKey(t)
	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("edge", site)
	w.commit(w.blueprints, passwordChart)
	apply := func(user, policy string) {
		w.applyHydration("one", "db", "main", "edge/db", "helm: {values: {token: true, user: "+user+"}}", "driftPolicy: "+policy)
	}
	takeUpstream := func() map[string]string {
		c := await(w, w.hydration("one"), v1alpha1.MergeConflictReason, nil).Status.Conflicts[0]
		w.patch(w.hydration("one"), `{"spec":{"resolutions":[{"id":%q,"object":%q,"from":%q,"take":"Upstream"}]}}`, c.ID, c.Object, c.From)
		if review := w.publishNextDraft("one"); !strings.Contains(review, "draws values anew") {
			t.Errorf("the review does not say what is drawn:\n%s", review)
		}
		return w.decrypt(site, secret)
	}
	apply("admin", "keep")
	w.publishNextDraft("one")
	first := w.decrypt(site, secret)

	w.commit(w.fleet, map[string][]byte{secret: site.Set(t, w.folder("")[secret], `["data"]["token"]`, `"bWluZQ=="`)})
	await(w, w.hydration("one"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	apply("root", "keep")
	if got := takeUpstream(); got["password"] != first["password"] || len(got["token"]) != 16 || got["user"] != "root" {
		t.Errorf("the resolution gives %v", got)
	}

	// The way back from a lost key ends in such a conflict too.
	apply("root", "revert")
	w.ownKeys(sopscli.NewKey(t))
	await(w, w.hydration("one"), v1alpha1.KeyUnavailableReason, nil, "set driftPolicy to keep", "sluice resolve --take upstream")
	apply("root", "keep")
	w.commit(w.fleet, map[string][]byte{secret: nil})
	if got := takeUpstream(); got["password"] == first["password"] || len(got["password"]) != 16 {
		t.Errorf("after the loss of the key, the Secret has %v", got)
	}
}
