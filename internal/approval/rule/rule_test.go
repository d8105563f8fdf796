package rule_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/rule"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

const site = `apiVersion: apps/v1
kind: Deployment
metadata: {name: upf, namespace: core}
spec:
  replicas: 2
  template:
    spec:
      containers:
        - {name: upf, image: "r.test:5000/upf:1"}
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: hunter2}
`

const sealed = `apiVersion: v1
kind: Pod
metadata: {name: sealed}
spec: {containers: [{name: c, image: "smf:1"}]}
sops: {mac: "ENC[AES256_GCM,data:x]"}
`

// edit returns an update that replaces texts, given as old and new in turn.
func edit(pairs ...string) rule.Input {
	replace := strings.NewReplacer(pairs...).Replace
	return rule.Input{
		Path: "edge/upf", Blueprint: "upf", Revision: "v2",
		Before: tree.Files{"site.yaml": []byte(site), "sealed.yaml": []byte(sealed)},
		After:  tree.Files{"site.yaml": []byte(replace(site)), "sealed.yaml": []byte(replace(sealed))},
	}
}

func initial(in rule.Input) rule.Input {
	in.Initial = true
	return in
}

func compile(t *testing.T, source v1alpha1.AutomaticRule) *rule.Rule {
	t.Helper()
	r, err := rule.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyImageTags(t *testing.T) {
	r := compile(t, v1alpha1.AutomaticRule{When: "changes.all(c, c.imageTag)"})
	if ok, err := r.Matches(edit("upf:1", "upf:2")); !ok {
		t.Errorf("a new tag does not match: %v", err)
	}
	for name, in := range map[string]rule.Input{
		"first publication":       {Initial: true, After: edit().After},
		"empty first publication": {Initial: true},
		"folder taken over":       initial(edit("upf:1", "upf:2")),
		"removal":                 {Before: edit().Before},
		"repository":              edit("/upf:1", "/other:1"),
		"port":                    edit("5000", "6000"),
		"added container":         edit("        - ", "        - {name: b, image: b}\n        - "),
		"tag and replicas":        edit("upf:1", "upf:2", "replicas: 2", "replicas: 3"),
		"password":                edit("hunter2", "hunter3"),
		"encrypted file":          edit("data:x", "data:y"),
		"tag in encrypted file":   edit("smf:1", "smf:2"),
	} {
		if ok, err := r.Matches(in); ok || err != nil {
			t.Errorf("%s: got %t, %v", name, ok, err)
		}
	}
}

func TestVariables(t *testing.T) {
	scale := edit("replicas: 2", "replicas: 3")
	for _, c := range []struct {
		rule             v1alpha1.AutomaticRule
		in               rule.Input
		want, needsFiles bool
	}{
		{v1alpha1.AutomaticRule{Initial: true}, initial(scale), true, false},
		{v1alpha1.AutomaticRule{Initial: true}, scale, false, false},
		{v1alpha1.AutomaticRule{Initial: true, When: "true"}, scale, false, false},
		{v1alpha1.AutomaticRule{Initial: true, When: "path == 'changes'"}, initial(scale), false, false},
		{v1alpha1.AutomaticRule{When: "!initial && path == 'edge/upf' && blueprint == 'upf' && revision == 'v2'"}, scale, true, false},
		{v1alpha1.AutomaticRule{When: `changes == [{'op': 'change', 'group': 'apps', 'kind': 'Deployment', 'namespace': 'core',
			'name': 'upf', 'field': 'spec.replicas', 'before': 2, 'after': 3, 'imageTag': false}]`}, scale, true, true},
		{v1alpha1.AutomaticRule{When: "changes.all(c, c.namespace == 'core' && c.after > c.before)"}, scale, true, true},
		{v1alpha1.AutomaticRule{When: "changes.all(c, c.op == 'add' && c.before == null && c.after.kind == c.kind)"},
			rule.Input{Initial: true, After: scale.After}, true, true},
	} {
		r := compile(t, c.rule)
		if got, err := r.Matches(c.in); got != c.want || err != nil || r.NeedsFiles() != c.needsFiles {
			t.Errorf("%v: got %t, %v, NeedsFiles %t", c.rule, got, err, r.NeedsFiles())
		}
	}
}

func TestErrorsMatchNothingAndQuoteNoSecret(t *testing.T) {
	r := compile(t, v1alpha1.AutomaticRule{When: "changes.all(c, {'a': true}[c.before])"})
	for want, in := range map[string]rule.Input{
		"when: no such key: [redacted]":         edit("hunter2", "hunter3"),
		"compare the folders: after: site.yaml": edit("hunter2}", "hunter2"),
	} {
		if ok, err := r.Matches(in); ok || err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %t, %v; want %q", ok, err, want)
		}
	}
}

func TestRuleThatDoesNotCompile(t *testing.T) {
	for when, want := range map[v1alpha1.Expression]string{
		"": "when: must be given", "size(changes)": "when: gives int, not bool", "files == []": "when: column 1: undeclared",
		"changes.all(c, c.imagetag)":                         "when: column 17: undefined field 'imagetag': a change has after, before",
		"changes.filter(c, c.imageTag).all(d, has(d.feild))": "when: column",
	} {
		if _, err := rule.Compile(v1alpha1.AutomaticRule{When: when}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", when, err, want)
		}
	}
}
