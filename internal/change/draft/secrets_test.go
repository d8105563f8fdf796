package draft_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

func secret(password string) string {
	return object("v1", "Secret", "db") + "stringData:\n  password: " + password + "\n"
}

var sealed = secret("ENC[AES256_GCM,data:eA==,type:str]") + "sops:\n  mac: ENC[AES256_GCM,data:eA==,type:str]\n"

func TestSecretThatAPersonTookOutStaysOutOfTheLock(t *testing.T) {
	for name, replacement := range map[string]string{"deleted": "", "encrypted": sealed} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"all.yaml": configMap("a", "one") + "---\n" + secret("hunter2")})
			w.h.Spec.PackageContext = &v1alpha1.PackageContext{Data: map[string]string{"password": "hunter2"}}
			w.publish()
			w.edit("site/app/all.yaml", configMap("a", "one"))
			if replacement != "" {
				w.edit("site/app/sealed.yaml", replacement)
			}
			// The second merge has only the lock to start from.
			for _, value := range []string{"two", "three"} {
				w.set("all.yaml", configMap("a", value)+"---\n"+secret("hunter2"))
				w.drafts()
				if err := w.draft.CheckSecrets(&v1alpha1.Repository{}, w.get(), nil); err != nil {
					t.Fatal(err)
				}
				w.publish()
				got := w.inGit()
				if strings.Contains(got, "hunter2") || !strings.Contains(got, value) || !strings.Contains(got, replacement) {
					t.Fatalf("Git holds %s", got)
				}
				w.forget()
			}

			w.set("all.yaml", configMap("a", "three")+"---\n"+secret("successor"))
			w.set("b.yaml", configMap("b", "one"))
			w.holds("sluice resolve")
			w.h.Spec.Resolutions = []v1alpha1.Resolution{
				{ConflictReference: w.h.Status.Conflicts[0].ConflictReference, Take: v1alpha1.TakeLocal},
			}
			w.publish()
			if got := w.inGit(); strings.Contains(got, "successor") {
				t.Fatalf("Git holds %s", got)
			}
		})
	}
}

func TestPlainSecretsAreRefusedWhereverTheyStand(t *testing.T) {
	pool, err := worker.NewPool(worker.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	const applied = `  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"password":"eA=="}}'}` + "\n"
	fromValues := secret("{{ .Values.password | default (randAlphaNum 20) }}")
	for name, c := range map[string]struct {
		files   map[string]string
		refused bool
	}{
		"a List": {map[string]string{
			"a.json": `{"kind":"List","items":[{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"data":{"a":"eA=="}}]}`,
		}, true},
		"a backup":                 {map[string]string{"a.yaml.bak": secret("hunter2")}, true},
		"beside a broken document": {map[string]string{"a.yaml": "a: [\n---\n" + secret("hunter2")}, true},
		"a site's braces":          {map[string]string{"templates/a.yaml": secret(`"{{ hunter2 }}"`)}, true},
		"last applied":             {map[string]string{"a.yaml": strings.Replace(sealed, "stringData:", applied+"stringData:", 1)}, true},
		"a generator's literal":    {map[string]string{"kustomization.yaml": "secretGenerator: [{name: a, literals: [a=b]}]"}, true},
		"a generator's file": {map[string]string{
			"kustomization.yaml": "secretGenerator: [{name: a, envs: [a.env]}]", "a.env": "a=b",
		}, true},
		"a template": {map[string]string{
			"Chart.yaml": chartFile, "templates/a.yaml": "{{ if .Values.on }}\n" + secret("hunter2") + "{{ end }}\n",
		}, true},
		"a chart's values": {map[string]string{
			"Chart.yaml": chartFile, "templates/a.yaml": fromValues, "values.yaml": "password: hunter2",
		}, true},
		"a chart without a value": {map[string]string{"Chart.yaml": chartFile, "templates/a.yaml": fromValues}, false},
		"SOPS":                    {map[string]string{"a.yaml": sealed}, false},
		"a README":                {map[string]string{"README.md": secret("example")}, false},
	} {
		files := newWorld(t, c.files).files
		err := draft.CheckBlueprintSecrets(&v1alpha1.Repository{}, files, pool.ChartRenderer(t.Context()))
		if (err != nil) != c.refused || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", name, err)
		}
		allowing := &v1alpha1.Repository{Spec: v1alpha1.RepositorySpec{RefusePlainSecrets: new(false)}}
		if err := draft.CheckBlueprintSecrets(allowing, files, nil); err != nil {
			t.Errorf("%s, where that is allowed: %v", name, err)
		}
	}
}

func TestLoginInAnOldAddressIsNotCommittedAgain(t *testing.T) {
	w := newWorld(t, plain())
	w.drafts()
	w.draft.Write.Inputs.Blueprint.URL = "http://bot:s3cr3t/XyZ@host/a.git"
	w.push(w.draft)
	if got := w.inGit(); strings.Contains(got, "s3cr3t") || !strings.Contains(got, "http://host/a.git") {
		t.Errorf("Git holds %s", got)
	}
}

func TestSecretThatNoClusterWouldTakeIsRefusedToo(t *testing.T) {
	commented := func(mark, text string) string {
		return configMap("a", "one") + mark + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+mark) + "\n"
	}
	template := func(password string) string {
		return object("template.openshift.io/v1", "Template", "t") +
			"objects:\n- {apiVersion: v1, kind: Secret, stringData: {password: '" + password + "'}}\n"
	}
	for name, c := range map[string]struct {
		file    string
		refused bool
	}{
		"commented out":       {commented("# ", secret("hunter2")), true},
		"with no space":       {commented("#", secret("hunter2")), true},
		"in one line":         {commented("# ", object("v1", "Secret", "db")+"stringData: {password: hunter2}"), true},
		"a misspelt key":      {strings.Replace(secret("hunter2"), "stringData", "stringdata", 1), true},
		"a misplaced key":     {"apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  stringData: {password: hunter2}\n", true},
		"a wrong group":       {strings.Replace(secret("hunter2"), "v1", "core/v1", 1), true},
		"in a template":       {template("hunter2"), true},
		"a parameter":         {template("${PASSWORD}"), false},
		"encrypted":           {sealed, false},
		"a comment, no value": {commented("# ", object("v1", "Secret", "db")), false},
		"a reference": {object("example.com/v1", "App", "a") +
			"spec: {from: {apiVersion: v1, kind: Secret, name: db}, data: {a: b}}\n", false},
	} {
		err := draft.CheckBlueprintSecrets(&v1alpha1.Repository{}, map[string][]byte{"a.yaml": []byte(c.file)}, nil)
		if (err != nil) != c.refused || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnknownFieldThatMayHoldAValueIsNotQuoted(t *testing.T) {
	files := newWorld(t, map[string]string{"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, 'password:hunter2': a}"}).files
	err := draft.CheckBlueprintSecrets(&v1alpha1.Repository{}, files, nil)
	if err == nil || !strings.Contains(err.Error(), "an unknown field of Secret a") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
