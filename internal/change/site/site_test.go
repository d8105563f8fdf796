package site

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/reason"
)

// at reads "package" or "package@site".
func at(s string) v1alpha1.Downstream {
	pkg, site, _ := strings.Cut(s, "@")
	return v1alpha1.Downstream{Package: pkg, Site: site}
}

func TestTogether(t *testing.T) {
	for pair, want := range map[string]bool{
		"c/a/x c/a/y": true, "x y": true, "c/a/x c/a/deep/y": true, "c/a/p/x@c/a c/a/q/y": true, "c/a/x@. d/y@d": true,
		"c/a/x c/b/x": false, "c/a/x c/ab/x": false, "c/a@c/a c/b@c/b": false, "c/a@c/a c/lab": false, "c/a c/a/x": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if Together(at(a), at(b)) != want || Together(at(b), at(a)) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestNeighboursAreTheSitesDeployedFolders(t *testing.T) {
	l := &ledger.Ledger{}
	for _, path := range []string{"s-1/x", "s/blueprint", "s/ownerless", "s/self", "s0/x"} {
		l.Folders = append(l.Folders, &ledger.Folder{Path: path, Lock: &lock.Stamp{}})
	}
	l.Folder("s/blueprint").Lock.PublishedAs = "v1"
	hydration := func(path string, blueprint *v1alpha1.BlueprintOutput) *v1alpha1.Hydration {
		h := &v1alpha1.Hydration{Spec: v1alpha1.HydrationSpec{Downstream: at(path), AsBlueprint: blueprint}}
		h.Name = path
		return h
	}
	self, whole := hydration("s/self", nil), hydration("s/whole", &v1alpha1.BlueprintOutput{})
	near := []*v1alpha1.Hydration{self, whole, hydration("s/new", nil), hydration("s/own@s/own", nil)}
	nobody := func(lock.Owner) *v1alpha1.Hydration { return nil }
	if got := Neighbours(self, l, near, nobody); len(got) != 2 || got[0].Path != "s/new" || got[1].Path != "s/ownerless" {
		t.Errorf("got %+v", got)
	}
	if got := Neighbours(whole, l, near, nobody); got != nil {
		t.Errorf("a blueprint has the neighbours %+v", got)
	}
}

func object(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n", apiVersion, kind, metadata)
}

func TestIdentity(t *testing.T) {
	plain := object("v1", "ConfigMap", "name: a")
	const rbac, local = "rbac.authorization.k8s.io/v1", `name: a, annotations: {config.kubernetes.io/local-config: "true"}`
	for name, c := range map[string]struct {
		theirs, ours string
		same         bool
	}{
		"default namespace": {plain, object("v1", "ConfigMap", "name: a, namespace: default"), true},
		"other version": {object("autoscaling/v1", "HorizontalPodAutoscaler", "name: a"),
			object("autoscaling/v2", "HorizontalPodAutoscaler", "name: a"), true},
		"no namespace": {object(rbac, "ClusterRole", "name: a, namespace: b"),
			object(rbac, "ClusterRole", "name: a, namespace: c"), true},
		"in a list": {`{"apiVersion": "v1", "kind": "List", ` +
			`"items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]}`, plain, true},
		"other namespace": {plain, object("v1", "ConfigMap", "name: a, namespace: b"), false},
		"other group":     {object("a.test/v1", "Widget", "name: a"), object("b.test/v1", "Widget", "name: a"), false},
		"other kind":      {plain, object("v1", "Service", "name: a"), false},
		"local config":    {object("v1", "ConfigMap", local), plain, false},
		"unreadable":      {plain + "\t[", plain, false},
	} {
		blobs := blob.Set{}
		l := &ledger.Ledger{Folders: []*ledger.Folder{{Path: "s/a", Files: blobs.AddFiles(tree.Files{"sub/a.yml": []byte(c.theirs)})}}}
		d := &draft.Draft{Write: &draft.Write{Path: "s/b", Output: blobs.AddFiles(tree.Files{"b.yaml": []byte(c.ours)})}}
		_, err := Review(d, l, []Other{{Path: "s/a"}}, blobs.Over(nil))
		if (reason.Of(err) == v1alpha1.DuplicateObjectReason) != c.same || !c.same && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReviewReadsOnlyWhatItMust(t *testing.T) {
	blobs := blob.Set{}
	folder := func(version string) string {
		return blobs.AddFiles(tree.Files{"a.yaml": []byte(object("v1", "ConfigMap", "name: "+t.Name()) + "# " + version + "\n")})
	}
	// Git has the object twice already, which is not this draft's doing.
	l := &ledger.Ledger{Folders: []*ledger.Folder{{Path: "s/a", Files: folder("theirs")}}}
	d := &draft.Draft{Write: &draft.Write{Path: "s/b", Base: ledger.Version{Files: folder("1")}, Output: folder("2")}}
	read := map[string]bool{}
	review := func(others ...Other) {
		clear(read)
		notes, err := Review(d, l, others, func(digest string) ([]byte, error) { read[digest] = true; return blobs[digest], nil })
		if err != nil || notes != nil {
			t.Fatal(notes, err)
		}
	}
	if review(); len(read) > 0 {
		t.Errorf("a site's only package read %d blobs", len(read))
	}
	review(Other{Path: "s/a"})
	if review(Other{Path: "s/a"}); len(read) != 2 || !read[d.Write.Output] || !read[d.Write.Base.Files] {
		t.Errorf("the second review must read its own two listings, and read %v", read)
	}
}

func TestSiteIsTooLargeForArgoCDByAllItsManifests(t *testing.T) {
	blobs := blob.Set{}
	folder := func(name string, size int) string { return blobs.AddFiles(tree.Files{name: make([]byte, size)}) }
	write := func(path, listing string) *draft.Draft {
		return &draft.Draft{Write: &draft.Write{Path: path, Output: listing}}
	}
	half := folder("a.yaml", 5_000_000)
	l := &ledger.Ledger{Folders: []*ledger.Folder{{Path: "s/a", Files: half}}}
	larger := write("s/b", folder("sub/b.json", 5_000_001))
	moving := write("s/b", larger.Write.Output)
	moving.Leave = []draft.Leave{{Path: "s/a"}}
	for name, c := range map[string]struct {
		draft  *draft.Draft
		others []Other
		warns  bool
	}{
		"at the limit":                     {write("s/b", half), []Other{{Path: "s/a"}}, false},
		"a byte past it":                   {larger, []Other{{Path: "s/a"}}, true},
		"alone":                            {write("s/b", folder("b.yml", 10_000_001)), nil, true},
		"files that are no manifests":      {write("s/b", folder("README.md", 6_000_000)), []Other{{Path: "s/a"}}, false},
		"a neighbour that is named twice":  {write("s/b", half), []Other{{Path: "s/a"}, {Path: "s/a"}}, false},
		"a neighbour that is to shrink":    {larger, []Other{{Path: "s/a", Draft: write("s/a", folder("a.yaml", 1))}}, false},
		"a neighbour that is only drafted": {larger, []Other{{Path: "s/c", Draft: write("s/c", half)}}, true},
		"a folder that moves":              {moving, []Other{{Path: "s/a"}}, false},
	} {
		if got, err := SizeWarnings(c.draft, l, c.others, blobs.Over(nil)); err != nil || (got != nil) != c.warns {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDuplicateOfAKeptObjectNamesTheFileToDelete(t *testing.T) {
	blobs := blob.Set{}
	claim := func(name string) []byte { return []byte(object("v1", "PersistentVolumeClaim", "name: "+name)) }
	theirs := tree.Files{"kept.sluice/data.yaml": claim("data"), "kept.sluice/other.yaml": claim("other")}
	l := &ledger.Ledger{Folders: []*ledger.Folder{{Path: "s/a", Files: blobs.AddFiles(theirs)}}}
	d := &draft.Draft{Write: &draft.Write{Path: "s/b", Output: blobs.AddFiles(tree.Files{"b.yaml": claim("data")})}}
	_, err := Review(d, l, []Other{{Path: "s/a"}}, blobs.Over(nil))
	if reason.Of(err) != v1alpha1.DuplicateObjectReason || !strings.Contains(err.Error(), "delete s/a/kept.sluice/data.yaml in Git") {
		t.Errorf("got %v", err)
	}
}
