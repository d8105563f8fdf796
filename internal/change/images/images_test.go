package images_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/reason"
)

// Nothing here reaches a registry.
const host = "127.0.0.1:1"

func digest(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

func object(kind, spec string) string {
	return "apiVersion: test.sluice.dev/v1\nkind: " + kind + "\nmetadata:\n  name: a\nspec:\n" + strings.ReplaceAll(spec, "HOST", host)
}

func pin(policy v1alpha1.Images, text string) (string, []string, error) {
	files := tree.Files{"a.yaml": []byte(text)}
	found, warnings, err := images.Find(&policy, files)
	if err != nil {
		return "", nil, err
	}
	for i := range found {
		if found[i].Digest = digest("a"); found[i].Range != "" {
			found[i].Tag = "1.2.3"
		}
	}
	out, err := images.Write(&policy, files, found)
	return string(out["a.yaml"]), warnings, err
}

// In a case, «old|new» stands where the text changes, and $ for the digest.
func TestOnlyImagesChange(t *testing.T) {
	change := regexp.MustCompile(`«(.*?)\|(.*?)»`)
	for name, c := range map[string]struct {
		policy v1alpha1.Images
		text   string
	}{
		"styles": {text: "# HOST/a:1\n" + object("Pod", `  initContainers:
      -   image:   HOST/a:1«|$»   # HOST/a:1

  containers:
  - {name: "größe größe größe größe größe größe größe", args: [HOST/a:1], image: 'HOST/a:1«|$»'}
  - image: "HOST/b«|:latest$»"
  - image: >-
      HOST/c:1«|$»
  - image: HOST/d:1@`+digest("b")+`
  - image: ""
  - name: none
  volumes: [{image: {reference: HOST/e:1«|$»}}]
  image: HOST/a:1
`)},
		"nested, in a later document": {text: object("Plain", "  a: 1\n") + "--- # two\n" +
			object("Workflow", "  steps:\n  - job: {template: {spec: {ephemeralContainers: [{image: HOST/a:1«|$»}]}}}")},
		"shared anchor": {text: object("Pod", "  containers:\n  - image: &i HOST/a:1«|$»\n  - image:   *i\n")},
		"definition":    {text: object("CustomResourceDefinition", "  default: {containers: [{image: HOST/a:1}]}\n")},
		"policy": {
			v1alpha1.Images{
				Include: []string{host + "/team/**"}, Exclude: []string{"**/debug"},
				Follow: []v1alpha1.ImageRange{{Name: host + "/team/*", Range: "1.x"}},
			},
			object("Pod",
				"  containers: [{image: HOST/a:1}, {image: HOST/team/debug:1}, {image: HOST/team/a:«1|1.2.3$»}, "+
					"{image: HOST/team/x/a:1«|$»}]\n"),
		},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer("\n", end, "$", "@"+digest("a"), "HOST", host).Replace(c.text)
			got, warnings, err := pin(c.policy, change.ReplaceAllString(text, "$1"))
			if diff := cmp.Diff(change.ReplaceAllString(text, "$2"), got); diff != "" || err != nil || warnings != nil {
				t.Errorf("%s, %q: %v %v\n%s", name, end, err, warnings, diff)
			}
		}
	}
}

func TestAliasOfAnImageKeepsItsValue(t *testing.T) {
	got, _, err := pin(v1alpha1.Images{}, object("Pod", "  # Why.\n  version: &i HOST/a:1\n  containers:\n  - image: *i\n"))
	want := object("Pod", "  # Why.\n  version: HOST/a:1\n  containers:\n  - image: HOST/a:1@"+digest("a")+"\n")
	if err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestWhatCannotBePinnedIsNamed(t *testing.T) {
	sealed := object("Pod", "  containers: [{image: HOST/a:1}]\nsops:\n  mac: ENC[AES256_GCM,data:a]\n  version: 3.9.0\n")
	got, warnings, err := pin(v1alpha1.Images{Follow: []v1alpha1.ImageRange{{Name: host + "/typo", Range: "1.x"}}}, sealed)
	all := strings.Join(warnings, "\n")
	if err != nil || got != sealed || !strings.Contains(all, "encrypted") || !strings.Contains(all, "typo") {
		t.Errorf("got %v, %q\n%s", err, warnings, got)
	}
	many := "  containers:\n"
	for i := range 257 {
		many += fmt.Sprintf("  - image: HOST/a:%d\n", i)
	}
	for spec, words := range map[string]string{
		"  containers: [{image: 'HOST/a:${TAG}'}]\n": "images.exclude", "  containers: [{image: 'HOST/a:'}]\n": "not an image",
		"  containers: [{image: HOST/../a}]\n": "not an image", many: "at most 256",
	} {
		_, _, err := pin(v1alpha1.Images{}, object("Pod", spec))
		if reason.Of(err) != v1alpha1.InvalidImageReason || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	for _, policy := range []v1alpha1.Images{
		{Include: []string{"[a"}}, {Exclude: []string{host + "/a:1"}}, {Follow: []v1alpha1.ImageRange{{Name: "**", Range: "newest"}}},
	} {
		if err := images.Check(&policy); reason.Of(err) != v1alpha1.InvalidImageReason {
			t.Errorf("%v: got %v", policy, err)
		}
	}
}

func site(name string, p ...images.Ref) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{}
	h.Name, h.Spec.Images, h.Status.Images = name, &v1alpha1.Images{}, &v1alpha1.ImagesStatus{Pins: p}
	return h
}

func tagged(name, digit string) images.Ref {
	return images.Ref{Name: host + "/" + name, Tag: "1", Digest: digest(digit)}
}

func followed(tag string) images.Ref {
	return images.Ref{Name: host + "/follow", Range: "1.x", Tag: tag, Digest: digest("f")}
}

func TestPinsComeFromStatusesAndLocks(t *testing.T) {
	l := &ledger.Ledger{Images: map[string]*lock.Images{}}
	for i, images := range []lock.Images{
		{Set: "other", Pins: []lock.Image{lock.Image(tagged("new", "1"))}},
		{Set: "upf", Pins: []lock.Image{
			lock.Image(tagged("locked", "2")), lock.Image(tagged("drafted", "3")), lock.Image(followed("1.10.0")),
		}},
		{Set: "upf", Pins: []lock.Image{lock.Image(tagged("new", "not hex")), lock.Image(followed("2.0.0"))}},
	} {
		l.Folders, l.Images[fmt.Sprint(i)] = append(l.Folders, &ledger.Folder{Images: fmt.Sprint(i)}), &images
	}
	unknown := images.Question(tagged("new", "0"))
	page, open := images.Decide(images.Scope{Set: "upf"}, []images.Answer{{Ref: tagged("unused", "4")}}, []*v1alpha1.Hydration{
		site("old", tagged("drafted", "5"), followed("1.9.0")), site("new", images.Question(tagged("locked", "0")), unknown),
	}, []*ledger.Ledger{l})
	diff := cmp.Diff(images.Page{{Ref: tagged("drafted", "5")}, {Ref: followed("1.10.0")}, {Ref: tagged("locked", "2")}}, page)
	if diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]images.Key{images.KeyOf("", followed("")), {Question: unknown}}, open); diff != "" {
		t.Error(diff)
	}
}

func TestSiteOnAnOlderPinIsBehind(t *testing.T) {
	restored := site("restored", followed("1.0.0"))
	restored.Spec.Rollback = &v1alpha1.Rollback{}
	older := site("a", followed("1.0.0"))
	got := images.Behind([]*v1alpha1.Hydration{older, site("b", followed("1.1.0")), site("c", tagged("c", "1")), restored})
	if len(got) != 1 || !got[older] {
		t.Errorf("%d sites are behind, and the one with the older pin: %t", len(got), got[older])
	}
}

// Published locks hold it, so a change would render every pinned folder again.
func TestFingerprintKeepsItsForm(t *testing.T) {
	policy := &v1alpha1.Images{
		Include: []string{"**"}, Exclude: []string{"**/a"}, Follow: []v1alpha1.ImageRange{{Name: "**", Range: "1.x"}}, Refresh: "today",
	}
	got := images.Fingerprint(images.Asking(digest("1"), policy), []images.Ref{followed("1.0.0"), tagged("b", "2")})
	if got != "sha256:6fd16a39661c400bbb7f26803839a6e23521a75a0a1363d66cb3724e0f8859b2" {
		t.Errorf("got %s", got)
	}
}
