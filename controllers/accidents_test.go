package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

var statefulSet = databaseOf("1Gi", "")

func TestEmptiedFileHoldsAndItsRemovalTakesAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "one"), "app/db.yaml", statefulSet))
	h := await(w, w.applyHydration("one", "app", "main", "app"), v1alpha1.PublishedReason, nil)

	w.commit(w.blueprints, files("app/db.yaml", "404: Not Found"))
	await(w, w.hydration("one"), v1alpha1.EmptiedReason, nil, "db.yaml", "delete the file")
	w.delete(h)
	await(w, w.applyHydration("one", "app", "main", "app"), v1alpha1.EmptiedReason, nil, "db.yaml")

	w.commit(w.blueprints, files("app/db.yaml", statefulSet))
	await(w, w.hydration("one"), v1alpha1.PublishedReason, nil)
	w.commit(w.blueprints, files("app/db.yaml", ""))
	h = await(w, w.hydration("one"), v1alpha1.AwaitingApprovalReason, needsPerson, "by a person", "StatefulSet.apps shop/db")
	w.assertPushes(1)
	await(w, w.vote("alice", h, h.Status.Draft.Digest), v1alpha1.PublishedReason, nil)
}

func TestPlainSecretsAreRefusedByDefault(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "one"),
		"app/s.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n"))
	await(w, w.applyHydration("one", "app", "main", "app"), v1alpha1.PlainSecretReason, nil, "SOPS", "refusePlainSecrets to false")
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	await(w, w.hydration("one"), v1alpha1.PublishedReason, nil)

	// The default leaves alone a folder that needs no change.
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":null}}`)
	w.assertPushes(1)
	await(w, w.hydration("one"), v1alpha1.PublishedReason, nil)

	w.commit(w.fleet, files("app/s.yaml", ""))
	await(w, w.hydration("one"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "two")))
	w.awaitFile("app/a.yaml", "two")
	if got := fmt.Sprintf("%s", w.folder("app")); strings.Contains(got, "hunter2") {
		t.Errorf("Git holds %s", got)
	}
}

func TestPasswordWithASlashIsRefusedInAURL(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	for spec, refused := range map[string]bool{
		`git: {url: "http://bot:s3cr3t/XyZ@127.0.0.1:1/a"}`:   true,
		`git: {url: "ssh://bot:123/XyZ@127.0.0.1:1/a"}`:       true,
		`helm: {url: "oci://bot:s3cr3t/XyZ@127.0.0.1:1/a"}`:   true,
		`helm: {url: "https://s3cr3t/XyZ@127.0.0.1:1/a"}`:     true,
		`git: {url: "http://127.0.0.1:1/team@example/a.git"}`: false,
	} {
		// It is suspended, so that no address is ever dialled.
		err := suite.cluster.Apply(w.ctx, w.ns,
			[]byte("apiVersion: sluice.dev/v1alpha1\nkind: Repository\nmetadata: {name: login}\nspec: {suspend: true, "+spec+"}"))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "no credentials") {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
