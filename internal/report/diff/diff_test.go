package diff_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: upf
spec:
  replicas: 2
  containers:
    - name: upf
      image: upf:1.0.0
      id: SITE
      conf: |
        id = SITE
        mtu = 1400
`

const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {password: hunter-SITE}\n"

type fleet struct {
	drafts []*draft.Draft
	blobs  blob.Set
}

// add drafts a change of n further sites. "" is no folder.
func (f *fleet) add(n int, before, after string) *fleet {
	if f.blobs == nil {
		f.blobs = blob.Set{}
	}
	for range n {
		name := fmt.Sprintf("s%05d", len(f.drafts))
		folder := func(text string) string {
			if text == "" {
				return ""
			}
			return f.blobs.AddFiles(tree.Files{"all.yaml": []byte(strings.ReplaceAll(text, "SITE", name))})
		}
		d, base := &draft.Draft{Owner: lock.Owner{Name: name}, Repo: "fleet"}, ledger.Version{Files: folder(before)}
		if after == "" {
			d.Leave, d.Needs = []draft.Leave{{Path: name + "/upf", Base: base}}, v1alpha1.NeedsAllowDeletions
		} else {
			d.Write = &draft.Write{Path: name + "/upf", Base: base, Output: folder(after)}
		}
		f.drafts = append(f.drafts, d)
	}
	return f
}

func (f *fleet) get(digest string) ([]byte, error) {
	if data, ok := f.blobs[digest]; ok {
		return data, nil
	}
	return nil, blob.ErrMissing
}

func (f *fleet) review(t interface{ Fatal(...any) }) *diff.Report {
	groups, err := diff.Groups(f.drafts, f.get)
	if err != nil {
		t.Fatal(err)
	}
	return &diff.Report{Subject: "set/upf", Changed: len(f.drafts), Groups: groups}
}

func printed(r *diff.Report) string {
	var b strings.Builder
	_ = r.WriteText(&b, false)
	return b.String()
}

func with(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(deployment) }

func TestEachDistinctChangeIsShownOnce(t *testing.T) {
	upgrade := with("1.0.0", "2.0.0")
	r := new(fleet).add(1200, deployment, upgrade).add(11, deployment, with("1.0.0", "2.0.0", "replicas: 2", "replicas: 3")).
		add(1, deployment, with("1.0.0", "3.0.0")).add(2, deployment, "").review(t)
	r.Failed, r.Failures = 3, []v1alpha1.Failure{{Reason: "RenderFailed", Message: "no size\x1b[2J", Count: 2, Targets: []string{"a", "b"}}}
	want := `set/upf: 1,214 sites change, 3 fail

2 sites: remove, which takes --allow-deletions (s01212, s01213)
  - Folder s01212/upf (s01212), s01213/upf (s01213)
  - Deployment upf

2 sites fail (a, b)
  ! RenderFailed: no size\x1b[2J

1 more site fails (for other causes)

1,200 sites: update (s00000, s00001, s00002 and 1,197 more)
  This is the main change:
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:2.0.0

1 site: update (s01211)
    Deployment upf
  ~   spec.containers[name=upf].image: upf:1.0.0 to upf:3.0.0

11 sites: update (s01200, s01201, s01202 and 8 more)
  These sites get the main change, shown above, and also:
    Deployment upf
  ~   spec.replicas: 2 to 3
`
	if d := cmp.Diff(want, printed(r)); d != "" {
		t.Error(d)
	}
}

func TestFirstRolloutShowsWhatVariesAndWhoStandsOut(t *testing.T) {
	r := new(fleet).add(30, "", deployment).add(20, "", with("replicas: 2", "replicas: 6")).
		add(1, "", with("1.0.0", "0.1.0")).add(1, "", with("  replicas: 2\n", "")).review(t)
	want := `set/upf: 52 sites change

50 sites: add (s00000, s00001, s00002 and 47 more)
  This is the main change:
  + Folder, with 50 values, such as s00000/upf and s00049/upf
  + Deployment upf
  +   spec.containers[name=upf].conf line 1: 50 values, such as id = s00000 and id = s00049
  +   spec.containers[name=upf].id: 50 values, such as s00000 and s00049
  +   spec.replicas: 2 (30 sites), 6 (20 sites)

1 site: add (s00050)
  This site gets the main change, shown above, and also:
    Deployment upf
  +   spec.containers[name=upf].image: upf:0.1.0

1 site: add (s00051)
  This site gets the main change, shown above, and also:
    Deployment upf
  !   spec.replicas: missing
`
	if d := cmp.Diff(want, printed(r)); d != "" {
		t.Error(d)
	}
}

func TestOneGroup(t *testing.T) {
	own := with("name: upf", "name: SITE-upf")
	long := strings.Repeat("x", 500)
	for name, c := range map[string]struct{ before, after, want string }{
		"names of each site's own": {own, strings.Replace(own, "1.0.0", "2.0.0", 1),
			"spec.containers[name=<site>-upf].image: upf:1.0.0 to upf:2.0.0"},
		"a line of a text": {deployment, with("1400", "9000"), "conf lines:\n  -     mtu = 1400\n  +     mtu = 9000\n"},
		"a type":           {deployment, with("replicas: 2", `replicas: "2"`), `spec.replicas: 2 to "2"`},
		"a comment":        {deployment, "# new\n" + deployment, "~ File all.yaml"},
		"nothing":          {deployment, deployment, "no file changes"},
		"a broken file":    {"a: [", deployment, "- File all.yaml\n  + Deployment upf"},
		"a long value":     {with("upf:1.0.0", long+"a"), with("upf:1.0.0", long+"b"), "xa... to ...x"},
		"a long image": {with("upf:1.0.0", long+":1@sha256:a"), with("upf:1.0.0", long+":2@sha256:b"),
			":1@sha256:a... to ..." + long[:100] + ":2@sha256:b...\n"},
		"a space at a line's end": {deployment, with("1400", "1400 "), `+     "mtu = 1400 "`},
		"a tab":                   {with("id: SITE", "id: a b"), with("id: SITE", `id: "a\tb"`), `a b to "a\tb"`},
		"a new object": {deployment,
			deployment + "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {hostPID: true}\n", "spec.hostPID: true"},
		"kapp's copy": {secret, strings.Replace(secret, "key}", "key, annotations: {kapp.k14s.io/original: hunter}}", 1),
			"[redacted]"},
		"a new mapping": {deployment, deployment + "  limits: {cpu: 1}\n", "+   spec.limits.cpu: 1"},
		"a Secret":      {secret, strings.Replace(secret, "SITE", "SITE-2", 1), "stringData.password: [redacted] to [redacted]"},
		"a new Secret":  {"", secret, "+ Secret key"},
	} {
		t.Run(name, func(t *testing.T) {
			f := new(fleet).add(8, c.before, c.after)
			r := f.review(t)
			encoded, _ := json.Marshal(r)
			unified, err := diff.Unified(f.drafts[0], f.get)
			if got := printed(r); len(r.Groups) != 1 || !strings.Contains(got, c.want) || err != nil ||
				strings.Contains(got+string(encoded)+unified, "hunter") {
				t.Errorf("want one group with %q, got %v\n%s\n%s\n%s", c.want, err, got, encoded, unified)
			}
		})
	}
}

func TestOneOddSiteAmongSitesThatAllDiffer(t *testing.T) {
	mirrored := func(pairs ...string) string { return with(append(pairs, "upf:1.0.0", "SITE.example.com/upf:1.0.0")...) }
	upgraded := func(pairs ...string) string { return with(append(pairs, "upf:1.0.0", "SITE.example.com/upf:2.0.0")...) }
	claim := func(name string) string {
		return deployment + "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {namespace: ns-SITE, name: " + name + "}\n"
	}
	conf := func(x, admin string) string {
		return with("mtu = 1400", "location /x {\n          "+x+"\n        location /admin {\n          "+admin)
	}
	for name, c := range map[string]struct{ before, after, oddBefore, odd, want string }{
		"another object": {claim("cache"), deployment, claim("data"), deployment, "- PersistentVolumeClaim ns-s00030/data"},
		"another tag":    {mirrored(), upgraded(), mirrored(), with("upf:1.0.0", "SITE.example.com/upf:2.0.0-debug"), "2.0.0-debug"},
		"another registry": {mirrored(), upgraded(), mirrored(),
			with("upf:1.0.0", "docker.io/someone/upf:latest", "replicas: 2", "replicas: 3"), "someone"},
		"a first rollout": {"", upgraded(), "", mirrored(), "upf:1.0.0"},
		"an empty value":  {"", with("id: SITE", "id: https://SITE"), "", with("id: SITE", `id: ""`), `.id: ""`},
		"another place": {conf("deny", "deny"), conf("allow", "deny"), conf("deny", "deny"), conf("deny", "allow"),
			`under "location /admin {"`},
		"another's name": {deployment, deployment + "  peer-s00001: 1\n", deployment, deployment + "  peer-s00002: 1\n", "peer-s00002"},
	} {
		t.Run(name, func(t *testing.T) {
			r := new(fleet).add(30, c.before, c.after).add(1, c.oddBefore, c.odd).review(t)
			if got := printed(r); len(r.Groups) != 2 || len(r.Groups[0].Sites) != 1 || !strings.Contains(got, c.want) {
				t.Errorf("want the odd site apart with %q, got\n%s", c.want, got)
			}
		})
	}
}

func TestNumbersShowTheirRangeAndStepsTheirPairs(t *testing.T) {
	spread := new(fleet)
	for n := range 12 {
		spread.add(2, "", with("replicas: 2", fmt.Sprint("replicas: ", 11-n)))
	}
	replicas := func(n string) string { return with("replicas: 2", "replicas: "+n) }
	pairs := new(fleet).add(4, deployment, replicas("3")).add(4, replicas("10"), replicas("11"))
	for want, f := range map[string]*fleet{"12 values from 0 to 11": spread, "2 to 3 (4 sites), 10 to 11 (4 sites)": pairs} {
		if got := printed(f.review(t)); !strings.Contains(got, want) {
			t.Errorf("want %q, got\n%s", want, got)
		}
	}
}

func TestNoSiteIsLostAndNoLoneValueIsHidden(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom([]string{"", deployment}).Draw(t, "before")
		usual := with("1.0.0", "2.0.0")
		lone := strings.Replace(usual, rapid.SampledFrom([]string{"2.0.0", "1400", "2\n"}).Draw(t, "value"), "4711\n", 1)
		f := new(fleet).add(rapid.IntRange(0, 30).Draw(t, "first"), before, usual).add(1, before,
			lone).add(rapid.IntRange(1, 30).Draw(t, "rest"), before, usual)
		r, sites := f.review(t), map[string]int{}
		for _, g := range r.Groups {
			for _, name := range g.Sites {
				sites[name]++
			}
		}
		for _, d := range f.drafts {
			if sites[d.Owner.Name] != 1 {
				t.Errorf("%s is in %d groups", d.Owner.Name, sites[d.Owner.Name])
			}
		}
		if got := printed(r); !strings.Contains(got, "4711") {
			t.Errorf("the lone value is not shown:\n%s", got)
		}
	})
}

func TestUnified(t *testing.T) {
	f := new(fleet).add(1, deployment+"---\n"+secret, with("1400", "9000")+"---\n"+strings.Replace(secret, "SITE", "new", 1)).
		add(1, deployment, "").add(1, "kind: Secret\ndata: [hunter", deployment)
	for i, want := range [][]string{
		{"--- a/s00000/upf/all.yaml\n+++ b/s00000/upf/all.yaml\n", "-        mtu = 1400\n+        mtu = 9000\n",
			"+# Secret key: stringData.password has a new value\n"},
		{"+++ /dev/null\n", "-kind: Deployment\n"},
		{"-(not shown"},
	} {
		got, err := diff.Unified(f.drafts[i], f.get)
		for _, lines := range want {
			if err != nil || !strings.Contains(got, lines) || strings.Contains(got, "hunter") {
				t.Errorf("want %q, got %v\n%s", lines, err, got)
			}
		}
	}
}

func TestMarkdownKeepsTextInItsBlocksAndFitsAComment(t *testing.T) {
	f := new(fleet).add(5, deployment, with("mtu = 1400", "```\n        <img src=x>"))
	for i := range 1000 {
		f.add(1, deployment, fmt.Sprintf("%s  key%d: 1\n", deployment, i))
	}
	var b strings.Builder
	if err := f.review(t).WriteMarkdown(&b); err != nil {
		t.Fatal(err)
	}
	if got := b.String(); len(got) > 65_536 || !strings.Contains(got, "Left out for length") ||
		!strings.Contains(got, "+     ```\n+     <img src=x>\n````\n\n**1 site: update**") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[len(got)-400:])
	}
}
