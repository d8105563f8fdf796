package draft_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

const inDB = "  namespace: db\n"

var claim = object("v1", "PersistentVolumeClaim", "data")

// wantObjects compares the site's objects other than ConfigMaps. A "!" follows each that has the mark and stops a prune.
func (w *world) wantObjects(want ...string) {
	w.t.Helper()
	var got []string
	for _, f := range w.ledger().Folders {
		for _, o := range must(manifest.Objects(must(w.get().Files(f.Files)))) {
			name := strings.TrimPrefix(o.Namespace()+"/"+o.Name(), "/")
			if o.Annotation("sluice.dev/stays-in-git") != "" && o.Annotation("kustomize.toolkit.fluxcd.io/prune") == "disabled" {
				name += "!"
			}
			if o.Kind() != "ConfigMap" {
				got = append(got, name)
			}
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

// publishWith publishes in, and checks that a second pass gives the same draft.
func (w *world) publishWith(in draft.Input) {
	w.t.Helper()
	in.Ledgers, in.Get = map[string]*ledger.Ledger{"fleet": w.ledger()}, w.get()
	for range 2 {
		_, rendered, err := w.want()
		must(0, err)
		decision := must(w.decideWith(in, rendered))
		maps.Copy(w.blobs, decision.Blobs)
		if in.Previous != nil && blob.SumJSON(in.Previous) != blob.SumJSON(decision.Draft) {
			w.t.Error("a second pass gives another draft")
		}
		in.Previous = decision.Draft
	}
	if w.draft = in.Previous; !w.push(w.draft) {
		w.t.Fatal("the draft does not fit")
	}
}

func TestKeptObjectIsTheSameWithoutItsNamespace(t *testing.T) {
	w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "data.yaml": claim + keep})
	w.publish()
	past := w.ledger()
	upgraded := claim + inDB + protected + "    sluice.dev/stays-in-git: \"true\"\n"
	w.set("data.yaml", upgraded)
	w.publish()
	w.wantObjects("db/data!")

	w.h.Status.Rollback = &v1alpha1.RollbackStatus{Commit: past.Folder("site/app").Commit}
	w.publishWith(draft.Input{Want: must(draft.Restore(w.h, w.ledger(), past, w.get()))})
	if w.wantObjects("data"); w.draft.Needs != v1alpha1.NeedsPerson {
		t.Errorf("the rollback needs %q", w.draft.Needs)
	}

	// The rollback has taken its annotations, and still it is not pruned.
	delete(w.files, "data.yaml")
	w.publish()
	w.wantObjects("data!")
	w.set("data.yaml", upgraded)
	w.publish()
	w.wantObjects("db/data!")
}

func TestWhatAKeptObjectNeedsStaysInGit(t *testing.T) {
	namespace, other := object("v1", "Namespace", "db"), object("v1", "Namespace", "other")
	crd := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "dbs.a.test") + "spec: {group: a.test, names: {kind: Db}}\n"
	for name, c := range map[string]struct {
		needed, kept string
		want         []string
	}{
		"its Namespace":           {namespace + "---\n" + other, claim + inDB + keep, []string{"db!", "db/data!"}},
		"any Namespace":           {namespace, claim + keep, []string{"data!", "db!"}},
		"its CRD":                 {crd, object("a.test/v1", "Db", "d") + keep, []string{"d!", "dbs.a.test!"}},
		"with the annotations":    {namespace, claim + inDB + protected, []string{"db!", "db/data!"}},
		"for a new cluster":       {namespace + protected, claim + inDB + keep, []string{"db!", "db/data!"}},
		"both with annotations":   {namespace + protected, claim + inDB + protected, nil},
		"an object without keep":  {namespace, claim + inDB, nil},
		"a cluster-scoped object": {namespace, object("v1", "PersistentVolume", "v") + keep, []string{"v!"}},
	} {
		for _, steps := range []string{"remove", "needed+kept", "kept remove", "needed remove"} {
			if steps == "needed remove" && name == "for a new cluster" {
				continue // A Namespace with the annotations may leave while the object is rendered.
			}
			t.Run(name+"/"+steps, func(t *testing.T) {
				w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "needed.yaml": c.needed, "kept.yaml": c.kept})
				w.publish()
				for step := range strings.FieldsSeq(steps) {
					for file := range strings.SplitSeq(step, "+") {
						delete(w.files, file+".yaml")
					}
					if step == "remove" {
						w.h.Spec.State = v1alpha1.Absent
					}
					w.publish()
				}
				if steps == "needed remove" && name == "with the annotations" {
					w.wantObjects("db!") // Its Namespace is safe by then, so it may leave Git.
					return
				}
				w.wantObjects(c.want...)
			})
		}
	}
}

func TestRemovalWritesNoPlainSecretAnew(t *testing.T) {
	e := encrypterFor(sopscli.NewKey(t), sopscli.NewKey(t))
	for name, c := range map[string]struct {
		before, after *sops.Encrypter
		encrypted     bool
	}{
		"encryption is new":    {nil, e, true},
		"it was encrypted":     {e, e, true},
		"no encryption":        {nil, nil, false},
		"the site has no keys": {nil, &sops.Encrypter{Keys: e.Keys}, false},
	} {
		t.Run(name, func(t *testing.T) {
			secret := object("v1", "Secret", "db") + keep + "stringData: {password: hunter2}\n"
			w := newWorld(t, map[string]string{"db.yaml": configMap("a", "one") + "---\n" + secret})
			if c.before == nil {
				w.publish()
			} else {
				w.publishEncrypted(c.before)
			}
			w.publishWith(draft.Input{Encrypter: c.after})
			w.wantObjects("db!")
			files := must(w.get().Files(w.ledger().Folder("site/app").Files))
			if len(files) != 1 || !strings.Contains(fmt.Sprintf("%s", must(e.Keys.Open(files))), "hunter2") ||
				(len(sops.Own(files)) == 1) != c.encrypted || (files["db.yaml"] == nil) != c.encrypted {
				t.Errorf("the folder is %s", files)
			}
		})
	}
}

func TestObjectThatChangesPackagesStillStaysInGit(t *testing.T) {
	for was, want := range map[string]string{keep: "db/data!", inDB: "db/data!", inDB + protected: "db/data"} {
		w := newWorld(t, map[string]string{"data.yaml": claim + was})
		w.publish()
		giver := w.h
		w.h = newSite().h
		w.h.Name, w.h.Spec.Downstream.Package = "two", "site/new"
		w.set("data.yaml", claim+inDB+protected)
		w.publish()
		taken := w.ledger().Folder("site/new").Files
		w.h = giver
		w.publishWith(draft.Input{Wanted: func() ([]string, error) { return []string{taken}, nil }})
		w.wantObjects(want)
	}
}

func TestDeletingAKeptFileIsNoEdit(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   []string
	}{
		"a removal":    {func(w *world) { w.h.Spec.State = v1alpha1.Absent }, nil},
		"a new render": {func(w *world) { w.set("data.yaml", claim+keep) }, []string{"data"}},
		"a new render, and an edit": {func(w *world) {
			w.set("data.yaml", claim+keep)
			w.edit("site/app/a.yaml", configMap("a", "edited"))
		}, []string{"data"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"a.yaml": configMap("a", "one"), "data.yaml": claim + keep})
			w.publish()
			delete(w.files, "data.yaml")
			w.publish()
			w.remove("site/app/" + draft.KeptDir)
			c.change(w)
			w.publish()
			w.wantObjects(c.want...)
		})
	}
}
