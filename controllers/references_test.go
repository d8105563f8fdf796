package controllers

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// digestFields returns an object in which each field that can hold a digest holds its own path.
func digestFields(path string, schema apiextensionsv1.JSONSchemaProps, paths *[]string) any {
	switch {
	case schema.MaxLength != nil && *schema.MaxLength == int64(len(blob.Sum(nil))):
		*paths = append(*paths, path)
		return path
	case schema.Items != nil:
		if item := digestFields(path, *schema.Items.Schema, paths); item != nil {
			return []any{item}
		}
	}
	fields := map[string]any{}
	for name, property := range schema.Properties {
		if value := digestFields(path+"."+name, property, paths); value != nil {
			fields[name] = value
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// A new digest in the API fails this test until it is a root, or is known to name no blob of its own.
func TestEveryDigestInTheAPIIsAccountedFor(t *testing.T) {
	var others []string
	for plural, o := range map[string]runtime.Object{
		"repositories": &v1alpha1.Repository{}, "packagevariantsets": &v1alpha1.PackageVariantSet{},
		"hydrations": &v1alpha1.Hydration{}, "approvals": &v1alpha1.Approval{},
	} {
		var crd apiextensionsv1.CustomResourceDefinition
		data, err := os.ReadFile("../config/crd/bases/sluice.dev_" + plural + ".yaml")
		if err = errors.Join(err, yaml.Unmarshal(data, &crd)); err != nil {
			t.Fatal(err)
		}
		var paths []string
		fields, _ := digestFields(plural, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &paths).(map[string]any)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, o); err != nil {
			t.Fatal(err)
		}
		others = append(others, slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(rootsOf(o), path) })...)
	}
	slices.Sort(others)
	if diff := cmp.Diff([]string{
		"hydrations.spec.asBlueprint.replaceEdits",
		"hydrations.status.health.digest",
		"hydrations.status.images.fingerprint",
		"hydrations.status.images.pins.digest",
		"hydrations.status.published.fingerprint",
		"repositories.status.tags.commit",
		"repositories.status.tags.movedTo",
	}, others); diff != "" {
		t.Error(diff)
	}
}

func TestBlobsReachWhatTheyDeclare(t *testing.T) {
	blobs := blob.Set{}
	folder := func(name string) string { return blobs.AddFiles(tree.Files{"a.yaml": []byte("file " + name)}) }
	blueprint := func(name string) string { return blobs.AddJSON(catalog.Blueprint{Files: folder(name), Dir: "."}) }
	replaced := blobs.AddJSON(draft.Draft{Write: &draft.Write{Output: folder("replaced")}})
	past := blobs.AddJSON(&ledger.Ledger{Folders: []*ledger.Folder{{Files: folder("past")}}})
	long := make([]*ledger.Folder, 1000)
	for i := range long {
		long[i] = &ledger.Folder{Path: fmt.Sprintf("%04d", i)}
	}
	long[500].Files = folder("paged")
	paged := new(ledger.Scanner).Add(&ledger.Ledger{Folders: long, Past: map[string]string{"commit": past}}, blobs)
	for want, root := range map[string]any{
		"paged past": json.RawMessage(blobs[paged]),
		"base left output render source": draft.Draft{
			Write: &draft.Write{
				Base: ledger.Version{Files: folder("base"), Draft: replaced}, Output: folder("output"), Render: folder("render"),
				Inputs: lock.Inputs{Blueprint: lock.Blueprint{Digest: blueprint("source")}},
			},
			Leave: []draft.Leave{{Base: ledger.Version{Files: folder("left"), Draft: replaced}}},
		},
		"edited lock output past previous render": &ledger.Ledger{Past: map[string]string{"commit": past}, Folders: []*ledger.Folder{{
			Files: folder("edited"), LockFile: blobs.Add([]byte("file lock")),
			Lock: &lock.Stamp{
				Draft: replaced, Output: folder("output"), Render: folder("render"), Previous: lock.Previous{Files: folder("previous")},
			},
		}}},
		"source": catalog.Catalog{Sources: []catalog.Source{{Digest: blueprint("source")}}},
		"":       map[string]any{"a user's JSON": map[string]string{"mentions": replaced}},
	} {
		reached := map[string]bool{}
		for unread := []string{blobs.AddJSON(root)}; len(unread) > 0; unread = unread[1:] {
			if name, ok := strings.CutPrefix(string(blobs[unread[0]]), "file "); ok {
				reached[name] = true
			}
			unread = append(unread, referencesOf(blobs[unread[0]])...)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(reached)), " "); got != want {
			t.Errorf("%s reaches %q, want %q", reflect.TypeOf(root), got, want)
		}
	}
}

func TestAPlanReachesItsPages(t *testing.T) {
	blobs, entries := blob.Set{}, make([]*gate.Entry, 1000)
	for i := range entries {
		entries[i] = &gate.Entry{Hydration: fmt.Sprintf("%04d", i)}
	}
	var writer gate.PlanWriter
	writer.Set(entries, blobs)
	root := writer.Add(gate.Plan{}, blobs)
	for _, digest := range referencesOf(blobs[root]) {
		delete(blobs, digest)
	}
	if len(blobs) != 1 || len(referencesOf(blobs[root])) < 2 {
		t.Errorf("%d blobs are not reached", len(blobs)-1)
	}
}
